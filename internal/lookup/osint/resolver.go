package osint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"

	"github.com/casebook/casebook/internal/client/fetch"
)

const (
	defaultDNSTimeout = 5 * time.Second
	// datagramSize is the largest reply that crosses any network unfragmented.
	datagramSize = 1232
)

// A Resolver asks one recursive DNS server, or the system's in turn, and no
// other. It is safe for concurrent use.
type Resolver struct {
	// Timeout is for one question with its retries; 5 s if 0. Set it before use.
	Timeout time.Duration

	servers func() []string // none if the address is unusable
	current atomic.Int32    // the server that answered last
}

// NewResolver returns a resolver for a host or address, with port 53 unless it
// has another, or for the system's servers if address is "". It does no I/O.
// An unusable address fails every look-up.
func NewResolver(address string) *Resolver {
	if address = strings.TrimSpace(address); address == "" {
		return &Resolver{servers: sync.OnceValue(systemServers)}
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host, port = strings.Trim(address, "[]"), "53"
	}
	var servers []string
	_, notAddress := netip.ParseAddr(host)
	if n, err := strconv.ParseUint(port, 10, 16); err == nil && n > 0 && (notAddress == nil || host != "" && !strings.ContainsAny(host, ":/@ ,")) {
		servers = []string{net.JoinHostPort(host, port)}
	}
	return &Resolver{servers: func() []string { return servers }}
}

// Address returns the first server as host:port, or "" if there is none. A
// server on loopback may well pass questions on to the internet.
func (r *Resolver) Address() string {
	if servers := r.servers(); len(servers) > 0 {
		return servers[0]
	}
	return ""
}

// systemServers notes whom the standard library would ask, and sends nothing.
// Unlike reading resolv.conf, that works on Windows too.
func systemServers() (servers []string) {
	spy := net.Resolver{PreferGo: true, Dial: func(_ context.Context, _, address string) (net.Conn, error) {
		if !slices.Contains(servers, address) {
			servers = append(servers, address)
		}
		return nil, errors.ErrUnsupported
	}}
	_, _ = spy.LookupTXT(context.Background(), "casebook.invalid.") // it cannot succeed
	return servers
}

func dnsError(code fetch.Code, format string, args ...any) error {
	return &fetch.Error{Service: "dns", Code: code, Problem: fmt.Sprintf(format, args...), Fix: "try again, or name another resolver"}
}

// exchange returns a reply that says either "here it is" or "there is none".
// It asks each server once, and a lone server twice if it is silent.
func (r *Resolver) exchange(ctx context.Context, name string, qtype uint16) (reply *dns.Msg, err error) {
	servers := r.servers()
	if len(servers) == 0 {
		return nil, &fetch.Error{Service: "dns", Code: fetch.Refused, Problem: "the resolver's address is unusable", Fix: "give one host or host:port, such as 192.0.2.53"}
	}
	attempts, first := max(2, len(servers)), int(r.current.Load())
	patience := cmp.Or(r.Timeout, defaultDNSTimeout) / time.Duration(attempts)
	for attempt := range attempts {
		n := (first + attempt) % len(servers)
		if reply, err = askServer(ctx, servers[n], name, qtype, patience); err == nil {
			r.current.Store(int32(n))
			return reply, nil
		}
		if ctx.Err() != nil || len(servers) == 1 && fetch.CodeOf(err) != fetch.Timeout {
			break
		}
	}
	return nil, err
}

func askServer(ctx context.Context, server, name string, qtype uint16, patience time.Duration) (*dns.Msg, error) {
	question := new(dns.Msg).SetQuestion(dns.Fqdn(name), qtype).SetEdns0(datagramSize, false)
	reply, err := send(ctx, "udp", server, question, patience)
	if err == nil && reply.Rcode == dns.RcodeFormatError { // a server from before EDNS
		question.Extra = nil
		reply, err = send(ctx, "udp", server, question, patience)
	}
	if reply != nil && reply.Truncated { // even if it was cut in the middle of a record
		reply, err = send(ctx, "tcp", server, question, patience)
	}
	network, isNetwork := errors.AsType[net.Error](err)
	switch {
	case isNetwork && network.Timeout():
		return nil, dnsError(fetch.Timeout, "%s did not answer in time", server)
	case isNetwork:
		return nil, dnsError(fetch.Unreachable, "%s could not be reached", server)
	case err == nil && reply.Rcode == dns.RcodeRefused:
		return nil, dnsError(fetch.Refused, "%s refused the question", server)
	case err == nil && reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
		return nil, dnsError(fetch.ServerError, "%s failed with %s", server, cmp.Or(dns.RcodeToString[reply.Rcode], "an unknown code"))
	case err != nil || !reply.Response || reply.Truncated || len(reply.Question) != 1 ||
		reply.Question[0].Qtype != qtype || hostName(reply.Question[0].Name) != name:
		return nil, dnsError(fetch.MalformedReply, "%s sent something other than the answer", server)
	case len(reply.Answer) == 0 && !reply.Authoritative && !reply.RecursionAvailable:
		return nil, dnsError(fetch.Refused, "%s does not resolve names for others", server)
	}
	return reply, nil
}

func send(ctx context.Context, network, server string, question *dns.Msg, patience time.Duration) (*dns.Msg, error) {
	client := dns.Client{Net: network, Timeout: patience}
	conn, err := client.DialContext(ctx, server)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })() // the client heeds only deadlines
	reply, _, err := client.ExchangeWithConnContext(ctx, question, conn)
	return reply, err
}

// hostName returns a name from a reply in lower case, with no final dot.
func hostName(name string) string {
	return cmp.Or(strings.ToLower(strings.TrimSuffix(name, ".")), name)
}
