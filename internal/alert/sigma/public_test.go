package sigma_test

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/alert/sigma"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/threat/attack"
)

// These tests use a sample of SigmaHQ's rules.

func publicRules(tb testing.TB) (*sigma.Engine, []sigma.Rejection) {
	tb.Helper()
	var l sigma.Loader
	if err := l.Path(testenv.Data(tb, "sigma", "rules.tar.gz")); err != nil {
		tb.Fatal(err)
	}
	return l.Compile()
}

func TestPublicRulesLoad(t *testing.T) {
	e, rejected := publicRules(t)
	if len(e.Rules()) != 1791 || len(rejected) != 13 {
		t.Errorf("loaded %d and rejected %d, want 1791 and 13", len(e.Rules()), len(rejected))
	}
	for _, r := range rejected {
		if !strings.Contains(r.Reason, "placeholder") {
			t.Error(r)
		}
	}
	for _, r := range e.Rules() {
		for _, id := range r.Techniques {
			if _, ok := attack.Lookup(id); !ok || r.Author == "" {
				t.Errorf("%s: technique %s, author %q", r.File, id, r.Author)
			}
		}
	}
}

func TestPrefilterChangesNoResult(t *testing.T) {
	e, _ := publicRules(t)
	detections := publicDetections(t)
	fast, slow := e.NewMatcher(), e.NewMatcher()
	slow.UsePrefilter(false)
	fast.UsePrefilter(true)
	rng := rand.New(rand.NewPCG(1, 2))
	matched := make(map[*sigma.Rule]bool)
	for _, r := range e.Rules() {
		for round := range 8 {
			s := synthesiser{rng: rng, mutating: round >= 4}
			event := s.event(r.Source, detections[r.ID])
			got, want := fast.Match(event), slow.Match(event)
			if !slices.Equal(got, want) {
				t.Fatalf("%d matches with the prefilter and %d without, on %q", len(got), len(want), s.pairs)
			}
			for _, m := range want {
				matched[m] = true
			}
		}
	}
	// Agreement means little unless the events set the rules off.
	if t.Logf("%d rules matched", len(matched)); len(matched) < len(e.Rules())*97/100 {
		t.Error("too few")
	}
}

// publicDetections reads each rule's detection apart from the package, by id.
func publicDetections(t *testing.T) map[string]*yaml.Node {
	f, err := os.Open(testenv.Data(t, "sigma", "rules.tar.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	detections := make(map[string]*yaml.Node)
	for members := tar.NewReader(unzipped); ; {
		h, err := members.Next()
		if errors.Is(err, io.EOF) {
			return detections
		}
		var rule struct {
			ID        string
			Detection yaml.Node
		}
		if err == nil && strings.HasSuffix(h.Name, ".yml") {
			err = yaml.NewDecoder(members).Decode(&rule)
		}
		if err != nil {
			t.Fatal(err)
		}
		detections[rule.ID] = &rule.Detection
	}
}

// A synthesiser makes an event from a rule's own values.
type synthesiser struct {
	rng      *rand.Rand
	mutating bool
	pairs    []string
	text     string
}

func (s *synthesiser) event(source sigma.Source, detection *yaml.Node) sigma.Event {
	for i := 0; i < len(detection.Content); i += 2 {
		name, search := detection.Content[i].Value, detection.Content[i+1]
		if name == "condition" || strings.Contains(name, "filter") && (!s.mutating || s.rng.IntN(4) > 0) {
			continue
		}
		if search = s.choose(search); search.Kind != yaml.MappingNode {
			s.add("", search)
		}
		for j := 0; j < len(search.Content); j += 2 {
			s.add(search.Content[j].Value, search.Content[j+1])
		}
	}
	return sigma.Event{Source: source, Text: []byte(s.text), Fields: newFields(s.pairs...)}
}

func (s *synthesiser) choose(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.SequenceNode {
		return n.Content[s.rng.IntN(len(n.Content))]
	}
	return n
}

func (s *synthesiser) add(key string, values *yaml.Node) {
	field, _, _ := strings.Cut(key, "|")
	chosen := []*yaml.Node{s.choose(values)}
	if strings.Contains(key, "|all") && values.Kind == yaml.SequenceNode {
		chosen = values.Content
	}
	var parts []string
	for _, v := range chosen {
		if v.Tag == "!!null" {
			return
		}
		if tree, err := syntax.Parse(v.Value, syntax.Perl); err == nil && strings.Contains(key, "|re") {
			parts = append(parts, s.spell(tree))
		} else {
			parts = append(parts, strings.NewReplacer(`\\`, `\`, `\*`, `*`, `\?`, `?`, `*`, "xyz", `?`, "é").Replace(v.Value))
		}
	}
	value := strings.Join(parts, " ")
	if strings.Contains(key, "|contains") || strings.Contains(key, "|endswith") {
		value = pick(s.rng, s.rng.IntN(9), "q", "İ", " ") + value
	}
	if s.mutating {
		value = s.mutate(value)
	}
	if field == "" {
		s.text += value + " "
	} else {
		s.pairs = append(s.pairs, field, value)
	}
}

// spell writes some text that re is likely to match.
func (s *synthesiser) spell(re *syntax.Regexp) (text string) {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		return string(re.Rune[s.rng.IntN(len(re.Rune))])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "x"
	case syntax.OpAlternate:
		return s.spell(re.Sub[s.rng.IntN(len(re.Sub))])
	case syntax.OpStar, syntax.OpQuest:
		return strings.Repeat(s.spell(re.Sub[0]), s.rng.IntN(2))
	}
	for _, sub := range re.Sub {
		text += s.spell(sub)
	}
	return strings.Repeat(text, max(re.Min, 1))
}

// mutate changes case at random, which turns some k and s into the Kelvin sign
// and the long s, and now and then damages a byte.
func (s *synthesiser) mutate(value string) string {
	value = strings.Map(func(r rune) rune {
		for range s.rng.IntN(3) {
			r = unicode.SimpleFold(r)
		}
		return r
	}, value)
	if value != "" && s.rng.IntN(4) == 0 {
		i := s.rng.IntN(len(value))
		value = value[:i] + pick(s.rng, 1, "", "\xff", "x", "\n") + value[i+1:]
	}
	return value
}
