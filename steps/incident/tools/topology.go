package tools

import (
	"context"
	"fmt"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/topology"
	"github.com/casebook/casebook/runtime"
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
