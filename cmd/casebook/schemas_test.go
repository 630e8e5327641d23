package main

import (
	"bytes"
	"flag"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/casebook/casebook/checkpoints"
	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

var update = flag.Bool("update", false, "write docs/schemas again from the Go types")

const schemaDir = "../../docs/schemas"

// wired returns the runtime that the commands use, on an empty store.
func wired(t *testing.T) *runtime.Runtime {
	t.Helper()
	rt, err := (&app{stderr: io.Discard, sessions: t.TempDir()}).runtime()
	if err != nil {
		t.Fatal(err)
	}
	return rt
}

// published returns every schema by the name of its file.
func published(rt *runtime.Runtime) map[string]*verifiers.Schema {
	schemas := map[string]*verifiers.Schema{
		"event.json":      verifiers.SchemaOf(reflect.TypeFor[transcripts.Event]()),
		"checkpoint.json": verifiers.SchemaOf(reflect.TypeFor[checkpoints.Checkpoint]()),
		"handoff.json":    verifiers.SchemaOf(reflect.TypeFor[handoff.Handoff]()),
	}
	for name, data := range transcripts.Types() {
		schemas["event."+name+".json"] = verifiers.SchemaOf(reflect.TypeOf(data))
	}
	for _, inv := range rt.Investigations {
		for name, schema := range inv.Schemas() {
			schemas[inv.Kind+"."+name+".json"] = schema
		}
	}
	return schemas
}

func TestPublishedSchemas(t *testing.T) {
	const remedy = "run: go test ./cmd/casebook -run PublishedSchemas -update"
	schemas := published(wired(t))
	for name, schema := range schemas {
		want, err := schema.JSON()
		if err == nil && *update {
			err = os.WriteFile(filepath.Join(schemaDir, name), want, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(filepath.Join(schemaDir, name)); !bytes.Equal(got, want) {
			t.Errorf("%s is missing, or is not what its type gives; %s", name, remedy)
		}
	}
	entries, err := os.ReadDir(schemaDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if schemas[entry.Name()] == nil && (!*update || os.Remove(filepath.Join(schemaDir, entry.Name())) != nil) {
			t.Errorf("%s is of no type; %s", entry.Name(), remedy)
		}
	}
}

func TestHandoffsFitTheirSchema(t *testing.T) {
	t.Parallel()
	rt := wired(t)
	for _, name := range demos.Names() {
		dir, err := demos.Extract(name, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		request, _, err := evals.Load(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		request.Settings.Offline = true
		state, err := rt.Start(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		_, content, err := renderJSON(state)
		if err != nil {
			t.Fatal(err)
		}
		if faults, err := published(rt)["handoff.json"].Validate(content); err != nil || len(faults) > 0 {
			t.Errorf("%s: %v %q", name, err, faults)
		}
	}
}
