package netscope

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Shareable returns a URL up to the first part that may be a token or name a
// person, and without its user and fragment. Any other value is returned as it is.
//
// Tokens have no one shape, so a part stays only if it reads as plain words.
func Shareable(value string) string {
	scheme, rest, isURL := strings.Cut(value, "://")
	if !isURL {
		return value
	}
	rest, _, _ = strings.Cut(rest, "#")
	rest, query, hasQuery := strings.Cut(rest, "?")
	segments := strings.Split(rest, "/")
	segments[0] = segments[0][strings.LastIndexByte(segments[0], '@')+1:]
	announced := false // an earlier segment says that a token or a person follows
	for i, segment := range segments[1:] {
		segment = unescape(segment)
		if !isPlain(segment) || announced && segment != "" && !page().MatchString(segment) {
			return scheme + "://" + strings.Join(segments[:i+1], "/") + "/"
		}
		announced = announced || sensitive().MatchString(segment)
	}
	shared := scheme + "://" + strings.Join(segments, "/")
	if hasQuery && !announced && !slices.ContainsFunc(strings.Split(query, "&"), mayIdentify) {
		shared += "?" + query
	}
	return shared
}

var (
	// word matches a short word, or words in camel case, with a small number after it.
	word = lazyRegexp(`^(?:[A-Za-z0-9]{0,4}|(?:[A-Z]{1,7}|[A-Z]?[a-z]{1,15}(?:[A-Z][a-z]{2,})*)\d{0,4})$`)
	// unspeakable matches letters that are no word of a language.
	unspeakable = lazyRegexp(`(?i)[b-df-hj-np-tv-xz]{6}`)
	page        = lazyRegexp(`\.(?:php|html?|aspx?|jsp|exe|dll|zip|js|sh|ps1|bin)$`)
	sensitive   = lazyRegexp(`(?i)reset|token|verif|confirm|invit|subscri|activat|magic|recover|passw|secret|session|^(?:otp|users?|u|people|profile|share|s|~.*)$`)
	// parameter matches name=value where the value is a switch or a small number.
	parameter = lazyRegexp(`^([A-Za-z_]{0,16})(?:=(?:\d{0,3}|[a-z]{1,8}))?$`)
	personal  = lazyRegexp(`(?i)user|mail|name|login|account|code|key|pin|otp|sig|auth|pw|pass|^(?:u|t|k|e|to|s?id|uid)$`)
)

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// isPlain reports whether a segment of a path is made of words and small numbers.
func isPlain(segment string) bool {
	numbered := 0
	for _, w := range strings.FieldsFunc(segment, func(r rune) bool { return strings.ContainsRune("-_.+ ", r) }) {
		if !word().MatchString(w) || unspeakable().MatchString(w) {
			return false
		}
		if strings.ContainsAny(w, "0123456789") {
			numbered++
		}
	}
	return numbered < 3
}

// mayIdentify reports whether a query's name=value may be a token or name a person.
func mayIdentify(pair string) bool {
	m := parameter().FindStringSubmatch(pair)
	if m == nil || !isPlain(m[1]) {
		return true
	}
	_, value, _ := strings.Cut(pair, "=")
	return strings.Trim(value, "0123456789") != "" && (personal().MatchString(m[1]) || sensitive().MatchString(m[1]) || !isPlain(value))
}
