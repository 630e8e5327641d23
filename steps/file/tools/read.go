package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/analysers"
	"github.com/casebook/casebook/internal/file/capture"
	"github.com/casebook/casebook/internal/file/sample"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/file/internal/calls"
)

// headSize is how much of a file tells a recording from anything else.
const headSize = 4096

// with gives read the sample once a core is free. Unlike a log, a sample that has
// grown is another file: its verdict would be taken for that of the new bytes.
func (t *toolbox) with(ctx context.Context, f artifacts.File, read func(*io.SectionReader) error) error {
	if err := t.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	defer t.cores.Release(1)
	opened, err := inputs.OpenExact(ctx, f)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", f.Name, err)
	}
	defer opened.Close()
	return errors.Join(read(opened.SectionReader), ctx.Err())
}

func (t *toolbox) identify(ctx context.Context, call *runtime.Call, q calls.Query) (id calls.Identity, err error) {
	f := q.Sample
	err = t.with(ctx, f, func(content *io.SectionReader) error {
		if id.Identity, err = sample.Identify(ctx, f.Name, content); err != nil {
			return err
		}
		head, err := io.ReadAll(io.NewSectionReader(content, 0, headSize))
		id.Form = formOf(f.Name, head)
		return err
	})
	if err != nil {
		return id, err
	}
	id.Traits = cite(call, f.SHA256, trait.Notes{Traits: id.Traits}).Traits
	id.Evidence = call.Cite(artifacts.Evidence{
		Kind: "file", Source: f.Name, Digest: f.SHA256,
		Value: fmt.Sprintf("%s, %s, SHA-256 %s", id.Description, text.Count(int(id.Size), "byte"), id.SHA256),
	})
	return id, nil
}

func formOf(name string, head []byte) calls.Form {
	switch {
	case capture.Recognise(head):
		return calls.Capture
	case analysers.IsMemoryImage(name, head):
		return calls.MemoryImage
	}
	return ""
}

func (t *toolbox) inspect(ctx context.Context, call *runtime.Call, q calls.Query) (seen calls.Inspection, err error) {
	f := q.Sample
	err = t.with(ctx, f, func(content *io.SectionReader) error {
		seen.Inspection = sample.Inspect(ctx, f.Name, content)
		return nil
	})
	if err != nil {
		return seen, err
	}
	seen.Notes = cite(call, f.SHA256, seen.Notes)
	seen.Evidence = call.Cite(artifacts.Evidence{
		Kind: "inspection", Source: f.Name, Digest: f.SHA256,
		Value: fmt.Sprintf("read %s and %s inside it; entropy %.2f bits a byte",
			text.Count(seen.Facts.Strings, "string"), text.Count(seen.Facts.Members, "part"), seen.Facts.Entropy),
	})
	return seen, nil
}

// reader says what a sample shows.
type reader func(context.Context, calls.Query, *io.SectionReader) (trait.Notes, error)

func (t *toolbox) scan(tool runtime.Tool[calls.Query, calls.Observed], read reader) runtime.Binding {
	return tool.Bind(func(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Observed, error) {
		var notes trait.Notes
		err := t.with(ctx, q.Sample, func(content *io.SectionReader) (err error) {
			notes, err = read(ctx, q, content)
			return err
		})
		return observed(call, q.Sample.SHA256, notes, err)
	})
}

// program binds a tool to an analyser that the user has installed.
func (t *toolbox) program(tool runtime.Tool[calls.Query, calls.Observed], analyser analysers.Analyser) runtime.Binding {
	binding := t.scan(tool, func(ctx context.Context, q calls.Query, _ *io.SectionReader) (trait.Notes, error) {
		return analyser.Scan(ctx, analysers.Target{Path: q.Sample.Path, Name: q.Sample.Name, Rules: q.Rules, Offline: q.Offline})
	})
	binding.Missing = analyser.Missing()
	return binding
}

func readCapture(ctx context.Context, q calls.Query, content *io.SectionReader) (trait.Notes, error) {
	return capture.Analyse(ctx, q.Sample.Name, content)
}

func observed(call *runtime.Call, digest string, notes trait.Notes, err error) (calls.Observed, error) {
	if errors.Is(err, analysers.ErrNotApplicable) {
		_, why, _ := strings.Cut(err.Error(), analysers.ErrNotApplicable.Error()+": ")
		return calls.Observed{Skipped: cmp.Or(why, err.Error())}, nil
	}
	return calls.Observed{Notes: cite(call, digest, notes)}, err
}

// cite makes evidence of each trait, and of each indicator that the sample would use.
func cite(call *runtime.Call, digest string, notes trait.Notes) trait.Notes {
	record := func(kind string, s *trait.Observation) {
		s.Evidence = call.Cite(artifacts.Evidence{Kind: kind, Value: s.Quote, Source: s.Place, Digest: digest})
	}
	for i := range notes.Traits {
		record(notes.Traits[i].Signal, &notes.Traits[i].Observation)
	}
	for i, indicator := range notes.Indicators {
		if indicator.Acted {
			record(indicator.Type, &notes.Indicators[i].Observation)
		}
	}
	if slices.ContainsFunc(notes.Gaps, func(g trait.Gap) bool { return g.Fault }) {
		call.Partial()
	}
	return notes
}
