// Package standin serves the public record of an invented domain on loopback:
// its DNS, and every source of package osint in that service's documented form.
//
// [Start] a server with a [World], such as [Demo], and give the code under test
// [Server.Env] and [Server.Resolver]. Of anything else the services have no
// record. A source is named as it names itself, or "dns".
package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/miekg/dns"

	"github.com/casebook/casebook/internal/dev/inteltest"
)

// Key is the key of every service. It must appear in no output.
const Key = inteltest.Key

// A Fault is a way to fail. Over HTTP, the reply echoes the key.
type Fault string

// The faults.
const (
	RateLimited Fault = "rate limited" // 429 for an hour, or REFUSED
	Unavailable Fault = "unavailable"  // 503, or SERVFAIL
	Hangs       Fault = "hangs"        // until the client gives up
	Malformed   Fault = "malformed"    // a gateway's page under status 200, or no DNS message
)

// A Request is one question that a source was asked.
type Request struct {
	Source string
	Query  string // the path and query, or a name and type: "www.example.com A"
}

// A Server is safe for concurrent use.
type Server struct {
	registry *inteltest.Server // registration and passive DNS
	web      http.Server
	url      string
	udp, tcp dns.Server
	closing  context.Context
	close    context.CancelFunc
	serving  sync.WaitGroup

	mu       sync.Mutex
	world    World
	zone     zone
	faults   map[string]Fault
	delays   map[string]time.Duration
	requests []Request
}

// Start starts a server, which the caller must close.
func Start(world World) (*Server, error) {
	s := &Server{registry: inteltest.Start(), faults: map[string]Fault{}, delays: map[string]time.Duration{}}
	s.closing, s.close = context.WithCancel(context.Background())
	if err := errors.Join(s.Set(world), s.startWeb(), s.startDNS()); err != nil {
		s.Close()
		return nil, fmt.Errorf("start the stand-in sources: %w", err)
	}
	return s, nil
}

func (s *Server) startWeb() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.url, s.web.Handler = "http://"+listener.Addr().String(), s.routes()
	s.serving.Go(func() { _ = s.web.Serve(listener) }) // until Close
	return nil
}

// Close stops the server.
func (s *Server) Close() {
	s.close()
	s.web.Close()
	_, _ = s.udp.Shutdown(), s.tcp.Shutdown() // they fail only if they never started
	s.serving.Wait()
	s.registry.Close()
}

// Env returns the variables that point every source at s, with their keys.
// Delete a key to have its source skipped, but never a URL.
func (s *Server) Env() map[string]string {
	return map[string]string{
		"CASEBOOK_RDAP_URL":        s.url + "/rdap",
		"CASEBOOK_WHOIS_ADDR":      "", // with RDAP on loopback, WHOIS is then off
		"CASEBOOK_PASSIVE_DNS_URL": s.url + "/passive_dns",
		"CASEBOOK_INTERNETDB_URL":  s.url + "/internetdb",
		"CASEBOOK_GITHUB_URL":      s.url + "/github",
		"CASEBOOK_WAYBACK_URL":     s.url + "/wayback",
		"CASEBOOK_CRTSH_URL":       s.url + "/crtsh",
		"CASEBOOK_CERTSPOTTER_URL": s.url + "/certspotter",
		"GITHUB_TOKEN":             Key,
		"CERTSPOTTER_API_KEY":      Key,
		"MNEMONIC_API_KEY":         Key,
	}
}

// Getenv looks a variable up in [Server.Env].
func (s *Server) Getenv(name string) string { return s.Env()[name] }

// Resolver returns the DNS server's address, as host:port.
func (s *Server) Resolver() string { return s.udp.PacketConn.LocalAddr().String() }

// Set replaces what the sources know.
func (s *Server) Set(world World) error {
	zone, err := parseZone(world)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.registry.Set(s.world.Domain, inteltest.Record{})
	s.registry.Set(world.Domain, inteltest.Record{Registration: world.Registration, Resolutions: world.Resolutions})
	s.world, s.zone = world, zone
	return nil
}

// Fail makes a source fail, until it is given the fault "". The two services
// behind "certificates" can also be named singly, as "crtsh" and "certspotter".
func (s *Server) Fail(source string, fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[source] = fault
}

// Delay makes a source wait before each reply. RDAP's bootstrap never waits.
func (s *Server) Delay(source string, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delays[source] = delay
}

// Requests returns what was asked so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// receive records a request, waits out its delay and returns its fault.
func (s *Server) receive(ctx context.Context, request Request, service string) Fault {
	s.mu.Lock()
	s.requests = append(s.requests, request)
	fault, delay := s.faults[service], s.delays[service]
	if service != request.Source {
		fault, delay = cmp.Or(fault, s.faults[request.Source]), cmp.Or(delay, s.delays[request.Source])
	}
	s.mu.Unlock()
	select {
	case <-time.After(delay):
		return fault
	case <-ctx.Done():
		return Hangs
	}
}

func (s *Server) current() (World, zone) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.world, s.zone
}
