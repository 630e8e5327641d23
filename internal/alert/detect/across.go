package detect

import (
	"context"
	"io"
	"slices"

	"github.com/casebook/casebook/internal/alert/detect/digest"
)

// A JointScan runs the correlation rules over several files as one, since a count
// may reach its threshold in none of them alone.
type JointScan struct {
	scan    scan
	workers []*worker // whatever the number of files
}

// NewJointScan returns one that must be closed.
func (d *Detector) NewJointScan() *JointScan {
	return &JointScan{scan: scan{Detector: d, omitted: make(map[digest.Omitted]digest.Omitted)}}
}

// Read adds a file, and returns the names of its streams.
func (j *JointScan) Read(ctx context.Context, r io.ReaderAt, size int64, name string, opt Options) (streams []string, err error) {
	s, first := &j.scan, len(j.scan.streams)
	s.name, s.opt = name, opt
	busy := 0
	s.readWith(ctx, r, size, func(memory int) func(*job) {
		if busy == len(j.workers) {
			j.workers = append(j.workers, s.newWorker(memory))
		}
		busy++
		return j.workers[busy-1].count
	})
	for _, st := range s.streams[first:] {
		streams = append(streams, st.name)
	}
	return streams, s.err(ctx)
}

// count is search for the correlations alone.
func (w *worker) count(j *job) {
	defer j.stream.pending.Done()
	w.stream = j.stream.index
	for r := range j.Records() {
		if w.opt.covers(r.Time) {
			w.view.reset(r)
			w.observe(w.matcher.Match(w.view.event()))
		}
	}
}

// Result returns a digest that has only the correlations' groups and their actors.
func (j *JointScan) Result(ctx context.Context) (d digest.Digest, err error) {
	s := &j.scan
	for _, ranked := range s.correlate(ctx) {
		for _, g := range ranked[:min(len(ranked), groupsPerRule)] {
			d.Groups = append(d.Groups, *g)
		}
	}
	digest.Sort(d.Groups)
	d.Groups = d.Groups[:min(len(d.Groups), maxGroups)]
	maskDigest(&d)
	d.Indicators = slices.DeleteFunc(s.indicators(d.Groups), func(i digest.Indicator) bool { return i.Role != digest.Actor })
	return d, s.err(ctx)
}

// Close removes its temporary files.
func (j *JointScan) Close() { j.scan.close() }
