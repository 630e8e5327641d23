// Command service plays one of the fault lab's five services, chosen by -name.
// Its calls to its peers, MariaDB and memcached are real. Its own work is a sleep.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	_ "github.com/go-sql-driver/mysql"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.yaml.in/yaml/v3"
)

type config struct {
	LogFormat string              `yaml:"log_format"`
	Workers   int                 `yaml:"workers"`
	Timeout   time.Duration       `yaml:"timeout"`
	Database  string              `yaml:"database"`
	Cache     string              `yaml:"cache"`
	Upstreams map[string][]string `yaml:"upstreams"`
}

type service struct {
	config
	*metrics
	name    string
	log     *slog.Logger
	db      *sql.DB
	cache   *memcache.Client
	workers chan struct{}
	turn    atomic.Uint32 // for round robin over an upstream's replicas
	defect  defect
}

func main() {
	name := flag.String("name", "", "portal, bookings, quotes, accounts or dispatcher")
	listen := flag.String("listen", "", "the address to listen on")
	configFile := flag.String("config", "", "the service's config.yaml")
	version := flag.String("version", "", "the commit that is deployed")
	defectFile := flag.String("defect", "", "a file that says how to misbehave, read each second")
	flag.Parse()
	if err := run(*name, *listen, *configFile, *version, *defectFile); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(name, listen, configFile, version, defectFile string) error {
	s := &service{name: name, log: slog.New(slog.NewTextHandler(os.Stdout, nil))}
	data, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(data, &s.config); err != nil {
		return err
	}
	if s.LogFormat == "json" {
		s.log = slog.New(slog.NewJSONHandler(os.Stdout, nil))
	}
	if s.Database != "" {
		if s.db, err = sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)/parcel?interpolateParams=true", name, s.Database)); err != nil {
			return err
		}
		s.db.SetMaxOpenConns(5)
		s.db.SetConnMaxLifetime(20 * time.Second)
	}
	if s.Cache != "" {
		s.cache = memcache.New(s.Cache)
	}
	s.workers = make(chan struct{}, s.Workers)
	s.metrics = newMetrics(name, version, s.db)

	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{DisableCompression: true}))
	mux.HandleFunc("/healthz", func(http.ResponseWriter, *http.Request) {})
	for route, handle := range s.routes() {
		mux.Handle(route, s.serve(route, handle))
	}
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	s.log.Info("listening", "addr", listen, "version", version)
	s.defect.read(defectFile)
	go s.refresh(defectFile)
	if name == "dispatcher" {
		go s.dispatch(ctx)
	}
	server := &http.Server{Handler: mux}
	go server.Serve(listener) //nolint:errcheck // it returns only on shutdown
	<-ctx.Done()
	s.log.Info("shutting down", "signal", "SIGTERM")
	return server.Shutdown(context.Background())
}

var (
	errBusy     = errors.New("no free worker after 500ms")
	errNotFound = errors.New("not found")
)

// serve runs a handler on one of the service's workers, and reports the outcome.
func (s *service) serve(route string, handle func(context.Context) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		err := errBusy
		select {
		case s.workers <- struct{}{}:
			if err = s.defect.apply(); err == nil {
				err = handle(r.Context())
			}
			<-s.workers
		case <-time.After(500 * time.Millisecond):
		}
		status := http.StatusOK
		switch {
		case err == nil:
		case r.Context().Err() != nil:
			status = 499 // the caller went away, as nginx writes it
		case errors.Is(err, errNotFound):
			status = http.StatusNotFound
		case errors.Is(err, errBusy):
			status = http.StatusServiceUnavailable
		default:
			status = http.StatusInternalServerError
		}
		w.WriteHeader(status)
		took := time.Since(start)
		s.served(route, status, took)
		log := s.log.With("route", route, "status", status, "duration_ms", took.Milliseconds())
		switch {
		case status >= 500:
			log.Error("request failed", "err", err)
		case status == 499:
			log.Warn("request abandoned", "err", err)
		case s.name == "portal" || s.name == "quotes": // the others keep no access log
			log.Info("request")
		}
	}
}
