package intel

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

func urlhaus(e env, types ...indicator.Type) Source {
	return e.keyed(abuseCH("urlhaus", "https://urlhaus-api.abuse.ch/v1"), askURLhaus, types...)
}

type urlhausEntry struct {
	URL    string
	Threat string
	Status string `json:"url_status"`
	Added  string `json:"date_added"`
}

func askURLhaus(ctx context.Context, service *fetch.Service, subject indicator.Indicator) (Answer, error) {
	field := "host"
	if subject.Type == indicator.URL {
		field = "url"
	}
	return ask(ctx, service, postForm(field+"/", url.Values{field: {subject.Value}}), func(r fetch.Reply, a *Answer) error {
		var reply struct {
			urlhausEntry
			Count json.Number `json:"url_count"`
			URLs  []urlhausEntry
		}
		if found, err := readAbuseCH(r, "urlhaus", "no_results", &reply); !found || err != nil {
			return err
		}
		entries := reply.URLs
		if subject.Type == indicator.URL {
			reply.URL = subject.Value
			entries = []urlhausEntry{reply.urlhausEntry}
		} else {
			count, _ := reply.Count.Int64() // without it, the list is the count
			a.raise(Low)
			a.note("malware_host", "URLhaus lists %s on %s", text.Count(max(int(count), len(entries)), "malware URL"), subject.Value)
		}
		slices.SortStableFunc(entries, func(x, y urlhausEntry) int {
			return cmp.Or(cmp.Compare(y.Added, x.Added), cmp.Compare(x.URL, y.URL))
		})
		for i, e := range entries {
			a.raise(e.risk(subject.Type))
			if i < maxListed {
				a.note("malware_url", "URLhaus lists %s (%s)", text.Clip(e.URL, 200), details(e.Threat, e.Status, labelled("added", day(parseDate(e.Added)))))
			}
		}
		return nil
	})
}

// risk is what a listed URL says of the subject. It says little of a domain,
// since the largest shared hosts are listed too.
func (e urlhausEntry) risk(subject indicator.Type) Risk {
	switch online := e.Status == "online"; {
	case subject == indicator.URL && online:
		return High
	case subject == indicator.URL, subject == indicator.IP && online:
		return Medium
	}
	return Low
}
