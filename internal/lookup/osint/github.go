package osint

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

const (
	gitHubToken  = "GITHUB_TOKEN"
	maxCodePages = 2
)

func gitHub(connect connector, token string) Source {
	service := connect(fetch.Config{
		Name: "github", BaseURL: "https://api.github.com",
		KeyVar: gitHubToken, KeyHeader: "Authorization",
		Every: 7 * time.Second, Burst: maxCodePages, Timeout: 20 * time.Second, Throttled: gitHubThrottled,
	})
	s := &source{
		name: "github", endpoint: service.Endpoint(),
		lookup: func(ctx context.Context, domain string, found *sheet) error {
			p := part{name: "search"}
			p.err = searchCode(ctx, service, domain, &p.sheet)
			return found.merge(p)
		},
	}
	if strings.TrimSpace(token) == "" {
		s.missing = gitHubToken + " is not set"
	}
	return s
}

// gitHubThrottled tells a rate limit from the 403 that is about permission.
func gitHubThrottled(r fetch.Reply) (time.Duration, bool) {
	switch {
	case r.Status != http.StatusForbidden && r.Status != http.StatusTooManyRequests:
		return 0, false
	case r.Header.Get("Retry-After") != "":
		return 0, true
	case r.Header.Get("X-Ratelimit-Remaining") == "0":
		reset, _ := strconv.ParseInt(r.Header.Get("X-Ratelimit-Reset"), 10, 64) // the wait is then unknown
		return max(0, time.Until(time.Unix(reset, 0))), true
	}
	return time.Minute, strings.Contains(strings.ToLower(string(r.Body)), "rate limit")
}

type codePage struct {
	Total      int  `json:"total_count"`
	Incomplete bool `json:"incomplete_results"`
	Items      []codeFile
}

type codeFile struct {
	Path       string
	URL        string `json:"html_url"`
	Repository struct {
		Name    string `json:"full_name"`
		Private bool
	}
	// Matches may hold live secrets. They are judged here and go no further.
	Matches []struct{ Fragment string } `json:"text_matches"`
}

func searchCode(ctx context.Context, service *fetch.Service, domain string, found *sheet) error {
	// The search ignores punctuation, so it also finds "example com" and
	// "example.com.test".
	mention := regexp.MustCompile(`(?i)(^|[^a-z0-9-])` + regexp.QuoteMeta(domain) + `\.?($|[^a-z0-9.-])`)
	read, incomplete := 0, false
	for n, more := 1, true; more && n <= maxCodePages; n++ {
		var page codePage
		err := service.Do(ctx, fetch.Request{
			URL:    "search/code",
			Query:  url.Values{"q": {`"` + domain + `"`}, "per_page": {"100"}, "page": {strconv.Itoa(n)}},
			Header: http.Header{"Accept": {"application/vnd.github.text-match+json"}}, Sensitive: true,
		}, func(r fetch.Reply) error {
			if r.JSON(&page) != nil || page.Items == nil {
				return errShape
			}
			found.source, more = r.URL, strings.Contains(r.Header.Get("Link"), `rel="next"`)
			return nil
		})
		if err != nil {
			return err
		}
		for _, file := range page.Items {
			found.records = append(found.records, file.places(domain, mention, found.source)...)
		}
		read += len(page.Items)
		found.omitted, incomplete = max(0, page.Total-read), incomplete || page.Incomplete
	}
	if incomplete {
		found.gap("search", errors.New("GitHub stopped before it had searched everything; try again later"))
	}
	return nil
}

func (f codeFile) places(domain string, mention *regexp.Regexp, query string) []record.Record {
	if f.Repository.Private { // the token's own, and no part of the public record
		return nil
	}
	found := sheet{source: query}
	if link, err := url.Parse(f.URL); err == nil && link.Scheme == "https" && len(f.URL) <= maxDatum {
		found.source = secrets.Mask((&url.URL{Scheme: link.Scheme, Host: link.Host, Path: link.Path}).String())
	}
	place := secrets.Mask(f.Repository.Name + "/" + f.Path)
	for _, match := range f.Matches {
		if !mention.MatchString(match.Fragment) {
			continue
		}
		found.add(record.CodeMention, domain, place)
		if secrets.Contains(match.Fragment) {
			found.add(record.CodeSecret, domain, place)
		}
	}
	return found.records
}
