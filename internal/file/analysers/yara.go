package analysers

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/file/notebook"
)

// YARA matches [Target.Rules] with yr, or else with yara.
func YARA(getenv func(string) string) Analyser {
	p := find(getenv, 2*time.Minute, "yr", "yara")
	missing := p.missing("neither yr nor yara is on the PATH; install YARA-X, or YARA (apt install yara, brew install yara)")
	return analyser{"yara", missing, func(ctx context.Context, target Target, book *notebook.Book) error {
		rules, err := ruleArguments(target.Rules)
		if err != nil {
			return err
		}
		scan := scanYARA
		if p.name == "yr" {
			scan = scanYARAX
		}
		matches, err := scan(ctx, p, rules, target)
		for _, m := range matches {
			book.Add(m.trait())
		}
		return err
	}}
}

// externals are the variables that shared rule sets expect to be defined.
func externals(target Target) [][2]string {
	return [][2]string{{"filename", filepath.Base(target.Name)}, {"filepath", target.Name}, {"extension", filepath.Ext(target.Name)}}
}

var (
	matchLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(\w+) \[(.*)\]\x00`) })
	metaPair  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w+) ?=(?:"((?:[^"\\]|\\.)*)"|([^,]*))`) })
	notString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(-?[\d.]+|true|false)$`) })
)

func scanYARA(ctx context.Context, p program, rules []string, target Target) ([]match, error) {
	args := []string{"--no-warnings", "--print-meta"}
	for _, v := range externals(target) {
		if notString().MatchString(v[1]) {
			v[1] += " " // yara guesses the type, and a number would break the rule
		}
		args = append(args, "-d", v[0]+"="+v[1])
	}
	out, err := p.run(ctx, append(append(args, rules...), target.Path)...)
	if err != nil {
		return nil, err
	}
	if out.exit != 0 || strings.Contains(out.stderr, "error scanning") {
		return nil, out.failure()
	}
	// The path is not quoted, so a name could pass for a line of output.
	lines := strings.ReplaceAll(out.stdout, " "+target.Path, "\x00")
	var matches []match
	for _, line := range matchLine().FindAllStringSubmatch(lines, -1) {
		m := match{rule: line[1], meta: map[string]string{}}
		for _, pair := range metaPair().FindAllStringSubmatch(line[2], -1) {
			value := pair[2] + pair[3]
			if plain, err := strconv.Unquote(`"` + value + `"`); err == nil {
				value = plain
			}
			m.meta[strings.ToLower(pair[1])] = value
		}
		matches = append(matches, m)
	}
	if matches == nil && strings.TrimSpace(lines) != "" {
		return nil, unreadable(fmt.Errorf("no rule is named in %.80q", lines))
	}
	return matches, nil
}

func scanYARAX(ctx context.Context, p program, rules []string, target Target) ([]match, error) {
	args := []string{"scan", "--output-format", "ndjson", "--print-meta", "--relaxed-re-syntax"}
	for _, v := range externals(target) {
		value, _ := json.Marshal(v[1]) // a string always encodes
		args = append(args, "--define", v[0]+"="+string(value))
	}
	out, err := p.run(ctx, append(append(args, rules...), target.Path)...)
	if err != nil {
		return nil, err
	}
	// A file that yr could not scan gets no line, and the status is still 0.
	if out.exit != 0 || strings.TrimSpace(out.stdout) == "" {
		return nil, out.failure()
	}
	var line struct {
		Rules []struct {
			Identifier string
			Meta       [][2]any
		}
	}
	if err := json.Unmarshal([]byte(out.stdout), &line); err != nil {
		return nil, unreadable(err)
	}
	var matches []match
	for _, rule := range line.Rules {
		m := match{rule: rule.Identifier, meta: map[string]string{}}
		for _, pair := range rule.Meta {
			m.meta[strings.ToLower(fmt.Sprint(pair[0]))] = fmt.Sprint(pair[1])
		}
		matches = append(matches, m)
	}
	return matches, nil
}
