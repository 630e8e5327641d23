package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// pattern finds credentials that no assignment announces.
type pattern struct {
	// hints spare most texts the expression: every match, in lower case, holds one.
	hints []string
	// further, if set, is a second list of which every match holds one.
	further []string
	// re captures the credential as its last group.
	re func() *regexp.Regexp
	// refine, if set, decides what to mask of the match whose groups are given.
	refine func(s string, groups []span) []span
}

const (
	// edge stands before a word, which an escape such as %3D or \n may touch.
	edge = `(?:^|[^A-Za-z0-9_-]|%[0-9A-Fa-f]{2}|\\[nrt])`
	// arg is one word of a command line.
	arg = `(\\?"[^"\n]*"|'[^'\n]*'|[^\s"'\\-][^\s"\\]*)`
	// header follows a header's name, in HTTP, JSON or a printed map.
	header = `\\*["']?[ \t]*(?::|=>?)[ \t]*\[?(?:\\*["'])?`
)

func rule(hints, expr string, refine func(string, []span) []span) pattern {
	return pattern{hints: strings.Split(hints, "|"), re: lazyRegexp(expr), refine: refine}
}

func (p pattern) needing(hints string) pattern {
	p.further = strings.Split(hints, "|")
	return p
}

var patterns = sync.OnceValue(func() []pattern {
	shape := func(hints, expr string) pattern { return rule(hints, edge+"("+expr+")", random) }
	return append(sentences(), []pattern{
		rule("private key", `-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[nr])*`+
			`((?:(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*|(?:[A-Za-z0-9+/=]|\\/)+)(?:\s|\\+[nr])*)+)`, keyBody),
		rule("@", `(?i)[a-z0-9](?::|\\*:)\\*/\\*/[^\s/:"'<>]*:([^\s/"'<>]+)@`, nil),
		rule("@", `(?i)https?://([a-z0-9_-]{20,})@`, random),
		rule("%40", `(?i)%3A%2F%2F[\w.-]*%3A((?:[\w.~!*-]|%25)+)%40`, nil),
		rule("@tcp(|@unix(", `\w:([^\s"':]+)@(?:tcp|unix)\(`, nil),
		rule("authorization", `(?i)authorization`+header+`([a-z][\w-]*[ +]+|[a-z]+%20)?((?:\[masked\]|[\w.~+/=:%-])+)`, authorization),
		rule("authorization", `(?i)\b(?:signature|response)=\\*"?([\w%+/=]{16,})`, nil),
		rule("bearer", `(?i)bearer(?: +|%20)([\w.~+/=-]{16,})`, random),
		rule("cookie", `(?i)\b(set-)?cookie`+header+`([^\s=;"\\]+=(?:"[^\s";]+"|[^\s";\\]*)(?:; *[^\s=;"\\]+(?:=(?:"[^\s";]+"|[^\s";\\]*))?)*)`, cookies),
		rule("?|&|%3f|%26", `(?i)(?:[?&]|%3F|%26)(?:sig|signature|hmac|key|code|auth|otp|jwt|ticket|session|session_?id|sid)(?:=|%3D)((?:[\w+/=.~-]|%2[BF]|%3D){16,})`, opaque).
			needing("sig|hmac|key|code|auth|otp|jwt|ticket|session|sid"),
		rule("?", `\?((?:\w+=[\w%+.@-]*&){0,2}\w+=[\w%+.@-]*)(?:$|[^\w%+/=.@&-])`, unnamedTokens),
		rule("reset|verif|confirm|invit|activat|magic|token", `(?i)/[a-z_-]*(?:reset|verify|confirm|invite|invitation|activate|magic|token)[a-z_-]*/(?:\w{1,8}/)?([\w-]{20,})`, opaque).needing("/"),
		rule("_key|_auth|-auth|-session|cred", `(?:\b[A-Z][A-Z0-9_]*_(?:KEY|AUTH)|(?i:x-auth|x-session|credentials|creds))\\*"?(?:=|: ?)\\*"?([\w+/=-]{12,})`, opaque),
		rule("$1$|$2|$5$|$6$|$y$|$apr1$|$argon2", `(\$(?:[156y]|2[aby]|apr1|argon2i?d?)\$[\w./$=,+]{22,})`, nil), // a password's hash, which can be cracked
		rule("jdbc:oracle", `jdbc:oracle:\w+:\w+/([^\s@]+)@`, nil),
		rule(`"auth`, `"auth\\*": *\\*"([A-Za-z0-9+/]{12,}=*)\\*"`, random),
		rule("</", `<([\w:.-]+)>([^<>\n]+)</`, named),
		rule("</data", `<Data Name=["'](\w+)["']>([^<>\n]+)</`, named),
		rule("value", `(?i)(?:name|key)\\*"?[:=] *\\*"?([\w.-]+)\\*"?,?\s*\\*"?\w*value\\*"?[:=] *(?:\{"stringValue": ?)?`+arg, named),
		rule("define|setenv|putenv|setproperty", `(?i)(?:define|setenv|putenv|setproperty)\( ?["']([\w.-]+)["'], ?`+arg, named),
		rule("env |arg |set ", `\b(?:ENV|ARG|setenv|set(?: -\w+)?) ([A-Z0-9]+_[A-Z0-9_]+) `+arg, named).needing("pass|pw|secret|token|key"),
		rule("credential(", `(?i)credential\(\\?["'][^"']*["'], ?(\\?"[^"\n]*"|'[^'\n]*')`, word),
		rule("securestring", `(?i)(\\?"[^"\n]*"|'[^'\n]*') ?\| ?ConvertTo-SecureString`, word),
		rule("-password ", `(?m)\w (?:re)?set(?:-[a-z]+)*-password `+arg+`(?:$|["'\\])`, word),

		rule("-pass|-token|-secret|key |-pw", `(?:^|[\s"'])(--?[A-Za-z][\w-]*)[ \t]+`+arg, flag),
		rule("proctitle=|cmd=", `\b(?:proctitle|cmd)=((?:[0-9A-F]{2}){8,})\b`, hexCommand),
		{hints: []string{": |", ": >"}, re: lazyRegexp(`(?m)^([ -]*)([\w.-]+): [|>][+-]?(\r?\n)`), refine: blockScalar},
		rule("identified |password '|password for", `(?i)\b(?:identified (?:with \w+ )?by|(?:with|encrypted|login) password|set password for \S+ ?=) ('[^'\n]*')`, word),
		rule("identified by", `(?i)\b(?:create|alter) user \S+ identified by ("[^"\n]*"|[^\s;'"]+)`, stated),

		rule("ls0tls1crudjt", `(LS0tLS1CRUdJTi[A-Za-z0-9+/]{0,24}(?:UFJJVkFUR|BSSVZBVE|QUklWQVRF)[A-Za-z0-9+/]+=*)`, nil), // a private key in base64
		rule("eyj", edge+`(eyJ[\w-]{8,}\.[\w-]*\.[\w.-]*[\w-]|eyJ[\w-]{8,}\.eyJ[\w-]{8,})`, nil),
		rule("akia|asia", edge+`((?:AKIA|ASIA)[A-Z0-9]{16})\b`, nil),
		rule("hooks.slack.com", `hooks\.slack\.com\\?/(?:services|workflows|triggers)\\?/([\w/\\-]{19,}\w)`, nil),
		rule("/webhook", `(?:discord(?:app)?\.com/api/webhooks|\.office\.com/webhook\w*)/([\w/@-]{20,})`, nil),
		rule(":aa", `\d{8,10}:(AA[\w-]{33})`, nil),
		shape("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", `gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}`),
		shape("glpat-|glrt-|gldt-|glptt-|glsa_|glc_", `gl(?:pat|rt|dt|ptt)-[\w.-]{19,}[\w-]|gl(?:sa|c)_[\w+/=]{30,}`),
		shape("xox|xapp-", `(?:xox[a-z]|xapp)-\d[A-Za-z0-9-]{10,}`),
		shape("sk-", `sk-(?:(?:proj|ant|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})`),
		shape("gsk_|hf_|npm_|whsec_|shpat_|dop_v1_", `(?:gsk|hf|npm|whsec|shpat|dop_v1)_[A-Za-z0-9]{30,}`),
		shape("nvapi-|tgp_v1_|pypi-|gocspx-|hvs.|ya29.", `(?:nvapi-|tgp_v1_|pypi-AgE|GOCSPX-|hvs\.|ya29\.)[\w-]{24,}`),
		shape("aiza", `AIza[\w-]{35}`),
		shape("k_live_|k_test_", `[sr]k_(?:live|test)_[A-Za-z0-9]{16,}`),
		shape("sg.", `SG\.[\w-]{22}\.[\w-]{43}`),
		shape("age-secret-key-", `AGE-SECRET-KEY-1[A-Z0-9]{58}`),
	}...)
})

// matches finds the credentials that patterns describe.
func matches(s, lower string) []span {
	var present [1 << 12]bool // by a hash of each pair of bytes, which spares most hints a search
	pair := func(s string, i int) int { return (int(s[i-1])*61 + int(s[i])) % len(present) }
	for i := 1; i < len(lower); i++ {
		present[pair(lower, i)] = true
	}
	hinted := func(hint string) bool {
		for i := 1; i < len(hint); i++ {
			if !present[pair(hint, i)] {
				return false
			}
		}
		return strings.Contains(lower, hint)
	}
	var found []span
	for _, p := range patterns() {
		if !slices.ContainsFunc(p.hints, hinted) || p.further != nil && !slices.ContainsFunc(p.further, hinted) {
			continue
		}
		for _, m := range p.re().FindAllStringSubmatchIndex(s, -1) {
			var groups []span
			for pair := range slices.Chunk(m[2:], 2) {
				groups = append(groups, span{max(pair[0], 0), max(pair[1], 0)})
			}
			if p.refine != nil {
				groups = p.refine(s, groups)
			}
			found = append(found, groups...)
		}
	}
	return found
}

func (f span) of(s string) string { return s[f.start:f.end] }

func random(s string, groups []span) []span {
	if !generated(groups[0].of(s)) {
		return nil
	}
	return groups
}

// opaque masks a value that is neither words nor a file's name.
func opaque(s string, groups []span) []span {
	isLong := func(part string) bool { return len(part) >= 12 && generated(part) && strings.Trim(part, letters) != "" }
	value := groups[0].of(s)
	parts := strings.FieldsFunc(value, func(r rune) bool { return r == '-' || r == '_' || r == '/' })
	if isLocation(value) || !slices.ContainsFunc(parts, isLong) && (len(value) < 20 || value == strings.ToLower(value) || !generated(value)) {
		return nil
	}
	return groups
}

// unnamedTokens masks the parameters that only their look gives away: random letters
// of both cases and digits, which are no id and no encoded payload. It is given only
// short queries, as a link that grants access has. Long ones are full of tracking codes.
func unnamedTokens(s string, groups []span) (found []span) {
	mixed := func(part string) bool {
		return len(part) >= 16 && strings.Trim(part, letters+digits) == "" && strings.ContainsAny(part, digits) &&
			part != strings.ToLower(part) && part != strings.ToUpper(part)
	}
	at := groups[0].start
	for pair := range strings.SplitSeq(groups[0].of(s), "&") {
		name, value, _ := strings.Cut(pair, "=")
		parts := strings.FieldsFunc(value, func(r rune) bool { return r == '-' || r == '_' })
		if len(value) >= 20 && !namesEvidence(flatten(name)) && !isEncodedText(value) && slices.ContainsFunc(parts, mixed) {
			found = append(found, span{at + len(name) + 1, at + len(pair)})
		}
		at += len(pair) + 1
	}
	return found
}

// word masks a command's argument, inside its quotes if it has any.
func word(s string, groups []span) []span {
	return argument(s, "", groups[0])
}

// named masks the second group when the first is a secret's name.
func named(s string, groups []span) []span {
	name := groups[0].of(s)
	if kindOf(name) == ordinary {
		return nil
	}
	return argument(s, name, groups[1])
}

func flag(s string, groups []span) []span {
	name := groups[0].of(s)
	for _, prefix := range []string{"--no-", "--ask-", "--skip-"} {
		if strings.HasPrefix(name, prefix) {
			return nil // a switch, which takes no value
		}
	}
	return named(s, groups)
}

// subcommand matches the first word of a command whose output is an argument.
var subcommand = lazyRegexp(`^\$?\([A-Za-z-]+$`)

func argument(s, name string, f span) []span {
	if start, end, ok := quotedValue(f.of(s)); ok {
		f = span{f.start + start, f.start + end}
	}
	if harmless(name, f.of(s)) || subcommand().MatchString(f.of(s)) {
		return nil
	}
	return []span{f}
}

// authorization keeps the scheme, and leaves "authorization: denied by policy".
func authorization(s string, groups []span) []span {
	scheme, value := groups[0], groups[1]
	name := strings.ToLower(strings.TrimRight(strings.TrimSuffix(scheme.of(s), "%20"), " +"))
	switch name {
	case "basic", "bearer", "token", "negotiate", "ntlm", "apikey", "splunk", "ssws", "bot", "geniekey":
		if isStatus(value.of(s)) {
			return nil
		}
		return groups[1:]
	case "digest", "oauth", "aws4-hmac-sha256":
		if strings.Contains(value.of(s), "=") {
			return nil // parameters, of which the signature alone is secret
		}
		return random(s, groups[1:])
	}
	if len(name) >= 16 { // no scheme: the credential comes first
		return random(s, []span{{scheme.start, scheme.start + len(name)}})
	}
	return random(s, groups[1:])
}

// cookies masks each cookie's value, but no attribute of a Set-Cookie.
func cookies(s string, groups []span) []span {
	var found []span
	at := groups[1].start
	for pair := range strings.SplitSeq(groups[1].of(s), ";") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			start := at + len(name) + 1
			if !strings.HasPrefix(value, marker) {
				found = append(found, argument(s, "", span{start, start + len(strings.TrimRight(value, "',]}"))})...)
			}
		}
		if groups[0].of(s) != "" {
			break
		}
		at += len(pair) + 1
	}
	return found
}

// keyBody keeps the line break before a private key's last line.
func keyBody(s string, groups []span) []span {
	body := strings.TrimRight(groups[0].of(s), " \t\r\n")
	for hasSuffix(body, `\n`, `\r`) {
		body = strings.TrimRight(body[:len(body)-1], `\`)
	}
	return []span{{groups[0].start, groups[0].start + len(body)}}
}
