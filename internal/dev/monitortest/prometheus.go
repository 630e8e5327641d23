package monitortest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/testenv"
)

// A Target is something to scrape. Its job names it.
type Target struct {
	Job, Namespace string
	// Expose writes its metrics in the text format.
	Expose func(io.Writer)
	// Handler serves them instead, in the format that Prometheus asks for. Native histograms need that.
	Handler http.Handler
}

// Targets returns the shop's services.
func (s Shop) Targets() []Target {
	var all []Target
	for i, svc := range services {
		all = append(all, Target{Job: svc.name, Namespace: Namespace, Expose: func(w io.Writer) { s.expose(w, i) }})
	}
	return all
}

// Prometheus starts the real program, and returns its URL once it has scraped
// every target, which takes about six seconds. It stops when the test ends. The
// test is skipped if the program is not installed.
func Prometheus(tb testing.TB, targets ...Target) string {
	tb.Helper()
	program, dir := testenv.Program(tb, "prometheus"), tb.TempDir()
	config := []byte("global: {scrape_interval: 1s}\nscrape_configs:\n")
	for _, target := range targets {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if target.Handler != nil {
				target.Handler.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "text/plain; version=0.0.4")
			buffered := bufio.NewWriter(w)
			target.Expose(buffered)
			_ = buffered.Flush() // a scrape that gave up comes again
		}))
		tb.Cleanup(server.Close)
		config = fmt.Appendf(config, "- {job_name: %q, honor_labels: true, static_configs: [{targets: [%q], labels: {namespace: %q}}]}\n",
			target.Job, server.Listener.Addr(), target.Namespace)
	}
	path := filepath.Join(dir, "prometheus.yml")
	if err := os.WriteFile(path, config, 0o600); err != nil {
		tb.Fatal(err)
	}
	address := FreeAddress(tb)
	ready := "/api/v1/query?query=" + url.QueryEscape(fmt.Sprint("sum(max_over_time(up{instance=~`127.*`}[5m])) == ", len(targets)))
	Start(tb, "http://"+address+ready, `"value"`, program,
		"--config.file="+path, "--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+address, "--log.level=error",
		"--enable-feature=native-histograms")
	return "http://" + address
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Start runs a server until the test ends, and waits for its page at url to
// hold the text ready.
func Start(tb testing.TB, url, ready, program string, args ...string) {
	tb.Helper()
	var output strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // it ends by being killed
	}()
	stop := func() {
		_ = cmd.Process.Kill() // it may have ended already
		<-exited
	}
	tb.Cleanup(stop)
	for deadline := time.After(90 * time.Second); !strings.Contains(page(url), ready); {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		stop()
		tb.Fatalf("%s did not become ready:\n%s", program, &output)
	}
}

// page returns "" while there is none.
func page(url string) string {
	resp, err := (&http.Client{Timeout: 5 * time.Second}).Get(url)
	if err != nil {
		return ""
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return string(body)
}
