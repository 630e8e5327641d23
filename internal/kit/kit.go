// Package kit holds what the tools of every investigation share.
package kit

import (
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/intel"
)

// Kit is made once in a program, since its client and sources keep the rate limits.
type Kit struct {
	Getenv func(string) string
	// Progress, unless nil, is told now and then how much of a big input has been read.
	Progress func(name string, done, size int64)
	Client   *fetch.Client
	Intel    intel.Sources
}

// New does no I/O. A nil getenv has no variables.
func New(getenv func(string) string, o fetch.Options) Kit {
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	client := fetch.New(o)
	return Kit{Getenv: getenv, Client: client, Intel: intel.New(getenv, client)}
}
