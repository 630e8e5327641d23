// Package kubetest serves an invented cluster on loopback, well enough for the
// real kubectl to get, describe and read logs from it. It refuses all changes.
package kubetest

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/casebook/casebook/internal/dev/testenv"
)

// The current context of the kubeconfig, its namespace and its credential.
const (
	Context   = "staging"
	Namespace = "shop"
	Token     = "quince-heron-satchel"
)

// A Server is an API server. Its methods are safe for concurrent use.
type Server struct {
	URL string
	// Env holds the variables, as NAME=value, that aim kubectl here.
	Env []string

	mu        sync.Mutex
	objects   *Objects
	logs      map[string]string
	forbidden []string
	requests  []string
}

// Start serves the objects until the test ends, and aims the kubectl of this
// process at them. It skips the test if there is no kubectl.
func Start(tb testing.TB, objects *Objects) *Server {
	tb.Helper()
	testenv.Program(tb, "kubectl")
	s := &Server{objects: objects, logs: map[string]string{}}
	listener := httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	listener.Config.ErrorLog = log.New(io.Discard, "", 0) // kubectl drops spare connections
	listener.StartTLS()
	tb.Cleanup(listener.Close)
	s.URL = listener.URL

	dir := tb.TempDir()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: listener.Certificate().Raw})
	config := fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: %[1]s,
  contexts: [{name: %[1]s, context: {cluster: test, user: test, namespace: %[2]s}}],
  clusters: [{name: test, cluster: {server: %[3]q, certificate-authority-data: %[4]s}}],
  users: [{name: test, user: {token: %[5]s}}]}`, Context, Namespace, s.URL, base64.StdEncoding.EncodeToString(authority), Token)
	path := filepath.Join(dir, "kubeconfig")
	if err := os.WriteFile(path, []byte("---\n"+config), 0o600); err != nil {
		tb.Fatal(err)
	}
	s.Env = []string{"KUBECONFIG=" + path, "KUBECACHEDIR=" + filepath.Join(dir, "cache")}
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		tb.Setenv(name, value)
	}
	return s
}

// Replace serves other objects from now on, as after a fix.
func (s *Server) Replace(objects *Objects) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects = objects
}

// SetLog sets the log of a pod's containers, and that of their previous run.
func (s *Server) SetLog(pod, current, previous string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logs[pod], s.logs[pod+"true"] = current, previous
}

// Forbid denies the user resources such as nodes or pods/log.
func (s *Server) Forbid(resources ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forbidden = append(s.forbidden, resources...)
}

// Requests returns the method and path of each request so far.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	code, reply := s.answer(r)
	if text, ok := reply.(string); ok {
		fmt.Fprint(w, text)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(reply) // the client may have gone
}

func failure(code int, message string) (int, any) {
	reason := strings.ReplaceAll(http.StatusText(code), " ", "")
	return code, object{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message}
}
