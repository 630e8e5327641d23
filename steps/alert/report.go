package alert

import (
	"fmt"
	"maps"
	"slices"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/memory"
	"github.com/casebook/casebook/steps/internal/survey"
	"github.com/casebook/casebook/verifiers"
)

// The verdict's labels.
const (
	low          = "low"
	inconclusive = "inconclusive"
	medium       = "medium"
	high         = "high"
)

// scale lists them in rising order.
func scale() []string { return []string{low, inconclusive, medium, high} }

// maxMoments bounds the handoff's timeline. --timeline has every match.
const maxMoments = 30

// risk is the verdict, and the story behind it.
type risk struct {
	Report artifacts.Report `json:"report"`
}

// riskMeetsFloor rejects a verdict that is lower than its own findings.
var riskMeetsFloor = verifiers.Rule[risk]{Name: "risk-meets-floor", Check: func(r risk, _ verifiers.Ledger) []string {
	if r.Report.Verdict == nil {
		return []string{"it has no verdict"}
	}
	for _, f := range r.Report.Findings {
		if slices.Index(scale(), r.Report.Verdict.Label) < slices.Index(scale(), label(f.Severity)) {
			return []string{fmt.Sprintf("the verdict is %s, but the finding %s is %s", r.Report.Verdict.Label, f.Signal, f.Severity)}
		}
	}
	return nil
}}

func label(severity artifacts.Severity) string {
	switch severity {
	case artifacts.Critical, artifacts.High:
		return high
	case artifacts.Medium:
		return medium
	}
	return low
}

func report(s *runtime.Scope) (risk, error) {
	input, scanned, known := runtime.Input[Input](s), runtime.Artifact[scanResult](s), runtime.Artifact[enrichment](s)
	if refusal := refuse(input, scanned); refusal != "" {
		return risk{Report: artifacts.Report{Choice: "refused", Verdict: &artifacts.Verdict{Label: inconclusive, Abstained: true, Summary: refusal}}}, nil
	}
	episodes := compose(scanned.Episodes, known.Findings, aboutAll(input, scanned))

	r := artifacts.Report{Stories: tell(scanned.Trails, episodes), Hosts: byHost(episodes)}
	story := runtime.Story{Verdict: judge(episodes, r.Stories, scanned, known), Scale: scale(), Learned: known.Context}
	for _, e := range episodes {
		r.Findings, story.Known = append(r.Findings, e.Finding), append(story.Known, e.claim())
		story.Names = append(story.Names, slices.Sorted(maps.Values(e.Entities))...)
		if !e.Moment.IsZero() && e.Severity != artifacts.Info && len(r.Timeline) < maxMoments {
			r.Timeline = append(r.Timeline, artifacts.Moment{Time: e.Moment, Claim: artifacts.Cited(e.Gist, e.Evidence...)})
		}
	}
	for _, told := range r.Stories[:min(len(r.Stories), 1)] {
		for _, step := range told.Steps {
			story.Known = append(story.Known, step.Claim)
		}
	}
	story.Known = append(story.Known, artifacts.Cited("This much was read.", scanned.Overview...))
	for _, i := range scanned.Indicators[:min(len(scanned.Indicators), fewIndicators)] {
		story.Known = append(story.Known, artifacts.Cited("The logs name "+i.Value+".", i.Quote.Evidence))
	}
	model := s.Advisor()
	r.Verdict = new(model.Narrate(story))
	r.Background = known.Context
	r.Recommendation = recommend(r.Verdict.Label, episodes, scanned.Trails, len(withoutReputation(episodes, scanned, known)) > 0)
	survey.Offer(r.Recommendation, scanned.suspects(episodes), s.Own())
	return risk{Report: memory.Recall(s, r.Merge(model.Report()))}, nil
}

// refuse returns a polite word for pasted text that is no case, or else "".
func refuse(input Input, w scanResult) string {
	switch {
	case asksForAttack(input, w):
		return "Sorry, casebook does not help to attack anything. If this system is yours and you think that it has been attacked, paste its logs or the alert."
	case len(input.Sources) == 1 && !w.Structured && input.Sources[0].Pasted() && !slices.ContainsFunc(w.Gaps, func(g gap) bool { return g.Unread }) && !w.SignIns &&
		len(w.Episodes)+len(w.Indicators)+len(w.Report.Suppressed)+w.Report.Lines.Understood == 0:
		return "Sorry, there is nothing to investigate in this text. Paste log lines or an alert, or give an address, a domain, a URL or a hash."
	}
	return ""
}

// judge sets the floor: the gravest finding, or an abstention where too little was seen.
func judge(episodes []episode, stories []artifacts.Story, w scanResult, known enrichment) artifacts.Verdict {
	lines := w.Report.Lines
	seen := fmt.Sprintf("%s read, and %d understood.", text.Count(lines.Read, "line"), lines.Understood)
	var top episode
	if len(episodes) > 0 {
		top = episodes[0]
	}
	if level := label(top.Severity); level != low {
		v := artifacts.Verdict{Label: level, Summary: top.Summary, Evidence: top.Evidence}
		rest := episodes[1:]
		if top.Story > 0 {
			v.Summary = stories[top.Story-1].Summary
			rest = slices.DeleteFunc(slices.Clone(rest), func(e episode) bool { return e.Story == top.Story })
		}
		if more := slices.IndexFunc(slices.Concat(rest, []episode{{}}), func(e episode) bool { return label(e.Severity) == low }); more > 0 {
			v.Summary += fmt.Sprintf(" See also %s of medium risk or above.", text.Count(more, "more finding"))
		}
		v.Confidence, v.Basis = confidence(top)
		if told := len(episodes) - len(rest); level == high && told >= 3 && v.Confidence < 0.9 {
			v.Confidence, v.Basis = 0.9, fmt.Sprintf("%d findings bear each other out, since the logs tie them to one actor.", told)
		}
		if child, ok := w.childOf(top); ok {
			v.Confidence, v.Basis = child.Confidence, "It rests on the triage of that file."
		}
		v.Basis += " " + seen
		return v
	}

	abstain := func(why string) artifacts.Verdict {
		return artifacts.Verdict{Label: inconclusive, Abstained: true, Summary: why, Basis: "Not checked is not clean. " + seen, Evidence: w.Overview[:min(len(w.Overview), 3)]}
	}
	if why := w.unchecked(); why != "" {
		return abstain(why)
	}
	if known.Blind {
		return abstain("The logs show no attack, but the reputation services that were asked did not answer.")
	}
	v := artifacts.Verdict{Label: low, Confidence: 0.7, Basis: seen + " The rules find only what they know.", Evidence: w.Overview[:min(len(w.Overview), 3)]}
	v.Summary = "Nothing suggests an attack."
	if values := withoutReputation(episodes, w, known); len(values) > 0 {
		v.Summary = fmt.Sprintf("Nothing here shows that %s is hostile, but no reputation service was asked.", text.Some(values, 3))
	}
	if top.Severity == artifacts.Low {
		v.Summary, v.Evidence = "Nothing suggests a successful attack. The most notable: "+top.Summary, top.Evidence
	}
	if len(w.Gaps) > 0 {
		v.Summary += " That leaves out " + w.gapNames() + ", which could not be checked."
	}
	if 2*lines.Understood < lines.Read && !known.Answered {
		v.Confidence, v.Basis = 0.4, v.Basis+" Most was searched only as text, and no reputation service was asked."
	}
	return v
}

// withoutReputation returns the indicators of a case that is nothing else, if no service
// gave a reputation.
func withoutReputation(episodes []episode, w scanResult, known enrichment) (values []string) {
	if lines := w.Report.Lines; len(episodes) == 0 && lines.Understood == 0 && !w.SignIns && !known.Answered && len(known.Report.Indicators) >= lines.Read {
		for _, i := range known.Report.Indicators {
			values = append(values, i.Value)
		}
	}
	return values
}

func confidence(top episode) (float64, string) {
	switch {
	case top.Signal == digest.LoginAfterBruteForce:
		return 0.9, "The log records both the failures and the login."
	case top.Signal == "reported_attack" || top.Signal == "ids_alert":
		return 0.6, "It rests on what another product or person reported."
	case top.worked() && isProbe(top.Signal):
		return 0.7, "The server answered with success; the log cannot show what it sent back."
	case top.worked():
		return 0.8, "The log records that it succeeded."
	case top.allRefused():
		return 0.8, "The log records the attempts, and that they failed."
	case top.Rule == nil && top.Severity == artifacts.Medium:
		return 0.5, "It rests on what is known of the indicator, not on anything that it did."
	case top.Rule == nil:
		return 0.7, "It rests on what is known of the indicator."
	}
	return 0.7, "The log records it, but not whether it was meant or what came of it."
}
