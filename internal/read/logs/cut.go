package logs

import "bytes"

// A copy of a log may have lost the ends of its lines, or the breaks between them.
// What is left still parses, so these signs mark such a record as cut.

// pagerWidth returns the width at which a pager, such as journalctl's, cut the lines
// of head and marked them with ">", or 0.
func pagerWidth(head []byte) int {
	const enough = 3
	width, marked := 0, 0
	for line := range bytes.Lines(head[:bytes.LastIndexByte(head, '\n')+1]) {
		if line = firstLine(line); len(line) > width {
			width, marked = len(line), 0
		}
		if len(line) == width && at(line, max(width-1, 0)) == '>' && !contains(line, "<") {
			marked++
		}
	}
	if marked < enough && (marked == 0 || !isTerminalWidth(width)) {
		return 0
	}
	return width
}

func isTerminalWidth(n int) bool { return n == 80 || n == 120 || n == 132 }

// longMessage is the length from which a message is searched for further lines.
const longMessage = 300

// holdsLines reports whether a syslog message has further lines in it: after the
// "#012" that rsyslog writes for a line break, or under the same host's next header.
func (p *parser) holdsLines() bool {
	if _, next, ok := cut(p.Message, "#012"); ok && startsLine(next) {
		return true
	}
	if len(p.Host) == 0 {
		return false
	}
	for before, rest, ok := bytes.Cut(p.Message, p.Host); ok; before, rest, ok = bytes.Cut(rest, p.Host) {
		before, spaced := bytes.CutSuffix(before, []byte(" "))
		clock := before[bytes.LastIndexByte(before, ' ')+1:]
		if spaced && at(rest, 0) == ' ' && isDigit(at(clock, 0)) && bytes.Count(clock, []byte(":")) >= 2 {
			return true
		}
	}
	return false
}
