package script

import (
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/match"
)

// delivery notes each download that is run, by how much it hides.
func (s *scanner) delivery(c code, depth int) {
	fetched := c.find(downloads)
	s.conduct.Downloads = s.conduct.Downloads || len(fetched) > 0
	if len(fetched) == 0 && c.spot == "" {
		return // only a carrier asks whether code that downloads nothing runs something
	}
	find := c.find
	if c.spot == "" { // what is far from every download does not matter, and a log has much of it
		find = func(p pattern) []int { return c.findNear(p, fetched) }
	}
	ran := find(runs)
	for _, at := range fetched {
		if c.startsSaved(at) {
			ran = append(ran, at)
		}
	}
	s.conduct.Runs = s.conduct.Runs || len(ran) > 0
	hidden := find(hides)
	for _, at := range fetched {
		near := func(other int) bool { return max(at-other, other-at) <= reach }
		switch {
		case depth > 0 && len(ran) > 0:
			s.note(encodedDownload, c, at)
		case !slices.ContainsFunc(ran, near):
			continue
		case slices.ContainsFunc(hidden, near):
			s.note(hiddenDownload, c, at)
		case strings.HasPrefix(c.lower[at:], "certutil"):
			s.note(borrowedDownload, c, at)
		case c.namesBareAddress(at):
			s.note(bareDownload, c, at)
		default:
			s.note(downloadAndRun, c, at)
		}
	}
	if depth > 0 && len(fetched) > 0 {
		s.book.Indicators(c.spot, c.plain, true)
	}
}

var (
	statementEnd = match.Lazy(`[;\n]|&&|& |\|\|`)
	// started captures the file that a statement starts: by an interpreter, by its path or by its extension.
	started = match.Lazy(`^\s*(?:(?:(?:sudo|nohup|call|source|\.|(?:ba|z|da)?sh|python[\d.]*|perl|ruby|node|[wc]script|msiexec|rundll32|powershell|cmd)(?:\.exe)? +(?:(?:-\w+|/\w) +)*)+["']?([^\s"',]+)|` +
		`["']?([^\s"'=(]*(?:[/\\][^\s"'=(]+|\.(?:exe|bat|cmd|scr)))(?:["'\s]|$))`)
)

// startsSaved reports whether a statement soon after the download at offset
// starts a file that the download names.
func (c code) startsSaved(offset int) bool {
	base := func(file string) string { return path.Base(strings.ReplaceAll(file, `\`, "/")) }
	statements := statementEnd().Split(c.lower[offset:min(len(c.lower), offset+reach)], -1)
	words := strings.FieldsFunc(statements[0], func(r rune) bool { return strings.ContainsRune(" \t\r\"'(),>", r) })
	return slices.ContainsFunc(statements[1:], func(statement string) bool {
		groups := started().FindStringSubmatch(statement)
		if groups == nil || strings.Contains(groups[0], "://") { // which continues the download's arguments
			return false
		}
		return slices.ContainsFunc(words[1:], func(word string) bool { return base(word) == base(groups[1]+groups[2]) })
	})
}

var numericURL = match.Lazy(`(?:https?|ftp)://(?:\d{1,3}\.){3}\d{1,3}\b`)

// namesBareAddress reports whether the line goes on to a URL on the internet
// that has a number for a host.
func (c code) namesBareAddress(offset int) bool {
	line, _, _ := strings.Cut(c.lower[offset:min(len(c.lower), offset+reach)], "\n")
	return OutsideSite(numericURL().FindString(line)) != ""
}
