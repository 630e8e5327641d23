// Package desk takes requests from callers who are not at the operator's terminal:
// the API, the console and MCP. A caller says what to investigate. How, with which
// services and in which folders, only the operator says.
package desk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/rulestore"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/alert"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
	"github.com/casebook/casebook/steps/file"
	filetools "github.com/casebook/casebook/steps/file/tools"
	"github.com/casebook/casebook/steps/incident"
	incidenttools "github.com/casebook/casebook/steps/incident/tools"
	"github.com/casebook/casebook/steps/osint"
	osinttools "github.com/casebook/casebook/steps/osint/tools"
	"github.com/casebook/casebook/transcripts"
)

// Desk is the operator's choices. It is safe for concurrent use.
type Desk struct {
	Runtime  *runtime.Runtime
	Index    *index.Index
	Settings transcripts.Settings
	// Folders are the only ones in which a caller may name paths. See [Folders].
	Folders []string
	// Rules is read for each alert, so that an update needs no restart.
	Rules rulestore.Store

	Incident incidenttools.Sources
	Alert    alerttools.Options
	File     filetools.Options
	OSINT    osinttools.Options
}

// Order is what a caller may ask for.
type Order struct {
	Kind string `json:"kind,omitempty" jsonschema:"enum=incident,enum=alert,enum=file,enum=osint"`
	// Text is an incident's payload, or an alert's log lines.
	Text string `json:"text,omitempty"`
	// Title and Service stand in for an incident's payload.
	Title   string `json:"title,omitempty"`
	Service string `json:"service,omitempty"`
	// StartedAt is when an incident began. It overrides the payload's.
	StartedAt time.Time `json:"started_at,omitzero"`
	// Paths are an incident's evidence, an alert's logs, or the files to triage.
	Paths     []string `json:"paths,omitempty"`
	Domain    string   `json:"domain,omitempty"`
	Authority string   `json:"authority,omitempty"`
	// Offline can only take away: false does not undo the operator's --offline.
	Offline bool `json:"offline,omitempty"`
}

// InputError is an error that the caller can mend.
type InputError struct{ error }

func (m InputError) Unwrap() error { return m.error }

// Request checks an order. uploads are more paths, from [Desk.Upload].
func (d *Desk) Request(ctx context.Context, o Order, uploads ...string) (request runtime.Request, err error) {
	paths, err := d.allow(o.Paths)
	if err == nil {
		o.Paths = append(paths, uploads...)
		request, err = d.request(ctx, o)
	}
	if err != nil {
		return request, cmp.Or(ctx.Err(), error(InputError{err}))
	}
	request = d.WithSettings(asUploaded(request, uploads))
	request.Settings.Offline = request.Settings.Offline || o.Offline
	return request, nil
}

// WithSettings puts a request under the operator's settings.
func (d *Desk) WithSettings(request runtime.Request) runtime.Request {
	allow := request.Settings.Allow
	request.Settings = d.Settings
	request.Settings.Allow = allow
	return request
}

func (d *Desk) request(ctx context.Context, o Order) (runtime.Request, error) {
	switch o.Kind {
	case incident.Kind:
		page, err := d.page(o)
		if err = cmp.Or(o.only("text", "title", "service", "started_at", "paths"), err); err != nil {
			return runtime.Request{}, err
		}
		return d.Incident.Request(ctx, page, o.Paths...)
	case alert.Kind:
		options := d.Alert
		if options.Paths, options.Store = o.Paths, d.Runtime.Store; o.Text != "" {
			options.Pasted = strings.NewReader(o.Text)
		}
		if err := cmp.Or(o.only("text", "paths"), needs(o.Text != "" || len(o.Paths) > 0, "an alert needs text or a log")); err != nil {
			return runtime.Request{}, err
		}
		if options.OnlySamples() {
			o.Kind = file.Kind
			return d.request(ctx, o)
		}
		return d.Rules.Request(ctx, options)
	case file.Kind:
		options := d.File
		options.Paths = o.Paths
		if err := cmp.Or(o.only("paths"), needs(len(o.Paths) > 0, "give a file to triage")); err != nil {
			return runtime.Request{}, err
		}
		return filetools.NewRequest(ctx, options)
	case osint.Kind:
		options := d.OSINT
		options.Authority = o.Authority
		if err := cmp.Or(o.only("domain", "authority"), needs(strings.TrimSpace(o.Authority) != "", "give the authority: who allows this survey, and why")); err != nil {
			return runtime.Request{}, err
		}
		return osinttools.NewRequest(o.Domain, options)
	}
	return runtime.Request{}, errors.New("the kind must be incident, alert, file or osint")
}

func needs(given bool, otherwise string) error {
	if given {
		return nil
	}
	return errors.New(otherwise)
}

// only refuses a field that the kind would silently pass over.
func (o Order) only(fields ...string) error {
	names := []string{"text", "title", "service", "started_at", "paths", "domain", "authority"}
	for i, given := range []bool{o.Text != "", o.Title != "", o.Service != "", !o.StartedAt.IsZero(), len(o.Paths) > 0, o.Domain != "", o.Authority != ""} {
		if given && !slices.Contains(fields, names[i]) {
			return fmt.Errorf("the kind %s takes no %s, only: %s", o.Kind, names[i], strings.Join(fields, ", "))
		}
	}
	return nil
}

// structured matches the start of a payload in JSON or YAML.
var structured = regexp.MustCompile(`^(?:[\[\s]*\{|[a-z_]+:|Title:)`)

// clockSkew is how far ahead of the server's clock a caller's may be.
const clockSkew = 5 * time.Minute

func (d *Desk) page(o Order) (page incident.Page, err error) {
	if pasted := strings.TrimSpace(o.Text); pasted != "" {
		page, err = d.Incident.ReadPage(strings.NewReader(o.Text))
		if err != nil && !strings.Contains(pasted, "\n") && !structured.MatchString(pasted) {
			page, err = incidenttools.Retitle(incident.Page{}, pasted, "") // one line of plain words
			if o.Title != "" {
				page.Symptoms = []string{page.Title}
			}
		}
		if err != nil {
			return page, err
		}
	}
	if time.Until(o.StartedAt) > clockSkew {
		return page, fmt.Errorf("the start time, %s, is in the future; check its date and time zone", o.StartedAt.UTC().Format("2006-01-02 15:04 UTC"))
	}
	if !o.StartedAt.IsZero() {
		page.StartedAt = o.StartedAt.UTC()
	}
	return incidenttools.Retitle(page, o.Title, o.Service)
}

// Handoff rebuilds a session's handoff from its transcript.
func Handoff(store *sessions.Store, id string) (handoff.Handoff, error) {
	state, err := store.Read(id)
	if err != nil {
		return handoff.Handoff{}, err
	}
	return handoff.New(state)
}

// SaveHandoff builds a handoff and stores it. It returns the handoff even if it
// could not be stored.
func SaveHandoff(store *sessions.Store, state *sessions.SessionArtifactContext) (handoff.Handoff, error) {
	h, err := handoff.New(state)
	if err != nil {
		return h, err
	}
	content, err := h.Render(handoff.JSON)
	if err != nil {
		return h, err
	}
	return h, store.SaveHandoff(state.ID, content)
}
