package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/cape"
	"github.com/casebook/casebook/internal/file/sample"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/batch"
	"github.com/casebook/casebook/steps/file"
	"github.com/casebook/casebook/steps/file/internal/calls"
	lookuptools "github.com/casebook/casebook/steps/internal/lookup/tools"
	"github.com/casebook/casebook/transcripts"
)

// Options say what to triage, and how far to go. Start from [DefaultOptions].
type Options struct {
	// Paths are files and folders. Anything but one file makes a batch.
	Paths []string
	// YARA lists rule files and folders.
	YARA []string
	// Blocklists and Allowlists are files of hashes, names and addresses.
	Blocklists, Allowlists []string
	// Lookups is the most links and inner files that outside services are asked about.
	Lookups int
	// Threshold is the score that opens the gate. Detonate opens it at any score.
	Threshold float64
	Detonate  bool
	// Getenv, unless nil, supplies CAPE_MAX_POLLS and CAPE_POLL_INTERVAL.
	Getenv func(string) string
}

// DefaultOptions returns the usual options for some paths.
func DefaultOptions(paths ...string) Options {
	return Options{Paths: paths, Lookups: 5, Threshold: trait.Suspicious}
}

// NewRequest checks the options and pins the samples. Its settings allow a
// submission to the sandbox, since whoever sets one up has asked for that.
func NewRequest(ctx context.Context, o Options) (runtime.Request, error) {
	shared, err := o.input(ctx)
	if err != nil {
		return runtime.Request{}, err
	}
	samples, err := inputs.Samples(ctx, o.Paths, batch.MaxEntries)
	if err != nil {
		return runtime.Request{}, err
	}
	request := runtime.Request{Settings: transcripts.Settings{Allow: []string{calls.Submit.Name}}}
	switch {
	case len(samples) == 0:
		return request, fmt.Errorf("there is no file in %s", text.List(o.Paths))
	case len(o.Paths) > 1 || samples[0].Given != filepath.ToSlash(filepath.Clean(o.Paths[0])):
		request.Kind, request.Title = batch.Kind, "Triage of "+text.Some(o.Paths, 3)
		request.Input, err = batchOf(samples, shared)
		return request, err
	case samples[0].Problem != "":
		return request, fmt.Errorf("%s: %s", o.Paths[0], samples[0].Problem)
	}
	shared.Sample = samples[0].File
	request.Kind, request.Title, request.Input = file.Kind, title(shared), shared
	return request, nil
}

func (o Options) input(ctx context.Context) (_ file.Input, err error) {
	input := file.Input{Lookups: max(o.Lookups, 0), Threshold: o.Threshold, Detonate: o.Detonate}
	if o.Getenv == nil {
		o.Getenv = func(string) string { return "" }
	}
	if input.Polls, input.PollEvery, err = cape.New(o.Getenv).Polls(); err != nil {
		return input, err
	}
	if !(o.Threshold >= 0 && o.Threshold <= 1) {
		return input, errors.New("the threshold must be from 0 to 1")
	}
	for _, rules := range o.YARA {
		absolute, err := filepath.Abs(rules)
		if err == nil {
			_, err = os.Stat(absolute)
		}
		if err != nil {
			return input, fmt.Errorf("cannot read the YARA rules %s: %w", rules, inputs.Cause(err))
		}
		input.YARA = append(input.YARA, absolute)
	}
	input.Lists, err = lookuptools.PinLists(ctx, o.Blocklists, o.Allowlists)
	return input, err
}

func title(input file.Input) string { return "Triage of " + input.Sample.Name }

// batchOf gives identical files one session, unless their names mislead differently.
func batchOf(samples []inputs.Sample, shared file.Input) (batch.Input, error) {
	copies := map[string]int{}
	for _, s := range samples {
		copies[s.File.SHA256]++
	}
	all, first := batch.Input{Kind: file.Kind, Scale: file.Scale()}, map[string]int{}
	for i, s := range samples {
		entry, key := batch.Entry{Name: s.Given, SHA256: s.File.SHA256, Problem: s.Problem, PassedOver: s.PassedOver}, s.File.SHA256
		if s.Problem == "" && copies[key] > 1 {
			key += disguise(s.File)
		}
		if original, seen := first[key]; seen {
			entry.SameAs = &original
		} else if s.Problem == "" {
			first[key], shared.Sample = i, s.File
			encoded, err := transcripts.Marshal(shared)
			if err != nil {
				return all, err
			}
			entry.Title, entry.Input = title(shared), encoded
		}
		all.Entries = append(all.Entries, entry)
	}
	return all, nil
}

// disguise says how a file's name misleads.
func disguise(f artifacts.File) string {
	content, _, err := inputs.OpenRegular(f.Path)
	if err != nil {
		return f.Path // its own session will report the fault
	}
	defer content.Close()
	return strings.Join(sample.NameSignals(f.Name, io.NewSectionReader(content, 0, f.Size)), " ")
}
