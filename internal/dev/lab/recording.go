//go:build linux

package lab

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Case is a fault to record.
type Case struct {
	Fault  Fault
	Beside *Fault // something harmless that happens shortly before
	Recurs bool   // whether there is an earlier bout of the fault
}

// The stretches of a recording, in scrapes. At five seconds a scrape, they
// are 5:15 of health, a bout of 1:00, a lull of 2:30 and a fault of 2:30.
const healthy, bout, lull, faulty = 63, 12, 30, 30

type truth struct {
	Fault
	InjectedAt time.Time `json:"injected_at"`
	EndsAt     time.Time `json:"ends_at"`
}

type recording struct {
	truth
	system     *System
	quietUntil time.Time // no page may come before this
}

// Record runs each case on its own copy, all ending together, and writes them
// under out. A case that paged while healthy, or never paged, is left out and
// named in the error.
func Record(ctx context.Context, options Options, cases []Case, seed uint64, out string) error {
	l, err := Start(ctx, options)
	if err != nil {
		return err
	}
	defer l.Close()
	const spread = 14 // scrapes over which the copies start
	longest := 0
	for _, c := range cases {
		longest = max(longest, c.length())
	}
	end := time.Now().Add(l.scrapes(longest + spread)).Truncate(time.Second)
	recordings := make([]recording, len(cases))
	random := rand.New(rand.NewPCG(seed, 0))
	var group errgroup.Group
	for i, c := range cases {
		rate, seed := 2.5+random.Float64(), random.Uint64()
		begin := end.Add(-l.scrapes(c.length()+spread) + l.scrapes(spread/2)*time.Duration(i)/time.Duration(len(cases)))
		inject := end.Add(-l.scrapes(faulty) - time.Duration(random.Int64N(int64(l.scrapes(3)))))
		group.Go(func() error {
			sleep(l.ctx, time.Until(begin))
			s, err := l.Add(fmt.Sprintf("parcel-%02d", i+1), rate, seed)
			if err == nil {
				recordings[i], err = s.play(c, inject)
			}
			if err != nil {
				l.cancel()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if !sleep(l.ctx, time.Until(end)) {
		return l.ctx.Err()
	}
	errs := []error{os.MkdirAll(out, 0o755)}
	for i, r := range recordings {
		r.EndsAt = end.UTC()
		errs = append(errs, r.save(filepath.Join(out, fmt.Sprintf("case-%02d", i+1))))
	}
	return errors.Join(append(errs, l.saveMetrics(filepath.Join(out, "prometheus.tar.gz")))...)
}

func (c Case) length() int {
	if c.Recurs {
		return healthy + bout + lull + faulty
	}
	return healthy + faulty
}

// play injects the case's fault at the given time, after whatever comes before it.
func (s *System) play(c Case, inject time.Time) (recording, error) {
	r := recording{truth: truth{Fault: c.Fault}, system: s, quietUntil: inject}
	before := func(scrapes int, do func(Fault) error, f Fault) error {
		if !sleep(s.lab.ctx, time.Until(inject.Add(-s.lab.scrapes(scrapes)))) {
			return s.lab.ctx.Err()
		}
		return do(f)
	}
	if c.Recurs {
		r.What += fmt.Sprintf(", again, %v after a bout of %v", s.lab.scrapes(lull), s.lab.scrapes(bout))
		r.quietUntil = inject.Add(-s.lab.scrapes(lull + bout))
		if err := errors.Join(before(lull+bout, s.Inject, c.Fault), before(lull, s.Repair, c.Fault)); err != nil {
			return r, err
		}
	}
	if c.Beside != nil {
		r.What += "; shortly before, " + c.Beside.What
		r.Action += "; no rollback"
		if err := before(20, s.Inject, *c.Beside); err != nil {
			return r, err
		}
	}
	r.InjectedAt = inject.UTC().Truncate(time.Second)
	return r, before(0, s.Inject, c.Fault)
}

func (r recording) save(dir string) error {
	s := r.system
	now, cancel := context.WithCancel(s.lab.ctx)
	cancel() // so that Page does not wait
	page, err := s.lab.Page(now, s.Namespace, "firing", r.InjectedAt)
	if err != nil {
		return fmt.Errorf("%s never paged: %s", s.Namespace, r.What)
	}
	if first, _ := s.lab.Page(now, s.Namespace, "firing", time.Time{}); first.Received.Before(r.quietUntil) {
		return fmt.Errorf("%s paged while it should have been healthy: %s", s.Namespace, first.Body)
	}
	history, err := s.git(time.Now(), "fast-export", "main")
	if err != nil {
		return err
	}
	truth, err := json.MarshalIndent(r.truth, "", " ")
	if err != nil {
		return err
	}
	errs := []error{os.MkdirAll(filepath.Join(dir, "logs"), 0o755)}
	for name, data := range map[string][]byte{
		"page.json": page.Body, "truth.json": append(truth, '\n'), "topology.csv": []byte(Topology), "repo.fast-export": history,
	} {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), data, 0o644))
	}
	for name, p := range s.processes {
		log, err := os.ReadFile(p.log)
		log = bytes.ReplaceAll(log, []byte(s.path()), []byte("/srv/parcel"))
		errs = append(errs, err, writeGzip(filepath.Join(dir, "logs", name+".log.gz"), log))
	}
	return errors.Join(errs...)
}

// saveMetrics archives a snapshot of Prometheus's database.
func (l *Lab) saveMetrics(file string) error {
	reply, err := http.Post(l.Prometheus+"/api/v1/admin/tsdb/snapshot", "", nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	var snapshot struct{ Data struct{ Name string } }
	if err := json.NewDecoder(reply.Body).Decode(&snapshot); err != nil || snapshot.Data.Name == "" {
		return errors.Join(fmt.Errorf("no snapshot from Prometheus: %s", reply.Status), err)
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := errors.Join(w.AddFS(os.DirFS(l.path("tsdb", "snapshots", snapshot.Data.Name))), w.Close()); err != nil {
		return err
	}
	return writeGzip(file, archive.Bytes())
}

func writeGzip(file string, data []byte) error {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return errors.Join(err, w.Close(), os.WriteFile(file, packed.Bytes(), 0o644))
}
