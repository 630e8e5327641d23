package demos

import "github.com/casebook/casebook/internal/dev/standin"

// surveyed is the case whose evidence is not files but services.
const surveyed = "careless-domain"

// Stage starts on loopback the services that a case asks, and returns the
// environment that points at them. That is nil for a case that runs offline.
func Stage(name string) (env map[string]string, stop func(), err error) {
	if name != surveyed {
		return nil, func() {}, nil
	}
	server, err := standin.Start(standin.Demo())
	if err != nil {
		return nil, nil, err
	}
	env = server.Env()
	env["CASEBOOK_RESOLVER"] = server.Resolver()
	return env, server.Close, nil
}
