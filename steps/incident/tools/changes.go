package tools

import (
	"cmp"
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/changes"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

const (
	maxChanges = 300 // from one file or repository
	maxAreas   = 50  // of one commit
	shortHash  = 12
)

func readChanges(ctx context.Context, call *runtime.Call, q calls.ChangesQuery) (calls.Changes, error) {
	var records []changes.Change
	var from anomaly.Place
	var err error
	commits := isRepository(q.File.Path)
	if commits {
		records, err = changes.ReadGit(ctx, q.File.Path, q.Since, q.Until)
	} else {
		records, from, err = load(ctx, call, q.File, func(r io.Reader) ([]changes.Change, error) { return changes.Read(r, q.Locale) })
	}
	if err != nil {
		return calls.Changes{}, err
	}
	records = slices.DeleteFunc(records, func(c changes.Change) bool {
		return c.Time.Before(q.Since) || !q.Until.IsZero() && c.Time.After(q.Until)
	})

	found := calls.Changes{Omitted: max(len(records)-maxChanges, 0)}
	if commits {
		found.Settings = readSettings(ctx, call, q.File)
	}
	for _, record := range records[found.Omitted:] {
		found.Zoneless = found.Zoneless || record.Zoneless
		change := anomaly.Change{
			Time: record.Time, Service: record.Service, Areas: areas(record.Paths), Commit: commits,
			Version: cmp.Or(record.Version, record.ID), Previous: record.Previous,
			Summary: text.Clip(secrets.Mask(record.Summary), 300), Status: record.Status, Environment: record.Environment,
		}
		running := slices.DeleteFunc(slices.Clone(record.Paths), func(p string) bool { return !changes.Runs(p) })
		if change.Inert = record.OnlyComments || len(record.Paths) > 0 && len(running) == 0; !change.Inert {
			change.Areas = areas(running)
		}
		if commits {
			change.Version, change.Diff = record.ID[:min(len(record.ID), shortHash)], text.Clip(text.Line(secrets.Mask(record.Diff)), 400)
			change.Areas = append(change.Areas, filepath.Base(q.File.Path))
			change.Evidence = call.Cite(artifacts.Evidence{Kind: "commit", Value: spell(change, record.Author), Source: q.File.Name + "@" + change.Version})
		} else {
			change.Evidence = from.Cite("change", record.Line, spell(change, record.Author))
		}
		found.Changes = append(found.Changes, change)
	}
	return found, nil
}

// areas returns the names of the folders, and the stems of the files, on some paths.
func areas(paths []string) []string {
	var names []string
	for _, p := range paths {
		for name := range strings.SplitSeq(strings.TrimSuffix(p, path.Ext(p)), "/") {
			if len(names) < maxAreas && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func spell(c anomaly.Change, author string) string {
	parts := []string{c.Time.Format(time.RFC3339)}
	for _, part := range [][2]string{
		{"", strings.TrimSpace(c.Service + " " + c.Version)}, {"was ", c.Previous}, {"in ", c.Environment},
		{"status ", c.Status}, {"by ", author}, {"", c.Summary}, {"changing ", c.Diff},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ", ")
}
