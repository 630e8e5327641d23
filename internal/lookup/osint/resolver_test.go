package osint_test

import (
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/internal/lookup/osint"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

// misbehaving starts a server that nsd cannot play. It stays silent if fill
// returns false.
func misbehaving(t *testing.T, fill func(request, reply *dns.Msg) bool) *osint.Resolver {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	go func() {
		_ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(func(w dns.ResponseWriter, request *dns.Msg) {
			reply := new(dns.Msg).SetReply(request)
			if reply.RecursionAvailable = true; fill(request, reply) {
				_ = w.WriteMsg(reply)
			}
		}))
	}()
	return osint.NewResolver(conn.LocalAddr().String())
}

func giveAddress(reply *dns.Msg, last byte) {
	if q := reply.Question[0]; q.Qtype == dns.TypeA {
		reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: q.Name, Rrtype: q.Qtype, Class: q.Qclass}, A: net.IPv4(192, 0, 2, last)}}
	}
}

func hostNames(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("h", i))
	}
	return names
}

func TestResolverAddress(t *testing.T) {
	for typed, want := range map[string]string{
		"192.0.2.53": "192.0.2.53:53", " 192.0.2.53:5353 ": "192.0.2.53:5353", "dns.example": "dns.example:53",
		"2001:db8::53": "[2001:db8::53]:53", "[2001:db8::53]": "[2001:db8::53]:53", "[2001:db8::53]:54": "[2001:db8::53]:54",
		"https://dns.example/q": "", "192.0.2.53:dns": "", ":53": "", "192.0.2.53,192.0.2.54": "", "a:b:c": "",
	} {
		if got := osint.NewResolver(typed).Address(); got != want {
			t.Errorf("%q: %q, want %q", typed, got, want)
		}
	}
	if _, err := osint.NewResolver("a:b:c").Records(t.Context(), domain); fetch.CodeOf(err) != fetch.Refused {
		t.Error(err)
	}
	if _, _, err := net.SplitHostPort(osint.NewResolver("").Address()); err != nil { // nothing is sent to it
		t.Errorf("the system's: %v", err)
	}
}

func TestQuirksOfServers(t *testing.T) {
	var dropped atomic.Bool
	found := "a @ 192.0.2.1\n" + lacks("@", "aaaa", "caa", "cname", "dmarc", "ds", "mx", "ns", "soa", "txt")
	for name, c := range map[string]struct {
		quirk func(request, reply *dns.Msg) bool
		want  string
	}{
		"loses a datagram": {func(_, reply *dns.Msg) bool { return len(reply.Answer) == 0 || dropped.Swap(true) }, found},
		"predates EDNS": {func(request, reply *dns.Msg) bool {
			if request.IsEdns0() != nil {
				reply.Rcode = dns.RcodeFormatError
			}
			return true
		}, found},
		"denies the name for a missing type": {func(_, reply *dns.Msg) bool {
			if len(reply.Answer) == 0 {
				reply.Rcode = dns.RcodeNameError
			}
			return true
		}, found},
		"fails for text": {func(_, reply *dns.Msg) bool {
			if reply.Question[0].Qtype == dns.TypeTXT {
				reply.Rcode = dns.RcodeServerFailure
			}
			return true
		}, "a @ 192.0.2.1\n" + lacks("@", "aaaa", "caa", "cname", "ds", "mx", "ns", "soa") + "\ngap txt\ngap dmarc"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			resolver := misbehaving(t, func(request, reply *dns.Msg) bool {
				giveAddress(reply, 1)
				return c.quirk(request, reply)
			})
			resolver.Timeout = 2 * time.Second
			result, err := resolver.Records(t.Context(), domain)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, result, c.want)
		})
	}
}

func TestAFailingServerIsPassedOver(t *testing.T) {
	failing, working := start(t, standin.Demo()), start(t, standin.Demo())
	failing.Fail("dns", standin.Unavailable)
	resolver := osint.ResolverOf(failing.Resolver(), working.Resolver())
	var asked [2]int
	for i := range asked {
		result, _ := resolver.Records(t.Context(), domain)
		expect(t, result, demoRecords)
		asked[i] = len(failing.Requests())
	}
	if asked[0] == 0 || asked[1] != asked[0] {
		t.Errorf("the failing server had been asked %v times", asked)
	}
}

func TestAWildcardThatVariesInventsNothing(t *testing.T) {
	var next atomic.Int32
	resolver := misbehaving(t, func(_, reply *dns.Msg) bool {
		giveAddress(reply, byte(next.Add(1)))
		return true
	})
	result, _ := resolver.Resolve(t.Context(), domain, []string{"www", "a.b." + domain})
	expect(t, result, "wildcard @ *.@\ngap www.@\ngap a.b.@\nomitted 2")
}

func TestARotatingWildcardIsNoHost(t *testing.T) {
	// Each rule gives the address for the nth random name. The name www gets .200.
	for name, rule := range map[string]func(n int32) byte{
		"after three alike":   func(n int32) byte { return byte(1 + n/4) },
		"after it is sampled": func(n int32) byte { return byte(1 + n/17*199) },
	} {
		t.Run(name, func(t *testing.T) {
			var probes atomic.Int32
			resolver := misbehaving(t, func(_, reply *dns.Msg) bool {
				if q := reply.Question[0]; strings.HasPrefix(q.Name, "www.") {
					giveAddress(reply, 200)
				} else if q.Qtype == dns.TypeA {
					giveAddress(reply, rule(probes.Add(1)))
				}
				return true
			})
			result, _ := resolver.Resolve(t.Context(), domain, []string{"www"})
			if count(result, record.A) > 0 || count(result, record.Wildcard) != 1 {
				t.Error(facts(t, result))
			}
		})
	}
}

func TestANameIsUncheckedIfTheProbesFail(t *testing.T) {
	resolver := misbehaving(t, func(_, reply *dns.Msg) bool {
		if giveAddress(reply, 1); !strings.HasPrefix(reply.Question[0].Name, "www.") {
			reply.Rcode = dns.RcodeServerFailure
		}
		return true
	})
	if result, err := resolver.Resolve(t.Context(), domain, []string{"www"}); fetch.CodeOf(err) != fetch.ServerError {
		t.Errorf("%s, %v", facts(t, result), err)
	}
}

func TestADeadServerIsNotAskedEveryName(t *testing.T) {
	server := start(t, standin.Demo())
	server.Fail("dns", standin.Hangs)
	resolver := osint.NewResolver(server.Resolver())
	resolver.Timeout = 100 * time.Millisecond
	// The 32 names in flight and the 3 probes, for two families, twice each.
	if _, err := resolver.Resolve(t.Context(), domain, hostNames(1000)); fetch.CodeOf(err) != fetch.Timeout || len(server.Requests()) > 140 {
		t.Errorf("%v, after %d questions", err, len(server.Requests()))
	}
}

func TestNamesPastTheLimitAreCounted(t *testing.T) {
	result, err := osint.NewResolver(start(t, crowded(2010)).Resolver()).Resolve(t.Context(), domain, hostNames(2010))
	if count(result, record.A) != 2000 || result.Omitted != 10 || strings.Contains(facts(t, result), "h2000") {
		t.Errorf("%d addresses, %d omitted, %v", count(result, record.A), result.Omitted, err)
	}
}

// BenchmarkResolve reports the time as a multiple of the least that 32 names at
// once allow, from a server that takes 20 ms.
func BenchmarkResolve(b *testing.B) {
	const delay, rounds = 20 * time.Millisecond, 32
	server, names := start(b, crowded(32*rounds)), hostNames(32*rounds)
	server.Delay("dns", delay)
	for b.Loop() {
		if result, err := osint.NewResolver(server.Resolver()).Resolve(b.Context(), domain, names); err != nil || len(result.Records) != len(names) {
			b.Fatal(len(result.Records), err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(rounds*delay), "x-least")
}
