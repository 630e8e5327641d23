package mail

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/match"
)

// unwrap returns the link that Safe Links, Proofpoint or Google's redirector
// stands in front of. Each carries it in the address, so none is asked.
func unwrap(link string) string {
	const mostLayers = 5
	for range mostLayers {
		inner := unwrapOnce(link)
		if inner == "" {
			break
		}
		link = inner
	}
	return link
}

func unwrapOnce(link string) string {
	if found := proofpointV3().FindStringSubmatch(link); found != nil {
		return restoreV3(found[1], found[2])
	}
	u, err := url.Parse(link)
	if err != nil {
		return ""
	}
	host, query := strings.ToLower(u.Hostname()), u.Query()
	proofpoint := match.Words(" urldefense.proofpoint.com urldefense.com urldefense.us ").Has(host)
	switch {
	case strings.HasSuffix(host, ".safelinks.protection.outlook.com"), strings.HasSuffix(host, ".safelinks.protection.office365.us"):
		return query.Get("url")
	case proofpoint && u.Path == "/v1/url":
		return query.Get("u")
	case proofpoint && u.Path == "/v2/url":
		inner, _ := url.PathUnescape(strings.NewReplacer("-", "%", "_", "/").Replace(query.Get("u"))) // empty if it is malformed
		return inner
	case host == "www.google.com" && u.Path == "/url":
		return cmp.Or(query.Get("q"), query.Get("url"))
	}
	return ""
}

var (
	proofpointV3 = match.Lazy(`^(?i:https://urldefense\.(?:proofpoint\.com|com|us))/v3/__(.+?)__;([\w-]*)`)
	placeholder  = match.Lazy(`\*(\*[\w-])?`)
	lostSlash    = match.Lazy(`^(\w+:/)([^/])`)
)

// restoreV3 puts back the characters that Proofpoint moved to the end: one for
// each "*", and for "**A", "**B" and so on a run of two, three and so on.
func restoreV3(link, moved string) string {
	const runLengths = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	characters, _ := base64.RawURLEncoding.DecodeString(moved) // what precedes a fault is kept
	return placeholder().ReplaceAllStringFunc(lostSlash().ReplaceAllString(link, "$1/$2"), func(mark string) string {
		n := 1
		if len(mark) > 1 {
			n = strings.IndexByte(runLengths, mark[2]) + 2
		}
		run := characters[:min(n, len(characters))]
		characters = characters[len(run):]
		return string(run)
	})
}
