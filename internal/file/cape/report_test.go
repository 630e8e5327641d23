package cape_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/capetest"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

func report(tb testing.TB, results capetest.Results) (trait.Notes, error) {
	tb.Helper()
	client, _ := submitted(tb, results)
	return client.Report(tb.Context(), 1, "a.exe")
}

func TestReports(t *testing.T) {
	ran := func(members string) string { return `{"behavior":{"processes":[{}]},` + members + `}` }
	signatures := func(n int, category string) string {
		var all []string
		for i := range n {
			all = append(all, fmt.Sprintf(`{"name":"s%d","severity":3,"confidence":100,"categories":[%q]}`, i, category))
		}
		return `"signatures":[` + strings.Join(all, ",") + `]`
	}
	for name, test := range map[string]struct {
		report      string
		score       float64
		listed, gap string
	}{
		"harmless":                  {capetest.Harmless, 0, "", ""},
		"malicious":                 {capetest.Malicious, 0.95, "c2.example.com http://c2.example.com/gate 203.0.113.9", ""},
		"never ran":                 {capetest.NeverRan, 0, "", "Unable to execute"},
		"an old server":             {ran(`"detections":"Demo"`), 0.95, "", ""},
		"an unnamed family":         {ran(`"malscore":9,"malstatus":"Malicious"`), 0.9, "", ""},
		"a bare score":              {ran(`"malscore":10,"malstatus":null`), 0.75, "", ""},
		"a busy installer":          {ran(`"malscore":3,` + signatures(3000, "persistence")), 0.3, "", "2000 items"},
		"ransomware past the limit": {ran(signatures(2000, "persistence") + "," + signatures(1, "ransomware")), 0.7, "", "2000 items"},
		"ransomware":                {ran(signatures(1, "ransomware")), 0.7, "", ""},
		"values of other kinds":     {ran(`"malscore":"5","signatures":[7,{"severity":[1]}],"network":[],"ttps":{"T1":{}},"detections":null`), 0.5, "", ""},
		"the guest's own traffic": {ran(`"network":{"hosts":[{"ip":"192.0.2.1"},{"ip":"192.0.2.2","ports":[123]},{"ip":"10.0.0.1"}],"dead_hosts":[["192.0.2.3",443]],
			"dns":[{"request":"www.msftncsi.com","answers":[{"type":"A","data":"192.0.2.1"}]}]}`), 0, "192.0.2.3", ""},
		"a configuration": {ran(`"CAPE":{"configs":[{"Demo":{"C2":[["https://c2.example.net/p"]],"Port":1}}]}`), 0, "https://c2.example.net/p c2.example.net", ""},
	} {
		notes, err := report(t, capetest.Results{Report: test.report})
		var listed []string
		for _, i := range notes.Indicators {
			listed = append(listed, i.Value)
		}
		score, _ := trait.Score(notes.Traits)
		if err != nil || score != test.score || strings.Join(listed, " ") != test.listed || len(notes.Traits) > 100 ||
			(notes.Gaps == nil) != (test.gap == "") || !strings.Contains(fmt.Sprint(notes.Gaps), test.gap) {
			t.Errorf("%s: score %v, listed %q, gaps %v, %v", name, score, listed, notes.Gaps, err)
		}
	}
}

func TestTechniques(t *testing.T) {
	notes, err := report(t, capetest.Results{Report: capetest.Malicious})
	if err != nil || !slices.ContainsFunc(notes.Traits, func(found trait.Trait) bool {
		return found.Quote == "persistence_autorun" && found.Place == "a.exe (sandbox task 1)" && slices.Equal(found.Attack, []string{"T1547.001"})
	}) {
		t.Errorf("%+v, %v", notes.Traits, err)
	}
}

func TestOtherMembersAreAGap(t *testing.T) {
	member := fmt.Sprintf(`{"info":{"id":1,"custom":"mine","parent_sample":{"sha256":%q}},"behavior":{"processes":[{}]}}`, submission("sample", "").SHA256)
	for members, want := range map[int]string{1: "[]", 3: "task 2 and 3"} {
		if notes, err := report(t, capetest.Results{Report: member, Members: members}); err != nil || !strings.Contains(fmt.Sprint(notes.Gaps), want) {
			t.Errorf("%d members: %v, %v", members, notes.Gaps, err)
		}
	}
}

func TestBrokenReports(t *testing.T) {
	client, _ := submitted(t, capetest.Results{Report: `{"a":"` + strings.Repeat("x", 70<<20) + `"}`})
	if _, err := client.Report(t.Context(), 1, "a"); err == nil || !strings.Contains(err.Error(), "limit of 32 MiB") {
		t.Errorf("a huge value: %v", err)
	}
	for cut := 1; cut < len(capetest.Malicious); cut += 13 {
		if _, err := report(t, capetest.Results{Report: capetest.Malicious[:cut]}); err == nil {
			t.Fatalf("a report cut at %d was accepted", cut)
		}
	}
}

// The bytes allocated show that the calls are not held.
func BenchmarkReport(b *testing.B) {
	call := `{"api":"NtReadFile","status":true,"arguments":[{"name":"FileHandle","value":"0x000001a4"},{"name":"Length","value":"4096"}]},`
	long := strings.Replace(capetest.Malicious, `"calls":[`, `"calls":[`+strings.Repeat(call, 100<<20/len(call)), 1)
	client, _ := submitted(b, capetest.Results{Report: long})
	b.SetBytes(int64(len(long)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := client.Report(b.Context(), 1, "a"); err != nil {
			b.Fatal(err)
		}
	}
}
