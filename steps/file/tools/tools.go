// Package tools does the reading for a file's triage. Start one with the result of
// [NewRequest].
package tools

import (
	goruntime "runtime"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/casebook/casebook/internal/file/analysers"
	"github.com/casebook/casebook/internal/file/cape"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/file"
	"github.com/casebook/casebook/steps/file/internal/calls"
	lookuptools "github.com/casebook/casebook/steps/internal/lookup/tools"
	"github.com/casebook/casebook/steps/kit"
)

// Investigation returns the triage with its tools.
func Investigation(k *kit.Kit) runtime.Investigation {
	t := &toolbox{
		sandbox: cape.New(k.Getenv),
		cores:   semaphore.NewWeighted(int64(goruntime.GOMAXPROCS(0))), volatility: analysers.Volatility(k.Getenv),
	}
	return file.Define(slices.Concat([]runtime.Binding{
		calls.Identify.Bind(t.identify),
		calls.Inspect.Bind(t.inspect),
		t.program(calls.YARA, analysers.YARA(k.Getenv)),
		t.program(calls.ClamAV, analysers.ClamAV(k.Getenv)),
		t.program(calls.Capa, analysers.Capa(k.Getenv)),
		t.program(calls.Volatility, t.volatility),
		t.scan(calls.ReadCapture, readCapture),
	}, t.sandboxTools(), lookuptools.Bind(k))...)
}

type toolbox struct {
	// cores bounds the samples that are read at a time, and with that a batch's memory.
	cores      *semaphore.Weighted
	volatility analysers.Analyser
	sandbox    *cape.Client
}
