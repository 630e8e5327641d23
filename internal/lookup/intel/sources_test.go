package intel_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/inteltest"
	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/threat/indicator"
)

func Example() {
	server := inteltest.Start()
	defer server.Close()
	server.Set("203.0.113.9", inteltest.Record{AbuseScore: 87, Malicious: 1, Harmless: 69})

	subject := indicator.Indicator{Type: indicator.IP, Value: "203.0.113.9"}
	for _, source := range intel.New(server.Getenv, fetch.New(fetch.Options{})).Reputation {
		if source.Missing() != "" || !source.Accepts(subject.Type) {
			continue
		}
		if answer, err := source.Lookup(context.Background(), subject); err == nil && answer.Known {
			fmt.Printf("%s: %s\n", answer.Risk, answer.Facts[0].Value)
		}
	}
	// Output:
	// high: AbuseIPDB scores 203.0.113.9 at 87 of 100, from 41 reports by 9 users in 90 days
	// low: VirusTotal: 1 of 70 engines call 203.0.113.9 malicious and 0 suspicious
}

func raw(service, body string) inteltest.Record {
	return inteltest.Record{Raw: map[string]string{service: body}}
}

func TestRisk(t *testing.T) {
	listed := inteltest.Record{Malware: "Demo"}
	for _, c := range []struct {
		service, value string
		record         inteltest.Record
		want           intel.Risk
	}{
		{"abuseipdb", address, inteltest.Record{AbuseScore: 24}, intel.Low},
		{"abuseipdb", address, inteltest.Record{AbuseScore: 25}, intel.Medium},
		{"abuseipdb", address, inteltest.Record{AbuseScore: 74}, intel.Medium},
		{"abuseipdb", address, inteltest.Record{AbuseScore: 75}, intel.High},
		{"virustotal", md5, inteltest.Record{Harmless: 70}, intel.None},
		{"virustotal", domain, inteltest.Record{Malicious: 2}, intel.Low},
		{"virustotal", link, inteltest.Record{Malicious: 3}, intel.Medium},
		{"virustotal", address, inteltest.Record{Malicious: 5}, intel.High},
		{"virustotal", address, raw("virustotal", `{"data":{"attributes":{}}}`), intel.None},
		{"threatfox", md5, listed, intel.High},
		{"threatfox", md5, inteltest.Record{Malware: "Demo", Contacts: "c2.example"}, intel.High},
		{"threatfox", address, listed, intel.High},
		{"threatfox", address, raw("threatfox", `{"query_status":"ok","data":[{"ioc":"203.0.113.90:80","confidence_level":100}]}`), intel.None},
		{"threatfox", address, raw("threatfox", `{"query_status":"ok","data":[{"ioc":"http://203.0.113.9/a","confidence_level":50}]}`), intel.Medium},
		{"urlhaus", link, listed, intel.High},
		{"urlhaus", link, raw("urlhaus", `{"query_status":"ok","url_status":"offline"}`), intel.Medium},
		{"urlhaus", address, listed, intel.Medium},
		{"urlhaus", domain, listed, intel.Low},
		{"malwarebazaar", md5, listed, intel.High},
		{"malwarebazaar", md5, raw("malwarebazaar", `{"query_status":"ok","data":[{"signature":null}]}`), intel.Medium},
	} {
		tr := newTrial(t, c.service, 0)
		tr.Set(c.value, c.record)
		if answer, err := tr.source.Lookup(t.Context(), parse(t, c.value)); err != nil || answer.Risk != c.want {
			t.Errorf("%s with %+v: %+v, %v; want %s", c.service, c.record, answer, err, c.want)
		}
	}
}

func TestErrorsUnderStatus200(t *testing.T) {
	for _, c := range []struct {
		service, body string
		want          fetch.Code
	}{
		{"ipapi", `{"error":true,"reason":"RateLimited"}`, fetch.RateLimited},
		{"ipapi", `{"error":true,"reason":"Invalid IP Address"}`, fetch.Refused},
		{"threatfox", `{"query_status":"illegal_search_term","data":"no"}`, fetch.Refused},
	} {
		tr := newTrial(t, c.service, 0)
		tr.Set(address, raw(c.service, c.body))
		if _, err := tr.source.Lookup(t.Context(), parse(t, address)); fetch.CodeOf(err) != c.want {
			t.Errorf("%s: got %v, want %s", c.body, err, c.want)
		}
	}
}

func TestWithoutAKeyNothingIsSent(t *testing.T) {
	server := start(t)
	env := server.Env()
	delete(env, "ABUSEIPDB_API_KEY")
	source := sources(env).Reputation[0]
	if _, err := source.Lookup(t.Context(), parse(t, address)); err == nil || source.Missing() != "ABUSEIPDB_API_KEY is not set" || len(server.Requests()) > 0 {
		t.Errorf("missing %q, error %v, sent %v", source.Missing(), err, server.Requests())
	}
}

func TestPassiveDNSReadsPagesUpToItsLimit(t *testing.T) {
	for records, want := range map[int]int{250: 250, 900: 400} {
		tr := newTrial(t, "passive_dns", 0)
		var all []intel.Resolution
		for i := range records {
			seen := time.Date(2026, time.January, -i, 0, 0, 0, 0, time.UTC)
			all = append(all, intel.Resolution{Name: fmt.Sprintf("h%d.example", i), Type: "A", Value: address, FirstSeen: seen, LastSeen: seen})
		}
		tr.Set(address, inteltest.Record{Resolutions: all})
		answer, err := tr.source.Lookup(t.Context(), parse(t, address))
		if err != nil || !slices.Equal(answer.Resolutions, all[:want]) {
			t.Fatalf("read %d of %d, want %d: %v", len(answer.Resolutions), records, want, err)
		}
		if got := answer.Facts[0].Value; got != fmt.Sprintf("passive DNS has %d records for %s, of which %d read", records, address, want) {
			t.Error(got)
		}
	}
}

func writeMMDB(t *testing.T, record mmdbtype.Map) string {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Demo", IncludeReservedNetworks: true})
	if err != nil {
		t.Fatal(err)
	}
	if err := tree.Insert(&net.IPNet{IP: net.IP{203, 0, 113, 0}, Mask: net.CIDRMask(24, 32)}, record); err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "demo.mmdb"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := tree.WriteTo(file); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func TestLocation(t *testing.T) {
	type (
		m = mmdbtype.Map
		s = mmdbtype.String
	)
	want := intel.Location{CountryCode: "NL", Country: "Netherlands", City: "Delft", ASN: 64500, Org: "Demo Net"}
	places := writeMMDB(t, m{"country": m{"iso_code": s("NL"), "names": m{"en": s("Netherlands")}}, "city": m{"names": m{"en": s("Delft")}}})
	networks := writeMMDB(t, m{"autonomous_system_number": mmdbtype.Uint32(64500), "autonomous_system_organization": s("Demo Net")})
	flat := writeMMDB(t, m{"country_code": s("NL"), "country": s("Netherlands"), "city": s("Delft"), "asn": s("AS64500"), "as_name": s("Demo Net")})
	for _, files := range []string{"", places + string(filepath.ListSeparator) + networks, flat} {
		server := start(t)
		server.Set(address, inteltest.Record{Location: want})
		env := server.Env()
		env["CASEBOOK_MMDB"] = files
		source := sources(env).Location
		if answer, err := source.Lookup(t.Context(), parse(t, address)); err != nil || !answer.Known || *answer.Location != want || len(answer.Facts) != 2 {
			t.Errorf("%q: %+v, %v", files, answer, err)
		}
		if answer, err := source.Lookup(t.Context(), parse(t, "2001:db8::1")); err != nil || answer.Known {
			t.Errorf("%q, an unknown address: %+v, %v", files, answer, err)
		}
		if local := files != ""; local != (source.Endpoint() == "") || local != (len(server.Requests()) == 0) {
			t.Errorf("%q: endpoint %q, sent %v", files, source.Endpoint(), server.Requests())
		}
	}
}

func TestAnUnreadableMMDBDoesNotFallBack(t *testing.T) {
	server := start(t)
	env := server.Env()
	env["CASEBOOK_MMDB"] = filepath.Join(t.TempDir(), "absent.mmdb")
	_, err := sources(env).Location.Lookup(t.Context(), parse(t, address))
	if err == nil || !strings.Contains(err.Error(), "CASEBOOK_MMDB") || len(server.Requests()) > 0 {
		t.Errorf("got %v, having sent %v", err, server.Requests())
	}
}
