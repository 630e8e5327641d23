package alert

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
	"github.com/casebook/casebook/steps/file"
)

const (
	// maxChildren is the most files that one alert has triaged.
	maxChildren = 20
	// maxChildLookups is the most indicators that each looks up, its own hash among them.
	maxChildLookups = 6
)

// The signals of a file that its own triage accused.
const (
	maliciousFile  = "malicious_file"
	suspiciousFile = "suspicious_file"
)

// A lead is a file that was handed in with the logs, and is not one of them.
type lead struct {
	Source
	// mention has no evidence unless the logs name the file.
	mention calls.Mention
}

func (l lead) named() bool { return l.mention.Evidence != "" }

// identity is the same for two copies of a file, unless their extensions differ,
// since a misleading extension is a sign.
func (l lead) identity() string {
	_, extensions, _ := strings.Cut(path.Base(l.File.Name), ".")
	return cmp.Or(l.File.SHA256, l.File.Path) + "." + strings.ToLower(extensions)
}

// logs returns the sources that are searched as logs.
func (in Input) logs() []Source {
	return slices.DeleteFunc(slices.Clone(in.Sources), func(s Source) bool { return s.Sample })
}

// mentionQuery asks of all the logs, and as yet for nothing.
func (in Input) mentionQuery(s *runtime.Scope) calls.MentionQuery {
	query := calls.MentionQuery{Logs: in.logs(), Reading: in.Reading}
	for i, log := range query.Logs {
		query.Logs[i].Modified = cmp.Or(log.Modified, s.Started())
	}
	return query
}

// triageFiles opens a child case for each lead, and counts its verdict as a finding or a
// gap. What a mail or an archive holds is part of its own triage, and opens no more cases.
func (w *scanResult) triageFiles(s *runtime.Scope, input Input, suppresses func(episode) bool) {
	leads := w.findLeads(s, input)
	var distinct []lead
	place := map[string]int{}
	for _, l := range leads {
		if _, seen := place[l.identity()]; !seen && len(distinct) < maxChildren {
			place[l.identity()], distinct = len(distinct), append(distinct, l)
		}
	}
	lists := runtime.Artifact[loadedRules](s).Ruleset.Lists
	ends := runtime.Each(s, distinct, func(s *runtime.Scope, l lead) (end runtime.Answer[runtime.Child]) {
		end.Value, end.Err = runtime.Investigate(s, file.Kind, "Triage of "+l.File.Name, file.Input{
			Sample: l.File, Lists: lists, Lookups: min(input.Lookups, maxChildLookups) - 1, Threshold: trait.Suspicious, StaticOnly: true,
		})
		return end
	})

	for _, l := range leads {
		i, opened := place[l.identity()]
		switch {
		case !opened:
			why := fmt.Sprintf("an alert triages only %d files; give it to casebook file", maxChildren)
			w.missLead(l, artifacts.Check{State: artifacts.Skipped, Reason: why}, "was not triaged: "+why)
		case ends[i].Err != nil:
			w.Report.Children = append(w.Report.Children, artifacts.Item{Name: l.File.Name, SHA256: l.File.SHA256, Label: "error", Error: ends[i].Err.Error()})
			w.missLead(l, runtime.Gap("", ends[i].Err), "could not be triaged: "+ends[i].Err.Error())
		default:
			child := ends[i].Value
			w.coverLead(l, child, len(input.logs()) == 0)
			if e, accused := l.episode(child); accused && l.File == distinct[i].File && !suppresses(e) {
				w.Episodes = append(w.Episodes, e)
				w.Report = w.Report.Merge(artifacts.Report{Indicators: child.IOCs})
			}
		}
	}
	slices.SortStableFunc(w.Episodes, bySeverity)
}

// findLeads lists the mails, programs and documents, and any other file that was not
// understood as a log and that the logs name. Those that they name come first.
func (w *scanResult) findLeads(s *runtime.Scope, input Input) []lead {
	var leads []lead
	query := input.mentionQuery(s)
	for _, source := range input.Sources {
		if source.Sample || !source.Pasted() && source.File.Size > 0 && !w.understood(source) {
			leads, query.Files = append(leads, lead{Source: source}), append(query.Files, source)
		}
	}
	if len(leads) > 0 && len(query.Logs) > 0 && len(input.Sources) > 1 {
		found, err := calls.FindMentions.Call(s, query)
		if err != nil {
			w.Report.Coverage = append(w.Report.Coverage, runtime.Gap("files that the logs name", err))
		}
		for i, l := range leads {
			leads[i].mention = found.ByFile[l.File.Name]
		}
	}
	named := slices.DeleteFunc(slices.Clone(leads), func(l lead) bool { return !l.named() })
	return append(named, slices.DeleteFunc(leads, func(l lead) bool { return l.named() || !l.Sample })...)
}

// understood reports whether most of a source, or of some member of it, was understood as a log.
func (w *scanResult) understood(source Source) bool {
	return slices.ContainsFunc(w.Report.Examined, func(e artifacts.Examined) bool {
		return (e.Input == source.File.Name || strings.HasPrefix(e.Input, source.File.Name+"!")) && 2*e.Understood >= e.Records
	})
}

// coverLead records how a lead's triage ended. A harmless file says nothing for the logs
// beside it, so it counts towards an all-clear only where there are none.
func (w *scanResult) coverLead(l lead, child runtime.Child, noLogs bool) {
	w.Report.Children = append(w.Report.Children, artifacts.Item{
		Name: l.File.Name, SHA256: l.File.SHA256, Session: child.Session, Label: child.Label, Confidence: child.Confidence, IOCs: child.IOCs,
	})
	check := artifacts.Check{Name: l.checkName(), State: artifacts.Clean, Reason: fmt.Sprintf("its case, %s, ended %s", child.Session, child.Label)}
	if child.FailedChecks > 0 {
		w.check("a part of the "+check.Name, artifacts.Failed, "a check failed; casebook handoff "+child.Session+" says which")
	}
	switch {
	case child.Verdict.Abstained:
		check.State, check.Reason = artifacts.Skipped, check.Reason+": "+child.Verdict.Summary
		w.missLead(l, check, "could not be cleared as a file: "+child.Verdict.Summary)
		return
	case artifacts.SeverityOf(child.Label) != artifacts.Info:
		check.State = artifacts.Found
	}
	w.Report.Coverage = append(w.Report.Coverage, check)
	if l.Sample {
		w.Report.Examined = append(w.Report.Examined, artifacts.Examined{Input: l.File.Name, Records: 1, Understood: 1, Checks: 1})
	}
	if noLogs {
		w.Checked++
		w.Overview = append(w.Overview, child.Evidence)
	}
}

// missLead records a lead that got no firm verdict. If the logs name it, that rules out an all-clear.
func (w *scanResult) missLead(l lead, check artifacts.Check, problem string) {
	w.check(l.checkName(), check.State, check.Reason)
	if l.Sample {
		w.Report.Examined = append(w.Report.Examined, artifacts.Examined{Input: l.File.Name, Records: 1})
	}
	w.Gaps = slices.DeleteFunc(w.Gaps, func(g gap) bool { return g.Input == l.File.Name }) // what it lacks as a log is beside the point
	w.Gaps = append(w.Gaps, gap{Input: l.File.Name, Problem: problem, Decisive: l.named()})
}

func (l lead) checkName() string { return "triage of " + l.File.Name }

// episode returns the finding that a child's verdict amounts to, if it accuses the file.
func (l lead) episode(child runtime.Child) (e episode, accused bool) {
	severity := artifacts.SeverityOf(child.Label)
	if severity == artifacts.Info {
		return e, false
	}
	e = episode{Moment: l.mention.Time, Finding: artifacts.Finding{
		Signal: suspiciousFile, Severity: severity, Count: 1, Attack: child.Verdict.Attack,
		Entities: map[string]string{"file": l.File.Name, "sha256": l.File.SHA256},
	}}
	if label(severity) == high {
		e.Signal = maliciousFile
	}
	link := "which was given with the logs"
	if l.named() {
		link, e.Evidence = "whose name is in the logs", []artifacts.EvidenceID{l.mention.Evidence}
	}
	if l.mention.ByHash {
		link = "whose hash is in the logs"
	}
	e.Gist = fmt.Sprintf("The file %s, %s, is %s.", l.File.Name, link, child.Label)
	e.Summary = e.Gist + " " + child.Verdict.Summary
	e.Evidence = append(e.Evidence, child.Verdict.Evidence...)
	return e, true
}

// childOf returns the case on whose verdict an episode rests, if there is one.
func (w scanResult) childOf(e episode) (artifacts.Item, bool) {
	i := slices.IndexFunc(w.Report.Children, func(child artifacts.Item) bool { return child.Name == e.Entities["file"] })
	if i < 0 || e.Signal != maliciousFile && e.Signal != suspiciousFile {
		return artifacts.Item{}, false
	}
	return w.Report.Children[i], true
}

// suspects lists the names and links that the findings of medium risk or above accuse.
func (w scanResult) suspects(episodes []episode) (accused []artifacts.Indicator) {
	for _, e := range episodes {
		if label(e.Severity) == low {
			continue
		}
		child, _ := w.childOf(e)
		accused = append(accused, child.IOCs...)
		for _, role := range []string{"listed", string(indicator.Domain), string(indicator.URL)} {
			if i, err := indicator.Parse(e.Entities[role]); err == nil {
				accused = append(accused, artifacts.Indicator{Type: string(i.Type), Value: i.Value})
			}
		}
	}
	return accused
}
