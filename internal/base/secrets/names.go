package secrets

import (
	"slices"
	"strings"
)

// kind is what a name says about the value beside it.
type kind int

const (
	ordinary kind = iota
	password      // chosen by a person, so it may look like any word
	token         // made by a machine
)

// kindOf judges a name by its end: db_password is one, password_length is not.
func kindOf(name string) kind {
	if len(name) < 2 {
		return ordinary
	}
	flat := flatten(name)
	if strings.Contains(flat, "passw") { // a form asks for it twice
		for _, suffix := range [...]string{"1", "2", "confirmation", "confirm", "repeat"} {
			flat = strings.TrimSuffix(flat, suffix)
		}
	}
	switch {
	case hasSuffix(flat, "nopasswd", "nexttoken", "pagetoken", "continuationtoken", "clienttoken", "requesttoken",
		"elevatedtoken", "imagepullsecret", "existingsecret", "proxypass", "fastcgipass", "uwsgipass"):
		return ordinary
	case hasSuffix(flat, "password", "passwd", "passphrase", "passcode", "sshpass", "pgpass", "dbpass", "userpass", "adminpass", "rootpass", "rediscliauth"):
		return password
	case hasSuffix(flat, "secret", "token", "apikey", "appkey", "authkey", "accesskey", "accountkey", "secretkey",
		"privatekey", "signingkey", "encryptionkey", "masterkey", "licensekey", "subscriptionkey",
		"sharedkey", "clientkeydata", "secretkeybase", "secretstring", "amzsignature", "googsignature",
		"phpsessid", "jsessionid"):
		return token
	case hasSuffix(flat, "pass", "pwd", "pw", "psk"):
		// Too short to trust inside another word: bypass, OLDPWD.
		if slices.Contains([]string{"pass", "pwd", "pw", "psk"}, lastWord(name)) {
			return password
		}
	}
	return ordinary
}

// flatten drops case and separators, so that api-key, API_KEY and apiKey agree.
func flatten(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '_' || r == '-' || r == '.' || r == ' ':
			return -1
		case 'A' <= r && r <= 'Z':
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func lastWord(name string) string {
	i := len(name) - 1
	for i > 0 && isLetter(name[i-1]) && (!isUpper(name[i]) || isUpper(name[i-1])) {
		i--
	}
	return strings.ToLower(name[i:])
}

// harmless reports whether value, though it stands beside a secret's name,
// gives nothing away: a switch, a reference, a count, a directory.
func harmless(name, value string) bool {
	if strings.Trim(value, "*xX.-•") == "" || enclosed(value, "<", ">") && strings.Contains(value, " ") ||
		enclosed(value, "${", "}") && !strings.Contains(value, ":") || enclosed(value, "{{", "}}") || isVariable(value) {
		return true
	}
	switch strings.ToLower(strings.Trim(value, "<>[]()")) {
	case "", "true", "false", "yes", "no", "on", "off", "null", "nil", "none", "undefined",
		"redacted", "hidden", "filtered", "masked", "hidden_due_to_security_reasons":
		return true
	}
	count := strings.Trim(value, "0123456789") == ""
	switch {
	case strings.EqualFold(name, "pwd"):
		return value[0] == '/' || value[0] == '~' || strings.HasPrefix(value[1:], `:\`) || value == "unknown"
	case hasSuffix(strings.ToLower(name), "pass"): // also a round of work
		return count && len(value) < 4
	}
	return kindOf(name) == token && count && len(value) < 6
}

// isVariable reports whether value is a shell's $NAME.
func isVariable(value string) bool {
	return len(value) > 1 && value[0] == '$' && strings.Trim(value[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}

// generated reports whether value is unlike a word of a sentence.
func generated(value string) bool {
	value = strings.TrimRight(value, ".:!?")
	return len(value) >= 6 && (strings.ContainsAny(value, "0123456789!@#$%^&*+=") ||
		value[1:] != strings.ToLower(value[1:]) && value != strings.ToUpper(value))
}

// isStatus reports whether word begins a message about a credential.
func isStatus(word string) bool {
	switch strings.ToLower(strings.TrimRight(word, ".:!")) {
	case "expired", "invalid", "incorrect", "wrong", "missing", "required", "empty", "failed", "error", "denied",
		"not", "ok", "valid", "changed", "unchanged", "updated", "revoked", "unauthorized", "authentication",
		"permission", "password", "eof":
		return true
	}
	return false
}

func enclosed(s, open, end string) bool {
	return strings.HasPrefix(s, open) && strings.HasSuffix(s, end)
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool { return isUpper(c) || 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool  { return isLetter(c) || '0' <= c && c <= '9' }
func isName(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' || c == '.' }
