package intel_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/dev/inteltest"
	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/threat/indicator"
)

const (
	address = "203.0.113.9"
	domain  = "bad.example"
	link    = "http://bad.example/a?b=c&d=%20"
	md5     = "0123456789abcdef0123456789abcdef"
)

func start(t *testing.T) *inteltest.Server {
	server := inteltest.Start()
	t.Cleanup(server.Close)
	return server
}

func sources(env map[string]string) intel.Sources {
	return intel.New(func(name string) string { return env[name] }, fetch.New(fetch.Options{Timeout: 3 * time.Second}))
}

func parse(t *testing.T, value string) indicator.Indicator {
	t.Helper()
	subject, err := indicator.Parse(value)
	if err != nil {
		t.Fatal(err)
	}
	return subject
}

// A trial is one service, with its source and a server of its own.
type trial struct {
	*inteltest.Server
	service  string
	source   intel.Source
	subjects []indicator.Indicator // of each type that it accepts
}

// newTrial leaves registration one protocol to use.
func newTrial(t *testing.T, service string, timeout time.Duration) trial {
	tr := trial{Server: start(t), service: service}
	env, name := tr.Env(), service
	if other, ok := map[string]string{"rdap": "CASEBOOK_WHOIS_ADDR", "whois": "CASEBOOK_RDAP_URL"}[service]; ok {
		name = "registration"
		// A setting that is not loopback switches the protocol off. This one
		// is no address at all, so nothing is dialled even if that rule breaks.
		env[other] = "not an address"
	}
	for _, source := range intel.New(func(name string) string { return env[name] }, fetch.New(fetch.Options{Timeout: timeout})).All() {
		if source.Name() == name {
			tr.source = source
		}
	}
	if !fetch.IsLoopback(tr.source.Endpoint()) {
		t.Fatalf("%s would ask %s", service, tr.source.Endpoint())
	}
	for _, value := range []string{domain, address, "2001:db8::9", link, md5, md5 + md5[:8], md5 + md5} {
		if subject := parse(t, value); tr.source.Accepts(subject.Type) {
			tr.subjects = append(tr.subjects, subject)
		}
	}
	return tr
}

var services = strings.Fields("abuseipdb virustotal threatfox urlhaus malwarebazaar ipapi passive_dns rdap whois")

func forEachService(t *testing.T, test func(*testing.T, trial)) {
	for _, service := range services {
		t.Run(service, func(t *testing.T) { test(t, newTrial(t, service, 3*time.Second)) })
	}
}

func TestNoRecordIsAnAnswer(t *testing.T) {
	forEachService(t, func(t *testing.T, tr trial) {
		for _, subject := range tr.subjects {
			answer, err := tr.source.Lookup(t.Context(), subject)
			if err != nil || answer.Known || answer.Risk != intel.None || answer.Asked != subject.Value || !fetch.IsLoopback(answer.Source) {
				t.Errorf("%s: %+v, %v", subject.Value, answer, err)
			}
		}
	})
}

func TestARecordGivesSafeFactsAndIsCached(t *testing.T) {
	forEachService(t, func(t *testing.T, tr trial) {
		hostile := "Demo\x1b[2J\r\n" + inteltest.Key
		if tr.service == "rdap" || tr.service == "whois" {
			hostile = "Demo\x1b[2J" // they are sent no key to echo
		}
		for _, subject := range tr.subjects {
			tr.Set(subject.Value, inteltest.Record{
				AbuseScore: 80, Malicious: 9, Malware: hostile,
				Location:     intel.Location{Org: hostile},
				Registration: &intel.Registration{Registrar: hostile, Range: subject.Value + " - " + subject.Value},
				Resolutions:  []intel.Resolution{{Name: domain, Type: "TXT", Value: hostile}},
			})
			answer, err := tr.source.Lookup(t.Context(), subject)
			if err != nil || !answer.Known || len(answer.Facts) == 0 {
				t.Fatalf("%s: %+v, %v", subject.Value, answer, err)
			}
			if all := fmt.Sprint(answer, answer.Location, answer.Registration); strings.Contains(all, inteltest.Key) || strings.ContainsAny(all, "\x1b\r\n") {
				t.Errorf("unsafe answer %q", all)
			}
			sent := len(tr.Requests())
			if again, err := tr.source.Lookup(t.Context(), subject); err != nil || !reflect.DeepEqual(again, answer) || len(tr.Requests()) != sent {
				t.Errorf("asked again: %+v, %v, having sent %v", again, err, tr.Requests())
			}
		}
	})
}

func TestFaults(t *testing.T) {
	for fault, code := range map[inteltest.Fault]fetch.Code{
		inteltest.RateLimited: fetch.RateLimited,
		inteltest.Unavailable: fetch.ServerError,
		inteltest.BadKey:      fetch.BadKey,
		inteltest.Hangs:       fetch.Timeout,
		inteltest.Malformed:   fetch.MalformedReply,
		inteltest.Oversized:   fetch.TooLarge,
	} {
		for _, service := range services {
			t.Run(service+" "+string(fault), func(t *testing.T) {
				t.Parallel()
				want, timeout := code, 3*time.Second
				switch {
				case fault == inteltest.Hangs:
					timeout = 100 * time.Millisecond
				case service == "whois" && (fault == inteltest.Unavailable || fault == inteltest.BadKey):
					want = fetch.MalformedReply // WHOIS has no statuses
				case service == "rdap" && fault == inteltest.BadKey:
					want = fetch.Refused
				}
				tr := newTrial(t, service, timeout)
				tr.Fail(service, fault)
				_, err := tr.source.Lookup(t.Context(), tr.subjects[0])
				if fetch.CodeOf(err) != want || strings.Contains(err.Error(), inteltest.Key) || strings.Contains(err.Error(), "\n") {
					t.Errorf("got %q: %v; want %q", fetch.CodeOf(err), err, want)
				}
			})
		}
	}
}

func TestAReplyOfAnotherShapeIsNotNoRecord(t *testing.T) {
	forEachService(t, func(t *testing.T, tr trial) {
		for _, body := range []string{"", "{}", "[]", "null", `{"data":null}`, `{"data":`} {
			tr.Set(tr.subjects[0].Value, inteltest.Record{Raw: map[string]string{tr.service: body}})
			if answer, err := tr.source.Lookup(t.Context(), tr.subjects[0]); fetch.CodeOf(err) != fetch.MalformedReply {
				t.Errorf("%q: %+v, %v", body, answer, err)
			}
		}
	})
}

func TestCancelled(t *testing.T) {
	forEachService(t, func(t *testing.T, tr trial) {
		tr.Fail(tr.service, inteltest.Hangs)
		ctx, cancel := context.WithCancel(t.Context())
		defer time.AfterFunc(20*time.Millisecond, cancel).Stop()
		if _, err := tr.source.Lookup(ctx, tr.subjects[0]); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestOnlyCanonicalValuesAreSent(t *testing.T) {
	forEachService(t, func(t *testing.T, tr trial) {
		kind := tr.subjects[0].Type
		for _, subject := range []indicator.Indicator{{Type: kind}, {Type: kind, Value: "../x"}, {Type: kind, Value: "-h a.example\r\n"}, parse(t, "a@example.com")} {
			if _, err := tr.source.Lookup(t.Context(), subject); err == nil || len(tr.Requests()) > 0 {
				t.Errorf("%q: %v, having sent %v", subject, err, tr.Requests())
			}
		}
	})
}
