package osint

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/memory"
	"github.com/casebook/casebook/steps/osint/internal/calls"
	"github.com/casebook/casebook/verifiers"
)

const inconclusive = "inconclusive"

// Scale lists the labels in rising order.
func Scale() []string {
	return []string{string(artifacts.Low), inconclusive, string(artifacts.Medium), string(artifacts.High)}
}

// briefing is the verdict and the sentences that tell it.
type briefing struct {
	Report artifacts.Report `json:"report"`
}

var briefingIsCited = verifiers.Rule[briefing]{Name: "briefing-is-cited", Check: func(b briefing, _ verifiers.Ledger) (reasons []string) {
	for _, sentence := range b.Report.Survey.Briefing {
		if len(sentence.Evidence) == 0 {
			reasons = append(reasons, fmt.Sprintf("the sentence %q cites nothing", text.Clip(sentence.Text, 60)))
		}
	}
	return reasons
}}

func brief(s *runtime.Scope) (briefing, error) {
	domain, collected := runtime.Input[Input](s).Domain, runtime.Artifact[collection](s)
	j := judge{domain: domain, now: s.Started(), records: collected.Records, suppressor: s.Suppressor()}
	j.all()

	survey := *collected.Report.Survey
	for _, f := range j.findings {
		survey.Briefing = append(survey.Briefing, artifacts.Cited(f.Summary, f.Evidence...))
	}
	survey.Briefing = slices.Concat(survey.Briefing, describe(domain, j.records), j.notes)

	model := s.Advisor()
	verdict := model.Narrate(runtime.Story{
		Verdict: floor(domain, j.findings, collected), Scale: Scale(), Known: survey.Briefing, Learned: collected.Learned,
	})
	r := artifacts.Report{
		Choice: verdict.Label, Verdict: &verdict, Findings: j.findings, Survey: &survey, Examined: examined(domain, collected),
		Indicators: indicators(domain, j.records), Recommendation: recommend(j.findings, verdict),
	}
	return briefing{Report: memory.Recall(s, r.Merge(j.suppressor.Report()).Merge(model.Report()))}, nil
}

// examined counts each source that was asked as a record, understood if it answered.
func examined(domain string, collected collection) []artifacts.Examined {
	answered, asked := collected.Report.Survey.Answered()
	return []artifacts.Examined{{Input: domain, Records: asked, Understood: answered, Checks: answered}}
}

// floor is the verdict that the records set.
func floor(domain string, findings []artifacts.Finding, collected collection) artifacts.Verdict {
	answered, asked := collected.Report.Survey.Answered()
	v := artifacts.Verdict{
		Label: string(artifacts.Low), Confidence: float64(50+40*answered/max(asked+collected.Unasked, 1)) / 100,
		Basis: fmt.Sprintf("%d of %s answered. Nothing was tested: these are public records, and may be out of date.", answered, text.Count(asked, "source")),
	}
	if collected.Unasked > 0 {
		v.Basis += " The budget ran out before all was asked."
	}
	notable := slices.DeleteFunc(slices.Clone(findings), func(f artifacts.Finding) bool { return f.Severity.Rank() < artifacts.Medium.Rank() })
	failed := func(source calls.Source) bool {
		return slices.ContainsFunc(collected.Report.Checks(artifacts.Failed), func(c artifacts.Check) bool { return c.Name == source.Name })
	}
	switch {
	case len(notable) > 0:
		v.Label, v.Summary, v.Evidence = string(notable[0].Severity), notable[0].Summary, notable[0].Evidence
		if more := len(notable) - 1; more > 0 {
			v.Summary += fmt.Sprintf(" The briefing has %s of weight.", text.Count(more, "more finding"))
		}
		return v
	case asked == 0:
		return artifacts.Verdict{Label: inconclusive, Abstained: true, Summary: "No source could be asked about " + domain + ".", Basis: "Not checked is not clean."}
	case len(collected.Records) == 0:
		return artifacts.Verdict{Label: inconclusive, Abstained: true, Summary: "No source gave an answer about " + domain + ".", Basis: "Not checked is not clean."}
	case failed(calls.Records) || failed(calls.Resolve):
		return artifacts.Verdict{Label: inconclusive, Abstained: true, Basis: "Not checked is not clean.",
			Summary: "Nothing pressing was seen, but the DNS of " + domain + " could not be read through."}
	case !artifacts.Report{Examined: examined(domain, collected)}.SupportsAllClear():
		return artifacts.Verdict{Label: inconclusive, Abstained: true, Basis: "Not checked is not clean.",
			Summary: "Nothing pressing was seen, but most of the sources gave no answer about " + domain + "; ask them again with casebook resume --retry-failed."}
	}
	said := collected.Records.say("The public record shows nothing pressing about " + domain + ".")
	if absent := collected.Records.of(record.Unregistered); len(absent) > 0 && !hosted(domain) {
		said = absent.say(absent[0].Subject + " is not registered.")
	}
	v.Summary, v.Evidence = said.Text, said.Evidence
	return v
}

func indicators(domain string, all records) (listed []artifacts.Indicator) {
	for _, host := range all.hosts() {
		listed = append(listed, artifacts.Indicator{Type: "domain", Value: host})
	}
	for _, address := range all.addresses(domain) {
		listed = append(listed, artifacts.Indicator{Type: "ip", Value: address})
	}
	return listed
}

// remedies say what the domain's owner would do about each signal.
var remedies = map[string]string{
	"dangling_cname":            "Delete the dangling alias, or claim its target again.",
	"broken_alias":              "Delete the aliases that lead nowhere.",
	"code_secret":               "Read those files, and change any credential in them that is real.",
	"dmarc_partial":             "Raise the DMARC record's pct to 100.",
	"spf_neutral":               "End the SPF record with -all or ~all.",
	"private_address_published": "If a public resolver (--resolver) gives these private addresses too, move their names to an internal zone.",
	"exposed_service":           "Confirm from outside that the port is open, and put it behind a firewall or VPN.",
	"known_cve":                 "Compare the running versions with the CVEs; a distribution may have patched them without changing the version.",
	"mail_spoofable":            "Publish a DMARC policy, read its reports, and then raise it to quarantine or reject.",
	"spf_allows_anyone":         "End the SPF record with -all or ~all.",
	"spf_missing":               "Publish an SPF record; for a domain that sends no mail, v=spf1 -all.",
	"spf_invalid":               "Merge the SPF records into one.",
	"domain_expired":            "Renew the registration now.",
	"domain_expiring":           "Renew the registration, or check that it renews by itself.",
	"domain_suspended":          "Ask the registrar why the domain is held.",
	"domain_unlocked":           "Ask the registrar for a transfer lock, if the registry offers one.",
	"young_domain":              "Unless you know who registered it, distrust mail and links from so new a domain.",
	"forgotten_host":            "Find out who runs the old and test hosts, and retire those that nobody does.",
	"archived_path":             "Read the archived copies, and change any secret that they hold.",
}

func recommend(findings []artifacts.Finding, verdict artifacts.Verdict) *artifacts.Recommendation {
	r := artifacts.Recommendation{Name: "confirm_and_mend", Risk: artifacts.Info, Summary: "Confirm each finding with whoever runs the domain before you act on it."}
	for _, f := range findings {
		if step := remedies[f.Signal]; step != "" && !slices.ContainsFunc(r.Steps, func(c artifacts.Claim) bool { return c.Text == step }) {
			r.Steps = append(r.Steps, artifacts.Cited(step, f.Evidence[0]))
		}
	}
	switch {
	case verdict.Abstained:
		r.Name, r.Summary = "investigate_more", "See why each source was not checked, and ask again once that has changed."
	case len(r.Steps) == 0:
		r.Name, r.Summary = "no_action", "Nothing calls for a response. Survey it again later, and compare the two with casebook diff."
	}
	return &r
}
