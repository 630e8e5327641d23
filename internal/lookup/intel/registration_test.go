package intel_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/inteltest"
	"github.com/casebook/casebook/internal/lookup/intel"
)

func TestBothProtocolsGiveTheSameRecordOfTheRegisteredDomain(t *testing.T) {
	created := time.Date(2026, time.February, 3, 4, 5, 6, 0, time.UTC)
	for _, protocol := range []string{"rdap", "whois"} {
		tr := newTrial(t, protocol, 0)
		tr.Set(domain, inteltest.Record{Registration: &intel.Registration{
			Created: created, Registrar: "Demo Registrar", Status: []string{"ok", "clientHold"}, NameServers: []string{"ns2.example.net.", "NS1.example.net"},
		}})
		want := &intel.Registration{
			Protocol: protocol, Registered: true,
			Created: created, Registrar: "Demo Registrar", Status: []string{"active", "client hold"}, NameServers: []string{"ns1.example.net", "ns2.example.net"},
		}
		answer, err := tr.source.Lookup(t.Context(), parse(t, "a.b."+domain))
		if err != nil || !reflect.DeepEqual(answer.Registration, want) || answer.Facts[0].Value != "bad.example was registered on 2026-02-03" {
			t.Errorf("%s: %+v, %+v, %v", protocol, answer, answer.Registration, err)
		}
		if sent := tr.Requests(); !slices.Equal(sent, []inteltest.Request{{Service: protocol, Value: domain}}) {
			t.Errorf("%s: sent %v", protocol, sent)
		}
	}
}

func TestWHOISStandsInForRDAP(t *testing.T) {
	server := start(t)
	server.Set(domain, inteltest.Record{Faults: map[string]inteltest.Fault{"rdap": inteltest.Malformed}})
	for _, name := range []string{"unlisted.test", domain} {
		if answer, err := sources(server.Env()).Registration.Lookup(t.Context(), parse(t, name)); err != nil || answer.Registration.Protocol != "whois" {
			t.Errorf("%s: %+v, %v", name, answer, err)
		}
	}
}

func TestAnUnlistedTLDIsNotAnUnregisteredDomain(t *testing.T) {
	if answer, err := newTrial(t, "rdap", 0).source.Lookup(t.Context(), parse(t, "unlisted.test")); fetch.CodeOf(err) != fetch.Refused {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestRDAPTakesTheLongestMatchAndFollowsRedirects(t *testing.T) {
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"startAddress":"203.000.113.000","endAddress":"203.0.113.255/32"}`)
	}))
	defer registry.Close()
	iana := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/ipv4.json":
			fmt.Fprintf(w, `{"services":[[["203.0.113.0/24"],["http://%[1]s/narrow"]],[["203.0.0.0/8"],["http://%[1]s/wide/"]]]}`, r.Host)
		case "/narrow/ip/" + address:
			http.Redirect(w, r, registry.URL, http.StatusMovedPermanently)
		}
	}))
	defer iana.Close()
	env := start(t).Env()
	env["CASEBOOK_RDAP_URL"] = iana.URL
	answer, err := sources(env).Registration.Lookup(t.Context(), parse(t, address))
	if err != nil || answer.Source != registry.URL || answer.Registration.Range != "203.0.113.0 - 203.0.113.255" {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestWHOISReferralsAreNotFollowed(t *testing.T) {
	tr, suspect := newTrial(t, "whois", 0), start(t)
	there := suspect.Getenv("CASEBOOK_WHOIS_ADDR")
	tr.Set(domain, raw("whois", "Domain Name: bad.example\nRegistrar: Demo\nRegistrar WHOIS Server: "+there+"\nrefer: "+there+"\nReferralServer: whois://"+there))
	if answer, err := tr.source.Lookup(t.Context(), parse(t, domain)); err != nil || !answer.Known || len(suspect.Requests()) > 0 {
		t.Errorf("got %+v, %v; the suspect got %v", answer, err, suspect.Requests())
	}
}

func TestWHOISDates(t *testing.T) {
	for line, want := range map[string]string{
		"Creation Date: 2026-02-03T04:05:06.7-0700":     "2026-02-03 11:05:06",
		"created: 2026-02-03 04:05:06 -03:30":           "2026-02-03 07:35:06",
		"Record created on 2026-02-03 04:05:06 (UTC+8)": "2026-02-02 20:05:06",
		"[Created on]  2026/02/03 10:00:00 (JST)":       "2026-02-03 01:00:00",
		"Registered on 3rd February 2026 at 04:05:06":   "2026-02-03 04:05:06",
		"Registered Date : 2026. 02. 03.":               "2026-02-03 00:00:00",
		"Creation Date: 03/02/2026":                     "2026-02-03 00:00:00",
		"Domain registered: 02/03/2026":                 "2026-02-03 00:00:00",
		"created: 20260203 #1":                          "2026-02-03 00:00:00",
		"created: before 1995":                          "0001-01-01 00:00:00",
		"\nperson: A Contact\ncreated: 2026-02-03":      "0001-01-01 00:00:00",
	} {
		tr := newTrial(t, "whois", 0)
		tr.Set(domain, raw("whois", "domain: bad.example\nnserver: ns.example.net\n"+line))
		answer, err := tr.source.Lookup(t.Context(), parse(t, domain))
		if err != nil {
			t.Fatal(err)
		}
		if got := answer.Registration.Created.Format(time.DateTime); got != want {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
	}
}

func TestWHOISReadsTheNarrowestBlock(t *testing.T) {
	tr := newTrial(t, "whois", 0)
	tr.Set(address, raw("whois", strings.Join([]string{
		"NetRange: 203.0.0.0 - 203.0.255.255\nNetName: WIDE", "OrgName: Carrier",
		"inetnum: 203.0.113/24\nnetname: NARROW", "OrgName: Customer",
	}, "\n\n")))
	answer, err := tr.source.Lookup(t.Context(), parse(t, address))
	if err != nil || answer.Facts[0].Value != "203.0.113.9 is in the block 203.0.113.0 - 203.0.113.255, NARROW, Customer" {
		t.Errorf("got %+v, %v", answer, err)
	}
}
