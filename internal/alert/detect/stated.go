package detect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/read/logs/signin"
)

// A statement is what a sentence says of signing in.
type statement struct {
	outcome outcome
	count   int
	user    string
	// thenLogin says that the failures were followed by a login.
	thenLogin bool
}

// How many words may part the act from its outcome: in general, and in "login with
// account ops has failed".
const near, far = 2, 5

// statedSignIn reads "login failed for user ops", "47 failed SSH logins" or
// "Accepted password for ops". The word for the act and the word for its outcome
// must be near each other, and a failure outweighs a success.
func statedSignIn(line string) (s statement, ok bool) {
	var pending statement
	n, actAt, outcomeAt, previous := 0, -far-1, -far-1, ""
	for _, word := range words(line) {
		n++
		meaning, reach := signin.MeaningOf(word), near
		if meaning&signin.Act != 0 {
			actAt = n
		}
		switch {
		case meaning&signin.Failed != 0:
			outcomeAt, pending = n, statement{outcome: refused, count: statedCount(previous, word)}
			if word == "failed" && previous != "0" {
				reach = far
			}
		case meaning&signin.Worked != 0:
			outcomeAt, pending = n, statement{outcome: succeeded}
		}
		if max(actAt, outcomeAt) == n && n-min(actAt, outcomeAt) <= reach && s.outcome != refused {
			s, ok = pending, true
		}
		previous = word
	}
	if !ok && actAt > 0 && strings.Contains(line, "POST ") && statedStatus(line) == "401" {
		s, ok = statement{outcome: refused}, true
	}
	s.user = statedUser(line)
	if s.outcome == refused {
		s.count, s.thenLogin = max(s.count, statedTotal(line)), statedSequel(line)
	}
	return s, ok
}

// statedRemark reads what a person or a SIEM added to sshd's line of a failure, as
// in "(47 attempts in 2 minutes)". The client's own words come before the address.
func statedRemark(message string) statement {
	if strings.HasSuffix(message, " ssh2") {
		return statement{}
	}
	remark := message[max(0, strings.LastIndex(message, " from ")):]
	return statement{count: statedTotal(remark), thenLogin: statedSequel(remark)}
}

// statedTotal reads "150 attempts in 5 minutes", "repeated 150 times" or "(150
// attempts)". A bare "3 attempts" may be a running count, or what is left.
func statedTotal(line string) int {
	counts := func(noun string) bool {
		return slices.Contains([]string{"attempts", "times", "failures", "tries"}, noun)
	}
	var number, noun string
	for at, word := range words(line) {
		total := ""
		switch {
		case counts(noun) && slices.Contains([]string{"in", "within", "over", "from"}, word):
			total = number
		case counts(word) && (number == "repeated" || strings.HasSuffix(line[:at], "("+noun+" ") && strings.HasPrefix(line[at+len(word):], ")")):
			total = noun
		}
		if total != "" {
			if n, err := strconv.Atoi(total); err == nil {
				return n
			}
		}
		number, noun = noun, word
	}
	return 0
}

// statedSequel reads "followed by a successful login".
func statedSequel(line string) bool {
	for _, cue := range [...]string{"followed by ", "then "} {
		if _, rest, ok := strings.Cut(line, cue); ok {
			for _, article := range [...]string{"a ", "one ", "1 "} {
				rest = strings.TrimPrefix(rest, article)
			}
			return strings.HasPrefix(rest, "success") || strings.HasPrefix(rest, "logged in")
		}
	}
	return false
}

// statedCount reads "47 failed". Before a capital, as in "4625 Failed", a number
// is more likely an id.
func statedCount(number, word string) int {
	if n, err := strconv.Atoi(number); err == nil && word == "failed" {
		return n
	}
	return 1
}

func statedUser(line string) string {
	for _, cue := range [...]string{" user ", "user=", " account ", " for ", "User ", "login as "} {
		if _, rest, ok := strings.Cut(line, cue); ok {
			name, _, _ := strings.Cut(rest, " ")
			name = strings.Trim(name, `'"<>[](),.:;`)
			if _, addr := wordAddress(name); !addr.IsValid() {
				return name
			}
		}
	}
	return ""
}

// statedStatus reads "returned 200", "status=404" or "GET /a 200". The last status
// wins, since what comes earlier may be the attacker's own text.
func statedStatus(line string) (status string) {
	expecting, requested := false, false
	for at, word := range words(line) {
		ends := requested && at+len(word) == len(line) && line[at-1] == ' '
		requested = requested || word == "GET" || word == "POST"
		if (expecting || ends) && len(word) == 3 && isDigit(word[1]) && isDigit(word[2]) {
			status = word
		}
		var buf [16]byte
		switch string(lower(buf[:], word)) {
		case "returned", "status", "response", "responded", "code", "statuscode", "http", "1.0", "1.1", "2.0", "got", "with":
			expecting = true
		default:
			expecting = false
		}
	}
	return status
}

// statedOutcome goes by a line's status, or else by a word such as "blocked".
func statedOutcome(line string) outcome {
	if status := statedStatus(line); status != "" && statusOutcome(status[0]) != unknown {
		return statusOutcome(status[0])
	}
	verdict, negated := unknown, false
	for _, word := range words(line) {
		var buf [16]byte
		folded := lower(buf[:], word)
		switch string(folded) {
		case "blocked", "denied", "dropped", "rejected", "block", "deny", "quarantined", "prevented":
			if !negated {
				verdict = refused
			}
		case "allowed", "permitted", "established", "allow":
			if !negated {
				verdict = succeeded
			}
		case "false": // as in "blocked": false
			verdict = unknown
		}
		negated = string(folded) == "not"
	}
	return verdict
}
