package tools

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// open returns a source's content as it was pinned, or with asItIs as it is now.
func open(ctx context.Context, source alert.Source, asItIs bool) (inputs.Opened, error) {
	if source.File.Path != "" {
		return inputs.Open(ctx, source.File, asItIs)
	}
	pasted := strings.NewReader(pastedText(source))
	content := io.NewSectionReader(pasted, 0, pasted.Size())
	return inputs.Opened{SectionReader: content, Closer: io.NopCloser(nil), File: source.File}, nil
}

func (t *toolbox) matchLog(ctx context.Context, call *runtime.Call, q calls.MatchQuery) (calls.Matches, error) {
	detector, err := t.compile(ctx, q.Ruleset, call.Retry)
	if err != nil {
		return calls.Matches{}, err
	}
	if len(q.Together) > 0 {
		return matchTogether(ctx, call, detector, q)
	}
	options, err := reading(q.Reading, q.Source)
	if err != nil {
		return calls.Matches{}, err
	}
	content, err := open(ctx, q.Source, call.Retry)
	if err != nil {
		return calls.Matches{}, err
	}
	defer content.Close()
	if t.progress != nil {
		options.Progress = func(done int64) { t.progress(q.File.Name, done, content.Size()) }
	}
	found, err := detector.Scan(ctx, content, content.Size(), q.File.Name, options)
	if err != nil {
		return calls.Matches{}, err
	}
	return cite(call, content.File, found), nil
}

// cite makes evidence of each quoted line, of each group's count, and of how much was read.
func cite(call *runtime.Call, file artifacts.File, found digest.Digest) calls.Matches {
	evidence := func(kind, value, source string) artifacts.EvidenceID {
		return call.Cite(artifacts.Evidence{Kind: kind, Value: value, Source: source, Digest: file.SHA256})
	}
	for quote := range found.Quotes() {
		if quote.Source != "" {
			quote.Evidence = evidence("log_line", cmp.Or(quote.Text, "(an empty line)"), quote.Source)
		}
	}
	matches := calls.Matches{Digest: found, Tallies: map[string]artifacts.EvidenceID{}}
	for _, g := range found.Groups {
		if g.Blocklisted != nil {
			g.Blocklisted.List = filepath.Base(g.Blocklisted.List)
		}
		matches.Tallies[calls.GroupKey(g)] = evidence("match_count", tally(g), file.Name)
	}
	var read []string
	for _, stream := range found.Streams {
		if read = append(read, stream.Name+": "+cmp.Or(stream.Error, calls.Describe(stream))); stream.Error != "" {
			call.Partial()
		}
	}
	matches.Overview = evidence("log_summary", cmp.Or(text.Some(read, 3), "it holds nothing"), file.Name)
	return matches
}

func tally(g digest.Group) string {
	said := fmt.Sprintf("%s (%s) matched %s", g.Rule.Title, strings.Join(append([]string{g.Rule.Signal}, g.Rule.Attack...), ", "), text.Count(g.Count, "time"))
	if g.Actor != "" {
		said += " for " + g.Actor
	}
	if !g.First.IsZero() {
		said += ", " + strings.Join(slices.Compact([]string{g.First.Format(time.RFC3339), g.Last.Format(time.RFC3339)}), " to ")
	}
	if listed := g.Blocklisted; listed != nil {
		said += fmt.Sprintf("; %s:%d lists %s", listed.List, listed.Line, listed.Entry)
	}
	return said
}
