package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/file"
)

// summaryFile lists the reports of a batch or a file.
const summaryFile = "summary.csv"

// writeReports puts a session's reports, or those of a batch's items, in a folder.
func writeReports(store *sessions.Store, dir string, h handoff.Handoff) error {
	items := h.Items
	switch {
	case h.Kind == file.Kind:
		facts := artifacts.Report{Facts: h.Facts}
		items = []artifacts.Item{{Name: facts.Fact("name"), SHA256: facts.Fact("sha256"), Session: h.Session, Label: h.Verdict.Label, Confidence: h.Verdict.Confidence}}
	case items == nil:
		_, err := writeReport(dir, reportName(h), h)
		return err
	}

	rows := [][]string{{"filename", "sha256", "classification", "confidence", "report_path", "error"}}
	folder := reportFolder{store: store, dir: dir, bySession: map[string]written{}, taken: map[string]bool{}}
	for _, item := range items {
		if item.Session == "" {
			rows = append(rows, []string{item.Name, item.SHA256, item.Label, "", "", item.Error})
			continue
		}
		report, err := folder.add(item.Session)
		if err != nil {
			return fmt.Errorf("the report of %s: %w", item.Name, err)
		}
		rows = append(rows, []string{item.Name, item.SHA256, item.Label, fmt.Sprintf("%.2f", item.Confidence), report.path, report.faults})
	}
	return disk.Cache(disk.OS{}, filepath.Join(dir, summaryFile), bytes.NewReader(text.CSV(rows)))
}

// reportFolder writes each session's report once, and none over another's.
type reportFolder struct {
	store     *sessions.Store
	dir       string
	bySession map[string]written
	taken     map[string]bool // in lower case, as some file systems see names
}

// written is where a report is, and which of its checks failed.
type written struct{ path, faults string }

func (f reportFolder) add(session string) (written, error) {
	if report, ok := f.bySession[session]; ok {
		return report, nil
	}
	h, err := desk.Handoff(f.store, session)
	if err != nil {
		return written{}, err
	}
	name := reportName(h)
	if f.taken[strings.ToLower(name)] {
		name += "-" + session
	}
	var faults []string
	for _, check := range h.FailedChecks() {
		faults = append(faults, check.Name+": "+check.Reason)
	}
	report := written{faults: text.Clip(strings.Join(faults, "; "), 500)}
	report.path, err = writeReport(f.dir, name, h)
	f.bySession[session], f.taken[strings.ToLower(name)] = report, true
	return report, err
}

// writeReport writes both formats, and returns the path of the one for people.
func writeReport(dir, name string, h handoff.Handoff) (path string, err error) {
	for _, format := range []handoff.Format{handoff.JSON, handoff.Markdown} {
		content, failed := h.Render(format)
		if path = filepath.Join(dir, name+"."+string(format)); failed == nil {
			failed = disk.Cache(disk.OS{}, path, bytes.NewReader(content))
		}
		err = errors.Join(err, failed)
	}
	return path, err
}

// reportName names a report after what it is about. Whoever made a sample chose
// its name, so only its plain characters are kept, and the hash keeps it unique.
func reportName(h handoff.Handoff) string {
	facts := artifacts.Report{Facts: h.Facts}
	if h.Kind != file.Kind {
		return cmp.Or(facts.Fact("domain"), h.Session)
	}
	plain := strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, path.Base(facts.Fact("name")))
	return fmt.Sprintf("%.60s-%.12s", plain, cmp.Or(facts.Fact("sha256"), h.Session[len(h.Session)-12:]))
}

// printItems prints the handoff of each of a batch's sessions, one a line.
func (a *app) printItems(store *sessions.Store, items []artifacts.Item) error {
	printed := map[string]bool{"": true}
	for _, item := range items {
		if item.Error != "" {
			a.say("%s: %s", item.Name, item.Error)
		}
		if printed[item.Session] {
			continue
		}
		printed[item.Session] = true
		h, err := desk.Handoff(store, item.Session)
		if err == nil {
			err = a.printJSON(h)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
