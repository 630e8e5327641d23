package remote_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/client/remote"
)

type env = map[string]string

func connect(url string, patience time.Duration, settings env) *remote.Server {
	config := remote.Config{URL: url, Setting: "--url", Prefix: "X", Scheme: "Bearer", Patience: patience}
	return remote.New(config, func(name string) string { return settings[name] })
}

func get(t *testing.T, s *remote.Server) (string, error) {
	reply, err := s.Get(t.Context(), "api", nil, 1<<20)
	if err != nil {
		return "", err
	}
	defer reply.Close()
	body, err := io.ReadAll(reply)
	return string(body), err
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestCredentialsAreSentAndNeverQuoted(t *testing.T) {
	for sent, settings := range map[string]env{
		"Bearer tok-12345":           {"X_TOKEN": "Bearer tok-12345\n"},
		"Basic YW5uOnBhc3MtMTIzNDU=": {"X_USERNAME": "ann", "X_PASSWORD": "pass-12345"},
		"Key tok-12345":              {"X_HEADERS": "X-Scope-OrgID: shop\r\n\nauthorization: Key tok-12345"},
	} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			got := r.Header.Get("Authorization")
			if got != sent || r.URL.Path != "/prefix/api" {
				t.Errorf("got %q at %s, want %q", got, r.URL, sent)
			}
			_, password, _ := r.BasicAuth()
			http.Error(w, fmt.Sprint("shop dislikes ", strings.Fields(got)[1], " ", password), http.StatusBadRequest)
		})
		_, err := get(t, connect(url+"/prefix/", time.Minute, settings))
		if said := fmt.Sprint(err); !strings.Contains(said, "shop dislikes") || strings.Contains(said, "12345") || strings.Contains(said, "YW5u") {
			t.Errorf("got %v", err)
		}
	}
}

func TestUnusableSettings(t *testing.T) {
	const url = "http://127.0.0.1"
	for _, test := range []struct {
		url      string
		settings env
		want     string
	}{
		{"127.0.0.1:9090", nil, "http://HOST:PORT"},
		{"http://ann:12345@127.0.0.1", nil, "X_USERNAME"},
		{url + "?key=12345", nil, "holds a query"},
		{url, env{"X_TOKEN": "12345\n6"}, "line break"},
		{url, env{"X_TOKEN": "12345", "X_USERNAME": "ann"}, "keep one"},
		{url, env{"X_PASSWORD": "12345"}, "X_USERNAME"},
		{url, env{"X_HEADERS": "A: b\nkey=12345"}, "line 2"},
		{url, env{"X_CA_FILE": "remote.go"}, "no certificate"},
		{url, env{"X_CERT_FILE": "remote.go", "X_KEY_FILE": "pasted 12345"}, "X_KEY_FILE"},
	} {
		s := connect(test.url, time.Minute, test.settings)
		if err := s.Check(); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error()+s.Endpoint(), "12345") {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestPrivateAuthorityAndClientCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, len(r.TLS.PeerCertificates)) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	der, _ := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	cert, key := save("CERTIFICATE", server.Certificate().Raw), save("PRIVATE KEY", der)

	if _, err := get(t, connect(server.URL, time.Minute, nil)); !remote.Unsent(err) || !strings.Contains(err.Error(), "X_CA_FILE") {
		t.Errorf("an unknown authority: %v", err)
	}
	if _, err := get(t, connect(server.URL, time.Minute, env{"X_CA_FILE": cert})); err == nil {
		t.Error("admitted without a certificate")
	}
	if got, err := get(t, connect(server.URL, time.Minute, env{"X_CA_FILE": cert, "X_CERT_FILE": cert, "X_KEY_FILE": key})); got != "1" {
		t.Error(got, err)
	}
}

func TestFaults(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for _, test := range []struct {
		want     string
		requests int32
		handler  http.HandlerFunc
	}{
		{"not followed", 1, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		}},
		{"X_TOKEN", 1, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }},
		{"HTTP 429: busy", 3, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"detail":"busy"}`, http.StatusTooManyRequests)
		}},
		{"limit of 1 MiB", 1, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", 1<<20+1)) }},
		{"unexpected EOF", 1, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9") }},
	} {
		var requests atomic.Int32
		url := serve(t, func(w http.ResponseWriter, r *http.Request) { requests.Add(1); test.handler(w, r) })
		_, err := get(t, connect(url, time.Minute, nil))
		if err == nil || !strings.Contains(err.Error(), test.want) || requests.Load() != test.requests || remote.Unsent(err) || errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%d requests, %v; want %q", requests.Load(), err, test.want)
		}
	}
}

func TestSilence(t *testing.T) {
	for _, midway := range []bool{false, true} {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if midway {
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		})
		if _, err := get(t, connect(url, 100*time.Millisecond, nil)); err == nil || !strings.Contains(err.Error(), "sent nothing for 100ms") {
			t.Errorf("midway %v: %v", midway, err)
		}
	}
}
