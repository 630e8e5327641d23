//go:build linux

package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// Topology is the true call graph, as CSV.
const Topology = `caller,callee
haproxy,portal
haproxy,quotes
portal,accounts
portal,bookings
bookings,quotes
bookings,mariadb
quotes,memcached
quotes,mariadb
accounts,memcached
accounts,mariadb
dispatcher,accounts
dispatcher,mariadb
`

// parts are a copy's programs in the order in which they start, each with the
// port that it serves and the port that Prometheus scrapes.
var parts = []struct {
	name         string
	port, scrape int
}{
	{"mariadb", 3306, 9104}, {"memcached", 11211, 11211},
	{"accounts", 8081, 8081}, {"quotes-1", 8082, 8082}, {"quotes-2", 8082, 8082}, {"quotes-3", 8082, 8082},
	{"bookings", 8083, 8083}, {"dispatcher", 8084, 8084}, {"portal", 8080, 8080}, {"haproxy", 8000, 8404},
}

const (
	maxLoadTime = 30 * time.Minute // the load stops by itself, even if the lab is never closed
	maxInFlight = 100
)

// A System is one running copy.
type System struct {
	Namespace string
	Logs      string // a folder with a log for each program
	Repo      string // a git repository

	lab       *Lab
	subnet    string // the first three bytes of each address
	addrs     map[string]string
	processes map[string]*process
	surge     atomic.Int64 // what the load is multiplied by
	version   atomic.Value // the short hash of the last commit
}

// Add starts a copy under load, at a mean rate of requests a second whose
// timing follows from seed. Prometheus finds it within some five seconds.
func (l *Lab) Add(namespace string, rate float64, seed uint64) (*System, error) {
	l.mu.Lock()
	l.systems++
	subnet := fmt.Sprint(l.network, ".", l.systems)
	l.mu.Unlock()
	s := &System{
		Namespace: namespace, Logs: l.path(namespace, "logs"), Repo: l.path(namespace, "repo"),
		lab: l, subnet: subnet, addrs: map[string]string{}, processes: map[string]*process{},
	}
	type group struct {
		Targets []string          `json:"targets"`
		Labels  map[string]string `json:"labels"`
	}
	var targets []group
	for i, part := range parts {
		s.addrs[part.name] = fmt.Sprintf("%s.%d:%d", subnet, 10+i, part.port)
		targets = append(targets, group{
			[]string{fmt.Sprintf("%s.%d:%d", subnet, 10+i, part.scrape)},
			map[string]string{"namespace": namespace, "job": serviceOf(part.name)},
		})
	}
	err := errors.Join(os.MkdirAll(s.Logs, 0o700), s.createRepo(), os.CopyFS(s.path("database"), os.DirFS(l.path("empty-database"))))
	if err != nil {
		return nil, err
	}
	if err := s.start(); err != nil {
		return nil, err
	}
	s.surge.Store(1)
	l.background.Go(func() { s.load(rate, seed) })
	sleep(l.ctx, l.scrapes(2)) // a cold cache is slow enough to page
	data, err := json.Marshal(targets)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(s.path("targets.json"), data, 0o600); err != nil {
		return nil, err
	}
	return s, os.Rename(s.path("targets.json"), l.path("targets", namespace+".json")) // Prometheus must not see half a file
}

func (s *System) start() error {
	memcached, err := os.ReadFile(filepath.Join(s.Repo, "deploy/memcached.conf"))
	if err != nil {
		return err
	}
	var all []*process
	for _, part := range parts {
		name := part.name
		p := &process{addr: s.addrs[name], dir: s.Repo, log: filepath.Join(s.Logs, name+".log")}
		switch name {
		case "mariadb":
			p.args = fixed("mariadbd", "--defaults-file=deploy/mariadb.cnf", "--user="+s.lab.user, "--datadir="+s.path("database"),
				"--tmpdir="+s.path(), "--socket=mariadb.sock", "--pid-file=mariadb.pid", "--init-file="+filepath.Join(s.Repo, "deploy/schema.sql"))
		case "memcached":
			p.args = fixed(append([]string{"memcached", "-u", s.lab.user}, strings.Fields(string(memcached))...)...)
		case "haproxy":
			p.args = fixed("haproxy", "-db", "-f", "deploy/haproxy.cfg")
		default:
			p.args = func() []string {
				return []string{
					s.lab.path("service"), "-name", serviceOf(name), "-listen", p.addr, "-version", s.version.Load().(string),
					"-config", "services/" + serviceOf(name) + "/config.yaml", "-defect", s.path(name + ".defect"),
				}
			}
		}
		s.processes[name], all = p, append(all, p)
	}
	exporter := host(s.addrs["mariadb"]) + ":9104"
	return s.lab.launch(append(all, &process{
		addr: exporter, log: s.path("exporter.log"), env: []string{"DATA_SOURCE_NAME=exporter@tcp(" + s.addrs["mariadb"] + ")/"},
		args: fixed("prometheus-mysqld-exporter", "--web.listen-address="+exporter, "--collect.info_schema.processlist",
			"--no-collect.slave_status", "--no-collect.info_schema.query_response_time",
			"--no-collect.info_schema.innodb_cmp", "--no-collect.info_schema.innodb_cmpmem"),
	})...)
}

// load sends requests at random times, whether or not earlier ones were answered.
func (s *System) load(rate float64, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	paths := []string{"/quote", "/quote", "/quote", "/quote", "/book", "/book", "/book", "/track", "/track", "/track"}
	client := &http.Client{Timeout: 8 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 16}}
	defer client.CloseIdleConnections()
	inFlight := make(chan struct{}, maxInFlight)
	for end := time.Now().Add(maxLoadTime); time.Now().Before(end); {
		gap := random.ExpFloat64() / rate / float64(s.surge.Load())
		if !sleep(s.lab.ctx, time.Duration(gap*float64(time.Second))) {
			return
		}
		url := "http://" + s.addrs["haproxy"] + paths[random.IntN(len(paths))]
		inFlight <- struct{}{}
		s.lab.background.Go(func() {
			if reply, err := client.Get(url); err == nil {
				reply.Body.Close()
			}
			<-inFlight
		})
	}
}

// each calls do for a program, or for each replica of a service.
func (s *System) each(target string, do func(name string, p *process) error) error {
	found := false
	for _, part := range parts {
		if part.name == target || serviceOf(part.name) == target {
			found = true
			if err := do(part.name, s.processes[part.name]); err != nil {
				return err
			}
		}
	}
	if !found {
		return fmt.Errorf("the lab has no program called %q", target)
	}
	return nil
}

func (s *System) path(elem ...string) string {
	return s.lab.path(s.Namespace, filepath.Join(elem...))
}

// serviceOf turns a replica's name, such as quotes-2, into its service's.
func serviceOf(name string) string {
	service, _, _ := strings.Cut(name, "-")
	return service
}
