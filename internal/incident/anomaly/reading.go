package anomaly

import (
	"fmt"
	"strings"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// MaxSigns bounds a reading, which the transcript keeps.
const MaxSigns = 300

// Observed is what evidence shows of a system: its parts, its calls, and what was
// and was not wrong with them.
type Observed struct {
	Components []Component `json:"components,omitempty"`
	Calls      []Call      `json:"calls,omitempty"`
	Signs      []Sign      `json:"signs,omitempty"`
	Healthy    []Healthy   `json:"healthy,omitempty"`
	Starts     []Start     `json:"starts,omitempty"`
	Changes    []Change    `json:"changes,omitempty"`
	Settings   []Setting   `json:"settings,omitempty"`
}

// Add takes in what another source shows.
func (o *Observed) Add(more Observed) {
	o.Components, o.Calls = append(o.Components, more.Components...), append(o.Calls, more.Calls...)
	o.Signs, o.Healthy = append(o.Signs, more.Signs...), append(o.Healthy, more.Healthy...)
	o.Starts, o.Changes = append(o.Starts, more.Starts...), append(o.Changes, more.Changes...)
	o.Settings = append(o.Settings, more.Settings...)
}

// A Component is a service, a datastore, a proxy or a host, as one source knows it.
type Component struct {
	Name   string `json:"name"`
	Source Source `json:"source"`
	// Technology is the Name of a [Technology], if its metrics or its log show one.
	Technology string `json:"technology,omitempty"`
	// Addresses are where it listens, as host:port or :port.
	Addresses []string `json:"addresses,omitempty"`
	// Nodes are the hosts that it runs on.
	Nodes []string `json:"nodes,omitempty"`
	// Elsewhere says that it is in a namespace other than the page's.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// A Call says that one service depends on another. It has a Callee or a Peer.
type Call struct {
	Caller string `json:"caller"`
	Callee string `json:"callee,omitempty"`
	Peer   *Peer  `json:"peer,omitempty"`
	// Partial says that its source shows only some calls, so that another may be missing.
	Partial  bool                 `json:"partial,omitempty"`
	Evidence artifacts.EvidenceID `json:"evidence"`
}

// A Setting is an address in a configuration file. Whose it is shows only once the components are known.
type Setting struct {
	// Owners are its file's folders and stem, and what else may name the service that it is for.
	Owners []string `json:"owners"`
	// Keys are those above it, outermost first, which may name that service or the far end.
	Keys []string `json:"keys,omitempty"`
	// Address is host:port, a host or :port.
	Address string `json:"address"`
	// Technology is as in a [Peer].
	Technology string `json:"technology,omitempty"`
	// Listens says that it is where the service itself listens.
	Listens  bool                 `json:"listens,omitempty"`
	Evidence artifacts.EvidenceID `json:"evidence"`
}

// Healthy lists the symptoms that a service's metrics could have shown, and did not.
type Healthy struct {
	Service  string    `json:"service"`
	Symptoms []Symptom `json:"symptoms"`
	// Wholly says that none of its series moved.
	Wholly   bool                 `json:"wholly,omitempty"`
	Evidence artifacts.EvidenceID `json:"evidence"`
}

// A Start is a time at which one of a service's processes started.
type Start struct {
	Service string    `json:"service"`
	Time    time.Time `json:"time"`
	// Watched says that the source would have shown any later start as well.
	Watched  bool                 `json:"watched,omitempty"`
	Evidence artifacts.EvidenceID `json:"evidence"`
}

// A Change is one deployment, configuration change or commit.
type Change struct {
	Time    time.Time `json:"time"`
	Service string    `json:"service,omitempty"`
	Commit  bool      `json:"commit,omitempty"`
	// Areas are the repository and the folders in which a commit changed what runs.
	Areas []string `json:"areas,omitempty"`
	// Inert says that a commit changed only documents, tests or comments.
	Inert bool `json:"inert,omitempty"`
	// Diff quotes the start of what a commit changed.
	Diff        string `json:"diff,omitempty"`
	Version     string `json:"version,omitempty"`
	Previous    string `json:"previous,omitempty"`
	Summary     string `json:"summary,omitempty"`
	Status      string `json:"status,omitempty"`
	Environment string `json:"environment,omitempty"`
	// Remedy reverses a rollout.
	Remedy *Remedy `json:"remedy,omitempty"`

	Evidence artifacts.EvidenceID `json:"evidence"`
}

// A Citer records evidence, as the call of a tool does.
type Citer interface {
	Cite(artifacts.Evidence) artifacts.EvidenceID
}

// A Place cites the lines of one file, or the result of one query.
type Place struct {
	Citer Citer
	File  artifacts.File
}

// Cite records what stands at a line. Line 0 is the whole.
func (p Place) Cite(kind string, line int, value string) artifacts.EvidenceID {
	return p.CiteChart(kind, line, value, nil)
}

// CiteChart is Cite for a series.
func (p Place) CiteChart(kind string, line int, value string, chart *artifacts.Chart) artifacts.EvidenceID {
	source := strings.TrimSuffix(fmt.Sprintf("%s:%d", p.File.Name, line), ":0")
	return p.Citer.Cite(artifacts.Evidence{Kind: kind, Value: value, Source: source, Digest: p.File.SHA256, Chart: chart})
}
