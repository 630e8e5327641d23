package crashtest

import (
	"bytes"
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/transcripts"
)

func request(kind string, names ...string) runtime.Request {
	return runtime.Request{Kind: kind, Title: "a case", Input: hosts{names}}
}

func TestReadsPollsAndRounds(t *testing.T) {
	t.Parallel()
	Run(t, []runtime.Investigation{survey()}, request("survey", "a", "b", "c", "d", "down"))
}

func TestActionsThatNeedApproval(t *testing.T) {
	t.Parallel()
	Run(t, []runtime.Investigation{submission("", 2)}, request("submission", "a", "b"))
}

func TestActionThatAReadCanFind(t *testing.T) {
	t.Parallel()
	Run(t, []runtime.Investigation{submission("search", 1)}, request("submission", "a"))
}

func TestBatch(t *testing.T) {
	t.Parallel()
	req := request("batch", "a", "b")
	req.Settings = transcripts.Settings{Allow: []string{"submit"}}
	Run(t, []runtime.Investigation{batch(), submission("", 1)}, req)
}

func TestTheSuiteCanFail(t *testing.T) {
	t.Parallel()
	endsWith := func(eventType string) func([]byte) bool {
		return func(content []byte) bool {
			last := content[bytes.LastIndexByte(bytes.TrimSpace(content), '\n')+1:]
			return bytes.Contains(last, []byte(`"type":"`+eventType+`"`))
		}
	}
	var calls atomic.Int64
	fickle := submission("", 1)
	fickle.Tools[0] = runtime.Tool[host, sighting]{Name: "submit", Reach: runtime.Local, Action: true}.Bind(
		func(ctx context.Context, call *runtime.Call, _ host) (sighting, error) {
			return sight(ctx, call, host{Name: strconv.FormatInt(calls.Add(1), 10)})
		})

	for _, test := range []struct {
		name          string
		investigation runtime.Investigation
		ignoresSync   func([]byte) bool
		want          string
	}{
		{"no sync before an action", submission("", 1), endsWith("tool_request"), "the action submit was repeated"},
		{"no sync after a step", submission("", 1), endsWith("checkpoint_written"), "had acknowledged line"},
		{"no sync of an approval", submission("", 1), endsWith("approval_resolved"), "had acknowledged line"},
		{"no sync at the end", submission("", 1), endsWith("session_finished"), "are synced"},
		{"a result that changes", fickle, nil, "with no crash"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := &suite{
				ctx: t.Context(), dir: t.TempDir(), req: request("submission", "a"),
				investigations: []runtime.Investigation{test.investigation}, ignoresSync: test.ignoresSync,
			}
			for err := range s.violations() {
				if strings.Contains(err.Error(), test.want) {
					return
				}
			}
			t.Errorf("the suite never said %q", test.want)
		})
	}
}
