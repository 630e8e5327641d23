// Package kit holds what the tools of several investigations share. A program that
// wants only some of the investigations gives one Kit to each of them; steps.All
// does that for all.
package kit

import "sync"

// Kit is what tools need of the program that runs them. The zero value has no keys
// and keeps no cache. Make one for the whole program, since the investigations that
// share it share each service's rate limit, and do not change it once it is in use.
type Kit struct {
	// Env, such as os.Getenv, supplies the services' keys and addresses.
	Env func(string) string
	// CacheDir keeps the services' replies between runs.
	CacheDir string
	// RulesDir is searched for a session's installed rules, if they are not where it says.
	RulesDir string
	// Version goes into the User-Agent.
	Version string
	// RateShare, unless 0, is this program's part of each rate limit, up to 1.
	RateShare float64
	// Progress, unless nil, is told now and then how much of a big input has been read.
	Progress func(name string, done, size int64)

	shared sync.Map
}

// Getenv returns a variable's value, or "".
func (k *Kit) Getenv(name string) string {
	if k.Env == nil {
		return ""
	}
	return k.Env(name)
}

// Shared returns the kit's one value of type T, such as a client that keeps a rate
// limit. The first caller's build makes it.
func Shared[T any](k *Kit, build func() T) T {
	once, _ := k.shared.LoadOrStore((*T)(nil), sync.OnceValue(build))
	return once.(func() T)()
}
