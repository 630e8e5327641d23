package capture_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/capturetest"
	"github.com/casebook/casebook/internal/file/capture"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

func analyse(tb testing.TB, file []byte) trait.Notes {
	tb.Helper()
	notes, err := capture.Analyse(tb.Context(), "x.pcap", bytes.NewReader(file))
	if err != nil {
		tb.Fatal(err)
	}
	return notes
}

func weighed(notes trait.Notes) string {
	var all []string
	for _, t := range notes.Traits {
		if t.Weight > 0 {
			all = append(all, fmt.Sprint(t.Signal, " ", t.Weight))
		}
	}
	return strings.Join(all, ", ")
}

func listed(notes trait.Notes) string {
	var all []string
	for _, i := range notes.Indicators {
		all = append(all, i.Value)
	}
	return strings.Join(all, " ")
}

func get(host, path string) string { return "GET " + path + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n" }

func every(c *capturetest.Capture, period time.Duration, n int, contact func(i int)) {
	for i := range n {
		contact(i)
		c.Wait(period)
	}
}

func TestTraffic(t *testing.T) {
	const program = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nMZ\x90\x00\r\n0\r\n\r\n"
	type C = *capturetest.Capture
	for _, test := range []struct {
		name            string
		add             func(C)
		weighed, listed string
	}{
		{"an idle system", func(C) {}, "", ""},
		{"browsing", func(c C) {
			c.Lookup("News.Example.org", "2001:db8::1")
			c.TCP("[2001:db8::1]:443", capturetest.Hello("news.example.org"))
			c.TCP("192.0.2.1:8080", get("shop.example.net:8080", "/a?b=1"), "HTTP/1.1 200 OK\r\n\r\nMZ is text", get("shop.example.net:8080", "/c"))
		}, "", "news.example.org 2001:db8::1 shop.example.net 192.0.2.1 http://shop.example.net:8080/a?b=1 http://shop.example.net:8080/c"},
		{"names behind a proxy", func(c C) {
			c.TCP("10.0.0.9:3128", "CONNECT a.example.org:443 HTTP/1.1\r\n\r\n")
			c.TCP("10.0.0.9:3128", "GET http://b.example.org/x HTTP/1.0\n\n")
		}, "", "a.example.org b.example.org http://b.example.org/x"},
		{"a password in a URL", func(c C) { c.TCP("192.0.2.1:80", get("a.example.org", "/in?password=hunter2hunter2")) }, "", "a.example.org 192.0.2.1 http://a.example.org/in"},
		{"a beacon to an address", func(c C) {
			every(c, time.Minute, 8, func(int) { c.TCP("203.0.113.9:4444") })
		}, "beaconing 0.6", "203.0.113.9"},
		{"too few contacts", func(c C) {
			every(c, time.Minute, 7, func(int) { c.TCP("203.0.113.9:4444") })
		}, "", "203.0.113.9"},
		{"a beacon with jitter, over two addresses", func(c C) {
			every(c, 48*time.Second, 12, func(i int) {
				c.Wait(time.Duration(i*7%24) * time.Second)
				c.TCP(fmt.Sprintf("203.0.113.%d:8443", 1+i%2), capturetest.Hello("c2.example.com"))
			})
		}, "beaconing 0.5", "c2.example.com 203.0.113.1 203.0.113.2"},
		{"polling over HTTPS", func(c C) {
			every(c, time.Minute, 9, func(int) { c.TCP("192.0.2.1:443", capturetest.Hello("chat.example.com")) })
		}, "beaconing 0.4", "chat.example.com 192.0.2.1"},
		{"a request that is overtaken", func(c C) {
			c.TCP("192.0.2.1:81", "POST /a HTTP/1.0\r\n\r\n"+strings.Repeat("x", 1500))
			c.Swap()
		}, "post_to_address 0.3", "192.0.2.1 http://192.0.2.1:81/a"},
		{"a beacon to a simulated internet", func(c C) {
			c.Lookup("c2.example.com", "10.0.0.1")
			every(c, 5*time.Second, 9, func(int) { c.UDP("10.0.0.1:9000", "x", "y") })
		}, "beaconing 0.5", "c2.example.com"},
		{"a beacon on the port of DNS", func(c C) {
			every(c, 5*time.Second, 9, func(int) { c.UDP("203.0.113.9:53", "x") })
		}, "beaconing 0.6", "203.0.113.9"},
		{"a beacon that claims an ordinary name", func(c C) {
			every(c, time.Minute, 9, func(int) { c.TCP("203.0.113.9:80", get("www.msftconnecttest.com", "/")) })
		}, "beaconing 0.6", "203.0.113.9"},
		{"a beacon that claims a local name", func(c C) {
			every(c, time.Minute, 9, func(int) { c.TCP("203.0.113.9:80", get("localhost", "/")) })
		}, "beaconing 0.6", "203.0.113.9"},
		{"a name that only starts as an ordinary one", func(c C) { c.Lookup("windowsupdate.com.example.org") }, "", "windowsupdate.com.example.org"},
		{"a program as a picture", func(c C) { c.TCP("192.0.2.1:80", get("a.example.org", "/a.JPG"), program) },
			"disguised_download 0.7", "a.example.org 192.0.2.1 http://a.example.org/a.JPG"},
		{"a program from an address", func(c C) { c.TCP("192.0.2.1:80", get("192.0.2.1", "/a"), program) }, "program_download 0.5", "192.0.2.1 http://192.0.2.1/a"},
		{"a post to an address", func(c C) { c.TCP("192.0.2.1:81", "POST /a HTTP/1.0\r\n\r\n") }, "post_to_address 0.3", "192.0.2.1 http://192.0.2.1:81/a"},
		{"a tunnel", func(c C) {
			every(c, 0, 25, func(i int) { c.Lookup(fmt.Sprintf("%050x.t.example.net", i), "192.0.2.1") })
		}, "dns_tunnel 0.6", "example.net"},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := capturetest.Idle()
			test.add(c)
			for _, file := range [][]byte{c.Pcap(), c.Pcapng()} {
				notes := analyse(t, file)
				if weighed(notes) != test.weighed || listed(notes) != test.listed || notes.Gaps != nil {
					t.Errorf("weighed %q, listed %q, gaps %v\nwant %q and %q", weighed(notes), listed(notes), notes.Gaps, test.weighed, test.listed)
				}
			}
		})
	}
}

func TestWhatCannotBePutTogetherIsAGap(t *testing.T) {
	for want, disturb := range map[string]func(*capturetest.Capture){"out of order": (*capturetest.Capture).Swap, "fragment": (*capturetest.Capture).Fragment} {
		c := capturetest.New()
		c.TCP("192.0.2.1:80", get("a.example.org", "/"+strings.Repeat("a", 1500)))
		disturb(c)
		if gaps := analyse(t, c.Pcap()).Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, want) {
			t.Errorf("%s: the gaps are %v", want, gaps)
		}
	}
}

func TestBeaconIsCited(t *testing.T) {
	got := analyse(t, capturetest.Beacon().Pcap()).Traits[0].Observation
	if want := (trait.Observation{Place: "x.pcap#5", Quote: "10.0.0.5 to c2.example.com, TCP port 80: 10 contacts, 30s apart"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestGeneratedDomains(t *testing.T) {
	for existing, want := range map[int]string{2: "generated_domains 0.6", 30: ""} {
		c := capturetest.New()
		every(c, 0, 20, func(i int) { c.Lookup(fmt.Sprintf("qzkx%dvw.example", i)) })
		every(c, 0, existing, func(i int) { c.Lookup(fmt.Sprintf("site%d.example", i), "192.0.2.1") })
		if got := weighed(analyse(t, c.Pcap())); got != want {
			t.Errorf("beside %d that exist: got %q, want %q", existing, got, want)
		}
	}
}

func TestChanceIsRarelyABeacon(t *testing.T) {
	random, beacons := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		c := capturetest.New()
		for range 8 + random.IntN(20) {
			c.TCP("192.0.2.1:443")
			c.Wait(time.Duration(random.ExpFloat64() * float64(time.Minute)))
		}
		if weighed(analyse(t, c.Pcap())) != "" {
			beacons++
		}
	}
	if beacons > 5 {
		t.Errorf("%d of 1000 random visitors were taken for beacons", beacons)
	}
}

func TestTooManyNamesIsAGap(t *testing.T) {
	c := capturetest.Beacon()
	every(c, 0, 50_001, func(i int) { c.Lookup(fmt.Sprintf("n%d.example.org", i)) })
	notes := analyse(t, c.Pcap())
	if !slices.ContainsFunc(notes.Gaps, func(g trait.Gap) bool { return strings.Contains(g.Reason, "limit") }) || !strings.HasPrefix(listed(notes), "c2.example.com ") {
		t.Errorf("gaps %v, listed %.60s", notes.Gaps, listed(notes))
	}
}
