package kube_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/kubetest"
	"github.com/casebook/casebook/internal/incident/kube"
)

func pin(t *testing.T) *kube.Kubectl {
	t.Helper()
	k, err := kube.Pin(t.Context(), "", "")
	if err != nil {
		t.Fatal(err)
	}
	return k
}

// reconfigure edits the kubeconfig of the test's server.
func reconfigure(t *testing.T, from, to string) {
	t.Helper()
	config, err := os.ReadFile(os.Getenv("KUBECONFIG"))
	if err == nil {
		err = os.WriteFile(os.Getenv("KUBECONFIG"), []byte(strings.Replace(string(config), from, to, 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), kubetest.Token) {
		t.Errorf("got the error %v, want one with %q and no token", err, phrase)
	}
}

func TestPinResolvesTheContextWithoutTheServer(t *testing.T) {
	server := kubetest.Start(t, kubetest.Shop(now))
	reconfigure(t, "https://", "https://me:"+kubetest.Password+"@")
	if got, want := *pin(t), (kube.Kubectl{Context: "staging", Namespace: "shop", Server: server.URL}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if k, err := kube.Pin(t.Context(), "staging", "billing"); err != nil || k.Namespace != "billing" {
		t.Errorf("with a namespace: got %+v, %v", k, err)
	}
	_, err := kube.Pin(t.Context(), "production", "")
	wantError(t, err, "production")
	_, err = kube.Pin(t.Context(), "", "--all-namespaces")
	wantError(t, err, "not the name of a namespace")
	// Google's build of kubectl asks for the version, to choose among its binaries.
	if got := slices.DeleteFunc(server.Requests(), func(r string) bool { return r == "GET /version" }); len(got) > 0 {
		t.Errorf("the server got %q", got)
	}
}

func TestMissingKubectl(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := kube.Pin(t.Context(), "", "")
	wantError(t, err, "not on the PATH")
}

func TestLiveCrashLoopWithRightsToOneNamespace(t *testing.T) {
	server := kubetest.Start(t, kubetest.Shop(time.Now()).CrashLoop("cart", "Error", 2))
	server.Forbid("nodes", "persistentvolumes")
	server.SetLog(kubetest.PodName("cart"), "", "starting\npanic: bad setting password="+kubetest.Password+"\n\tmain.go:12\n")
	k := pin(t)
	reconfigure(t, "current-context: staging", "current-context: elsewhere")

	var c kube.Cluster
	gaps, err := k.Snapshot(t.Context(), &c)
	if want := []string{"nodes could not be read: forbidden", "persistentvolumes could not be read: forbidden"}; err != nil || !slices.Equal(gaps, want) {
		t.Fatalf("got %q, %v; want %q", gaps, err, want)
	}
	tail, err := k.Logs(t.Context(), "cart")
	const source = "kubectl --context staging --namespace shop logs pod/cart-6d5f7c9b8-x2k4q --container=app --tail=500 --timestamps --previous"
	if want := (citation{File: source, Line: 2, Quote: "panic: bad setting password=[masked]"}); err != nil || tail.Fatal != want {
		t.Fatalf("got %+v, %v; want %+v", tail, err, want)
	}
	c.AddTail(tail)
	d := c.Diagnose(kube.Options{Context: k.Context, Namespace: k.Namespace})
	if f := first(t, d); f.Subject != "cart" || f.Kind != "crash_loop" || f.Citations[0] != tail.Fatal || d.Workloads != 3 {
		t.Errorf("got %+v", d)
	}
	if all, _ := json.Marshal([]any{k, tail, d}); strings.Contains(string(all), kubetest.Password) || strings.Contains(string(all), kubetest.Token) {
		t.Errorf("a secret is in %s", all)
	}
	for _, request := range server.Requests() {
		if !strings.HasPrefix(request, "GET ") || strings.Contains(request, "secret") {
			t.Errorf("the server got %s", request)
		}
	}
}

func TestLogsThatCannotBeReadAreGaps(t *testing.T) {
	server := kubetest.Start(t, kubetest.Shop(time.Now()).CrashLoop("cart", "Error", 2))
	k := pin(t)
	wantGap := func(service, phrase string) {
		t.Helper()
		tail, err := k.Logs(t.Context(), service)
		if err != nil || len(tail.Gaps) != 1 || !strings.Contains(tail.Gaps[0], phrase) || tail.Fatal.Line != 0 {
			t.Errorf("got %+v, %v; want a gap with %q", tail, err, phrase)
		}
	}
	wantGap("--follow", "no container of --follow")
	server.SetLog(kubetest.PodName("cart"), "", "unable to retrieve container logs for containerd://0a1b")
	wantGap("cart", "no longer has it")
	server.Forbid("pods/log")
	wantGap("cart", "forbidden")
	server.Forbid("pods")
	wantGap("cart", "pods could not be read: forbidden")
}

func TestAServerThatCannotBeUsedIsAnError(t *testing.T) {
	server := kubetest.Start(t, kubetest.Shop(now))
	k := pin(t)
	reconfigure(t, kubetest.Token, kubetest.Token+"-expired")
	_, err := k.Snapshot(t.Context(), new(kube.Cluster))
	wantError(t, err, "logged in")

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	reconfigure(t, server.URL, "https://"+silent.Addr().String())
	k.Timeout = 200 * time.Millisecond
	_, err = k.Snapshot(t.Context(), new(kube.Cluster))
	wantError(t, err, "no answer in 200ms")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = k.Snapshot(cancelled, new(kube.Cluster)); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: got %v", err)
	}
}
