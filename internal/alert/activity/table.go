package activity

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/read/logs"
)

//go:embed tables words.txt
var files embed.FS

// Tables returns the tables as they are written, for a digest of them.
func Tables() fs.FS { return files }

// A section is the part of a product's table for some of its services.
type section struct {
	services patterns
	event    []string // the fields that name an event
	rows     []row
	kinds    []Kind

	actor, target []string // the fields for the rows that follow
}

// A row is one line of a table.
type row struct {
	kind          Kind
	events        patterns
	conditions    []condition
	actor, target []string
}

type condition struct {
	fields   []string
	patterns patterns
	negated  bool
}

// routine marks a row whose records are no activity, whatever later rows say.
const routine Kind = "routine"

// tables holds each product's sections, which are parsed when first needed.
var tables = sync.OnceValue(func() map[string]func() []*section {
	all := make(map[string]func() []*section)
	entries, _ := files.ReadDir("tables")
	for _, entry := range entries {
		all[strings.TrimSuffix(entry.Name(), ".txt")] = sync.OnceValue(func() []*section {
			text, _ := files.ReadFile("tables/" + entry.Name())
			sections, err := parseTable(string(text))
			if err != nil { // a test parses every table
				panic(fmt.Sprintf("activity: %s: %v", entry.Name(), err))
			}
			return sections
		})
	}
	return all
})

// findSection returns the sections for a source as one, or nil if it has none. The
// first of them says which field names the event.
func findSection(source logs.Source) (all *section) {
	if table := tables()[source.Product]; table != nil {
		for _, s := range table() {
			if s.services.matches(source.Service) {
				all = cmp.Or(all, &section{event: s.event})
				all.rows, all.kinds = append(all.rows, s.rows...), append(all.kinds, s.kinds...)
			}
		}
	}
	return all
}

var columnGap = regexp.MustCompile(`  +`)

func parseTable(text string) (sections []*section, err error) {
	for i, line := range strings.Split(text, "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			sections = append(sections, &section{services: parsePatterns(strings.Trim(line, "[]")), actor: []string{"$user"}})
		case sections == nil:
			err = errors.New("a [service] must come first")
		default:
			err = sections[len(sections)-1].addLine(columnGap.Split(line, -1))
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return sections, nil
}

func (s *section) addLine(columns []string) error {
	if len(columns) < 2 {
		return errors.New("columns are parted by two or more spaces")
	}
	if setting := map[string]*[]string{"event": &s.event, "actor": &s.actor, "target": &s.target}[columns[0]]; setting != nil {
		*setting = strings.Split(columns[1], "|")
		return nil
	}
	r := row{kind: Kind(columns[0]), events: parsePatterns(columns[1]), actor: s.actor, target: s.target}
	if r.kind != routine && !slices.Contains(Kinds(), r.kind) {
		return fmt.Errorf("%q is not a kind of activity", r.kind)
	}
	for _, column := range columns[2:] {
		if fields, ok := strings.CutPrefix(column, "actor:"); ok {
			r.actor = strings.Split(fields, "|")
		} else if fields, ok := strings.CutPrefix(column, "target:"); ok {
			r.target = strings.Split(fields, "|")
		} else if fields, values, ok := strings.Cut(column, "="); ok {
			fields, negated := strings.CutSuffix(fields, "!")
			r.conditions = append(r.conditions, condition{strings.Split(fields, "|"), parsePatterns(values), negated})
		} else {
			return fmt.Errorf("%q is not field=value, field!=value, actor:field or target:field", column)
		}
	}
	if s.rows = append(s.rows, r); r.kind != routine && !slices.Contains(s.kinds, r.kind) {
		s.kinds = append(s.kinds, r.kind)
	}
	return nil
}
