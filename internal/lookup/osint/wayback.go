package osint

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

const (
	capturesPerPage = "1000"
	maxCapturePages = 2
	captureTime     = "20060102150405"
)

// These match, in a lower-case path, what is seldom meant to be public. Go and the
// archive's Java read them alike.
const (
	// tellingFile is a dot file, a dump, a key or configuration.
	tellingFile = `/\.(env|git|svn|hg|aws|ssh|htpasswd|npmrc|ds_store)([./].*)?` +
		`|\.(sql|sqlite|dump|bak|old|swp|key|p12|pfx|kdbx|tfstate|log)(\.(gz|zip))?` +
		`|/(backups?|dump|db|site|www)\.(zip|tar|tgz|tar\.gz|7z|rar)` +
		`|/(id_rsa|wp-config\.php|web\.config|docker-compose\.ya?ml|(credentials|secrets)\.(json|ya?ml|xml))`
	// tellingPage is a console, or a folder's listing.
	tellingPage = `/(\.(git|svn|hg|aws|ssh)|phpinfo\.php|admin|phpmyadmin|actuator|actuator/env|actuator/heapdump|server-status|jenkins|swagger-ui(\.html)?|graphiql|backups?)/?`
	tellingPath = `(` + tellingFile + `|` + tellingPage + `)`
)

// captureFields are the columns that are asked for.
const captureFields = "timestamp,original,statuscode,mimetype,digest"

type archive struct{ *fetch.Service }

func wayback(connect connector) Source {
	a := archive{connect(fetch.Config{
		Name: "wayback", BaseURL: "https://web.archive.org",
		Every: 3400 * time.Millisecond, Burst: 6, Timeout: time.Minute, Answers: []int{http.StatusForbidden},
	})}
	return &source{name: "wayback", endpoint: a.Endpoint(), lookup: a.lookup}
}

// lookup asks four questions at once. A listing of the whole domain would not
// do: it is sorted by URL, so its ends are not the first and last captures, and
// a large site fills it before the first subdomain.
func (a archive) lookup(ctx context.Context, domain string, found *sheet) error {
	parts := []part{{name: "first capture"}, {name: "last capture"}, {name: "hosts"}, {name: "paths"}}
	var wg sync.WaitGroup
	ask := func(p *part, query url.Values, read func(*sheet, capture)) {
		query.Set("url", domain)
		wg.Go(func() { p.err = a.each(ctx, query, &p.sheet, read) })
	}
	listing := func(filters ...string) url.Values {
		return url.Values{"matchType": {"domain"}, "collapse": {"urlkey"}, "filter": filters, "limit": {capturesPerPage}, "showResumeKey": {"true"}}
	}
	telling := regexp.MustCompile(tellingPath + "$")
	var first, last capture
	var paths []capture

	ask(&parts[0], url.Values{"limit": {"1"}}, func(s *sheet, c capture) {
		first = c
		s.addDate(record.FirstCapture, domain, c.at)
	})
	ask(&parts[1], url.Values{"limit": {"-1"}, "fastLatest": {"true"}}, func(s *sheet, c capture) {
		last = c
		s.addDate(record.LastCapture, domain, c.at)
	})
	// Only a URL's first capture is listed, which is no latest sighting.
	ask(&parts[2], listing(`urlkey:[^/]*/`), func(s *sheet, c capture) { s.addSubdomain(domain, c.host, time.Time{}) })
	ask(&parts[3], listing("statuscode:200", `urlkey:[^?]*`+tellingPath+`(\?.*)?`), func(s *sheet, c capture) {
		if _, inside := below(domain, c.host); (inside || c.host == domain) && c.status == "200" && telling.MatchString(strings.ToLower(c.path)) {
			paths = append(paths, c)
			s.addSubdomain(domain, c.host, time.Time{})
		}
	})
	wg.Wait()
	for _, c := range withoutCatchAll(paths, first, last) {
		parts[3].source = a.page(c)
		parts[3].addAt(record.ArchivedPath, domain, c.host+c.path, c.at)
	}
	return found.merge(parts...)
}

// withoutCatchAll drops the captures of a site that answers every path with a page.
// Such a site shows itself by a page in place of a file, or by the same page at the
// home address or under two names. Whatever else it served is kept.
func withoutCatchAll(paths []capture, homes ...capture) []capture {
	page := regexp.MustCompile(tellingPage + "$")
	names := map[string]string{} // by digest
	for _, home := range homes {
		names[home.digest] = "/"
	}
	catchAll := map[string]bool{} // by host
	for _, c := range paths {
		if !c.isPage {
			continue
		}
		lower := strings.ToLower(c.path)
		earlier, seen := names[c.digest]
		if !page.MatchString(lower) || seen && c.digest != "" && earlier != path.Base(lower) {
			catchAll[c.host] = true
		}
		if !seen {
			names[c.digest] = path.Base(lower)
		}
	}
	return slices.DeleteFunc(paths, func(c capture) bool { return c.isPage && catchAll[c.host] })
}

// A capture is one archived page. Its query and path parameters, which often
// hold tokens, are dropped.
type capture struct {
	at                 time.Time
	host, path, status string
	digest             string // of its content, or empty
	isPage             bool   // its content is HTML
}

// page is where the archive shows a capture.
func (a archive) page(c capture) string {
	return fmt.Sprintf("%s/web/%s/%s%s", strings.TrimSuffix(a.Endpoint(), "/"), c.at.Format(captureTime), c.host, c.path)
}

// each reads the pages of one query. A record's source is its archived page.
func (a archive) each(ctx context.Context, query url.Values, found *sheet, read func(*sheet, capture)) error {
	query.Set("output", "json")
	query.Set("fl", captureFields)
	for range maxCapturePages {
		var captures []capture
		var resume, asked string
		err := a.Do(ctx, fetch.Request{URL: "cdx/search/cdx", Query: query, Sensitive: true}, func(r fetch.Reply) (err error) {
			asked = r.URL
			captures, resume, err = readCaptures(r)
			return err
		})
		if err != nil {
			return err
		}
		for _, c := range captures {
			found.source = a.page(c)
			read(found, c)
		}
		if found.source = asked; resume == "" {
			return nil
		}
		query.Set("resumeKey", resume)
	}
	found.omitted++ // the archive does not say how many more it has
	return nil
}

func readCaptures(r fetch.Reply) (captures []capture, resume string, err error) {
	if r.Status == http.StatusForbidden {
		refusal := &fetch.Error{Service: "wayback", Code: fetch.Refused, Problem: "the request was rejected with HTTP 403", Fix: "try again later"}
		if bytes.Contains(r.Body, []byte("Blocked Site")) {
			refusal.Problem, refusal.Fix = "the site is excluded from the archive", "rely on the other sources"
		}
		return nil, "", refusal
	}
	var rows [][]string
	if r.JSON(&rows) != nil || rows == nil || len(rows) > 0 && (len(rows[0]) < 3 || !strings.HasPrefix(captureFields, strings.Join(rows[0], ","))) {
		return nil, "", errShape
	}
	if n := len(rows); n > 2 && len(rows[n-2]) == 0 && len(rows[n-1]) == 1 {
		if resume, err = url.QueryUnescape(rows[n-1][0]); err != nil {
			resume = rows[n-1][0]
		}
		rows = rows[:n-2]
	}
	for _, row := range rows[min(1, len(rows)):] {
		if len(row) != len(rows[0]) {
			return nil, "", errShape
		}
		row = append(row, "", "") // the type and the digest can be done without
		// Crawlers have stored every sort of broken URL and date.
		at, badTime := time.Parse(captureTime, row[0])
		page, badURL := url.Parse(row[1])
		if badTime == nil && badURL == nil && len(row[1]) <= maxDatum {
			file, _, _ := strings.Cut(page.EscapedPath(), ";")
			captures = append(captures, capture{
				at: at, host: hostName(page.Hostname()), path: secrets.Mask(file), status: row[2],
				isPage: strings.Contains(row[3], "html"), digest: strings.Trim(row[4], "-"),
			})
		}
	}
	return captures, resume, nil
}
