package secrets

import (
	"encoding/hex"
	"strings"
)

// These keep the work on a command in step with its length.
const (
	maxNesting  = 4 // commands inside each other's quotes
	maxMentions = 4 // times that one command names the same program
)

// commands finds the credentials in the command lines of s, wherever they stand.
func commands(s string, depth int) []span {
	var found []span
	for i, done := 0, 0; i < len(s); {
		start, announced, next := commandAt(s, i, done)
		if i = next; start < 0 {
			continue
		}
		c := readCommand(s, start)
		found = append(found, c.listed()...)
		found = append(found, c.guessed(announced)...)
		found = append(found, c.standardInput(s)...)
		if depth < maxNesting {
			for _, q := range c.quoted {
				for _, f := range commands(q.of(s), depth+1) {
					found = append(found, span{q.start + f.start, q.start + f.end})
				}
			}
		}
		i = max(i, c.end)
		done = i
	}
	return found
}

// commandAt looks at the name at s[i] for a sign of a command. It returns where
// the command starts, which is not before floor, or else -1. announced says that
// it is surely one, and next is where to look on.
func commandAt(s string, i, floor int) (start int, announced bool, next int) {
	if !isName(s[i]) {
		if strings.HasPrefix(s[i:], "<<") || s[i] == '/' && i > 0 && s[i-1] == ' ' && isSwitch(s[i:]) {
			return wordsBefore(s, i, floor), false, i + 1
		}
		return -1, false, i + 1
	}
	for next = i; next < len(s) && isName(s[next]); {
		next++
	}
	name, before, after := s[i:next], s[:i], s[next:]
	if isFlag(name) && hasSuffix(before, " ", `"`) {
		return wordsBefore(s, i, floor), false, next
	}
	if after == "" || strings.IndexByte(" \t=:\"'\\", after[0]) < 0 || !isLetter(name[0]) && name[0] != '7' && !hasSuffix(name, ".sh", ".exe") {
		return -1, false, next // no arguments follow, or it is a number
	}
	if strings.HasSuffix(before, `\`) && len(name) > 1 && name[0] == 'n' && programs()[programName(name[1:])] != nil {
		return i + 1, false, next // after an escaped line break
	}
	switch key := programName(name); {
	case (strings.IndexByte(`=:"'\`, after[0]) >= 0 || name == "CMD") && isCommandField(key, before):
		if value := strings.TrimLeft(after, `=:"'\[(> `); strings.ContainsAny(after[:len(after)-len(value)], "=:(>") {
			return len(s) - len(value), true, next
		}
		fallthrough
	case programs()[key] != nil:
		return i, false, next
	case !strings.HasPrefix(after, " "):
	case hasSuffix(before, "bin/", "./") || hasSuffix(name, ".sh", ".py", ".ps1", ".bat", ".exe"):
		return i, true, next
	case (i == 0 || s[i-1] == '\n') && name == key && strings.ContainsAny(after[:lineEnd(after[:min(len(after), 2*maxName)])], symbols):
		return i, false, next // perhaps a line of a shell's history
	case isLoginVerb(name):
		return wordsBefore(s, i, floor), false, next
	}
	return -1, false, next
}

// isCommandField reports whether logs keep a command line under this name.
func isCommandField(name, before string) bool {
	return name == "a0" || name == "line" && hasSuffix(before, "Command ", "command ") ||
		hasSuffix(name, "command", "commandline", "command_line", "cmd", "cmdline", "proctitle", "args", "argv", "execstart")
}

// isSwitch reports whether s opens with a Windows switch, such as /p or /user:.
func isSwitch(s string) bool {
	n := strings.IndexAny(s[:min(len(s), 12)], " :")
	return n > 1 && strings.Trim(s[1:n], letters) == "" && (n < 4 || s[n] == ':')
}

func isFlag(word string) bool {
	name := strings.TrimLeft(word, "-")
	return name != "" && len(name) < len(word) && len(word)-len(name) < 3 && isLetter(name[0]) || word[0] == '/' && isSwitch(word+" ")
}

// wordsBefore returns where the plain words that lead up to s[i] begin.
func wordsBefore(s string, i, floor int) int {
	floor = max(floor, i-4*maxName)
	for i > floor && strings.IndexByte("\n\r\"'=|;([>", s[i-1]) < 0 && !strings.HasSuffix(s[:i], ": ") {
		i--
	}
	return i
}

// programName returns the name by which the program that ends a word is listed.
func programName(word string) string {
	i := len(word)
	for i > 0 && isName(word[i-1]) {
		i--
	}
	name := strings.ToLower(word[i:])
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && hasSuffix(name, ".exe", ".sh", ".py", ".bat") {
		return name[:dot]
	}
	return name
}

// listed finds the credentials of the programs that the table knows. Any word
// may name one, as it does after sudo, ssh or kubectl exec.
func (c command) listed() []span {
	var found []span
	mentions := map[*program]int{}
	end := 0
	for _, word := range c.words {
		end += 1 + len(word)
		p := programs()[programName(word)]
		if mentions[p]++; p == nil || mentions[p] > maxMentions {
			continue
		}
		for _, usage := range p.usages() {
			for _, m := range usage.FindAllStringSubmatchIndex(c.text[end:], -1) {
				found = append(found, c.secret(end+m[2], end+m[3]))
			}
		}
	}
	return found
}

// secret returns the source of a part of the text, or nothing if it is harmless.
func (c command) secret(start, end int) span {
	if value := c.text[start:end]; harmless("", value) || strings.HasPrefix(value, "$(") || subcommand().MatchString(value) {
		return span{}
	}
	return c.source(start, end)
}

// readsPassword matches a command that takes a password on its standard input.
var readsPassword = lazyRegexp(`^(?: \S*sudo(?: -\S+)*)? (?:\S*/)?(?:(?:ch|smb|vnc|ht|k|sasl)?passwd2?|su|kinit|cryptsetup|realm|ssh-add|mkpasswd) ` +
	`|sudo(?: -\S+)* (?:-[a-zA-Z]*S[a-zA-Z]*|--stdin) | --?[\w-]*(?:(?:pass|token|secret)[\w-]*-(?:stdin|fd)|stdin-?pass\w*|with-token) | login | -pass(?:in)? stdin `)

var (
	echoed     = lazyRegexp(`(?:^|[ /])(?:echo|printf|yes)(?: -[neE]+| %s\S*)* (.+) $`)
	redirected = lazyRegexp(`<<< ?(\S+)|<<-? ?(\w+)`)
)

// standardInput finds a password that is piped or redirected into a program.
func (c command) standardInput(s string) []span {
	input := func(reader command, start, end int) []span {
		if user, _, ok := strings.Cut(c.text[start:end], ":"); ok && strings.Contains(reader.text, "chpasswd ") {
			start += len(user) + 1
		}
		return []span{c.secret(start, end)}
	}
	if rest := s[c.end:]; strings.HasPrefix(rest, "|") {
		if m := echoed().FindStringSubmatchIndex(c.text); m != nil {
			if reader := readCommand(s, c.end+1); readsPassword().MatchString(reader.text) {
				return input(reader, m[2], m[3])
			}
		}
	}
	if !strings.Contains(c.text, "<<") || !readsPassword().MatchString(c.text) {
		return nil
	}
	switch m := redirected().FindStringSubmatchIndex(c.text); {
	case m == nil:
	case m[2] >= 0:
		return input(c, m[2], m[3])
	default: // a here-document
		body := s[c.end:min(len(s), c.end+maxBlock)]
		if end := strings.Index(body, "\n"+c.text[m[4]:m[5]]); end > 0 {
			return lineSpans(s, span{c.end, c.end + end})
		}
	}
	return nil
}

// hexCommand finds the credentials in a command that auditd wrote in hexadecimal.
func hexCommand(s string, groups []span) []span {
	plain, _ := hex.DecodeString(groups[0].of(s)) // the pattern admits only pairs of digits
	const field = "cmd="
	var found []span
	line := field + strings.ReplaceAll(string(plain), "\x00", " ")
	for _, f := range append(assignments(line), commands(line, 0)...) {
		if f.start == f.end {
			continue
		}
		found = append(found, span{groups[0].start + 2*max(0, f.start-len(field)), groups[0].start + 2*(f.end-len(field))})
	}
	return found
}
