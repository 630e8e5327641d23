package file

import (
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/lookup"
)

// worthAsking puts each link's host before it, since a registry knows only that.
func worthAsking(acted []artifacts.Indicator) (subjects []artifacts.Indicator) {
	for _, i := range acted {
		host, err := indicator.Parse(indicator.HostOf(i.Type, i.Value))
		for _, subject := range []artifacts.Indicator{{Type: string(host.Type), Value: host.Value}, i} {
			if (err == nil || subject == i) && !slices.Contains(subjects, subject) {
				subjects = append(subjects, subject)
			}
		}
	}
	return subjects
}

// carried lists the hashes of the files inside a sample. A service knows an
// attachment where it cannot know the mail. Text and pictures would waste the budget.
func carried(members []trait.Member) (hashes []artifacts.Indicator) {
	for _, m := range members {
		hash := artifacts.Indicator{Type: string(indicator.SHA256), Value: m.SHA256}
		if m.SHA256 != "" && m.Size > 0 && strings.HasPrefix(m.MIME, "application/") && !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// lookUp turns what lists and outside services know into signs. No link is visited.
func (o *observations) lookUp(s *runtime.Scope, desk *lookup.Desk, subjects []artifacts.Indicator) artifacts.Report {
	desk.Ask(s, subjects)
	for _, f := range desk.Findings(s.Started()) {
		said, _ := s.Evidence(f.Evidence[0])
		t := trait.Trait{Signal: f.Signal, Family: f.Signal, Summary: f.Summary, Observation: trait.Observation{Place: said.Source, Quote: said.Value, Evidence: said.ID}}
		// A file's own record can convict it. A link's cannot: good mail links to bad places too.
		weights := map[artifacts.Severity]float64{artifacts.Low: 0.1, artifacts.Medium: 0.35, artifacts.High: 0.7}
		if f.Entities[string(indicator.SHA256)]+f.Entities[string(indicator.SHA1)]+f.Entities[string(indicator.MD5)] != "" {
			t.Signal, t.Family = "known_hash", "known_hash"
			weights = map[artifacts.Severity]float64{artifacts.Low: 0.2, artifacts.Medium: 0.5, artifacts.High: 0.95}
		}
		t.Weight = weights[f.Severity]
		o.Signs = append(o.Signs, sign{Trait: t, Source: said.Tool})
	}
	// That a service has no record is in the coverage already.
	background := slices.DeleteFunc(desk.Context(), func(c artifacts.Claim) bool {
		said, _ := s.Evidence(c.Evidence[0])
		return said.Kind == "no_record"
	})
	return artifacts.Report{Coverage: desk.Coverage(), Background: background}
}

// lookUpTraffic asks about the names and addresses that only a run or a recording
// has shown. Its checks are named apart, so as not to replace those of the file.
func (b *behaviour) lookUpTraffic(s *runtime.Scope, input Input) {
	static := runtime.Artifact[staticResult](s)
	known := worthAsking(static.Seen.acted())
	fresh := slices.DeleteFunc(worthAsking(b.Seen.acted()), func(i artifacts.Indicator) bool { return slices.Contains(known, i) })
	if len(fresh) == 0 {
		return
	}
	said := b.Seen.lookUp(s, lookup.NewDesk(input.Lookups).With(input.Lists), fresh)
	for _, check := range said.Coverage {
		if slices.Contains(static.Report.Coverage, check) {
			continue
		}
		if slices.ContainsFunc(static.Report.Coverage, func(c artifacts.Check) bool { return c.Name == check.Name }) {
			check.Name += ": traffic"
		}
		b.Report.Coverage = append(b.Report.Coverage, check)
	}
	b.Report.Background = said.Background
}
