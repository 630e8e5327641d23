package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/casebook/casebook/internal/dev/kubetest"
	"github.com/casebook/casebook/internal/dev/monitortest"
)

type scriptCommands = map[string]func(*testscript.TestScript, bool, []string)

// runLive runs one of testdata/live against servers that the test has started.
func runLive(t *testing.T, name string, commands scriptCommands, variables ...string) {
	commands["exits"], commands["capture"], commands["replace"], commands["unrecorded"] = exits, capture, replace, unrecorded
	testscript.Run(t, testscript.Params{
		Files: []string{filepath.Join("testdata", "live", name+".txtar")}, RequireExplicitExec: true, Cmds: commands,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, variables...)
			env.Setenv("CASEBOOK_SESSIONS", filepath.Join(env.WorkDir, "store"))
			return nil
		},
	})
}

// unrecorded TEXT... finds none of the texts anywhere in the store.
func unrecorded(ts *testscript.TestScript, _ bool, texts []string) {
	ts.Check(filepath.WalkDir(ts.MkAbs("store"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		for _, text := range texts {
			if strings.Contains(ts.ReadFile(path), text) {
				return fmt.Errorf("%s holds %s", path, text)
			}
		}
		return nil
	}))
}

// guarded puts a server behind a proxy that wants a token, and repeats a wrong one.
func guarded(t *testing.T, server, token string) string {
	target, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given := r.Header.Get("Authorization"); given != "Bearer "+token || r.Method != http.MethodGet {
			http.Error(w, "not allowed: "+given, http.StatusUnauthorized)
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestLiveMonitoring(t *testing.T) {
	t.Parallel()
	broken, mended := monitortest.NewShop(), monitortest.NewShop()
	mended.Onset, mended.Recovery = broken.Onset.Add(-10*time.Minute), broken.Onset
	for name, shop := range map[string]monitortest.Shop{"broken": broken, "mended": mended} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runLive(t, name, scriptCommands{
				"page": func(ts *testscript.TestScript, _ bool, args []string) { // which is a minute and a half late
					late := shop.Onset.Add(90 * time.Second).Format(time.RFC3339)
					ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), "LATE", late)), 0o600))
				},
				"tick": func(*testscript.TestScript, bool, []string) { time.Sleep(time.Second) },
			},
				"PROM="+guarded(t, monitortest.Prometheus(t, shop.Targets()...), "fig-badger-kettle"),
				"LOKI="+guarded(t, monitortest.Loki(t, shop.Logs()), "oak-plover-thimble"))
		})
	}
}

func TestLiveCluster(t *testing.T) {
	server := kubetest.Start(t, kubetest.Shop(time.Now()).CrashLoop("cart", "Error", 2))
	server.Forbid("nodes", "persistentvolumes")
	server.SetLog(kubetest.PodName("cart"), "", "starting\npanic: no currency table, password="+kubetest.Password+"\n\tmain.go:12\n")
	t.Cleanup(func() {
		for _, request := range server.Requests() {
			if !strings.HasPrefix(request, "GET ") || strings.Contains(request, "secret") {
				t.Errorf("the server got %s", request)
			}
		}
	})
	runLive(t, "cluster", scriptCommands{
		"mend": func(*testscript.TestScript, bool, []string) { server.Replace(kubetest.Shop(time.Now())) },
	}, append(server.Env, "TOKEN="+kubetest.Token, "PASSWORD="+kubetest.Password)...)
}
