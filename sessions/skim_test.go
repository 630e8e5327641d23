package sessions_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// listed is all that Skim promises of a state.
func listed(state *sessions.SessionArtifactContext) []any {
	approval, _ := state.Approval()
	all := []any{
		state.ID, state.Start.Kind, state.Start.Title, state.Start.Parent, state.Status, state.Started, state.Updated, state.Head,
		state.Report(), approval.Proposal, approval.Decision, state.Closure, state.Notes,
	}
	walk.Each(state.Report(), func(id artifacts.EvidenceID) {
		evidence, _ := state.Evidence(id)
		all = append(all, evidence)
	})
	return all
}

func TestSkimAgreesWithRead(t *testing.T) {
	fixtures, _ := filepath.Glob("../evals/fixtures/*.jsonl")
	released, _ := filepath.Glob("../cmd/casebook/testdata/formats/*/*.jsonl")
	if len(fixtures) == 0 || len(released) == 0 {
		t.Fatal("the recorded sessions have moved")
	}
	store := sessions.NewStore(t.TempDir())
	folder := filepath.Join(store.Dir(), "transcripts")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range append(fixtures, released...) {
		whole, _ := os.ReadFile(path)
		first, err := transcripts.NewReader(bytes.NewReader(whole)).Next()
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		damaged := bytes.Replace(whole, []byte(`"rule":"`), []byte(`"rule":"x`), 1) // in an event that is skipped
		for _, content := range [][]byte{whole, whole[:len(whole)/2], damaged} {
			if err := os.WriteFile(filepath.Join(folder, first.Session+".jsonl"), content, 0o600); err != nil {
				t.Fatal(err)
			}
			want, refused := store.Read(first.Session)
			switch got, err := store.Skim(first.Session); {
			case !reflect.DeepEqual(err, refused):
				t.Errorf("%s: got the error %v, want %v", path, err, refused)
			case err != nil:
			case !reflect.DeepEqual(listed(got), listed(want)):
				t.Errorf("%s: skimmed %+v, read %+v", path, listed(got), listed(want))
			case got.Status == sessions.Complete && got.Start.Input != nil && len(want.Actions())+len(want.Amendments) == 0:
				t.Errorf("%s was read whole", path)
			}
		}
	}
}
