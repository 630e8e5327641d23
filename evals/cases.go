package evals

import (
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
	"github.com/casebook/casebook/steps/alert"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
	"github.com/casebook/casebook/steps/file"
	filetools "github.com/casebook/casebook/steps/file/tools"
	"github.com/casebook/casebook/steps/incident"
	incidenttools "github.com/casebook/casebook/steps/incident/tools"
	"github.com/casebook/casebook/steps/osint"
	osinttools "github.com/casebook/casebook/steps/osint/tools"
)

const caseFile = "case.json"

// manifest is a case.json. Its paths are relative to the case's folder.
type manifest struct {
	Kind       string   `json:"kind"`
	Input      string   `json:"input"`
	Evidence   []string `json:"evidence"`
	Blocklists []string `json:"blocklists"`
	// Authority is for a survey, whose input is a domain and no path.
	Authority string `json:"authority"`
	// Year is that of log lines that have none.
	Year  int   `json:"year"`
	Truth Truth `json:"truth"`
}

// Truth is a case's label. It is for scoring, and no investigation sees it.
type Truth struct {
	// Label is the right verdict, for any kind but an incident.
	Label string `json:"label,omitempty"`
	// RootCause lists the names accepted as an incident's cause. None means no fault.
	RootCause []string `json:"root_cause"`
	Fault     string   `json:"fault,omitempty"`
}

// Case is the outcome of investigating one labelled case.
type Case struct {
	Name  string `json:"name"`
	Truth Truth  `json:"truth"`

	Label      string   `json:"label,omitempty"`
	Confidence float64  `json:"confidence"`
	Abstained  bool     `json:"abstained"`
	Suspects   []string `json:"suspects,omitempty"`
	// Rank is the place of the true cause among the suspects, or 0.
	Rank int `json:"rank"`
	// FailedChecks names the checks that failed, such as evidence that is unreadable.
	FailedChecks []string `json:"failed_checks,omitempty"`
	// Error says why the case could not be run.
	Error string `json:"error,omitempty"`
}

// Right reports whether the verdict has the true label, or named the cause, or
// abstained where there was none.
func (c Case) Right() bool {
	if c.Truth.Label != "" {
		return strings.EqualFold(c.Label, c.Truth.Label)
	}
	if len(c.Truth.RootCause) == 0 {
		return c.Abstained
	}
	return c.Rank == 1 && !c.Abstained
}

// Load reads the case in a folder. Its request is offline, so that a score does not
// depend on what a service says today, unless it is a survey, which is nothing else.
func Load(ctx context.Context, dir string) (runtime.Request, Truth, error) {
	return Options{}.load(ctx, dir)
}

func (o Options) load(ctx context.Context, dir string) (runtime.Request, Truth, error) {
	f, err := os.Open(filepath.Join(dir, caseFile))
	if err != nil {
		return runtime.Request{}, Truth{}, err
	}
	defer f.Close()
	var m manifest
	if err := json.NewDecoder(text.NewReader(f)).Decode(&m); err != nil {
		return runtime.Request{}, Truth{}, fmt.Errorf("%s: %w", caseFile, err)
	}
	if m.Input == "" || m.Truth.Label == "" && m.Truth.RootCause == nil {
		return runtime.Request{}, Truth{}, fmt.Errorf(`%s needs an "input", and a "truth" with a "label" or a "root_cause", which is [] for no fault`, caseFile)
	}
	for _, paths := range [][]string{m.Evidence, m.Blocklists} {
		for i, path := range paths {
			paths[i] = filepath.Join(dir, path)
		}
	}
	request, err := o.request(ctx, m, filepath.Join(dir, m.Input))
	request.Settings.Offline = m.Kind != osint.Kind
	return request, m.Truth, err
}

func (o Options) request(ctx context.Context, m manifest, input string) (runtime.Request, error) {
	switch m.Kind {
	case incident.Kind:
		page, err := os.Open(input)
		if err != nil {
			return runtime.Request{}, err
		}
		defer page.Close()
		return incidenttools.NewRequest(ctx, page, m.Evidence...)
	case osint.Kind:
		return osinttools.NewRequest(m.Input, osinttools.Options{Authority: m.Authority})
	case file.Kind:
		return filetools.NewRequest(ctx, filetools.DefaultOptions(input))
	case alert.Kind:
		return alerttools.NewRequest(ctx, o.withRules(alerttools.Options{
			Paths: append([]string{input}, m.Evidence...), Lookups: alerttools.DefaultLookups,
			Blocklists: m.Blocklists, Reading: alert.Reading{Year: m.Year},
		}))
	}
	return runtime.Request{}, fmt.Errorf("%s: no investigation is of the kind %q", caseFile, m.Kind)
}

func (o Options) runCase(ctx context.Context, rt *runtime.Runtime, name, dir string, briefings *Briefings) Case {
	request, truth, err := o.load(ctx, dir)
	c := Case{Name: name, Truth: truth}
	var report artifacts.Report
	if err == nil {
		report, err = investigate(ctx, rt, request)
	}
	if err != nil {
		c.Error = err.Error()
		return c
	}
	for _, check := range report.Checks(artifacts.Failed) {
		c.FailedChecks = append(c.FailedChecks, check.Name)
	}
	briefings.add(report)
	verdict := report.Verdict
	c.Label, c.Confidence, c.Abstained = verdict.Label, verdict.Confidence, verdict.Abstained
	for _, suspect := range verdict.Suspects {
		c.Suspects = append(c.Suspects, suspect.Service)
	}
	c.Rank = 1 + slices.IndexFunc(c.Suspects, func(suspect string) bool {
		return slices.ContainsFunc(truth.RootCause, func(cause string) bool { return strings.EqualFold(cause, suspect) })
	})
	return c
}

// investigate returns a report that has a verdict.
func investigate(ctx context.Context, rt *runtime.Runtime, request runtime.Request) (artifacts.Report, error) {
	state, err := rt.Start(ctx, request)
	if err != nil {
		return artifacts.Report{}, err
	}
	report := state.Report()
	if report.Verdict == nil {
		return report, fmt.Errorf("session %s reached no verdict", state.ID)
	}
	return report, nil
}
