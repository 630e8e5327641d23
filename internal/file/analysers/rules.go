package analysers

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/trait"
)

// ruleArguments names each rule file in a namespace of its own, so that equal
// rule names do not clash.
func ruleArguments(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, fmt.Errorf("%w: no rules were given; name some with --yara", ErrNotApplicable)
	}
	var args []string
	for _, path := range paths {
		files, err := ruleFiles(path)
		if err != nil {
			return nil, fmt.Errorf("read the rules: %w", err)
		}
		for _, file := range files {
			args = append(args, fmt.Sprintf("n%d:%s", len(args), file))
		}
	}
	return args, nil
}

func ruleFiles(path string) ([]string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".yar", ".yara"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && files == nil {
		err = fmt.Errorf("%q holds no .yar or .yara file", path)
	}
	return files, err
}

// A match is a YARA rule that matched, with its metadata by lower-case key.
type match struct {
	rule string
	meta map[string]string
}

func (m match) trait() trait.Trait {
	summary := "The YARA rule " + m.rule + " matches"
	if description := m.meta["description"]; description != "" {
		summary += ": " + strings.TrimSuffix(description, ".")
	}
	return trait.Trait{Signal: "yara_match", Family: "yara", Weight: m.weight(), Summary: summary + ".", Observation: trait.Observation{Quote: m.rule}}
}

// weight takes the author's word. A rule that does not rate itself was still
// chosen by the user, so it makes a sample suspicious.
func (m match) weight() float64 {
	if score, err := strconv.ParseFloat(m.meta["score"], 64); err == nil && score >= 0 {
		return min(score/100, 1)
	}
	severity := strings.ToLower(strings.TrimSpace(m.meta["severity"]))
	switch severity {
	case "critical":
		return 0.9
	case "high":
		return 0.75
	case "medium", "moderate":
		return 0.5
	case "low":
		return 0.25
	case "info", "informational", "none":
		return 0
	}
	if level, err := strconv.ParseFloat(severity, 64); err == nil && level >= 0 {
		if level <= 10 {
			return level / 10
		}
		return min(level/100, 1)
	}
	return 0.6
}
