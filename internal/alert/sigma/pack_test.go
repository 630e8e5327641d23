package sigma_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/alert/sigma"
	"github.com/casebook/casebook/internal/dev/testenv"
)

func pack(t *testing.T, path string) string {
	t.Helper()
	packed, _, err := sigma.Pack(path, func(*sigma.Rule) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	return string(packed)
}

func smallPack(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "rules.yml")
	if err := os.WriteFile(path, []byte(`
{title: kept, id: k, signal: own_name, detection: {s: {A: &values [1, 'null'], B: null}, t: {C: *values}, condition: s or t}}
---
{title: skipped, id: s, detection: {s: {A: 1}, condition: s}}
---
{title: counted, name: counted, detection: {s: {D|re: '^xy+$'}, condition: s}}
---
{title: often, correlation: {type: event_count, rules: [counted], timespan: 1m, condition: {gte: 2}}}
`), 0o600); err != nil {
		t.Fatal(err)
	}
	return pack(t, path)
}

func TestPackedRulesTakeFiltersAndCorrelations(t *testing.T) {
	var l sigma.Loader
	l.Bytes("own.yml", []byte("{title: not ours, filter: {rules: [k], s: {User: us}, condition: not s}}"))
	if err := l.Packed("pack", smallPack(t), []string{"s"}); err != nil {
		t.Fatal(err)
	}
	e, rejected := l.Compile()
	var signal string
	if rules := e.Rules(); len(rejected) > 0 || len(rules) != 3 || !rules[1].Correlated || rules[0].Attribute("signal", &signal) != nil || signal != "own_name" {
		t.Fatalf("loaded %v, rejected %v, signal %q", rules, rejected, signal)
	}
	for event, want := range map[string]string{"A 1": "kept", "A null": "kept", "C 1": "kept", "A 1 B 2": "", "A 1 User us": "", "D xyy": "counted"} {
		if got := titles(t, e, sigma.Event{Fields: newFields(strings.Fields(event)...)}); got != want {
			t.Errorf("%s matched %q, want %q", event, got, want)
		}
	}
}

func TestPackedRuleThatNoLongerCompilesIsReported(t *testing.T) {
	var l sigma.Loader
	if err := l.Packed("pack", strings.Replace(smallPack(t), "^xy+$", "^xy($", 1), nil); err != nil {
		t.Fatal(err)
	}
	e, _ := l.Compile()
	got := titles(t, e, sigma.Event{Fields: newFields("C", "1", "D", "xy")})
	if failed := e.Failed(); got != "kept" || len(failed) != 1 || failed[0].Title != "counted" {
		t.Errorf("matched %q, and %v failed", got, failed)
	}
}

func TestDamagedPackNeverPanics(t *testing.T) {
	whole, refused := smallPack(t), 0
	for i := range len(whole) {
		for _, damaged := range []string{whole[:i], whole[:i] + "\xff" + whole[i+1:], whole[:i] + "\x01" + whole[i+1:]} {
			var l sigma.Loader
			if l.Packed("pack", damaged, nil) != nil {
				refused++
			}
			e, _ := l.Compile()
			titles(t, e, sigma.Event{Fields: newFields("A", "1")})
		}
	}
	if refused < len(whole) {
		t.Errorf("only %d were refused", refused)
	}
}

func TestZipThatStatesTooMuchIsRefusedUnread(t *testing.T) {
	var b bytes.Buffer
	w, path := zip.NewWriter(&b), filepath.Join(t.TempDir(), "rules.zip")
	_, err := w.CreateRaw(&zip.FileHeader{Name: "a.yml", UncompressedSize64: 256<<20 + 1})
	if err := errors.Join(err, w.Close(), os.WriteFile(path, b.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if err := new(sigma.Loader).Path(path); err == nil || !strings.Contains(err.Error(), "more than 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestPackingChangesNoResult(t *testing.T) {
	e, _ := publicRules(t)
	var l sigma.Loader
	if err := l.Packed("pack", pack(t, testenv.Data(t, "sigma", "rules.tar.gz")), nil); err != nil {
		t.Fatal(err)
	}
	packed, _ := l.Compile()
	names := func(m *sigma.Matcher, event sigma.Event) (all []string) {
		for _, r := range m.Match(event) {
			all = append(all, strings.Join(append([]string{r.ID, r.Title, r.Author, r.Level, r.Status}, r.Techniques...), " "))
		}
		return slices.Sorted(slices.Values(all))
	}
	detections, rng, plain, lazy, matches := publicDetections(t), rand.New(rand.NewPCG(3, 4)), e.NewMatcher(), packed.NewMatcher(), 0
	for _, r := range e.Rules() {
		event := (&synthesiser{rng: rng}).event(r.Source, detections[r.ID])
		got, want := names(lazy, event), names(plain, event)
		if matches += len(want); !slices.Equal(got, want) {
			t.Fatalf("the pack matched %q, want %q", got, want)
		}
	}
	if failed := packed.Failed(); len(failed) > 0 || matches < len(e.Rules())/2 {
		t.Errorf("%d matches; failed to compile %v", matches, failed)
	}
}
