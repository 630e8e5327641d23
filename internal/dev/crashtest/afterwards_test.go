package crashtest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/internal/store/purge"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps"
	"github.com/casebook/casebook/transcripts"
)

// These tests break what a person does to a case after it has finished.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// abstainer has an investigation that only gives a verdict.
func abstainer(store *sessions.Store) *runtime.Runtime {
	type reported struct {
		Report artifacts.Report `json:"report"`
	}
	step := runtime.NewStep("judge", func(*runtime.Scope) (reported, error) {
		return reported{artifacts.Report{Verdict: &artifacts.Verdict{Label: "inconclusive", Abstained: true, Summary: "Too little is known."}}}, nil
	})
	return &runtime.Runtime{Store: store, Investigations: []runtime.Investigation{{Kind: "judged", Input: hosts{}, Steps: []runtime.Step{step}}}}
}

func finished(t *testing.T, store *sessions.Store, title, parent string, names ...string) string {
	t.Helper()
	state, err := abstainer(store).Start(t.Context(), runtime.Request{Kind: "judged", Title: title, Parent: parent, Input: hosts{append(names, "a")}})
	must(t, err)
	must(t, store.SaveHandoff(state.ID, []byte(title)))
	return state.ID
}

func imageOf(t *testing.T, dir string) image {
	t.Helper()
	content := image{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content[filepath.FromSlash(name)], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return content
}

// breakEach runs act on a copy of a store with no fault, and then with each fault at
// each operation, after which it runs act again. check is given what a power cut
// would leave once act has succeeded.
func breakEach(t *testing.T, before image, act func(*sessions.Store) error, check func(t *testing.T, live *sessions.Store, durable image)) {
	attempt := func(t *testing.T, failAt int, how fault) (operations []string) {
		dir := filepath.Join(t.TempDir(), "store")
		var d *faultyDisk
		boot := func(content image) {
			var err error
			d, err = mount(dir, content)
			must(t, err)
			d.writing = func([]byte) {}
		}
		run := func() error { return disk.With(d, dir, func(dir string) error { return act(sessions.NewStore(dir)) }) }
		boot(before)
		d.failAt, d.fault = failAt, how
		err := run()
		if failAt > 0 {
			if !errors.Is(err, errInjected) {
				t.Fatalf("the fault was reported as %v", err)
			}
			if d.failAt, d.fault = 0, ""; how == powerCut {
				boot(d.survivors())
			}
			err = run()
		}
		must(t, err)
		check(t, sessions.NewStore(dir), d.survivors())
		return d.operations
	}
	for i, operation := range attempt(t, 0, "") {
		for _, how := range []fault{refuse, halfway, powerCut} {
			if how != halfway || operation == "write" {
				t.Run(fmt.Sprintf("operation %d, a %s, %s", i+1, operation, how), func(t *testing.T) { attempt(t, i+1, how) })
			}
		}
	}
}

func TestClosingIsDurableAndHappensOnce(t *testing.T) {
	t.Parallel()
	store := sessions.NewStore(t.TempDir())
	id := finished(t, store, "a case", "")
	breakEach(t, imageOf(t, store.Dir()), func(store *sessions.Store) error {
		_, err := abstainer(store).CloseCase(id, transcripts.CaseClosed{Outcome: transcripts.Missed, Cause: "cart", By: "ana"})
		return err
	}, func(t *testing.T, live *sessions.Store, durable image) {
		transcript := durable[transcriptPath(id)]
		state, err := abstainer(live).Replay(t.Context(), bytes.NewReader(transcript))
		must(t, err)
		if n := bytes.Count(transcript, []byte(`"case_closed"`)); n != 1 || state.Closure.Cause != "cart" || state.Closure.Label != "inconclusive" {
			t.Errorf("it is durably closed %d times, as %+v", n, state.Closure)
		}
		_, err = abstainer(live).Audit(id, "")
		must(t, err)
	})
}

func TestRenewingIsDurableAndHappensOnce(t *testing.T) {
	t.Parallel()
	store := sessions.NewStore(t.TempDir())
	dir, err := demos.Extract("deployment-regression", t.TempDir())
	must(t, err)
	request, _, err := evals.Load(t.Context(), dir)
	must(t, err)
	all := steps.All(steps.Config{})
	state, err := (&runtime.Runtime{Store: store, Investigations: all}).Start(t.Context(), request)
	must(t, err)
	id, later := state.ID, time.Now().Add(2*runtime.DefaultApprovalTTL)
	on := func(store *sessions.Store) *runtime.Runtime {
		return &runtime.Runtime{Store: store, Investigations: all, Hooks: sessions.Hooks{Now: func() time.Time { return later }}}
	}
	breakEach(t, imageOf(t, store.Dir()), func(store *sessions.Store) error {
		_, err := on(store).Renew(id, runtime.Renewal{By: "ana", Reason: "it still fails"})
		if errors.Is(err, runtime.ErrNotExpired) { // the first try was written, and only its sync failed
			return nil
		}
		return err
	}, func(t *testing.T, live *sessions.Store, durable image) {
		state, err := on(live).Replay(t.Context(), bytes.NewReader(durable[transcriptPath(id)]))
		must(t, err)
		if approval, _ := state.Approval(); len(approval.Renewals) != 1 || !approval.Expires.After(later) || approval.Decision != nil {
			t.Errorf("what is durable is %+v", approval)
		}
		_, err = on(live).Decide(id, runtime.Decision{Approve: true, By: "ana", Reason: "go"})
		must(t, err)
		_, err = on(live).Audit(id, "")
		must(t, err)
	})
}

func TestDeletingLeavesNothing(t *testing.T) {
	t.Parallel()
	const secret = "zanzibar"
	store := sessions.NewStore(t.TempDir())
	own, err := store.KeepBlob(strings.NewReader(secret))
	must(t, err)
	shared, err := store.KeepBlob(strings.NewReader("used by both"))
	must(t, err)
	id := finished(t, store, secret, "", own, shared)
	item := finished(t, store, secret+" item", id)
	damaged := finished(t, store, secret+" delivery", item)
	other := finished(t, store, "another case", "", shared, id)
	_, err = index.Open(store).Find(index.Query{})
	must(t, err)
	must(t, store.PostNote(id, "ana", secret)) // which leaves a mark, and a row that no longer counts

	before := imageOf(t, store.Dir())
	before[transcriptPath(damaged)] = append(before[transcriptPath(damaged)], `{"sent":["`+secret+`"]}`+"\n"...)
	for _, name := range []string{
		"torn/" + item + ".9.00", "inbox/" + id + "/note.json", "imported/" + item, "signatures/" + id, "handoffs/" + id + ".json.X.tmp",
		"import-1/transcripts/" + id + ".jsonl", "cache/0a.reply", "index/v1/rows",
	} {
		before[filepath.FromSlash(name)] = []byte(secret)
	}
	kept := image{id + ".casebook.zip": []byte("the user's own file")}
	for _, name := range []string{transcriptPath(other), filepath.Join("blobs", filepath.Base(shared)), filepath.Join("handoffs", other+".json")} {
		kept[name] = before[name]
	}
	before[id+".casebook.zip"] = kept[id+".casebook.zip"]

	breakEach(t, before, func(store *sessions.Store) error {
		plan, err := purge.Run(t.Context(), store, purge.Selection{IDs: []string{id[16:]}}, nil)
		if _, absent := errors.AsType[*sessions.NotFoundError](err); absent { // only the last sync had failed
			return disk.For(store.Dir()).SyncDir(store.Dir())
		}
		if err == nil && (len(plan.QuotedBy) != 1 || plan.QuotedBy[0].Session != other || len(plan.Cases[0].Parts) != 2) {
			err = fmt.Errorf("it listed %+v", plan)
		}
		return err
	}, func(t *testing.T, live *sessions.Store, durable image) {
		// The index writes to the real disk, so only its live files can be judged.
		maps.DeleteFunc(durable, func(name string, _ []byte) bool { return strings.HasPrefix(name, "index") })
		for _, files := range []image{imageOf(t, live.Dir()), durable} {
			for name, content := range files {
				if _, stays := kept[name]; !stays && slices.ContainsFunc([]string{secret, id, item, damaged}, func(trace string) bool {
					return strings.Contains(strings.ToLower(name+string(content)), strings.ToLower(trace))
				}) {
					t.Errorf("%s is left of the case", name)
				}
			}
			for name, content := range kept {
				if !bytes.Equal(files[name], content) {
					t.Errorf("%s was changed or removed", name)
				}
			}
		}
		if found, err := index.Open(live).Find(index.Query{Limit: 9}); err != nil || len(found) != 1 || found[0].Session != other {
			t.Errorf("the store lists %+v, %v", found, err)
		}
	})
}

func TestDeletingSparesWhatIsInUse(t *testing.T) {
	t.Parallel()
	store := sessions.NewStore(t.TempDir())
	old, busy, revisited := finished(t, store, "old", ""), finished(t, store, "busy", ""), finished(t, store, "revisited", "")
	item, late := finished(t, store, "item", busy), finished(t, store, "late", revisited)
	held, err := store.Open(item, sessions.Hooks{})
	must(t, err)
	defer held.Close()
	tomorrow := time.Now().Add(24 * time.Hour)
	rt := abstainer(store)
	rt.Hooks.Now = func() time.Time { return tomorrow }
	_, err = rt.CloseCase(late, transcripts.CaseClosed{Outcome: transcripts.Confirmed, By: "ana"})
	must(t, err)

	for id, want := range map[string]error{busy: purge.ErrRunning, late: purge.ErrPart} {
		if _, err := purge.Run(t.Context(), store, purge.Selection{IDs: []string{id}}, nil); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	plan, err := purge.Run(t.Context(), store, purge.Selection{Before: tomorrow.Add(-time.Hour)}, nil)
	must(t, err)
	if left, _ := store.IDs(); len(plan.Cases) != 1 || plan.Cases[0].Session != old || len(left) != 4 {
		t.Errorf("it deleted %+v, and left %v", plan.Cases, left)
	}
}
