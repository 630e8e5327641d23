package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/changes"
	"github.com/casebook/casebook/internal/incident/topology"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// maxCalls bounds a topology, every call of which is kept as evidence.
const maxCalls = 20_000

func readTopology(ctx context.Context, call *runtime.Call, q calls.FileQuery) (calls.Topology, error) {
	var found calls.Topology
	edges, from, err := load(ctx, call, q.File, topology.ReadCSV)
	if err != nil {
		return found, err
	}
	if len(edges) > maxCalls {
		return found, fmt.Errorf("it lists %d calls, over the limit of %d; keep those near the paged service", len(edges), maxCalls)
	}
	for _, c := range edges {
		found.Calls = append(found.Calls, anomaly.Call{
			Caller: c.Caller, Callee: c.Callee, Evidence: from.Cite("call", c.Line, c.Caller+" calls "+c.Callee),
		})
	}
	return found, nil
}

// maxSettings bounds the addresses that are taken from one repository.
const maxSettings = 300

// readSettings finds the addresses in a repository's configuration. They only add to
// the call graph, so a repository whose files cannot be read gives none. The evidence
// has the address alone, since its line may hold a password.
func readSettings(ctx context.Context, call *runtime.Call, repository artifacts.File) (settings []anomaly.Setting) {
	files, _ := changes.ReadFiles(ctx, repository.Path, topology.IsConfiguration)
	for _, file := range files {
		for _, s := range topology.Settings(file.Path, file.Content) {
			if len(settings) == maxSettings {
				return settings
			}
			s.Owners = append(slices.Clip(s.Owners), filepath.Base(repository.Path))
			s.Evidence = call.Cite(artifacts.Evidence{
				Kind: "setting", Value: s.Keys[len(s.Keys)-1] + " is " + s.Address, Source: fmt.Sprintf("%s/%s:%d", repository.Name, file.Path, s.Line),
			})
			settings = append(settings, s.Setting)
		}
	}
	return settings
}
