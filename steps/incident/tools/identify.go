package tools

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/incident/changes"
	"github.com/casebook/casebook/internal/incident/kube"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/internal/incident/page"
	"github.com/casebook/casebook/internal/incident/runbook"
	"github.com/casebook/casebook/internal/incident/topology"
	"github.com/casebook/casebook/internal/incident/traces"
	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/internal/read/unpack"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// A file is recognised by its head, which for a very wide table is longer, so as
// to hold some rows.
const (
	headSize     = 256 << 10
	wideHeadSize = 32 << 20
	headLines    = 8
)

func readHead(r io.Reader) (_ []byte, err error) {
	var head bytes.Buffer
	for more := true; more && err == nil; {
		_, err = io.CopyN(&head, r, headSize)
		isJSON := bytes.HasPrefix(head.Bytes(), []byte("{")) || bytes.HasPrefix(head.Bytes(), []byte("["))
		more = !isJSON && head.Len() < wideHeadSize && bytes.Count(head.Bytes(), []byte("\n")) < headLines
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head.Bytes(), err
}

func identify(ctx context.Context, _ *runtime.Call, q calls.FileQuery) (calls.Identity, error) {
	if isRepository(q.File.Path) {
		return calls.Identity{Target: calls.ChangesTarget}, nil
	}
	var head []byte
	err := inputs.Peek(ctx, q.File, func(r io.Reader) (err error) {
		head, err = readHead(r)
		return err
	})
	if errors.Is(err, inputs.ErrArchive) {
		return calls.Identity{}, nil
	} else if err != nil {
		return calls.Identity{}, err
	}
	name := strings.ToLower(unpack.PlainName(path.Base(q.File.Name)))
	switch {
	case traces.Recognise(head):
		return calls.Identity{Target: calls.TracesTarget}, nil
	case metrics.RecogniseJSON(head):
		return calls.Identity{Target: calls.MetricsTarget}, nil
	case kube.Recognise(head):
		return calls.Identity{Target: calls.KubernetesTarget}, nil
	case strings.Contains(name+".", ".log."): // whose lines of JSON could pass for changes
		return calls.Identity{Target: calls.LogsTarget}, nil
	case topology.Recognise(head):
		return calls.Identity{Target: calls.TopologyTarget}, nil
	case metrics.Recognise(head):
		return calls.Identity{Target: calls.MetricsTarget}, nil
	case changes.Recognise(head):
		return calls.Identity{Target: calls.ChangesTarget}, nil
	case isLog(head) && !strings.HasSuffix(name, "sv"): // a table that is no log ends as a failed check
		return calls.Identity{Target: calls.LogsTarget}, nil
	case runbook.Recognise(name, head):
		return calls.Identity{Target: calls.RunbookTarget}, nil
	}
	return guess(name, head)
}

// guess is for a file that no reader claims. If its name says that it was meant
// as evidence, it must end as a failed check and not be passed over.
func guess(name string, head []byte) (calls.Identity, error) {
	says := func(hints ...string) bool {
		return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(name, hint) })
	}
	table := slices.Contains([]string{".csv", ".tsv"}, path.Ext(name))
	switch {
	case says("deploy", "change", "release") && (table || path.Ext(name) == ".json" && !isPage(head)):
		return calls.Identity{Target: calls.ChangesTarget}, nil
	case table && says("topolog"):
		return calls.Identity{Target: calls.TopologyTarget}, nil
	case table && says("metric"):
		return calls.Identity{Target: calls.MetricsTarget}, nil
	case table:
		return calls.Identity{}, errors.New("it is no table of metrics (a time column and numbers), calls (caller,callee) or changes (a time and a service), " +
			"with a header of at most 20,000 columns after at most 50 other lines")
	}
	return calls.Identity{}, nil
}

// clockTime matches the time of day, or since 1970, with which a log's line begins.
var clockTime = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^.{0,120}?(\d\d:\d\d:\d\d|\b1\d{9}(\d{3})?\b)`) })

// isLog reports whether most of a text's unindented lines are stamped with a time.
func isLog(head []byte) bool {
	var lines, stamped int
	for line := range bytes.Lines(head) {
		if len(bytes.TrimSpace(line[:1])) == 0 {
			continue
		}
		if lines++; clockTime().Match(line) {
			stamped++
		}
		if lines == 50 {
			break
		}
	}
	return 2*stamped > lines
}

func isPage(head []byte) bool {
	_, err := page.Read(bytes.NewReader(head), timestamp.Locale{DayFirst: true})
	return err == nil
}

func isRepository(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil
}
