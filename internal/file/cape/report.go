package cape

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const (
	maxReport = 4 << 30
	// maxItems bounds each list that is weighed, and maxExamples each that is
	// only quoted.
	maxItems    = 2000
	maxExamples = 5
)

// A report is the part of CAPE's that bears on a verdict.
type report struct {
	refused, refusal string
	id, tag, parent  string // parent is the hash of the archive that held the sample
	target           string
	score            float64
	status           string
	families         []string
	signatures       []signature
	techniques       map[string][]string // by signature
	ran              bool
	guestErrors      []string

	commands, files, keys, services, mutexes []string

	hosts   []string
	domains []lookup
	urls    []string
	configs []string // every value of an extracted configuration
}

type lookup struct{ name, address string }

type signature struct {
	name, description    string
	severity, confidence float64
	categories           []string
}

// Report reads the report of a task on the sample called name. Memory stays
// bounded however long the report is.
func (c *Client) Report(ctx context.Context, task int, name string) (trait.Notes, error) {
	r, err := c.report(ctx, task)
	if err != nil {
		return trait.Notes{}, fmt.Errorf("the report of task %d: %w", task, err)
	}
	book := notebook.For(fmt.Sprintf("%s (sandbox task %d)", name, task))
	r.note(book)
	if r.parent != "" {
		c.noteSiblings(ctx, book, r, task)
	}
	return book.Notes(), ctx.Err()
}

func (c *Client) report(ctx context.Context, task int) (*report, error) {
	reply, err := c.get(ctx, fmt.Sprintf("get/report/%d/json", task), maxReport)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	r, err := readReport(reply)
	switch {
	case err != nil:
		return nil, err
	case r.refused == "true":
		return nil, refusal(c.server.Quote(r.refusal))
	case r.id == "" && r.score < 0 && r.signatures == nil && !r.ran:
		return nil, errUnreadable
	}
	return r, nil
}

// noteSiblings names the tasks that the same archive gave rise to.
func (c *Client) noteSiblings(ctx context.Context, book *notebook.Book, r *report, task int) {
	tasks, err := c.search(ctx, r.parent)
	if err != nil {
		book.Fault("this report covers only the member " + r.target + ", and the search for others failed: " + err.Error())
	}
	var others []string
	for _, t := range tasks {
		if t.Tag == r.tag && t.ID != task {
			others = append(others, strconv.Itoa(t.ID))
		}
	}
	if others != nil {
		book.Gap("", "this report covers only the member %s; for the others, see the sandbox's task %s", r.target, text.Some(others, 10))
	}
}

func readReport(source io.Reader) (*report, error) {
	r, w := &report{score: -1, techniques: map[string][]string{}}, newWalker(source)
	in := func(known fields) func() { return func() { w.object(known) } }
	each := func(read func()) func() { return func() { w.array(read) } }
	add := func(list *[]string) func() { return func() { keep(list, w.text(), maxItems) } }
	process := func() { r.ran = true; w.skip() }
	w.object(fields{
		"error":       w.into(&r.refused),
		"error_value": w.into(&r.refusal),
		"info":        in(fields{"id": w.into(&r.id), "custom": w.into(&r.tag), "parent_sample": in(fields{"sha256": w.into(&r.parent)})}),
		"target":      in(fields{"file": in(fields{"name": w.into(&r.target)})}),
		"malscore":    w.number(&r.score),
		"malstatus":   w.into(&r.status),
		"detections": func() {
			if w.decoder.PeekKind() == '"' { // as old servers have it
				add(&r.families)()
			} else {
				w.array(in(fields{"family": add(&r.families)}))
			}
		},
		"signatures": each(func() { r.readSignature(w) }),
		"ttps":       each(func() { r.readTechniques(w) }),
		"debug":      in(fields{"errors": w.texts(&r.guestErrors, maxExamples)}),
		"behavior": in(fields{
			"processes": each(process), "processtree": each(process),
			"summary": in(fields{
				"executed_commands": w.texts(&r.commands, maxExamples),
				"write_files":       w.texts(&r.files, maxExamples),
				"write_keys":        w.texts(&r.keys, maxExamples),
				"created_services":  w.texts(&r.services, maxExamples),
				"mutexes":           w.texts(&r.mutexes, maxExamples),
			}),
		}),
		"network": in(fields{
			"hosts": each(func() { r.readHost(w) }),
			"dead_hosts": each(func() {
				var pair []string
				if w.texts(&pair, 1)(); pair != nil {
					keep(&r.hosts, pair[0], maxItems)
				}
			}),
			"domains": each(func() {
				var d lookup
				w.object(fields{"domain": w.into(&d.name), "ip": w.into(&d.address)})
				keep(&r.domains, d, maxItems)
			}),
			"dns":  each(func() { r.readLookup(w) }),
			"http": each(in(fields{"uri": add(&r.urls)})),
		}),
		"CAPE": in(fields{"configs": func() { r.readConfig(w) }}),
	})
	return r, w.err
}

func (r *report) readSignature(w *walker) {
	s := signature{confidence: 100}
	w.object(fields{
		"name": w.into(&s.name), "description": w.into(&s.description), "categories": w.texts(&s.categories, maxExamples),
		"severity": w.number(&s.severity), "confidence": w.number(&s.confidence),
	})
	if s.isGrave() { // a flood of lesser ones must not crowd it out
		keep(&r.signatures, s, 2*maxItems)
	} else {
		keep(&r.signatures, s, maxItems)
	}
}

func (r *report) readTechniques(w *walker) {
	var name string
	var ids []string
	w.object(fields{"signature": w.into(&name), "ttps": w.texts(&ids, 2*maxExamples)})
	if len(r.techniques) < maxItems {
		r.techniques[name] = ids
	}
}

// readHost passes over a host that served only names or the time.
func (r *report) readHost(w *walker) {
	var address string
	var ports []string
	w.object(fields{"ip": w.into(&address), "ports": w.texts(&ports, 2)})
	if len(ports) != 1 || ports[0] != "53" && ports[0] != "123" {
		keep(&r.hosts, address, maxItems)
	}
}

func (r *report) readLookup(w *walker) {
	var name string
	answers := []string{""}
	w.object(fields{"request": w.into(&name), "answers": func() {
		w.array(func() { w.object(fields{"data": func() { keep(&answers, w.text(), 16) }}) })
	}})
	for _, address := range answers {
		keep(&r.domains, lookup{name, address}, maxItems)
	}
}

// readConfig keeps the strings at any depth, since each family has its own layout.
func (r *report) readConfig(w *walker) {
	switch w.decoder.PeekKind() {
	case '[':
		w.array(func() { r.readConfig(w) })
	case '{':
		w.enter('{', '}', func() { w.token(); r.readConfig(w) })
	default:
		keep(&r.configs, w.text(), maxItems)
	}
}
