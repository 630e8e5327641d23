// Package osint reads the public record of a domain: its registration, its
// DNS, and what scanners, archives and indexes hold of it.
//
// [Target] turns what a person typed into a domain. [New] makes every [Source]
// and [NewResolver] the DNS client. They talk to those services and to the
// resolver, and never to the target's hosts. The caller decides what may be
// sent to whom.
//
// The same replies always give the same [record.Result]. A look-up that fails
// in part says so in the result's gaps. One that fails altogether gives a
// [*fetch.Error], or the context's error if the caller gave up.
package osint

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

// A Source is one place to ask. It is safe for concurrent use.
type Source interface {
	// Name is a stable identifier, such as "wayback".
	Name() string
	// Endpoint is the base URL that look-ups go to.
	Endpoint() string
	// Missing says why the source cannot run, or is "" if it can.
	Missing() string
	// Lookup asks about a domain as [Target] spells it or, for InternetDB, an
	// IPv4 address. Having no record is an answer and not an error.
	Lookup(ctx context.Context, subject string) (record.Result, error)
}

// Sources are all the sources but the DNS.
type Sources struct {
	Registration Source // registration
	PassiveDNS   Source // passive_dns
	InternetDB   Source // internetdb
	GitHub       Source // github
	Wayback      Source // wayback
	Certificates Source // certificates
}

// New configures the sources from the variables in docs/osint-sources.md. It
// does no I/O. Rate limits belong to the result, so make it once.
func New(getenv func(string) string, client *fetch.Client, shared intel.Sources) Sources {
	connect := func(config fetch.Config) *fetch.Service { return intel.Service(getenv, client, config) }
	return Sources{
		Registration: registration(shared.Registration),
		PassiveDNS:   passiveDNS(shared.PassiveDNS),
		InternetDB:   internetDB(connect),
		GitHub:       gitHub(connect, getenv(gitHubToken)),
		Wayback:      wayback(connect),
		Certificates: certificates(connect, crtshPatience),
	}
}

// KeyVariables names the environment variables that hold the sources' keys.
func KeyVariables() []string { return []string{gitHubToken, certSpotterKey, "MNEMONIC_API_KEY"} }

// A connector applies the user's settings to a service's defaults.
type connector func(fetch.Config) *fetch.Service

// errShape marks a reply that decodes but is not what the service documents.
// It must never pass for "no record".
var errShape = errors.New("unexpected reply")

// A source is the part of a [Source] that all have in common.
type source struct {
	name, endpoint, missing string

	addresses bool // the subject is an IPv4 address and not a domain
	lookup    func(ctx context.Context, subject string, found *sheet) error
}

func (s *source) Name() string     { return s.name }
func (s *source) Endpoint() string { return s.endpoint }
func (s *source) Missing() string  { return s.missing }

func (s *source) Lookup(ctx context.Context, subject string) (record.Result, error) {
	if s.missing != "" {
		return record.Result{}, fmt.Errorf("%s: %s", s.name, s.missing)
	}
	if err := checkSubject(s.name, subject, s.addresses); err != nil {
		return record.Result{}, err
	}
	var found sheet
	if err := s.lookup(ctx, subject, &found); ctx.Err() != nil {
		return record.Result{}, ctx.Err()
	} else if err != nil {
		return record.Result{}, err
	}
	if len(found.records)+len(found.gaps) == 0 {
		found.add(record.Nothing, subject, s.name)
	}
	return found.result(), nil
}

// checkSubject admits only canonical values, which cannot break out of a path
// or a query.
func checkSubject(service, subject string, address bool) error {
	want, ok := "a domain in lower-case ASCII", false
	if address {
		addr, _ := netip.ParseAddr(subject)
		want, ok = "an IPv4 address", addr.Is4()
	} else if domain, err := Target(subject); err == nil {
		ok = domain == subject
	}
	if ok {
		return nil
	}
	return &fetch.Error{Service: service, Code: fetch.Refused, Problem: quoted(subject) + " was not looked up", Fix: "give " + want}
}
