package rulestore

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func rule(id, extra string) string {
	return fmt.Sprintf("title: Rule %s\nid: %[1]s\nauthor: A. Writer\ndate: 2024-01-05\nlogsource: {product: teapot, service: spout}\ntags: [attack.t1110.001]\n"+
		"detection: {words: [%[1]s], condition: words}\n%s", id, extra)
}

// zipped takes names and contents in turn.
func zipped(t *testing.T, files ...string) []byte {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for file := range slices.Chunk(files, 2) {
		f, err := w.Create(file[0])
		if err == nil {
			_, err = f.Write([]byte(file[1]))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// hub answers as GitHub's REST API is documented to: a release names its assets, and
// an asset's address redirects to another host.
type hub struct {
	GitHub
	latest    string
	archives  map[string][]byte
	tamper    bool
	throttled bool
	downloads int
}

func newHub(t *testing.T) *hub {
	h := &hub{latest: "r2025-02-01", archives: map[string][]byte{
		"r2025-01-01": zipped(t, "rules/a.yml", rule("a", "")),
		"r2025-02-01": zipped(t, "rules/a.yml", rule("a", ""), "rules/b.yml", rule("b", ""), "version.txt", "r2025-02-01"),
		"r2025-03-01": zipped(t, "rules/a.yml", rule("a", ""), "rules/b.yml", rule("b", ""), "rules/c.yml", rule("c", "")),
	}}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token left GitHub's API")
		}
		archive := slices.Clone(h.archives[r.URL.Path[1:]])
		if h.downloads++; h.tamper {
			archive[10] ^= 1
		}
		_, _ = w.Write(archive)
	}))
	t.Cleanup(storage.Close)
	release := func(w http.ResponseWriter, r *http.Request, tag string) {
		switch archive := h.archives[tag]; {
		case h.throttled:
			w.Header().Set("X-RateLimit-Remaining", "0")
			w.Header().Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
			http.Error(w, `{"message":"API rate limit exceeded"}`, http.StatusForbidden)
		case archive == nil:
			http.Error(w, `{"message":"Not Found","status":"404"}`, http.StatusNotFound)
		default:
			fmt.Fprintf(w, `{"tag_name":%q,"published_at":"%sT09:00:00Z","assets":[{"name":"sigma_core.zip","size":1,"digest":null},
				{"name":"sigma_all_rules.zip","size":%d,"digest":"sha256:%s","browser_download_url":"http://%s/download/%[1]s"}]}`, tag, tag[1:], len(archive), digest(archive), r.Host)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /repos/SigmaHQ/sigma/releases/latest", func(w http.ResponseWriter, r *http.Request) { release(w, r, h.latest) })
	mux.HandleFunc("GET /repos/SigmaHQ/sigma/releases/tags/{tag}", func(w http.ResponseWriter, r *http.Request) { release(w, r, r.PathValue("tag")) })
	mux.HandleFunc("GET /download/{tag}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, storage.URL+"/"+r.PathValue("tag"), http.StatusFound)
	})
	api := httptest.NewServer(mux)
	t.Cleanup(api.Close)
	h.GitHub = NewGitHub("test", func(name string) string {
		return map[string]string{urlVariable: api.URL, "GITHUB_TOKEN": "a-test-token"}[name]
	})
	return h
}

// outline is what a command's result comes to.
func outline(state State, err error) string {
	if err != nil {
		return err.Error()
	}
	r, _ := state.Current()
	return fmt.Sprintf("%s of %s, %d rules, pinned %t", r.Name, r.Published.Format(time.DateOnly), r.Rules, state.Pinned)
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUpdatePinAndRollBack(t *testing.T) {
	h, s, ctx := newHub(t), Store{filepath.Join(t.TempDir(), "new")}, t.Context()
	expect(t, outline(s.RollBack()), "no rules are installed")
	expect(t, outline(s.Update(ctx, h.GitHub)), "r2025-02-01 of 2025-02-01, 2 rules, pinned false")
	expect(t, outline(s.Update(ctx, h.GitHub)), "r2025-02-01 of")
	expect(t, fmt.Sprint(h.downloads, " download"), "1 download")
	expect(t, outline(s.RollBack()), "no release was installed before")

	h.latest = "r2025-03-01"
	expect(t, outline(s.Update(ctx, h.GitHub)), "r2025-03-01 of 2025-03-01, 3 rules")
	expect(t, outline(s.RollBack()), "r2025-02-01 of 2025-02-01, 2 rules, pinned true")
	expect(t, outline(s.Update(ctx, h.GitHub)), "r2025-02-01 of")
	expect(t, outline(s.Fetch(ctx, h.GitHub, "r2025-01-01")), "r2025-01-01 of 2025-01-01, 1 rules, pinned true")
	expect(t, outline(s.Fetch(ctx, h.GitHub, "r1999")), `no release "r1999"`)
	expect(t, outline(s.Unpin()), "pinned false")
	expect(t, outline(s.Update(ctx, h.GitHub)), "r2025-03-01 of")
}

func TestFailedUpdateChangesNothingAndDamageIsMended(t *testing.T) {
	h, s, ctx := newHub(t), Store{t.TempDir()}, t.Context()
	before := outline(s.Update(ctx, h.GitHub))
	h.latest, h.tamper = "r2025-03-01", true
	expect(t, outline(s.Update(ctx, h.GitHub)), "SHA-256 that GitHub states")
	h.tamper, h.archives[h.latest] = false, []byte("<html>Sign in to the network</html>")
	expect(t, outline(s.Update(ctx, h.GitHub)), "not a valid zip")
	expect(t, outline(s.State()), before)

	installed, err := s.Installed()
	if err != nil || os.WriteFile(installed.Path, []byte("damaged"), 0o600) != nil {
		t.Fatal(err)
	}
	expect(t, outline(s.Pin("")), "its file has changed")
	h.latest = installed.Release
	expect(t, outline(s.Update(ctx, h.GitHub)), before)
	expect(t, outline(s.Pin("")), "pinned true")

	h.throttled = true
	expect(t, outline(s.Fetch(ctx, h.GitHub, "r2025-01-01")), "rate")
}

func TestInstallFromACopyOfTheRepository(t *testing.T) {
	s, path := Store{t.TempDir()}, filepath.Join(t.TempDir(), "master.zip")
	install := func(archive []byte) string {
		if err := os.WriteFile(path, archive, 0o600); err != nil {
			t.Fatal(err)
		}
		return outline(s.Install(path))
	}
	expect(t, install(zipped(t, "a.yml", "title: [")), "holds no rule that can be run: a.yml")
	whole := zipped(t, "sigma/rules/a.yml", rule("a", "modified: 2024-06-07"), "sigma/rules/b.yml", rule("b", ""), "sigma/rules/bad.yml", rule("bad", "level: grave"),
		"sigma/rules/old.yml", rule("old", "status: deprecated"), "sigma/rules-threat-hunting/h.yml", rule("h", ""), "sigma/tests/config.yml", "a: b", "sigma/.github/ci.yml", "a: b")
	expect(t, install(whole[:len(whole)/2]), "not a valid zip")
	expect(t, install(whole), "of 2024-06-07, 2 rules")
	install(whole)

	if _, err := s.Disable("rule_a", "nothing"); err == nil {
		t.Error("an unknown rule was disabled")
	}
	if _, err := s.Disable("RULE B"); err != nil {
		t.Fatal(err)
	}
	state, _ := s.State()
	if len(state.Releases) != 1 || len(state.Releases[0].Unusable) != 1 || !slices.Equal(state.Disabled, []Rule{{"b", "Rule b"}}) {
		t.Errorf("the state is %+v", state)
	}
	coverage, err := s.Coverage(state)
	guessing := slices.IndexFunc(coverage.Techniques, func(c Count) bool {
		return c.Name == "T1110" && c.Title == "Brute Force" && c.Installed == 1 && c.BuiltIn > 0
	})
	if err != nil || guessing < 0 || !slices.Contains(coverage.Sources, Count{Name: "teapot/spout", Installed: 1}) {
		t.Errorf("the coverage is %+v, %v", coverage, err)
	}
	expect(t, outline(s.Pin("")), "pinned true")
	expect(t, install(zipped(t, "c.yml", rule("c", ""))), "pinned to archive-")
}
