package secrets

import (
	"slices"
	"strings"
)

// maxBlock is the most bytes that a secret of several lines is followed for.
const maxBlock = 32 << 10

var (
	keyStart   = lazyRegexp(`-{4,5} ?BEGIN [A-Z0-9 ]*(?:PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1) ?-{4,5}|Private-Lines: \d+`)
	keyEnd     = lazyRegexp(`-{4,5} ?END [A-Z0-9 ]*(?:PRIVATE KEY|OpenVPN Static key)|Private-MAC:`)
	base64Line = lazyRegexp(`(?:[A-Za-z0-9+/]|\\/){32,}=*`)
	base64Word = lazyRegexp(`^[A-Za-z0-9+/=]+`)
)

// keyLines finds the lines of a private key that a logger has put apart, each
// behind its own prefix, and of one whose first or last line was cut off.
func keyLines(s, lower string) []span {
	if !strings.Contains(lower, "private") && !strings.Contains(lower, "static key") {
		return nil
	}
	lines := lineSpans(s, span{0, len(s)})
	var found []span
	// follow masks line after line from lines[i], until several hold no part of a key.
	follow := func(i, step int) {
		for misses := 0; 0 <= i && i < len(lines) && misses < 5; i += step {
			line := lines[i].of(s)
			if keyStart().MatchString(line) || keyEnd().MatchString(line) {
				return
			}
			misses++
			for _, m := range base64Line().FindAllStringIndex(line, -1) {
				if run := line[m[0]:m[1]]; len(run) == 32 && len(line) == 32 || !isID(run) {
					found, misses = append(found, span{lines[i].start + m[0], lines[i].start + m[1]}), 0
				}
			}
		}
	}
	for i, line := range lines {
		if !strings.Contains(line.of(s), "----") && !strings.Contains(line.of(s), "Private-") {
			continue
		}
		start, end := keyStart().FindStringIndex(line.of(s)), keyEnd().FindStringIndex(line.of(s))
		switch {
		case start != nil && end == nil:
			follow(i+1, 1)
		case start == nil && end != nil && i > 0:
			follow(i-1, -1)
			found = append(found, sameColumn(s, lines[i-1], line.of(s)[:end[0]]))
		}
	}
	return found
}

// sameColumn returns the base64 that follows, in a line, a prefix of the same
// form as the given one. It finds a key's last line, which may be short.
func sameColumn(s string, line span, prefix string) span {
	rest := line.of(s)
	if prefix != "" {
		separator := prefix[len(prefix)-1:]
		fields := strings.SplitN(rest, separator, strings.Count(prefix, separator)+1)
		rest = fields[len(fields)-1]
	}
	word := base64Word().FindString(rest)
	if after := rest[len(word):]; after != "" && after[0] != '"' && after[0] != '\\' {
		return span{}
	}
	return span{line.end - len(rest), line.end - len(rest) + len(word)}
}

// blockScalar finds the lines under YAML's "password: |". The groups are the
// name's indentation, the name, and the end of its line.
func blockScalar(s string, groups []span) []span {
	if kindOf(groups[1].of(s)) == ordinary {
		return nil
	}
	var found []span
	at := groups[2].end
	for line := range strings.Lines(s[at:min(len(s), at+maxBlock)]) {
		body := strings.TrimLeft(line, " ")
		if len(line)-len(body) <= len(groups[0].of(s)) {
			break
		}
		if !strings.HasPrefix(body, "-----") {
			found = append(found, span{at + len(line) - len(body), at + len(strings.TrimRight(line, "\r\n"))})
		}
		at += len(line)
	}
	return found
}

// lineSpans returns the lines of f that are not empty, without their line breaks.
func lineSpans(s string, f span) []span {
	var lines []span
	at := f.start
	for line := range strings.Lines(f.of(s)) {
		lines = append(lines, span{at, at + len(strings.TrimRight(line, "\r\n"))})
		at += len(line)
	}
	return slices.DeleteFunc(lines, func(line span) bool { return line.start == line.end })
}
