package file

import (
	"slices"

	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/file/internal/calls"
)

// maxCited is the most observations that one finding cites. Its count has them all.
const maxCited = 8

// findings makes one finding of the signs that say the same, at the first one's place.
func findings(signs []sign) (all []artifacts.Finding) {
	for _, x := range signs {
		i := slices.IndexFunc(all, func(f artifacts.Finding) bool {
			return f.Signal == x.Signal && f.Summary == x.Summary && f.Source == x.Source
		})
		if i < 0 {
			all = append(all, x.finding())
		} else if f := &all[i]; !slices.Contains(f.Evidence, x.Evidence) {
			if f.Count++; len(f.Evidence) < maxCited {
				f.Evidence = append(f.Evidence, x.Evidence)
			}
		}
	}
	return all
}

func (x sign) finding() artifacts.Finding {
	severity := artifacts.Info
	switch {
	case x.Weight >= trait.Malicious:
		severity = artifacts.Critical
	case x.Weight >= trait.Suspicious:
		severity = artifacts.Medium
	case x.Weight > 0:
		severity = artifacts.Low
	}
	return artifacts.Finding{
		Signal: x.Signal, Severity: severity, Summary: x.Summary, Count: 1, Attack: x.Attack, Source: x.Source, Weight: &x.Weight,
		Entities: map[string]string{"place": x.Place}, Evidence: []artifacts.EvidenceID{x.Evidence},
	}
}

// iocsOf lists what to block and search for: the hashes of the file and of
// the members that hold a strong sign, then what it would contact.
func iocsOf(id identity, members []trait.Member, seen observations) []artifacts.Indicator {
	if !id.readable() {
		return nil
	}
	listed := []artifacts.Indicator{{Type: string(indicator.SHA256), Value: id.SHA256}}
	for _, m := range members {
		hash := artifacts.Indicator{Type: string(indicator.SHA256), Value: m.SHA256}
		guilty := slices.ContainsFunc(seen.Signs, func(x sign) bool { return x.Weight >= trait.Suspicious && m.Holds(x.Place) })
		if guilty && !slices.Contains(listed, hash) {
			listed = append(listed, hash)
		}
	}
	if id.Form == calls.Capture { // it holds all of a machine's traffic, and not only a sample's
		seen.Indicators = slices.DeleteFunc(slices.Clone(seen.Indicators), func(i trait.Indicator) bool { return !seen.accuses(i) })
	}
	return append(listed, seen.acted()...)
}

// indicators adds those that are only among the file's strings.
func indicators(iocs []artifacts.Indicator, seen observations) []artifacts.Indicator {
	listed := slices.Clone(iocs)
	for _, i := range seen.Indicators {
		if !slices.Contains(listed, i.Indicator) {
			listed = append(listed, i.Indicator)
		}
	}
	return listed
}

func recommend(label string, id identity) *artifacts.Recommendation {
	advise := func(name, summary string, steps ...string) *artifacts.Recommendation {
		r := artifacts.Recommendation{Name: name, Risk: artifacts.Info, Summary: summary}
		for _, step := range steps {
			r.Steps = append(r.Steps, artifacts.Claim{Text: step})
		}
		return &r
	}
	switch {
	case label == benign:
		return advise("no_action", "No response is called for, unless you have another reason to distrust it.")
	case label == inconclusive && !id.readable():
		return advise("investigate_more", "Treat it as unknown.", "Put it back as it was and ask again, or triage it afresh as it is now.")
	case label == inconclusive && id.Form != "":
		return advise("investigate_more", "Treat the machine that was recorded as unchecked.",
			"Find the program behind any finding, and record again what could not be read.")
	case label == inconclusive:
		return advise("investigate_more", "Treat it as unknown.", "Do not open it. Triage what was not checked on its own, from a whole and unencrypted copy.")
	case id.Form != "" && label == malicious:
		return advise("contain", "Treat the machine that was recorded as compromised.",
			"Isolate it, and block the indicators below.", "Search your DNS, proxy and endpoint logs for other machines that show them.")
	case id.Form != "":
		return advise("hold", "Have the findings explained before you trust the machine that was recorded.",
			"Find the program behind each.", "Search your logs for the indicators below.")
	case label == malicious:
		return advise("contain", "Do not open it, and treat any machine that did as compromised.",
			"Quarantine it, and block its hash and the indicators below.", "Search your mail, proxy and endpoint logs for who else received or ran it.")
	}
	return advise("hold", "Do not open it or follow its links until it is explained.",
		"Ask its sender about it, by a channel that you already trust.", "Search your logs for its hash and the indicators below.")
}
