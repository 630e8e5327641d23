package evals

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
)

// sampleList is the file that makes a folder a set of labelled logs.
const sampleList = "cases.jsonl"

// The labels of a sample.
const (
	attack = "attack"
	benign = "benign"
)

// Sample is one labelled log, and what its triage made of it.
type Sample struct {
	// File is relative to the list that names it.
	File string `json:"file"`
	Set  string `json:"set"`
	// Label is "attack" or "benign".
	Label string `json:"label"`
	Name  string `json:"name,omitempty"`

	Verdict string `json:"verdict,omitempty"`
	// Signals are those of the findings that flag the log: medium or above, and no
	// clearing of a Windows log, with which recordings of attacks tend to begin.
	Signals []string `json:"signals,omitempty"`
	Flagged bool     `json:"flagged"`
	// Error says why the sample could not be run.
	Error string `json:"error,omitempty"`
}

// Detection is the share of a set's samples that were flagged.
type Detection struct {
	// Set ends in "-*" for the sum of the sets whose names begin alike.
	Set     string `json:"set"`
	Attacks Share  `json:"attacks"`
	Benign  Share  `json:"benign"`
}

func readSamples(path string) (samples []Sample, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	lines := bufio.NewScanner(text.NewReader(f))
	for n := 1; lines.Scan(); n++ {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		var s Sample
		if err := json.Unmarshal(lines.Bytes(), &s); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, n, err)
		}
		if s.File == "" || s.Label != attack && s.Label != benign {
			return nil, fmt.Errorf(`%s:%d needs a "file", and a "label" that is %q or %q`, path, n, attack, benign)
		}
		samples = append(samples, Sample{File: s.File, Set: cmp.Or(s.Set, "logs"), Label: s.Label, Name: s.Name})
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return samples, nil
}

// runSamples triages each log that a folder's list names.
func (o Options) runSamples(ctx context.Context, rt *runtime.Runtime, dir string) (done []Sample, err error) {
	samples, err := readSamples(filepath.Join(dir, sampleList))
	for _, s := range samples {
		if ctx.Err() != nil {
			break
		}
		if len(o.Sets) > 0 && !slices.ContainsFunc(o.Sets, func(set string) bool { return strings.HasPrefix(s.Set, strings.TrimSuffix(set, "*")) }) {
			continue
		}
		o.Progress(s.File)
		if err := o.triage(ctx, rt, dir, &s); err != nil {
			s.Error = err.Error()
		}
		done = append(done, s)
	}
	return done, err
}

func (o Options) triage(ctx context.Context, rt *runtime.Runtime, dir string, s *Sample) error {
	request, err := alerttools.NewRequest(ctx, o.withRules(alerttools.Options{Paths: []string{filepath.Join(dir, s.File)}}))
	if err != nil {
		return err
	}
	request.Settings.Offline = true
	report, err := investigate(ctx, rt, request)
	if err != nil {
		return err
	}
	// A triage goes on without rules that fail to load, which would give a false score.
	for _, check := range report.Checks(artifacts.Failed) {
		if check.Name == "your rules and lists" {
			return fmt.Errorf("the rules did not load: %s", check.Reason)
		}
	}
	windows := strings.Contains(strings.ToLower(filepath.Base(s.File)), ".evtx")
	for _, f := range report.Findings {
		cleared := windows && strings.HasSuffix(f.Signal, "log_cleared") // which SigmaHQ's titles for it end in, too
		if f.Severity.Rank() >= artifacts.Medium.Rank() && !cleared && !slices.Contains(s.Signals, f.Signal) {
			s.Signals = append(s.Signals, f.Signal)
		}
	}
	s.Verdict, s.Flagged = report.Verdict.Label, len(s.Signals) > 0
	return nil
}

// detections scores each set, and each family of sets such as cloud-aws and cloud-gcp.
// A sample that could not be run counts as not flagged.
func detections(samples []Sample) []Detection {
	rows, members := map[string]Detection{}, map[string]int{}
	for _, s := range samples {
		family, _, _ := strings.Cut(s.Set, "-")
		if _, seen := rows[s.Set]; !seen {
			members[family+"-*"]++
		}
		for _, set := range []string{s.Set, family + "-*"} {
			row := rows[set]
			if row.Set = set; s.Label == attack {
				row.Attacks.add(s.Flagged)
			} else {
				row.Benign.add(s.Flagged)
			}
			rows[set] = row
		}
	}
	var all []Detection
	for set, row := range rows {
		if members[set] != 1 {
			all = append(all, row)
		}
	}
	slices.SortFunc(all, func(a, b Detection) int { return cmp.Compare(a.Set, b.Set) })
	return all
}
