package intel

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// A Resolution is a DNS answer that a sensor once saw.
type Resolution struct {
	Name      string    `json:"name"`
	Type      string    `json:"type"` // such as "A"
	Value     string    `json:"value"`
	FirstSeen time.Time `json:"first_seen,omitzero"`
	LastSeen  time.Time `json:"last_seen,omitzero"`
}

const (
	maxResolutions = 1000 // also the largest page that the service gives
	maxPages       = 4
)

func passiveDNS(e env) Source {
	return e.open(fetch.Config{
		Name: "passive_dns", BaseURL: "https://api.mnemonic.no/pdns/v3",
		KeyVar: "MNEMONIC_API_KEY", KeyHeader: "Argus-API-Key",
		Every: 6 * time.Second, Burst: 10, MaxWait: quotaWait,
		Throttled: func(r fetch.Reply) (time.Duration, bool) {
			if r.Status != http.StatusPaymentRequired {
				return 0, false
			}
			var reply struct {
				MetaData struct{ MillisUntilResourcesAvailable uint32 }
			}
			_ = r.JSON(&reply) // the wait is then unknown
			return time.Duration(reply.MetaData.MillisUntilResourcesAvailable) * time.Millisecond, true
		},
	}, askPassiveDNS, indicator.IP, indicator.Domain)
}

func askPassiveDNS(ctx context.Context, service *fetch.Service, subject indicator.Indicator) (Answer, error) {
	var a Answer
	total := 0
	for range maxPages {
		have := len(a.Resolutions)
		query := url.Values{"limit": {strconv.Itoa(maxResolutions - have)}, "offset": {strconv.Itoa(have)}}
		page, err := ask(ctx, service, fetch.Request{URL: subject.Value, Query: query}, func(r fetch.Reply, page *Answer) (err error) {
			page.Resolutions, total, err = readResolutions(r)
			return err
		})
		if err != nil {
			return Answer{}, err
		}
		a.Source = cmp.Or(a.Source, page.Source)
		a.Resolutions = append(a.Resolutions, page.Resolutions...)
		if len(page.Resolutions) == 0 || len(a.Resolutions) >= min(total, maxResolutions) {
			break
		}
	}
	if len(a.Resolutions) == 0 {
		return a, nil
	}
	slices.SortFunc(a.Resolutions, func(x, y Resolution) int {
		return cmp.Or(y.LastSeen.Compare(x.LastSeen), cmp.Compare(x.Name, y.Name), cmp.Compare(x.Type, y.Type), cmp.Compare(x.Value, y.Value), x.FirstSeen.Compare(y.FirstSeen))
	})
	a.Known, a.Unread = true, max(0, total-min(len(a.Resolutions), maxResolutions))
	a.Resolutions = slices.Compact(a.Resolutions[:min(len(a.Resolutions), maxResolutions)])
	a.note("resolutions", "passive DNS has %s for %s, of which %d read", text.Count(max(total, len(a.Resolutions)), "record"), subject.Value, len(a.Resolutions))
	for _, r := range a.Resolutions[:min(len(a.Resolutions), maxListed)] {
		a.note("resolution", "%s", details(r.Name+" "+r.Type+" "+r.Value, labelled("first seen", day(r.FirstSeen)), labelled("last seen", day(r.LastSeen))))
	}
	return a, nil
}

func readResolutions(r fetch.Reply) (page []Resolution, total int, err error) {
	var reply struct {
		Count int
		Data  []struct {
			Query, Answer, RRType                 string
			FirstSeenTimestamp, LastSeenTimestamp int64
		}
	}
	if r.JSON(&reply) != nil || reply.Data == nil {
		return nil, 0, errShape
	}
	name := func(s string) string { return text.Clip(text.Line(strings.TrimSuffix(strings.ToLower(s), ".")), 253) }
	for _, d := range reply.Data {
		page = append(page, Resolution{name(d.Query), clean(strings.ToUpper(d.RRType)), name(d.Answer), fromMillis(d.FirstSeenTimestamp), fromMillis(d.LastSeenTimestamp)})
	}
	return page, reply.Count, nil
}
