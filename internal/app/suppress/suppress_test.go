package suppress_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/app/suppress"
)

func TestEveryFormGivesTheSameRules(t *testing.T) {
	want := []suppress.Rule{
		{Signal: "brute_force", Entity: "203.0.113.9", Reason: "scan 🔥", Expires: time.Date(2027, 3, 21, 0, 0, 0, 0, time.UTC)},
		{Signal: "*", Entity: "198.51.100.0/24", Reason: "1.10", Expires: time.Date(2027, 4, 2, 0, 0, 0, 0, time.UTC)},
	}
	const (
		first  = `{"signal": "brute_force", "entity": "203.0.113.9", "reason": "scan \ud83d\udd25", "expires": "2027-03-21"}`
		second = `{"Signal": "*", "Entity": "198.51.100.0\/24", "Reason": 1.10, "Expires": "2027-04-02T02:00:00+02:00"}`
		one    = "{signal: Brute_Force, entity: '203.0.113[.]9', reason: scan 🔥, expires: 2027-03-21}"
		two    = "signal: '*'\nentity: 198.51.100.0/24\nreason: 1.10\nexpires: 2 Apr 2027\n"
	)
	for name, in := range map[string]string{
		"JSON":           "[" + first + ",\n" + second + "]",
		"JSON lines":     first + "\n" + second,
		"pasted JSON":    "```json\n// ours\n{\"suppressions\": [" + first + "," + second + "]}\n```\n",
		"YAML":           "suppressions:\n- " + one + "\n- " + strings.ReplaceAll(two, "\n", "\n  "),
		"YAML documents": "- " + one + "\n---\n" + two + "---\n",
		"Excel":          "\ufeffNoise\r\nEntity;Signal;Expires;Reason\r\n203.0.113.9;brute_force;21/03/2027;scan 🔥\r\n198.51.100.0/24;*;02/04/2027;1.10",
	} {
		if got, err := suppress.Read(strings.NewReader(in)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestNoRulesAreNoFault(t *testing.T) {
	for _, in := range []string{"", "# none yet\n", "[]", "suppressions:\n", "signal,entity,reason,expires\n"} {
		if got, err := suppress.Read(strings.NewReader(in)); err != nil || len(got) > 0 {
			t.Errorf("%q = %v, %v", in, got, err)
		}
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	const header = "signal,entity,reason,expires\n"
	for in, want := range map[string]string{
		header + "a,b,,2027-03-21\n":               "line 2: a suppression needs signal, entity, reason and expires, and this one has no reason",
		header + "a,b,c,never\n":                   `line 2: expires: "never" is not a date`,
		header + "a,b,c,02/04/2027\n":              "ambiguous",
		header + "a,203.0.113.0/33,c,2027-03-21\n": `line 2: the entity "203.0.113.0/33" is no range`,
		header + "a,b,c,2027-03-21\na,b":           "line 3 stops after 2 of its 4 cells",
		"- signal: a\n  entity: [b, c]\n":          "line 1: a suppression has one value each",
		"203.0.113.9\n":                            "line 1: a suppression has one value each",
		"- signal: a\n  entity: b: c\n":            "line 2",
		strings.Repeat("#", 256<<10+1):             "limit of 256 KiB",
	} {
		if _, err := suppress.Read(strings.NewReader(in)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60q gave %v, want %q", in, err, want)
		}
	}
}
