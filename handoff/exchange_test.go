package handoff_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/report/stix"
	"github.com/casebook/casebook/sessions/artifacts"
)

func decode[T any](t *testing.T, h handoff.Handoff, format handoff.Format) (document T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(render(t, h, format)), &document))
	return document
}

func TestSTIXPassesTheSchemas(t *testing.T) {
	const base = "http://raw.githubusercontent.com/oasis-open/cti-stix2-json-schemas/stix2.1/schemas/"
	dir, compiler := testenv.Data(t, "stix", "schemas"), jsonschema.NewCompiler()
	compiler.LoadURL = func(url string) (io.ReadCloser, error) {
		return os.Open(filepath.Join(dir, strings.TrimPrefix(url, base)))
	}
	schema, err := compiler.Compile(base + "common/bundle.json")
	must(t, err)

	cases := map[string]handoff.Handoff{"hostile": hostile(t), "unfinished": recorded(t, kinds[0], 1)}
	for _, name := range kinds {
		cases[name] = recorded(t, name)
	}
	for name, h := range cases {
		if err := schema.Validate(decode[any](t, h, handoff.STIX)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		objects, ids := decode[stix.Bundle](t, h, handoff.STIX).Objects, map[string]int{"": 1}
		for _, o := range objects {
			ids[o.ID]++
		}
		for _, o := range objects {
			for _, id := range append(o.Objects, o.ID, o.CreatedBy, o.Source, o.Target) {
				if ids[id] != 1 {
					t.Errorf("%s: %d objects have the id %s", name, ids[id], id)
				}
			}
		}
	}

	spoiled := decode[map[string]any](t, cases["unfinished"], handoff.STIX)
	spoiled["objects"].([]any)[1].(map[string]any)["created"] = "2026-03-09T14:20:00Z"
	if schema.Validate(spoiled) == nil {
		t.Error("the schemas accept a time with no decimals")
	}
}

func TestOnlyTheAccusedBecomeSTIXIndicators(t *testing.T) {
	from := func(role, value string) handoff.Handoff {
		h := recorded(t, "ssh-brute-force")
		h.Findings, h.Indicators = h.Findings[:1], []artifacts.Indicator{{Type: "ip", Value: value}}
		h.Findings[0].Entities = map[string]string{role: value}
		return h
	}
	for name, c := range map[string]struct {
		h    handoff.Handoff
		want string
	}{
		"an attacker":       {from("ip", "203.0.113.9"), "[ipv4-addr:value = '203.0.113.9'] [malicious-activity] indicates"},
		"its victim":        {from("host", "203.0.113.9"), ""},
		"a private address": {from("ip", "10.0.0.9"), ""},
		"a masked URL":      {from("listed", "https://a.example/?token=[masked]"), ""},
		"a surveyed domain": {recorded(t, "careless-domain"), ""},
		"a harmless mail":   {recorded(t, "ordinary-mail"), ""},
		"a doubtful name":   {recorded(t, "suspicious-domain"), "[domain-name:value = 'account-verify.example.xyz'] [anomalous-activity]"},
	} {
		var got []string
		for _, o := range decode[stix.Bundle](t, c.h, handoff.STIX).Objects {
			switch o.Type {
			case "indicator":
				got = append(got, o.Pattern, fmt.Sprint(o.IndicatorTypes))
			case "relationship":
				got = append(got, o.Relationship)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestNavigatorScoresATechniqueByItsGravestFinding(t *testing.T) {
	h := handoff.Handoff{Findings: []artifacts.Finding{
		{Severity: artifacts.Critical, Attack: []string{"T1110.001", "T9999"}},
		{Severity: artifacts.Low, Attack: []string{"T1566.002", "T1110.001", "T1566"}},
	}}
	layer := decode[struct {
		Techniques []struct {
			TechniqueID       string
			Score             int
			ShowSubtechniques bool
		}
	}](t, h, handoff.Navigator)
	if got, want := fmt.Sprint(layer.Techniques), "[{T1110 0 true} {T1110.001 5 false} {T1566 2 true} {T1566.002 2 false}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCSVGivesAFindingWithItsPlace(t *testing.T) {
	h := recorded(t, "ssh-brute-force")
	rows, err := csv.NewReader(strings.NewReader(render(t, h, handoff.CSV))).ReadAll()
	must(t, err)
	want := []string{h.Session, "finding", "brute_force", "high", h.Findings[0].Summary, "", "24", "", "host=web-1 ip=203.0.113.45", "T1110.001", "e1, e2, e3, e4", "auth.log:3"}
	if !slices.Equal(rows[2], want) {
		t.Errorf("got %q\nwant %q", rows[2], want)
	}
}
