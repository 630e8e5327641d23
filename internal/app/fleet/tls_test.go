package fleet_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/casebook/casebook/internal/app/fleet"
)

// credentialsArePresented puts a front before the server, which has no TLS of
// its own, that wants both a client certificate and a key.
func credentialsArePresented(b *bed) {
	const key = "tmprl-5f2b9c41d7e8"
	var cleartext http.Protocols
	cleartext.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: b.config.Address})
	proxy.Transport, proxy.ErrorLog = &http.Transport{Protocols: &cleartext}, slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2, front.TLS, front.Config.ErrorLog = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, proxy.ErrorLog
	front.StartTLS()
	b.Cleanup(front.Close)

	save := func(kind string, der []byte) string {
		path := filepath.Join(b.TempDir(), "saved.pem")
		b.must(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	private, err := x509.MarshalPKCS8PrivateKey(front.TLS.Certificates[0].PrivateKey)
	b.must(err)
	cert := save("CERTIFICATE", front.Certificate().Raw)
	all := map[string]string{fleet.KeyVariable: key + "\n", "TEMPORAL_CA_FILE": cert, "TEMPORAL_CERT_FILE": cert, "TEMPORAL_KEY_FILE": save("PRIVATE KEY", private)}

	b.config.Address = front.Listener.Addr().String()
	for _, without := range [][]string{{fleet.KeyVariable}, {"TEMPORAL_CA_FILE"}, {"TEMPORAL_KEY_FILE"}, {"TEMPORAL_CERT_FILE", "TEMPORAL_KEY_FILE"}} {
		env := maps.Clone(all)
		for _, name := range without {
			delete(env, name)
		}
		b.config.Getenv = func(name string) string { return env[name] }
		ctx, cancel := context.WithTimeout(b.Context(), 10*time.Second)
		if _, err := fleet.Dial(ctx, b.config); err == nil {
			b.Errorf("it was admitted without %v", without)
		}
		cancel()
	}
	b.config.Getenv = func(name string) string { return all[name] }
	b.worker(succeed)
	b.rt.Delegate = b.dial().Run
	b.must(b.await(b.run(b.create("a"))))
}
