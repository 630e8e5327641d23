package osint_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/lookup/osint"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

const demoRecords = `
	a @ 198.51.100.10
	aaaa @ 2001:db8::10
	dmarc @ v=DMARC1; p=none
	mx @ aspmx.l.google.com
	no_record @ caa
	no_record @ cname
	no_record @ ds
	ns @ ns1.dns-host.example
	ns @ ns2.dns-host.example
	soa @ ns1.dns-host.example
	txt @ atlassian-domain-verification=invented
	txt @ v=spf1 include:_spf.google.com include:sendgrid.net ?all`

// testZone is served as the zone "example", after the demo's.
const testZone = `
$ORIGIN tidy.example.
@        A     192.0.2.1
@        MX    0 .
@        CAA   0 issue "ca.example"
@        TXT   "v=spf1 ip4:192.0" ".2.1 -all"
@        TXT   "say \"caf\195\169\" \\ \027[2J"
_dmarc   TXT   "v=DMARC1; p=reject; sp=none"
_dmarc   TXT   "v=DMARC10"
Deep.Sub A     192.0.2.2
alias    CNAME Hop
hop      CNAME @
gone     CNAME hop2
hop2     CNAME nowhere.example.
loop     CNAME loop2
loop2    CNAME loop
away     CNAME host.elsewhere.test.
child    NS    ns.elsewhere.test.
child    DS    12345 13 2 0123456789ABCDEF0123456789ABCDEF0123456789ABCDEF0123456789ABCDEF
six      AAAA  2001:db8::6

$ORIGIN wild.example.
@        A     192.0.2.1
*        A     192.0.2.9
*        TXT   "v=spf1 -all"
real     A     192.0.2.10
front    CNAME anything
*.apps   CNAME lost.example.
*.mail   MX    10 real
`

// startNSD serves zones from the real nsd, on loopback, and returns its address.
func startNSD(t *testing.T, zone string) string {
	t.Helper()
	nsd, dir := testenv.Program(t, "nsd"), t.TempDir()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().String()
	free.Close()
	for name, content := range map[string]string{
		"example.zone": "$TTL 300\nexample. SOA ns.example. hostmaster.example. 1 7200 900 1209600 300\n" + zone,
		"demo.zone":    "$TTL 300\n" + strings.Split(standin.Demo().Zone, "\n\n")[0] + "\n",
		"nsd.conf": fmt.Sprintf(`server:
			ip-address: %s
			username: ""
			zonesdir: %[2]q
			xfrdir: %[2]q
			database: ""
			pidfile: ""
			xfrdfile: ""
			zonelistfile: ""
			rrl-ratelimit: 0
			remote-control:
			control-enable: no
			zone:
			name: example
			zonefile: example.zone
			zone:
			name: %s
			zonefile: demo.zone
			zone:
			name: broken.example
			zonefile: absent.zone
			`, strings.Replace(address, ":", "@", 1), dir, domain),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var log strings.Builder
	server := exec.Command(nsd, "-d", "-c", filepath.Join(dir, "nsd.conf"))
	server.Stderr = &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Process.Signal(os.Interrupt); server.Wait() != nil || err != nil || t.Failed() {
			t.Log(log.String())
		}
	})
	for range 500 {
		if _, err := dns.Exchange(new(dns.Msg).SetQuestion("example.", dns.TypeSOA), address); err == nil {
			return address
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Fatal("nsd does not answer")
	return ""
}

func lacks(subject string, kinds ...string) string {
	return "no_record " + subject + " " + strings.Join(kinds, "\nno_record "+subject+" ")
}

func TestRecordsFromNSD(t *testing.T) {
	var big strings.Builder
	for i := range 40 { // 4 KiB, which no datagram holds
		fmt.Fprintf(&big, "big.example. TXT \"%0100d\"\n", i)
	}
	resolver := osint.NewResolver(startNSD(t, testZone+"larkspur.cdn.example. A 198.51.100.10\n"+big.String()))
	const policy, issuer = "dmarc tidy.example v=DMARC1; p=reject; sp=none\n", "caa tidy.example issue ca.example\n"
	for name, want := range map[string]string{
		domain:           demoRecords + "\nunread_spf @ _spf.google.com",
		"absent.example": "no_name absent.example",
		"tidy.example": "a tidy.example 192.0.2.1\n" + issuer + policy + "mx tidy.example .\n" + lacks("tidy.example", "aaaa", "cname", "ds", "ns", "soa") + `
			txt tidy.example say "café" \ \u001b[2J
			txt tidy.example v=spf1 ip4:192.0.2.1 -all`,
		"deep.sub.tidy.example": "a deep.sub.tidy.example 192.0.2.2\n" + issuer + policy + lacks("deep.sub.tidy.example", "aaaa", "cname", "ds", "mx", "ns", "soa", "txt"),
		"absent.tidy.example":   issuer + policy + "no_name absent.tidy.example",
		"gone.tidy.example": issuer + "cname gone.tidy.example hop2.tidy.example\ndangling gone.tidy.example nowhere.example\n" + policy +
			lacks("gone.tidy.example", "a", "aaaa", "ds", "mx", "ns", "soa", "txt"),
		// A referral says nothing of what the child's servers hold.
		"child.tidy.example": "ds child.tidy.example 12345 13 2\ngap a\ngap aaaa\ngap cname\ngap mx\ngap ns\ngap txt\ngap soa\ngap caa\ngap dmarc",
		"wild.example":       "a wild.example 192.0.2.1\n" + lacks("wild.example", "aaaa", "caa", "cname", "dmarc", "ds", "mx", "ns", "soa", "txt"),
		"www." + domain:      "a www.@ 198.51.100.10\ncname www.@ larkspur.cdn.example\ndmarc @ v=DMARC1; p=none\n" + lacks("www.@", "aaaa", "caa", "ds", "mx", "ns", "soa", "txt"),
	} {
		t.Run(name, func(t *testing.T) {
			result, err := resolver.Records(t.Context(), name)
			if err != nil {
				t.Fatal(err)
			}
			expect(t, result, want)
		})
	}
	if result, err := resolver.Records(t.Context(), "big.example"); count(result, record.TXT) != 40 {
		t.Errorf("after truncation: %s, %v", facts(t, result), err)
	}
	for name, want := range map[string]fetch.Code{"www.broken.example": fetch.ServerError, "elsewhere.test": fetch.Refused} {
		if result, err := resolver.Records(t.Context(), name); fetch.CodeOf(err) != want {
			t.Errorf("%s: %s, %v; want %s", name, facts(t, result), err, want)
		}
	}
}

// The stand-in must agree with nsd, since other packages' tests rely on it.
func TestResolveFromNSDAndTheStandIn(t *testing.T) {
	nsd, standIn := startNSD(t, testZone), start(t, standin.World{Domain: "example", Zone: testZone}).Resolver()
	for _, c := range []struct {
		domain, names, want string
		servers             []string
	}{
		{"tidy.example", "alias ALIAS.tidy.example. https://deep.sub.tidy.example/x sub six gone absent tidy.example other.example untidy.example", `
			a alias.tidy.example 192.0.2.1
			a deep.sub.tidy.example 192.0.2.2
			a tidy.example 192.0.2.1
			aaaa six.tidy.example 2001:db8::6
			cname alias.tidy.example hop.tidy.example
			cname gone.tidy.example hop2.tidy.example
			dangling gone.tidy.example nowhere.example
			no_name absent.tidy.example
			no_record sub.tidy.example a
			omitted 2`, []string{nsd, standIn}},
		{"wild.example", "invented a.b.c.wild.example real x.real.wild.example front x.apps.wild.example x.mail.wild.example", `
			a front.wild.example 192.0.2.9
			a real.wild.example 192.0.2.10
			cname front.wild.example anything.wild.example
			dangling *.apps.wild.example lost.example
			no_name x.real.wild.example
			wildcard apps.wild.example *.apps.wild.example
			wildcard wild.example *.wild.example`, []string{nsd, standIn}},
		// nsd will not follow this alias, which does not make it dangle.
		{"tidy.example", "away child loop", `
			cname away.tidy.example host.elsewhere.test
			cname loop.tidy.example loop2.tidy.example
			gap away.tidy.example
			gap child.tidy.example
			gap loop.tidy.example
			omitted 3`, []string{nsd}},
	} {
		for _, server := range c.servers {
			result, err := osint.NewResolver(server).Resolve(t.Context(), c.domain, strings.Fields(c.names))
			if err != nil {
				t.Fatal(err)
			}
			expect(t, result, c.want)
		}
	}
}
