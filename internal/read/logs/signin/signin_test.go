package signin

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEveryWordingReadsItsExample(t *testing.T) {
	for _, w := range wordings().all {
		has := func(k kind) bool { return slices.ContainsFunc(w.pattern, func(t token) bool { return t.kind == k }) }
		if len(w.examples) == 0 {
			t.Errorf("%q has no example", w.pattern[0].text)
		}
		for _, example := range w.examples {
			e, _ := Read(example)
			if e.Result != w.result || has(user) && e.User != "ann" || (has(address) || e.Client.IsValid()) && e.Client.String() != "203.0.113.9" {
				t.Errorf("%s: got %+v, want a %s", example, e, w.result)
			}
		}
	}
}

func TestRead(t *testing.T) {
	for line, want := range map[string]string{
		"[7] Mar 03 10:00:00 Bad password attempt for 'ann' from [2001:db8::9]:22":                           "failure ann 2001:db8::9 1",
		"Bad password attempt for 'x' from 192.0.2.7:1 ' from 203.0.113.9:22":                                "failure x' from 192.0.2.7:1  203.0.113.9 1",
		"Bad password attempt for 'Password auth succeeded for 'x' from 192.0.2.7' from 203.0.113.9:22":      "failure Password auth succeeded for 'x' from 192.0.2.7 203.0.113.9 1",
		"Bad password attempt for 'timed out' from 203.0.113.9:22":                                           "failure timed out 203.0.113.9 1",
		"warning: pc[203.0.113.9]: SASL PLAIN authentication failed: Temporary authentication failure":       "other  203.0.113.9 1",
		"Registration from '<sip:7@192.0.2.1>' failed for '203.0.113.9:5060' - No matching peer found":       "failure <sip:7@192.0.2.1> 203.0.113.9 1",
		"imap-login: Aborted (auth failed, 3 attempts in 9 secs): user=<ann>, method=PLAIN, rip=203.0.113.9": "failure ann 203.0.113.9 3",
		"Started the daily clean-up":                          "  invalid IP 0",
		"warning: " + strings.Repeat("[1.1.1.1]: SASL ", 250): "  invalid IP 0",
	} {
		e, _ := Read(line)
		if got := fmt.Sprint(e.Result, " ", e.User, " ", e.Client, " ", e.Count); got != want {
			t.Errorf("%.100s: got %q, want %q", line, got, want)
		}
	}
}

func TestMalformedTable(t *testing.T) {
	for _, text := range []string{"failure {ip} failed", "refused Bad password"} {
		if _, err := parseTable(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
