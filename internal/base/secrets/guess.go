package secrets

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	// symbols are what people add to a password, and seldom to a name.
	symbols = "!@#$%^&*?+~"
)

// guessed finds the arguments that may be credentials, whatever the program. It
// goes by an argument's flag and its look. announced says that the words are
// surely a command, which otherwise takes a flag to show.
func (c command) guessed(announced bool) []span {
	if !announced && !slices.ContainsFunc(c.words, isFlag) {
		return c.trailingPassword()
	}
	hasUser := slices.ContainsFunc(c.words, func(word string) bool {
		flag, _ := splitFlag(word)
		return isUserFlag(flag)
	})
	var found []span
	var listed bool // the table speaks for the program, so only plain passwords are guessed
	var previous string
	end := 0
	for i, word := range c.words {
		end += 1 + len(word)
		flag, value := splitFlag(word)
		if flag == "" && strings.HasSuffix(word, ":") && len(word) > 2 {
			break // the label of a log's next field
		}
		if flag == "" {
			flag = previous
			listed = listed || programs()[programName(word)] != nil
		}
		if previous = ""; value == "" || value == word && isKeyword(word) {
			previous = strings.TrimRight(word, "=:")
		}
		if i == 0 && flag == "" || value == "" {
			continue
		}
		if start, stop := guess(flag, value, hasUser, listed); start < stop {
			found = append(found, c.secret(end-len(value)+start, end-len(value)+stop))
		}
	}
	return found
}

// guess returns the part of an argument to mask. flag is the one before it, if any.
func guess(flag, value string, hasUser, listed bool) (start, end int) {
	if m := loginAtHost().FindStringSubmatchIndex(value); m != nil {
		return m[2], m[3]
	}
	name := flatten(strings.TrimLeft(flag, "/"))
	if user, password, ok := strings.Cut(value, ":"); ok && (isUserFlag(flag) || isCredentialFlag(name)) {
		if generated(password) && !isLocation(value) && strings.Trim(password, digits) != "" {
			return len(user) + 1, len(value)
		}
		return 0, 0
	}
	if user, password, ok := strings.Cut(value, ":"); ok && flag != "" && !namesEvidence(name) && strings.Trim(user, letters+digits+"_.-") == "" && looksLikePassword(password) {
		return len(user) + 1, len(value)
	}
	var secret bool
	switch {
	case isUserFlag(flag) || namesEvidence(name):
	case flag != "" && flag[0] == '/' && kindOf(name) != ordinary: // /pass:, which elsewhere is a path
		secret = true
	case isCredentialFlag(name):
		secret = generated(value) && !isLocation(value) || strings.HasSuffix(name, "pin") && len(value) > 3
	case listed:
		secret = looksLikePassword(value) && strings.ContainsAny(value, symbols)
	case name == "p" || name == "w":
		secret = !isLocation(value) && strings.Trim(value, digits+":,-.") != "" && (hasUser && name == "p" || generated(value) && !isID(value))
	default:
		secret = looksLikePassword(value) || isCloudKey(value)
	}
	if secret {
		return 0, len(value)
	}
	return 0, 0
}

// trailingPassword finds the password of "PROGRAM login USER PASSWORD", which has no flag
// to tell it from a sentence. Without such a verb, it must have a symbol in it.
func (c command) trailingPassword() []span {
	const mostWords = 6
	last := len(c.words) - 1
	if last < 1 || last >= mostWords || isUpper(c.words[0][0]) || !looksLikePassword(c.words[last]) ||
		!slices.ContainsFunc(c.words[1:], isLoginVerb) && !strings.ContainsAny(strings.TrimRight(c.words[last], "?$"), symbols) ||
		slices.ContainsFunc(c.words, func(word string) bool { return isKeyword(word) && namesEvidence(word) }) {
		return nil
	}
	return []span{c.source(len(c.text)-1-len(c.words[last]), len(c.text)-1)}
}

// splitFlag parts --name=value, /name:value and -pVALUE. A word that is no flag is all value.
func splitFlag(word string) (flag, value string) {
	if !isFlag(word) {
		return "", word
	}
	if i := strings.IndexAny(word, "=:"); i > 0 {
		return word[:i], word[i+1:]
	}
	if len(word) > 2 && (word[1] == 'p' || word[1] == 'P') && looksLikePassword(word[2:]) {
		return word[:2], word[2:]
	}
	return word, ""
}

func isUserFlag(flag string) bool {
	name := flatten(strings.TrimLeft(flag, "/"))
	return name == "u" || name == "ru" || hasSuffix(name, "user", "username", "account") || name == "login" && flag != name
}

// isCredentialFlag knows the names that often hold a credential. Those that always do are kindOf's.
func isCredentialFlag(name string) bool {
	return kindOf(name) != ordinary ||
		hasSuffix(name, "key", "auth", "cred", "creds", "credential", "credentials", "pass", "pwd", "pw", "pin", "community", "cookie", "otp", "bearer")
}

// namesEvidence reports whether a flag says that its value is an id, a name or a payload.
func namesEvidence(name string) bool {
	return slices.Contains([]string{"e", "ec", "en", "enc", "n", "o", "h", "tn", "v", "for", "from", "by", "as", "user"}, name) ||
		hasSuffix(name, "id", "ids", "name", "names", "file", "path", "dir", "host", "server", "group", "role", "profile", "class", "type",
			"tag", "label", "version", "hash", "hashes", "digest", "checksum", "command", "filter", "pattern", "query", "identity")
}

// isKeyword reports whether a bare word says what the next one is, as a flag does.
func isKeyword(word string) bool {
	return kindOf(word) != ordinary && strings.Trim(word, letters+"_-.") == "" || slices.Contains([]string{"for", "from", "by", "as", "user"}, word)
}

func isLoginVerb(word string) bool {
	switch word {
	case "login", "signin", "auth", "authenticate", "connect", "unlock", "setpass", "setpassword", "set-password", "set_password",
		"reset-password", "change-password", "add-user", "add_user", "create-user", "create_user":
		return true
	}
	return false
}

var (
	loginAtHost = lazyRegexp(`^[\w.$-]+(?:[/\\][\w.$-]+)?:([^/ ]{4,})@[\w.-]+$`)
	location    = lazyRegexp(`^(?:[~.]*[/\\]|[A-Za-z]:\\|\w+://|[\w.-]+(?:/[a-z0-9_.-]+)+/?$)|^[\w.@*:-]+\.[A-Za-z][A-Za-z0-9]{1,5}$|^[\d.:]+(?:/\w+)?$|^[a-z_][\w.-]*@\d+(?:\.\d+){3}$`)
	// id matches digests, GUIDs, times, and the ids of clouds and clusters.
	id = lazyRegexp(`^(?:(?:0x)?[[:xdigit:]-]{12,}|0x[[:xdigit:]]+|[0-9A-Z]{16,}|[a-z0-9]+(?:[-_.][a-z0-9]+)+|\d[\d:.T+-]+Z?|[A-Z]+(?:-\d+)+)$`)
	// term matches the numbers that belong to technical words, such as Win32 and Base64.
	term   = lazyRegexp(`(?:32|64|86|128|256|365|512|EC2|S3|[vV]\d|[uU][tT][fF]-?\d+|[mM][dD]5|[kK]8s)([A-Z_.-]|$)`)
	cmdlet = lazyRegexp(`^(?:Invoke|Get|Set|New|Add|Remove|Start|Stop|Import|Export|Out)-[A-Z]\w+$`)
	// variable matches what a shell will replace.
	variable = lazyRegexp(`^[$@][A-Za-z_]\w*(?:\.\w+)*$|%\w+%`)
)

func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func isLocation(value string) bool { return location().MatchString(value) }
func isID(value string) bool       { return id().MatchString(value) }

// looksLikePassword reports whether a word mixes three kinds of character, and is
// no path, id, code or encoded text.
func looksLikePassword(word string) bool {
	if len(word) < 8 || len(word) > maxName || strings.ContainsAny(word, `/\(){}[]<>=:,;'"`+innerSpace) {
		return false
	}
	kinds := func(word string) (n int) {
		for _, kind := range []string{letters[:26], letters[26:], digits, symbols} {
			if strings.ContainsAny(word, kind) {
				n++
			}
		}
		return n
	}
	if kinds(word) < 3 || kinds(term().ReplaceAllString(word, "$1")) < 3 || isLocation(word) || isID(word) || variable().MatchString(word) || cmdlet().MatchString(word) {
		return false
	}
	// Wildcards, a machine's account and names in several parts are ordinary arguments.
	plain := strings.Trim(word, "*$")
	return kinds(plain) >= 3 && (strings.ContainsAny(plain, symbols) || strings.Count(word, "-")+strings.Count(word, ".") < 3) && !isEncodedText(word)
}

// isCloudKey reports whether a word is 30 random bytes in base64, as AWS's secret keys are.
func isCloudKey(word string) bool {
	return len(word) == 40 && strings.Trim(word, letters+digits+"+/") == "" && !isLocation(word) &&
		looksLikePassword(strings.ReplaceAll(word, "/", "")) && !isEncodedText(word)
}

// isEncodedText reports whether a word is base64 for ASCII or UTF-16 text, as a payload is.
func isEncodedText(word string) bool {
	plain, err := base64.RawStdEncoding.DecodeString(word)
	return err == nil && !slices.ContainsFunc(plain, func(b byte) bool { return b > '~' || b < ' ' && b != 0 && b != '\n' })
}
