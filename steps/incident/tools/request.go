package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube"
	"github.com/casebook/casebook/internal/incident/monitor"
	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps/incident"
)

// Options say what an investigation may read. The zero value is nothing.
type Options struct {
	// Evidence lists files, folders and git repositories.
	Evidence []string
	// Prometheus and Loki are URLs, and Matcher narrows what both are asked for.
	Prometheus, Loki, Matcher string
	// Jaeger is the URL of its query service.
	Jaeger string
	// Queries lists files that add to the skills' queries, or replace them.
	Queries []string
	// Kube has the cluster read with kubectl. Context and Namespace default to its
	// current ones. Without Kube they only go into the suggested commands.
	Kube               bool
	Context, Namespace string
	// Zone is that of times which have none, and DayFirst reads 03/04/2026 as the third of April.
	Zone     string
	DayFirst bool
}

// Sources are options that have been checked. They are safe for concurrent use.
type Sources struct {
	evidence []string
	live     incident.Live
	locale   timestamp.Locale
}

// NewSources checks the options against the runtime's skills and environment, and
// fixes the cluster's context and namespace. It sends nothing.
func NewSources(ctx context.Context, rt *runtime.Runtime, o Options) (Sources, error) {
	s := Sources{evidence: o.Evidence, live: incident.Live{Cluster: incident.Cluster{Context: o.Context, Namespace: o.Namespace}}}
	s.locale = timestamp.Locale{Zone: o.Zone, DayFirst: o.DayFirst}
	if _, err := s.locale.Location(); err != nil {
		return s, err
	}
	getenv := rt.Getenv
	if getenv == nil {
		getenv = func(string) string { return "" }
	}
	matcher, err := monitor.ParseMatcher(o.Matcher)
	switch s.live.Matcher = matcher.String(); {
	case err != nil:
		return s, err
	case o.Matcher != "" && o.Prometheus == "" && o.Loki == "":
		return s, errors.New("--matcher does nothing without --prometheus or --loki")
	case len(o.Queries) > 0 && o.Prometheus == "":
		return s, errors.New("--queries does nothing without --prometheus")
	}
	if o.Prometheus != "" {
		server := monitor.Prometheus(o.Prometheus, getenv)
		if err := server.Check(); err != nil {
			return s, err
		}
		s.live.Prometheus = server.Endpoint()
		if s.live.Queries, err = readQueries(rt.Skills, o.Queries); err != nil {
			return s, err
		}
	}
	if o.Loki != "" {
		server := monitor.Loki(o.Loki, getenv)
		if err := server.Check(); err != nil {
			return s, err
		}
		s.live.Loki = server.Endpoint()
	}
	if o.Jaeger != "" {
		server := monitor.Jaeger(o.Jaeger, getenv)
		if err := server.Check(); err != nil {
			return s, err
		}
		s.live.Jaeger = server.Endpoint()
	}
	if o.Kube {
		pinned, err := kube.Pin(ctx, o.Context, o.Namespace)
		if err != nil {
			return s, err
		}
		s.live.Cluster = incident.Cluster{Context: pinned.Context, Namespace: pinned.Namespace, Server: pinned.Server}
	}
	return s, nil
}

// Request asks for the investigation of a page. Each call pins the evidence
// files as they are then, and any more that it is given.
func (s Sources) Request(ctx context.Context, page incident.Page, more ...string) (runtime.Request, error) {
	files, err := pin(ctx, slices.Concat(s.evidence, more))
	if err != nil {
		return runtime.Request{}, err
	}
	input := incident.Input{Page: page, Evidence: files, Live: s.live, Zone: s.locale.Zone, DayFirst: s.locale.DayFirst}
	return runtime.Request{Kind: incident.Kind, Title: page.Title, Input: input}, nil
}

// NewRequest is [ReadPage] and [Sources.Request], for evidence that is all on disk.
func NewRequest(ctx context.Context, r io.Reader, evidence ...string) (runtime.Request, error) {
	page, err := ReadPage(r)
	if err != nil {
		return runtime.Request{}, err
	}
	return Sources{evidence: evidence}.Request(ctx, page)
}

func pin(ctx context.Context, paths []string) ([]artifacts.File, error) {
	files, err := inputs.Pin(ctx, paths, func(dir string) inputs.Folder {
		if isRepository(dir) {
			return inputs.Both // its log is evidence, and its source tree is not
		}
		return inputs.Contents
	})
	if err == nil {
		files, err = inputs.Expand(ctx, files)
	}
	if err != nil {
		return nil, fmt.Errorf("the evidence: %w", err)
	}
	return files, nil
}

// readQueries returns the text of the incident skill's queries, then that of the
// other skills' and then the files', having seen that they fit together.
func readQueries(loaded []skills.Skill, paths []string) (documents []string, err error) {
	var files []skills.Resource
	for _, skill := range loaded {
		if skill.Investigation != incident.Kind {
			continue
		}
		found, err := skill.Resources("queries.yaml")
		switch {
		case err != nil:
			return nil, fmt.Errorf("the queries of the skill %s: %w", skill.Name, err)
		case skill.Name == incident.Kind:
			files = slices.Insert(files, 0, found...)
		default:
			files = append(files, found...)
		}
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("the queries in %s: %w", path, inputs.Cause(err))
		}
		files = append(files, skills.Resource{Source: path, Content: content})
	}
	var templates []monitor.Template
	for _, file := range files {
		if templates, err = monitor.ParseQueries(file.Content, templates...); err != nil {
			return nil, fmt.Errorf("the queries in %s: %w", file.Source, err)
		}
		decoded, _ := io.ReadAll(text.NewReader(bytes.NewReader(file.Content))) // it has just been read so
		documents = append(documents, string(decoded))
	}
	if len(templates) == 0 {
		return nil, errors.New("there is no query to ask Prometheus; load the incident skill, or give --queries")
	}
	return documents, nil
}
