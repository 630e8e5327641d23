package steps_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps"
	"github.com/casebook/casebook/transcripts"
)

func TestAProgramBringsItsOwnModel(t *testing.T) {
	dir, err := demos.Extract(demos.Default, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	complete := func(_ context.Context, r runtime.ModelRequest) (runtime.ModelReply, error) {
		reply := `{"thought":"It is clear.","tool":"finish","arguments":{}}`
		if strings.Contains(string(r.Schema), `"claims"`) {
			reply = fmt.Sprintf(`{"claims":[{"text":"A deployment came first.","evidence":[%q]}]}`, regexp.MustCompile(`ev-\w+`).FindString(r.User))
		}
		return runtime.ModelReply{JSON: json.RawMessage(reply)}, nil
	}
	for _, local := range []bool{true, false} {
		rt := runtime.Runtime{
			Store: sessions.NewStore(t.TempDir()), Investigations: steps.All(steps.Config{}),
			ModelClients: map[string]runtime.ModelClient{"ours": {Complete: complete, Local: local}},
		}
		request, _, err := evals.Load(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		request.Settings = transcripts.Settings{Offline: true, Models: []transcripts.Model{{Provider: "ours", Model: "small"}}}
		state, err := rt.Start(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if n := state.Report().Narrative; (n != nil && len(n.Claims) == 1 && n.Model == "ours/small") != local {
			t.Errorf("offline, with a model for which local is %t: got %+v", local, n)
		}
	}
}
