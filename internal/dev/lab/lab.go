//go:build linux

// Package lab runs a small real system on loopback, and injects faults into it.
//
// HAProxy stands in front of five Go services, over MariaDB and memcached.
// One Prometheus and one Alertmanager watch any number of copies, each under
// its own namespace label. Every program has its own address in 127.0.0.0/8
// and its usual port, which is why the lab needs Linux.
//
// A test calls [Start], [Lab.Add] and [System.Inject], and waits for
// [Lab.Page]. [Record] does the same to make cases that can be scored.
package lab

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"sync"
	"syscall"
	"text/template"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

// Programs must all be on the PATH.
var Programs = []string{
	"go", "git", "haproxy", "memcached", "mariadbd", "mariadb-install-db",
	"prometheus", "prometheus-alertmanager", "prometheus-mysqld-exporter", "prometheus-blackbox-exporter",
}

//go:embed monitoring.txtar
var monitoringFiles string

// Options say where and how fast a lab runs.
type Options struct {
	Dir     string        // an empty folder for all that the lab writes
	Scrape  time.Duration // whole seconds, 5 by default; the alerts' windows and delays are multiples of it
	Webhook string        // a URL that also gets what Alertmanager sends
}

// A Lab is the monitoring, and the copies of the system that it watches.
type Lab struct {
	Prometheus   string // its URL
	Alertmanager string // its URL

	options    Options
	network    string // the first two bytes of each address, such as "127.64"
	user       string
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup
	receiver   *http.Server
	prometheus *process

	mu        sync.Mutex
	systems   int
	processes []*process
	pages     []Page
}

// A Page is one notification from Alertmanager.
type Page struct {
	Received  time.Time
	Namespace string
	Status    string // "firing" or "resolved"
	Body      []byte
}

// Start starts the monitoring. It must be run inside this module, since it
// builds the services. The caller must Close the lab.
func Start(ctx context.Context, options Options) (*Lab, error) {
	options.Scrape = cmp.Or(options.Scrape, 5*time.Second)
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	l := &Lab{options: options, user: me.Username}
	// Whoever holds the receiver's address owns the network, so labs can run side by side.
	var listener net.Listener
	for n := 64; listener == nil; n++ {
		l.network = fmt.Sprint("127.", n)
		if listener, err = net.Listen("tcp", l.network+".0.1:9095"); err != nil && n == 127 {
			return nil, err
		}
	}
	l.ctx, l.cancel = context.WithCancel(ctx)
	l.receiver = &http.Server{Handler: http.HandlerFunc(l.receive)}
	go l.receiver.Serve(listener) //nolint:errcheck // it returns only on Close
	if err := errors.Join(l.prepare(), l.monitor("http://"+listener.Addr().String())); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// prepare makes what all copies share: the services' program and an empty database.
func (l *Lab) prepare() error {
	const service = "github.com/casebook/casebook/internal/dev/lab/service"
	if _, err := run(l.ctx, "", nil, "go", "build", "-trimpath", "-o", l.path("service"), service); err != nil {
		return err
	}
	_, err := run(l.ctx, "", nil, "mariadb-install-db", "--no-defaults", "--skip-test-db", "--skip-name-resolve",
		"--datadir="+l.path("empty-database"), "--tmpdir="+l.path(), "--innodb-log-file-size=4M")
	return err
}

func (l *Lab) monitor(receiver string) error {
	prometheus, alertmanager, blackbox := l.network+".0.2:9090", l.network+".0.3:9093", l.network+".0.4:9115"
	l.Prometheus, l.Alertmanager = "http://"+prometheus, "http://"+alertmanager
	webhooks := []string{receiver}
	if l.options.Webhook != "" {
		webhooks = append(webhooks, l.options.Webhook)
	}
	err := errors.Join(os.Mkdir(l.path("targets"), 0o700), l.render(l.path(), monitoringFiles, struct {
		Alertmanager, Blackbox string
		Webhooks               []string
	}{alertmanager, blackbox, webhooks}))
	if err != nil {
		return err
	}
	program := func(name, addr string, args ...string) *process {
		args = append([]string{name, "--web.listen-address=" + addr}, args...)
		return &process{addr: addr, dir: l.path(), log: l.path(name + ".log"), args: fixed(args...)}
	}
	l.prometheus = program("prometheus", prometheus, "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb",
		"--web.enable-admin-api", "--web.external-url="+l.Prometheus, "--scrape.timestamp-tolerance=50ms")
	return l.launch(
		program("prometheus-blackbox-exporter", blackbox, "--config.file=blackbox.yml"),
		program("prometheus-alertmanager", alertmanager, "--config.file=alertmanager.yml", "--storage.path=alerts",
			"--cluster.listen-address=", "--web.external-url="+l.Alertmanager),
		l.prometheus,
	)
}

// launch starts processes in order, and leaves them for Close to end.
func (l *Lab) launch(processes ...*process) error {
	l.mu.Lock()
	l.processes = append(l.processes, processes...)
	l.mu.Unlock()
	for _, p := range processes {
		if err := p.start(l.ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the load and every program that the lab started.
func (l *Lab) Close() {
	l.cancel()
	l.mu.Lock()
	processes := l.processes
	l.mu.Unlock()
	for _, p := range processes {
		p.stop(syscall.SIGKILL)
	}
	l.background.Wait()
	l.receiver.Close()
}

func (l *Lab) receive(w http.ResponseWriter, r *http.Request) {
	var group struct {
		Status       string
		CommonLabels struct{ Namespace string }
	}
	body, err := io.ReadAll(r.Body)
	if err = errors.Join(err, json.Unmarshal(body, &group)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pages = append(l.pages, Page{time.Now(), group.CommonLabels.Namespace, group.Status, body})
}

// Page waits for a namespace's first page of the given status after a time.
// It looks at the pages so far even if ctx has ended.
func (l *Lab) Page(ctx context.Context, namespace, status string, after time.Time) (Page, error) {
	for {
		l.mu.Lock()
		pages := l.pages
		l.mu.Unlock()
		for _, page := range pages {
			if page.Namespace == namespace && page.Status == status && page.Received.After(after) {
				return page, nil
			}
		}
		if !sleep(ctx, 100*time.Millisecond) {
			return Page{}, fmt.Errorf("%s sent no %s page: %w", namespace, status, ctx.Err())
		}
	}
}

func (l *Lab) path(elem ...string) string {
	return filepath.Join(l.options.Dir, filepath.Join(elem...))
}

func (l *Lab) scrapes(n int) time.Duration { return time.Duration(n) * l.options.Scrape }

// render fills in a template of a txtar archive, and writes its files under dir.
func (l *Lab) render(dir, archive string, data any) error {
	t, err := template.New("").Funcs(template.FuncMap{
		"host":    host,
		"list":    func(items ...string) []string { return items },
		"scrapes": l.scrapes,
	}).Parse(archive)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := t.Execute(&text, data); err != nil {
		return err
	}
	return txtar.Write(txtar.Parse(text.Bytes()), dir)
}

func host(addr string) string {
	host, _, _ := net.SplitHostPort(addr)
	return host
}
