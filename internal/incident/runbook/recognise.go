package runbook

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/unpack"
)

// Recognise reports whether a file is a runbook, from its name and first bytes:
// Markdown by extension or by its headings, or text that is named as a runbook.
func Recognise(name string, head []byte) bool {
	data, err := io.ReadAll(text.NewReader(bytes.NewReader(head)))
	if err != nil || bytes.IndexByte(data, 0) >= 0 || len(bytes.TrimSpace(data)) == 0 {
		return false
	}
	base := unpack.PlainName(strings.ToLower(path.Base(strings.ReplaceAll(name, `\`, "/"))))
	switch path.Ext(base) {
	case ".md", ".markdown", ".mdown", ".mdx":
		return true
	case "", ".txt", ".text", ".rst", ".runbook":
		lines := splitLines(string(data))
		lines = lines[bodyStart(lines):]
		return !structured(lines) && (strings.Contains(base, "runbook") || strings.Contains(base, "playbook") || markdown(lines))
	}
	return false
}

// structured reports whether the first line that is no comment opens JSON or
// a YAML manifest or playbook.
func structured(lines []string) bool {
	for _, line := range lines {
		if line != "" && line[0] != '#' {
			return slices.ContainsFunc([]string{"{", "[{", `["`, "apiVersion:", "- hosts:", "- name:"}, func(open string) bool {
				return strings.HasPrefix(line, open)
			})
		}
	}
	return false
}

// markdown asks for more than a leading "# ", which also opens a comment, a
// root prompt and a Prometheus exposition: a lower heading, or numbered steps.
func markdown(lines []string) bool {
	first := slices.IndexFunc(lines, func(line string) bool { return line != "" })
	if first < 0 || !hashes().MatchString(lines[first]) {
		return false
	}
	return slices.ContainsFunc(lines[first+1:], func(line string) bool {
		return strings.HasPrefix(line, "## ") || strings.HasPrefix(line, "1. ") || strings.HasPrefix(line, "```")
	})
}
