package sigma

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// A Source says where an event comes from, or which events a rule is for.
type Source struct{ Product, Category, Service string }

// covers reports whether every name that s gives is also other's.
func (s Source) covers(other Source) bool {
	return (s.Product == "" || s.Product == other.Product) &&
		(s.Category == "" || s.Category == other.Category) &&
		(s.Service == "" || s.Service == other.Service)
}

// A Rule is a detection or correlation rule that can be run. It is read-only.
type Rule struct {
	Index int // its place in [Engine.Rules]
	File  string
	Line  int

	ID, Name, Title, Author, Description string

	Level          string // informational, low, medium, high, critical or empty
	Status         string
	Tags           []string
	Techniques     []string // the ATT&CK ids among the tags, such as "T1110.001"
	FalsePositives []string
	Source         Source // empty for a correlation

	// Alerts is false for a rule that only feeds correlations: its matches are
	// not findings of their own.
	Alerts bool
	// Correlated is true for a rule that a correlation names: its matches must
	// reach a [Correlator].
	Correlated bool

	attributes  map[string]*yaml.Node
	detection   *expr
	packed      string // stands for detection until a rule from a pack is compiled
	correlation *correlation
	filter      *filter

	observed []int  // the fields that correlations read from its matches
	feeds    []feed // the correlations that its matches go to
}

// Key returns the rule's id, or else its name, or else its title.
func (r *Rule) Key() string { return cmp.Or(r.ID, r.Name, r.Title) }

func (r *Rule) isDetection() bool { return r.correlation == nil && r.filter == nil }

// Attribute decodes a top-level attribute that Rule has no field for, such as a
// custom one, into the pointer v. It leaves v alone if the rule has none.
func (r *Rule) Attribute(name string, v any) error {
	n := r.attributes[name]
	if n == nil {
		return nil
	}
	if err := n.Decode(v); err != nil {
		return fmt.Errorf("%s: attribute %q: %w", r.File, name, err)
	}
	return nil
}

// Literals returns strings in lower case, of which any event that a detection
// rule matches holds at least one. Some rules have none.
func (r *Rule) Literals() []string {
	if r.detection == nil {
		return nil
	}
	var all []string
	for _, c := range r.detection.needs() {
		for _, a := range c.atoms {
			all = append(all, a.Text)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Threshold returns the first number in a correlation's condition, and its
// timespan. Both are 0 for a detection rule.
func (r *Rule) Threshold() (limit float64, timespan time.Duration) {
	if r.correlation == nil {
		return 0, 0
	}
	if len(r.correlation.bounds) > 0 {
		limit = r.correlation.bounds[0].limit
	}
	return limit, r.correlation.span
}

// A Rejection is a rule, or the rest of a file, that cannot be run.
type Rejection struct {
	File      string
	Line      int    // where the rule starts; 0 if the fault is the file's
	ID, Title string // as far as they could be read
	Reason    string
}

// String gives the place, the title and the reason. It quotes the rule, so it
// is as untrusted as the rule is.
func (r Rejection) String() string {
	s := r.File
	if r.Line > 0 {
		s += fmt.Sprintf(":%d", r.Line)
	}
	if r.Title != "" {
		s += fmt.Sprintf(" (%s)", r.Title)
	}
	return s + ": " + r.Reason
}

func (r *Rule) rejection(err error) Rejection {
	return Rejection{File: r.File, Line: r.Line, ID: r.ID, Title: r.Title, Reason: err.Error()}
}

// parseRule fills r from one YAML document. After an error r still holds what
// could be read, to name the rule by.
func (p *parser) parseRule(r *Rule, doc *yaml.Node) error {
	attributes, err := entries(doc)
	if err != nil {
		return fmt.Errorf("not a Sigma rule: %w", err)
	}
	var bodies []entry
	for _, a := range attributes {
		switch a.key {
		case "detection", "correlation", "filter":
			bodies = append(bodies, a)
		default:
			err = cmp.Or(err, r.setAttribute(a))
		}
	}
	switch {
	case err != nil:
		return err
	case len(bodies) != 1:
		return faultAt(doc, `a rule needs exactly one of "detection", "correlation" and "filter"`)
	case r.Title == "" && r.Name == "" && r.ID == "":
		return faultAt(doc, "a rule needs a title")
	}
	r.Title = cmp.Or(r.Title, r.Name, r.ID)
	return p.parseBody(r, bodies[0])
}

func (p *parser) parseBody(r *Rule, body entry) (err error) {
	switch body.key {
	case "detection":
		r.detection, err = p.parseDetection(body.value)
	case "correlation":
		r.correlation, err = parseCorrelation(body.value, r.attributes["generate"])
	case "filter":
		r.filter, err = p.parseFilter(body.value)
	}
	return err
}

func (r *Rule) setAttribute(a entry) (err error) {
	switch a.key {
	case "id":
		r.ID, err = scalar(a.value)
	case "name":
		r.Name, err = scalar(a.value)
	case "title":
		r.Title, err = scalar(a.value)
	case "status":
		r.Status, err = scalar(a.value)
	case "description":
		r.Description, err = scalar(a.value)
	case "author":
		var authors []string
		authors, err = scalars(a.value)
		r.Author = strings.Join(authors, ", ")
	case "falsepositives":
		r.FalsePositives, err = scalars(a.value)
	case "tags":
		r.Tags, err = scalars(a.value)
		r.Techniques = techniques(r.Tags)
	case "level":
		r.Level, err = parseLevel(a.value)
	case "logsource":
		r.Source, err = parseSource(a.value)
	case "action":
		err = faultAt(a.value, "rule collections are Sigma 1; write each rule out in full")
	default:
		if r.attributes == nil {
			r.attributes = make(map[string]*yaml.Node)
		}
		r.attributes[a.key] = a.value
	}
	if err != nil {
		return fmt.Errorf("%s: %w", a.key, err)
	}
	return nil
}

func parseLevel(n *yaml.Node) (string, error) {
	level, err := scalar(n)
	switch level = strings.ToLower(level); level {
	case "", "informational", "low", "medium", "high", "critical":
		return level, err
	}
	return "", faultAt(n, "%q is not informational, low, medium, high or critical", level)
}

// parseSource refuses a key that it does not know, since a misspelt one would
// let the rule loose on every event.
func parseSource(n *yaml.Node) (s Source, err error) {
	if isNull(n) {
		return s, nil
	}
	names, err := entries(n)
	for _, e := range names {
		name, nameErr := scalar(e.value)
		err = cmp.Or(err, nameErr)
		if name = strings.ToLower(name); name == "any" {
			name = ""
		}
		switch e.key {
		case "product":
			s.Product = name
		case "category":
			s.Category = name
		case "service":
			s.Service = name
		case "definition", "description":
		default:
			return s, faultAt(e.value, "%q is not product, category, service or definition", e.key)
		}
	}
	return s, err
}

func techniques(tags []string) []string {
	var ids []string
	for _, tag := range tags {
		number, ok := strings.CutPrefix(strings.ToLower(tag), "attack.t")
		if ok && number != "" && strings.Trim(number, "0123456789.") == "" && !slices.Contains(ids, "T"+number) {
			ids = append(ids, "T"+number)
		}
	}
	return ids
}
