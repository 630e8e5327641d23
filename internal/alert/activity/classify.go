package activity

import (
	"strings"

	"github.com/casebook/casebook/internal/read/logs"
)

// An Activity is what a record says was done. Its bytes are the record's, and
// last as long. It is zero for a record that no table lists.
type Activity struct {
	Kind   Kind
	Event  []byte // the source's own name for it, if it has one
	Actor  []byte // the account that did it, or that signed in
	Target []byte // the account, resource or program that it was done to
}

// A Classifier finds the activity of records. Its zero value is ready to use, and
// is for one goroutine.
type Classifier struct {
	sources []*lookup // so few that a search beats a map

	byWords map[string]Kind // for the sources that have no table

	events, values [][]byte
	folded         []byte
}

// A lookup is what a Classifier has learned of one source.
type lookup struct {
	source  logs.Source
	section *section          // nil if no table has one
	rows    map[string][]*row // by event name, those that could apply
}

// What a Classifier remembers is bounded, since a log can make up names.
const maxSources, maxNames, maxNameBytes = 64, 4096, 256

// Classify returns the activity of the first line of the source's table that fits
// the record. Failing that, a login or a wrong password is a [SignIn].
func (c *Classifier) Classify(r *logs.Record) Activity {
	if l := c.lookupFor(r.Source); l.section != nil {
		for _, event := range c.eventsOf(r, l.section) {
			if a := c.applyFirst(l.rowsFor(event), r); a.Kind != "" {
				a.Event = event
				return a
			}
		}
	} else if r.Source.Category == "" && (r.Format == logs.JSON || r.Format == logs.CSV || r.Format == logs.KeyValue) {
		if a := c.classifyByWords(r); a.Kind != "" {
			return a
		}
	}
	if r.Auth.Outcome != "" {
		return Activity{Kind: SignIn, Actor: r.User, Target: r.Host}
	}
	return Activity{}
}

// Lists reports whether the table of a source has a line for the named event.
func (c *Classifier) Lists(source logs.Source, event string) bool {
	l := c.lookupFor(source)
	return l.section != nil && len(l.rowsFor([]byte(event))) > 0
}

// Kinds returns the kinds that the table of a source can give.
func (c *Classifier) Kinds(source logs.Source) []Kind {
	if s := c.lookupFor(source).section; s != nil {
		return s.kinds
	}
	return nil
}

func (c *Classifier) lookupFor(source logs.Source) *lookup {
	for _, l := range c.sources {
		if l.source.Service == source.Service && l.source.Product == source.Product {
			return l
		}
	}
	if len(c.sources) == maxSources {
		c.sources = c.sources[:0]
	}
	source.Service = strings.Clone(source.Service) // it may be part of the record
	l := &lookup{source, findSection(source), make(map[string][]*row)}
	c.sources = append(c.sources, l)
	return l
}

func (l *lookup) rowsFor(event []byte) []*row {
	event = event[:min(len(event), maxNameBytes)]
	rows, ok := l.rows[string(event)]
	if ok {
		return rows
	}
	name := strings.ToLower(string(event))
	for i := range l.section.rows {
		if row := &l.section.rows[i]; row.events.matches(name) {
			rows = append(rows, row)
		}
	}
	if len(l.rows) == maxNames {
		clear(l.rows)
	}
	l.rows[string(event)] = rows
	return rows
}

// eventsOf returns the names of a record's events, of which most have one.
func (c *Classifier) eventsOf(r *logs.Record, s *section) [][]byte {
	const most = 16
	c.events = c.events[:0]
	for _, name := range s.event {
		c.events = append(c.events, c.valuesOf(r, name)...)
	}
	if len(c.events) == 0 {
		c.events = append(c.events, nil)
	}
	return c.events[:min(len(c.events), most)]
}

func (c *Classifier) applyFirst(rows []*row, r *logs.Record) Activity {
	for _, row := range rows {
		if a, ok := c.apply(row, r); ok {
			return a
		}
	}
	return Activity{}
}

func (c *Classifier) apply(row *row, r *logs.Record) (a Activity, ok bool) {
	for i := range row.conditions {
		if cond := &row.conditions[i]; c.finds(cond, r, &a) == cond.negated {
			return Activity{}, false
		}
	}
	if row.kind == routine {
		return Activity{}, true
	}
	if a.Kind = row.kind; a.Actor == nil {
		a.Actor = c.first(r, row.actor)
	}
	if a.Target == nil {
		a.Target = c.first(r, row.target)
	}
	return a, true
}

// finds reports whether any value of the condition's fields fits any of its
// patterns, and stores what that pattern captures in a. An empty value is no value.
func (c *Classifier) finds(cond *condition, r *logs.Record, a *Activity) bool {
	for _, name := range cond.fields {
		for _, value := range c.valuesOf(r, name) {
			if len(value) == 0 || !cond.patterns.mayStartWith(value[0]) {
				continue
			}
			c.folded = appendLower(c.folded[:0], value)
			for i := range cond.patterns {
				if cond.patterns[i].capture(c.folded, value, a) {
					return true
				}
			}
		}
	}
	return false
}

// first returns the first value of the named fields that is not a placeholder.
func (c *Classifier) first(r *logs.Record, names []string) []byte {
	for _, name := range names {
		for _, value := range c.valuesOf(r, name) {
			if len(value) > 0 && string(value) != "-" {
				return value
			}
		}
	}
	return nil
}

// valuesOf returns a field's values, which last until the next call.
func (c *Classifier) valuesOf(r *logs.Record, name string) [][]byte {
	switch c.values = c.values[:0]; name {
	case "$user":
		c.values = append(c.values, r.User)
	case "$program":
		c.values = append(c.values, r.Program)
	case "$message":
		c.values = append(c.values, r.Message)
	case "$record":
		c.values = append(c.values, r.Raw)
	default:
		c.values = r.AppendValues(c.values, name)
	}
	return c.values
}
