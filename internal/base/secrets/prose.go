package secrets

import (
	"strings"
	"sync"
)

// A sentence gives a password away by the words that lead up to it: "the password is
// hunter". The same words lead up to remarks, as in "the password is wrong", so a plain
// word is masked unless it is one that such remarks use.

const (
	// passwordWord names a password, in the languages that logs and tickets most often use.
	passwordWord = `(?:pass ?(?:word|phrase|code)|pwd|pw|pin|passwort|kennwort|mot de passe|contraseña|senha|wachtwoord|lösenord|hasło|пароль)`
	// phrase is a word, or several between quotes.
	phrase = "(\\\\?\"[^\"\\n]{1,64}\"|'[^'\\n]{1,64}'|`[^`\\n]{1,64}`|“[^”\\n]{1,64}”|‘[^’\\n]{1,64}’|[^\\s\"'\\\\<]+)"
	// wordStart stands before a word of a sentence, and not inside a path or a name.
	wordStart = `(?i)(?:^|[\s("'*>,]|\\n)`
	// whose says which password is meant: "for the admin account".
	whose = `(?: (?:for|of|on)(?: [^\s,;]+){1,3}?)?`
	// englishHints and foreignHints hold a part of every passwordWord.
	englishHints = "password|pass word|phrase|passcode|pass code|pw|pin "
	foreignHints = "passwort|kennwort|mot de passe|contraseña|senha|wachtwoord|lösenord|hasło|пароль|密码|密碼|パスワード|비밀번호"
)

// sentences are the patterns that find a password in prose.
func sentences() []pattern {
	const changed = `(?:(?:is|was|has been) )?(?:(?:re)?set|changed|updated) to`
	return []pattern{
		rule("is |is:|was |to |to:|be ", wordStart+passwordWord+whose+` (?:`+changed+`|(?:is|was|will be)(?: now| still| just)?):? `+phrase, stated).needing(englishHints),
		rule("set |chang|updat", `(?i)\b(?:(?:re)?set|changed?|updated?) (?:\S+ ){0,2}`+passwordWord+whose+` to:? `+phrase, stated).needing(englishHints),
		rule("with p|with the p|using p|using the p|and p|use p|use the p", `(?i)\b(?:with|using|use|and) (?:the )?`+passwordWord+` `+phrase, lastInClause).needing(englishHints),
		rule("password for|password of|pw for", wordStart+`(?:the|new|temporary|temp|initial|your|my) `+passwordWord+` (?:for|of)(?: [^\s,;:]+){1,3}: `+phrase, lastInClause).
			needing("the p|new p|temp|initial p|your p|my p"),
		rule("pw:|pwd:|pw =|pw -", wordStart+`pwd?(?::| =| -) +`+phrase, stated),
		rule("password:|pass:", `(?i)\b(?:(?:user(?:name)?|login): ?[^\s:]+[\s,;/]+(?:and )?|(?:my|your|temporary|temp|initial|default|wifi) )pass(?:word)?: +`+phrase, stated),
		rule(foreignHints, wordStart+passwordWord+`(?: ?:| ?=| ist| lautet| est| es| é) +`+phrase, lastInClause),
		rule(foreignHints, `(?:密码|密碼|パスワード|비밀번호)(?:[:：=是为は]| ?: ) ?([!-~]{4,})`, stated),
		rule("cred|login is|login:", `(?i)\b(?:cred(?:ential)?s?|login)(?: are| is| were)?:? [a-z][\w.@-]* ?[/:] ?([^\s/"'\\]+)(?:$|[\s"'\\])`, pairedWithUser),
		// Files and protocols that put a bare word after the name
		rule("login ", `\bmachine \S+\s+login \S+\s+password (\S+)`, word),
		rule("username |enable ", `\b(?:username \S+ (?:privilege \d+ )?|enable )(?:password|secret) (?:\d )?(\S+)`, stated),
		rule("snmp-server ", `\bsnmp-server community (\S+)`, word),
		rule("pass ", `(?m)(?:^|"|> |[Cc]ommand: )PASS ([^\s"]+)\r?(?:$|")`, stated),
		rule("login attempt [", `login attempt \[[^/\]]*/([^\]]+)\]`, word),
		rule("auth plain ", `(?i)\bAUTH PLAIN ([A-Za-z0-9+/]{12,}=*)`, nil),
	}
}

// stated masks a quoted phrase, or a word that does not go on with a remark.
func stated(s string, groups []span) []span {
	f, quoted := unquoted(s, groups[0])
	if value := f.of(s); harmless("pwd", value) || strings.HasPrefix(s[f.start:], marker) || !quoted && (len(value) < 4 || isRemark(value)) {
		return nil
	}
	return []span{f}
}

// lastInClause is stated for weaker lead-ins, after which a plain word may begin a
// longer term: "with password based login".
func lastInClause(s string, groups []span) []span {
	f, quoted := unquoted(s, groups[0])
	rest, spaced := strings.CutPrefix(s[f.end:], " ")
	next, _, _ := strings.Cut(rest[:min(len(rest), maxName)], " ")
	if !quoted && spaced && !generated(f.of(s)) && next != "" && isLetter(next[0]) && !wordSets().links[next] {
		return nil
	}
	return stated(s, groups)
}

var afterName = lazyRegexp(`^(?:[05789] )?` + phrase)

// afterBareName finds "password 'hunter'" and "password Tr0ub4dor". Half of all sign-in
// lines have that word, so it spares them a search from their start.
func afterBareName(s string) (found []span) {
	for _, name := range [...]string{"assword ", "ASSWORD ", "assphrase ", "asswd ", "ecret "} {
		for at := range occurrences(s, name) {
			end := at + len(name)
			if at == 0 || at > 1 && strings.IndexByte(" \t\n(\"'*>,", s[at-2]) < 0 || strings.HasPrefix(s[end:], "for ") {
				continue
			}
			if m := afterName().FindStringSubmatchIndex(s[end:min(len(s), end+2*maxName)]); m != nil {
				found = append(found, unlikeAWord(s, []span{{end + m[2], end + m[3]}})...)
			}
		}
	}
	return found
}

// unlikeAWord masks what follows a bare "password" only if no sentence would have it there.
func unlikeAWord(s string, groups []span) []span {
	f, quoted := unquoted(s, groups[0])
	isSecret := strings.HasSuffix(strings.ToLower(s[max(0, groups[0].start-len("secret ")):groups[0].start]), "secret ") // which a name follows as often
	if value := f.of(s); isSecret && !looksLikePassword(value) || !quoted && (!generated(value) || isLocation(value) || isID(value) || strings.ContainsAny(value, "=:([")) {
		return nil
	}
	return stated(s, groups)
}

// pairedWithUser masks the second half of admin/hunter, and leaves login/logout.
func pairedWithUser(s string, groups []span) []span {
	if isLocation(groups[0].of(s)) {
		return nil
	}
	return stated(s, groups)
}

// unquoted takes off a phrase's quotes, or the punctuation that ends its clause.
func unquoted(s string, f span) (_ span, quoted bool) {
	for _, q := range [...][2]string{{`\"`, `\"`}, {`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}} {
		if len(f.of(s)) > len(q[0]+q[1]) && enclosed(f.of(s), q[0], q[1]) {
			return span{f.start + len(q[0]), f.end - len(q[1])}, true
		}
	}
	return span{f.start, f.start + len(strings.TrimRight(f.of(s), ".,;:)"))}, false
}

// goesOn reports a word with which a sentence goes on, where a command would have a
// credential: "set API_KEY to a valid key".
func goesOn(s string, f span) bool {
	return f.start > 0 && s[f.start-1] == ' ' && strings.HasPrefix(s[f.end:], " ") && wordSets().links[f.of(s)]
}

// isRemark reports whether a word says something about a password, and is not one.
func isRemark(word string) bool {
	if word = strings.TrimRight(word, "!?"); generated(word) {
		return strings.Contains(word, "=") && !strings.HasSuffix(word, "=") // the next field
	}
	word = strings.ToLower(word)
	return word == "" || !isAlnum(word[0]) && word[0] < 0x80 || wordSets().remarks[word] || isStatus(word) && word != "password" ||
		hasSuffix(word, "ed", "ing", "ly", "able", "ible", "tion", "ive", "less", "ory") && len(word) > 5
}

var wordSets = sync.OnceValue(func() (sets struct{ links, remarks map[string]bool }) {
	const links = "and but for from on in to at when then or if please"
	const remarks = `about after again against also already always another anything before being below both either even ever every here
		into just least like longer many more most much near neither never nothing once only other over same shorter should since some
		still such than that their them there these they this those through under unless until very what where whether which while with
		within without would your will were been have does must cannot could none null
		absent ambiguous available bad blank broken case clear cleartext common complex correct current default different due equal
		fine forgotten found given good hidden identical inactive insecure kept known left long lost made mandatory necessary okay optional
		part plain plaintext present public read reset right safe secure sensitive sent short shown similar simple stale stolen strong
		successful taken temporary unknown unsafe unset unsuccessful used weak written
		access aging attempt attempts auth change check complexity expiry failure field file hash hashes history length login logins manager
		method mismatch policy prompt recovery request rules spray continue expire proceed store support update user verify
		abgelaufen erforderlich falsch nicht ungültig incorrecte incorrecta incorreta inválida invalide expiré requis onjuist verlopen`
	sets.links, sets.remarks = map[string]bool{}, map[string]bool{}
	for word := range strings.FieldsSeq(links) {
		sets.links[word], sets.remarks[word] = true, true
	}
	for word := range strings.FieldsSeq(remarks) {
		sets.remarks[word] = true
	}
	return sets
})
