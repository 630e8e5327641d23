package changes

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

// maxDiffs is how many of the latest commits have their diff read.
const maxDiffs = 30

// Runs reports whether a file can change what a service does. Documents, tests and a
// repository's own housekeeping cannot.
func Runs(file string) bool {
	lower := strings.ToLower(file)
	name, extension := path.Base(lower), path.Ext(lower)
	stem := strings.TrimSuffix(name, extension)
	for folder := range strings.SplitSeq(path.Dir(lower), "/") {
		if slices.Contains(strings.Fields("doc docs test tests __tests__ testdata spec e2e examples .github .circleci .vscode"), folder) {
			return false
		}
	}
	return !slices.Contains(strings.Fields(".md .rst .adoc"), extension) &&
		!slices.Contains(strings.Fields("readme license notice changelog authors codeowners contributing"), stem) &&
		!slices.Contains(strings.Fields(".gitignore .gitattributes .editorconfig .gitlab-ci.yml"), name) &&
		!strings.HasPrefix(stem, "test_") && !strings.HasSuffix(stem, "_test") && !strings.HasSuffix(stem, ".test") && !strings.HasSuffix(stem, ".spec")
}

// readDiffs says of the latest commits what they changed. A diff that cannot be had
// leaves its commit to be judged by its paths.
func readDiffs(ctx context.Context, dir string, since, until time.Time, commits []Change) {
	out, err := gitLog(ctx, dir, since, until, "--patch", "--unified=0", "--no-prefix", "--format=%x00%H", "--max-count="+strconv.Itoa(maxDiffs))
	if err != nil {
		return
	}
	for patch := range strings.SplitSeq(strings.ToValidUTF8(string(out), "\ufffd"), "\x00") {
		id, body, _ := strings.Cut(patch, "\n")
		if i := slices.IndexFunc(commits, func(c Change) bool { return c.ID == id }); i >= 0 {
			commits[i].Diff, commits[i].OnlyComments = summarise(body)
		}
	}
}

// summarise quotes the first lines of a patch that change what runs.
func summarise(patch string) (quote string, onlyComments bool) {
	const enough = 4
	var lines []string
	file, named, comments, other := "", "", 0, 0
	for line := range strings.Lines(patch) {
		switch line = strings.TrimRight(line, "\r\n"); {
		case strings.HasPrefix(line, "diff --git "):
			file = line[strings.LastIndexByte(line, ' ')+1:]
		case !Runs(file) || strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- "):
		case strings.HasPrefix(line, "Binary files") || strings.HasPrefix(line, "new mode"):
			other++
		case !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "-"):
		case isComment(strings.TrimSpace(line[1:])):
			comments++
		default:
			if other++; other <= enough {
				quoted := line[:1] + text.Clip(strings.TrimSpace(line[1:]), 100)
				if named != file {
					quoted, named = file+": "+quoted, file
				}
				lines = append(lines, quoted)
			}
		}
	}
	return strings.Join(lines, " "), comments > 0 && other == 0
}

func isComment(line string) bool {
	return line == "" || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "// ") || line == "#" || line == "//"
}
