package osint

import (
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/intel"
)

// ImpatientCertificates asks Cert Spotter without waiting for crt.sh.
func ImpatientCertificates(getenv func(string) string, client *fetch.Client) Source {
	return certificates(func(config fetch.Config) *fetch.Service { return intel.Service(getenv, client, config) }, 0)
}

// ResolverOf asks several servers, as it would the system's.
func ResolverOf(servers ...string) *Resolver {
	return &Resolver{servers: func() []string { return servers }}
}
