package intel

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

func threatFox(e env, types ...indicator.Type) Source {
	return e.keyed(abuseCH("threatfox", "https://threatfox-api.abuse.ch/api/v1"), askThreatFox, types...)
}

type threatFoxQuery struct {
	Query string `json:"query"`
	Term  string `json:"search_term,omitempty"`
	Hash  string `json:"hash,omitempty"`
	Exact bool   `json:"exact_match,omitempty"`
}

type threatFoxEntry struct {
	IOC        string
	Threat     string `json:"threat_type"`
	Malware    string `json:"malware_printable"`
	Confidence int    `json:"confidence_level"`
}

func askThreatFox(ctx context.Context, service *fetch.Service, subject indicator.Indicator) (Answer, error) {
	// An address is stored with a port, so only a search for substrings finds it.
	answer, err := searchThreatFox(ctx, service, subject, threatFoxQuery{Query: "search_ioc", Term: subject.Value, Exact: subject.Type != indicator.IP})
	if err != nil || answer.Known || subject.Type != indicator.MD5 && subject.Type != indicator.SHA256 {
		return answer, err
	}
	// A sample that is not listed itself may be tied to an indicator that is.
	return searchThreatFox(ctx, service, subject, threatFoxQuery{Query: "search_hash", Hash: subject.Value})
}

func searchThreatFox(ctx context.Context, service *fetch.Service, subject indicator.Indicator, query threatFoxQuery) (Answer, error) {
	body, err := json.Marshal(query)
	if err != nil {
		return Answer{}, err
	}
	req := fetch.Request{Header: http.Header{"Content-Type": {"application/json"}}, Body: string(body)}
	return ask(ctx, service, req, func(r fetch.Reply, a *Answer) error {
		var reply struct{ Data []threatFoxEntry }
		if found, err := readAbuseCH(r, "threatfox", "no_result", &reply); !found || err != nil {
			return err
		}
		entries := slices.DeleteFunc(reply.Data, func(e threatFoxEntry) bool { return query.Hash == "" && !e.concerns(subject) })
		slices.SortStableFunc(entries, func(x, y threatFoxEntry) int {
			return cmp.Or(y.Confidence-x.Confidence, cmp.Compare(x.IOC, y.IOC))
		})
		for _, e := range entries[:min(len(entries), maxListed)] {
			a.raise(grade(max(e.Confidence, 1), 50, 75))
			if query.Hash != "" {
				a.note("threat_listing", "ThreatFox ties %s to %s (%s), with confidence %d of 100", subject.Value, e.IOC, details(e.Malware, e.Threat), e.Confidence)
			} else {
				a.note("threat_listing", "ThreatFox lists %s (%s), with confidence %d of 100", e.IOC, details(e.Malware, e.Threat), e.Confidence)
			}
		}
		return nil
	})
}

// concerns keeps 203.0.113.90 out of the results for 203.0.113.9.
func (e threatFoxEntry) concerns(subject indicator.Indicator) bool {
	listed, _ := indicator.Parse(e.IOC) // what does not parse matches nothing
	return listed == subject || subject.Type == indicator.IP && listed.Host() == subject.Value
}
