package intel_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/lookup/intel"
)

// These tests serve replies that real registries once gave.

func saved(t *testing.T, elem ...string) string {
	t.Helper()
	data, err := os.ReadFile(testenv.Data(t, elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// replay gives a reply to a look-up of value.
func replay(t *testing.T, protocol, value, reply string) (*intel.Registration, error) {
	t.Helper()
	tr := newTrial(t, protocol, 0)
	tr.Set(value, raw(protocol, reply))
	answer, err := tr.source.Lookup(t.Context(), parse(t, value))
	if kept := fmt.Sprint(answer.Facts); strings.Contains(kept, "@") {
		t.Errorf("%s: a contact is in %s", value, kept)
	}
	return answer.Registration, err
}

func summary(r *intel.Registration) string {
	fields := []string{r.Range, r.Network, r.Org, r.Registrar, strings.Join(r.NameServers, " ")}
	for _, date := range []time.Time{r.Created, r.Expires} {
		if !date.IsZero() {
			fields = append(fields, date.Format(time.RFC3339))
		}
	}
	return strings.Join(slices.DeleteFunc(fields, func(s string) bool { return s == "" }), "|")
}

func TestSavedRDAP(t *testing.T) {
	want := map[string]string{
		"example.cz":        "REG-INTERNET-CZ|ns.pipni.cz ns2.pipni.cz ns3.pipni.cz|2004-08-30T22:55:00Z|2019-08-30T12:00:00Z",
		"google.com":        "MarkMonitor Inc.|ns1.google.com ns2.google.com ns3.google.com ns4.google.com|1997-09-15T04:00:00Z|2028-09-14T04:00:00Z",
		"lemonde.fr":        "NAMESHIELD|ns-cloud-b1.googledomains.com ns-cloud-b2.googledomains.com ns-cloud-b3.googledomains.com ns-cloud-b4.googledomains.com|2005-08-02T14:16:36Z|2025-06-09T22:08:09Z",
		"microsoft.click":   "MarkMonitor Inc.|ns1-08.azure-dns.com ns2-08.azure-dns.net ns3-08.azure-dns.org ns4-08.azure-dns.info|2014-11-12T19:15:55Z|2024-11-12T19:15:55Z",
		"1.1.1.0":           "1.1.1.0 - 1.1.1.255|APNIC-LABS",
		"196.11.240.215":    "196.11.239.0 - 196.11.246.255|ORG-VSA1-AFRINIC",
		"210.107.73.73":     "210.107.0.0 - 210.107.127.255|BORANET-NET-210-107",
		"2801:10:c000::":    "2801:10:c000:: - 2801:10:c000::|Universidad Catolica de Oriente|Universidad Catolica de Oriente",
		"2a00:2381:ffff::1": "2a00:2381:ffff:: - 2a00:2381:ffff:0:ffff:ffff:ffff:ffff|BT-WORLD-IPVSIX-LAUNCH",
		"74.125.225.229":    "74.125.0.0 - 74.125.255.255|GOOGLE|Google Inc.|2007-03-13T16:09:54Z",
	}
	for _, file := range savedFiles(t, 16, "rdap", "replies") {
		reply := saved(t, "rdap", "replies", file)
		class, value, _ := strings.Cut(subjectOf(file), "-")
		if class != "domain" && class != "ip" {
			for _, value := range []string{domain, address} {
				if r, err := replay(t, "rdap", value, reply); fetch.CodeOf(err) != fetch.MalformedReply {
					t.Errorf("%s passed for the record of %s: %+v, %v", file, value, r, err)
				}
			}
		} else if r, err := replay(t, "rdap", value, reply); err != nil || summary(r) != want[value] {
			t.Errorf("%s: %+v, %v; want %s", file, r, err, want[value])
		}
	}
}

// TestSavedBootstrap turns each registry's URL into a path on loopback.
func TestSavedBootstrap(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"dns.json", "ipv4.json", "ipv6.json"} {
		files["/"+name] = saved(t, "rdap", "bootstrap", name)
	}
	iana := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, ok := files[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, regexp.MustCompile(`https?://`).ReplaceAllString(file, "http://"+r.Host+"/"))
	}))
	defer iana.Close()
	env := start(t).Env()
	env["CASEBOOK_RDAP_URL"] = iana.URL
	source := sources(env).Registration
	for value, want := range map[string]string{
		"www.example.com": "/rdap.verisign.com/com/v1/domain/example.com",
		"example.cz":      "/rdap.nic.cz/domain/example.cz",
		"8.0.0.1":         "/rdap.arin.net/registry/ip/8.0.0.1",
		"2a00::1":         "/rdap.db.ripe.net/ip/2a00::1",
		"example.de":      "whois://" + env["CASEBOOK_WHOIS_ADDR"] + "/example.de",
	} {
		if answer, err := source.Lookup(t.Context(), parse(t, value)); err != nil || strings.TrimPrefix(answer.Source, iana.URL) != want {
			t.Errorf("%s: asked %s, %v; want %s", value, answer.Source, err, want)
		}
	}
}

func savedFiles(t *testing.T, want int, elem ...string) []string {
	t.Helper()
	entries, err := os.ReadDir(testenv.Data(t, elem...))
	if err != nil || len(entries) != want {
		t.Fatalf("%s has %d files, want %d: %v", elem, len(entries), want, err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func subjectOf(file string) string {
	return strings.ReplaceAll(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), "_", ":")
}

// writtenAs reports whether got is the time that a registry wrote. It shares
// nothing with the parser under test.
func writtenAs(got time.Time, written string) bool {
	written, _, _ = strings.Cut(written, " #")
	written = strings.NewReplacer(" (UTC+8)", "+08", " (GMT+0:00)", "", " (YYYY-MM-DD)", "").Replace(written)
	for layout := range strings.SplitSeq(time.RFC3339+"|2006-01-02T15:04:05-0700|2006-01-02-T15:04:05Z|2006-01-02 15:04:05|2006-01-02 15:04:05 -07:00|"+
		"2006-01-02 15:04:05-07|2006-01-02|20060102|2006/01/02|2006. 01. 02.|2006.01.02 15:04:05|2.1.2006 15:04:05|02-01-2006|01/02/2006|02-Jan-2006|2 Jan 2006", "|") {
		if want, err := time.Parse(layout, written); err == nil {
			return got.Equal(want.Truncate(time.Second))
		}
	}
	return written == "" // a blank is unknown
}

func TestSavedWHOISDomains(t *testing.T) {
	rows := strings.Split(strings.TrimSuffix(saved(t, "whois", "expected.tsv"), "\n"), "\n")[1:]
	if len(rows) != 105 {
		t.Fatalf("%d rows", len(rows))
	}
	// For these the table has the registrar's handle, and the reply its name too.
	named := map[string]string{"AM-REG": "Algorithmedia S.r.l.", "ua.markmonitor": "MarkMonitor Inc."}
	remark := regexp.MustCompile(`\(http.*| \[Tag.*`)
	for _, row := range rows {
		cells := strings.Split(strings.TrimSuffix(row, "\r"), "\t")
		file, created, expires, registrar, servers := cells[0], cells[2], cells[3], remark.ReplaceAllString(cells[4], ""), cells[5]
		r, err := replay(t, "whois", subjectOf(file), saved(t, "whois", file))
		if err != nil || !r.Registered {
			t.Errorf("%s: %+v, %v", file, r, err)
			continue
		}
		if !writtenAs(r.Created, created) || !writtenAs(r.Expires, expires) {
			t.Errorf("%s: from %s to %s, want from %s to %s", file, r.Created, r.Expires, created, expires)
		}
		if registrar != "" && r.Registrar != registrar && (r.Registrar == "" || r.Registrar != named[registrar]) {
			t.Errorf("%s: registrar %q, want %q", file, r.Registrar, registrar)
		}
		if want := slices.Sorted(strings.SplitSeq(servers, ",")); servers != "" && !slices.Equal(r.NameServers, want) {
			t.Errorf("%s: name servers %q, want %q", file, r.NameServers, want)
		}
	}
}

func TestSavedWHOISMisses(t *testing.T) {
	for _, file := range savedFiles(t, 44, "whois", "notfound") {
		name := strings.Replace(subjectOf(file), "unregistered", "likexian-have-no-money-to-register", 1)
		if r, err := replay(t, "whois", name, saved(t, "whois", "notfound", file)); err != nil || r.Registered {
			t.Errorf("%s: %+v, %v", file, r, err)
		}
	}
}

func TestSavedWHOISAddresses(t *testing.T) {
	want := map[string]string{
		"196.11.240.215":    "196.11.239.0 - 196.11.246.255|NET-196-11-239-0|MTN SA",
		"210.107.73.73":     "210.107.0.0 - 210.107.127.255|BORANET-NET-210-107",
		"2801:10:c000::":    "2801:10:c000:: - 2801:10:c000:ffff:ffff:ffff:ffff:ffff|2013-10-29T00:00:00Z",
		"2a00:2381:ffff::1": "2a00:2381:ffff:: - 2a00:2381:ffff:0:ffff:ffff:ffff:ffff|BT-WORLD-IPVSIX-LAUNCH|2012-05-29T07:49:44Z",
		"74.125.225.229":    "74.125.0.0 - 74.125.255.255|GOOGLE|Google Inc.|2007-03-13T00:00:00Z",
	}
	for _, file := range savedFiles(t, len(want), "whois", "ip") {
		value := subjectOf(file)
		if r, err := replay(t, "whois", value, saved(t, "whois", "ip", file)); err != nil || summary(r) != want[value] {
			t.Errorf("%s: %+v, %v; want %s", file, r, err, want[value])
		}
	}
}
