package osint

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
)

const (
	certSpotterKey   = "CERTSPOTTER_API_KEY"
	maxIssuancePages = 4
	// crtshPatience is how long crt.sh may be silent before Cert Spotter is asked.
	crtshPatience = 15 * time.Second
)

// A transparency asks crt.sh, which has every certificate but is often down,
// and keeps Cert Spotter, which has the unexpired ones and a small quota, in
// reserve.
type transparency struct {
	crtsh, spotter *fetch.Service
	patience       time.Duration
}

func certificates(connect connector, patience time.Duration) Source {
	t := transparency{
		crtsh: connect(fetch.Config{
			Name: "crtsh", BaseURL: "https://crt.sh",
			Every: 12 * time.Second, Burst: 5, MaxWait: 70 * time.Second, Timeout: 45 * time.Second, MaxBytes: 32 << 20,
		}),
		spotter: connect(fetch.Config{
			Name: "certspotter", BaseURL: "https://api.certspotter.com/v1",
			KeyVar: certSpotterKey, KeyHeader: "Authorization", Every: time.Second, Burst: maxIssuancePages,
		}),
		patience: patience,
	}
	// The endpoint must tell the truth about where a look-up can go.
	alone := func(name string, service *fetch.Service, ask func(context.Context, string, *sheet) error) Source {
		return &source{name: "certificates", endpoint: service.Endpoint(), lookup: func(ctx context.Context, domain string, found *sheet) error {
			p := part{name: name}
			p.err = ask(ctx, domain, &p.sheet)
			return found.merge(p)
		}}
	}
	switch crtshHere, spotterHere := fetch.IsLoopback(t.crtsh.Endpoint()), fetch.IsLoopback(t.spotter.Endpoint()); {
	case crtshHere && !spotterHere:
		return alone("crtsh", t.crtsh, t.askCrtsh)
	case spotterHere && !crtshHere:
		return alone("certspotter", t.spotter, t.askSpotter)
	}
	return &source{name: "certificates", endpoint: t.crtsh.Endpoint(), lookup: t.lookup}
}

func (t transparency) lookup(ctx context.Context, domain string, found *sheet) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reserve := make(chan part, 1)
	askReserve := func() {
		p := part{name: "certspotter"}
		p.err = t.askSpotter(ctx, domain, &p.sheet)
		reserve <- p
	}
	timer := time.AfterFunc(t.patience, askReserve)
	first := part{name: "crtsh"}
	first.err = t.askCrtsh(ctx, domain, &first.sheet)
	unasked := timer.Stop()
	// Under load crt.sh says that it has nothing, so that needs a second opinion.
	// After a time-out, though, the caller has waited long enough.
	if len(first.records) > 0 || unasked && fetch.CodeOf(first.err) == fetch.Timeout {
		return found.merge(first)
	}
	if unasked {
		askReserve()
	}
	return found.merge(first, <-reserve)
}

func (t transparency) askCrtsh(ctx context.Context, domain string, found *sheet) error {
	query := url.Values{"q": {"%." + domain}, "output": {"json"}, "deduplicate": {"Y"}}
	return t.crtsh.Do(ctx, fetch.Request{Query: query}, func(r fetch.Reply) error {
		var entries []struct {
			Names     string `json:"name_value"`
			NotBefore string `json:"not_before"`
		}
		if r.JSON(&entries) != nil || entries == nil {
			return errShape
		}
		latest := map[string]time.Time{} // a name is on hundreds of certificates
		for _, entry := range entries {
			issued, _ := time.Parse("2006-01-02T15:04:05", entry.NotBefore) // the name counts without a date
			for name := range strings.Lines(entry.Names) {
				if !issued.Before(latest[name]) {
					latest[name] = issued
				}
			}
		}
		if len(entries) > 0 && len(latest) == 0 {
			return errShape
		}
		found.source = r.URL
		for name, issued := range latest {
			found.addSubdomain(domain, name, issued)
		}
		return nil
	})
}

func (t transparency) askSpotter(ctx context.Context, domain string, found *sheet) error {
	query := url.Values{"domain": {domain}, "include_subdomains": {"true"}, "expand": {"dns_names"}}
	for range maxIssuancePages {
		var page []struct {
			ID        string
			Names     []string  `json:"dns_names"`
			NotBefore time.Time `json:"not_before"`
		}
		err := t.spotter.Do(ctx, fetch.Request{URL: "issuances", Query: query}, func(r fetch.Reply) error {
			if r.JSON(&page) != nil || page == nil || len(page) > 0 && page[len(page)-1].ID == "" {
				return errShape
			}
			found.source = r.URL
			return nil
		})
		if err != nil || len(page) == 0 {
			return err
		}
		for _, issuance := range page {
			for _, name := range issuance.Names {
				found.addSubdomain(domain, name, issuance.NotBefore)
			}
		}
		query.Set("after", page[len(page)-1].ID)
	}
	found.omitted++ // the service does not say how many more it has
	return nil
}
