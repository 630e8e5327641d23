package page

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// maxUnknown bounds the notes on one object's unknown fields.
const maxUnknown = 10

// field is a known key and the way to store its value.
type field struct {
	names string // the key, then any synonyms, separated by spaces
	set   func(name string, n *yaml.Node) error
}

func into[T any](target *T, read func(string, *yaml.Node) (T, error)) func(string, *yaml.Node) error {
	return func(name string, n *yaml.Node) (err error) {
		*target, err = read(name, n)
		return err
	}
}

// decoder gathers the notes on one page.
type decoder struct {
	locale timestamp.Locale
	notes  []string
}

func (d *decoder) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

// object stores the members of n. prefix is the path to n, for messages.
func (d *decoder) object(prefix string, n *yaml.Node, fields []field) error {
	seen := map[string]int{}
	filled := make([]bool, len(fields))
	unknown := 0
	for pair := range slices.Chunk(members(n), 2) {
		key, value := pair[0], single(pair[1])
		folded := fold(key.Value)
		if first, ok := seen[folded]; ok && folded != "" {
			return faultAt(key, quote(prefix+key.Value), "is given twice, first on line %d; keep one", first)
		}
		seen[folded] = key.Line
		i, name := lookup(fields, func(known string) bool { return known == folded })
		switch {
		case absent(value):
		case i < 0:
			if unknown++; unknown <= maxUnknown {
				d.unknown(prefix, key, fields)
			}
		case filled[i]:
			d.note("The page's %s%s was ignored, because an earlier field says the same kind of thing.", prefix, name)
		default:
			filled[i] = true
			if err := fields[i].set(prefix+name, value); err != nil {
				return err
			}
		}
	}
	if unknown > maxUnknown {
		d.note("The page has %s, also ignored.", text.Count(unknown-maxUnknown, "more unknown field"))
	}
	return nil
}

// members returns the keys and values of n, with those that YAML's << merges in.
func members(n *yaml.Node) []*yaml.Node {
	var all, merged []*yaml.Node
	has := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		if value := single(pair[1]); pair[0].Tag == "!!merge" && value.Kind == yaml.MappingNode {
			merged = append(merged, members(value)...)
		} else {
			all, has[fold(pair[0].Value)] = append(all, pair...), true
		}
	}
	for pair := range slices.Chunk(merged, 2) {
		if !has[fold(pair[0].Value)] {
			all = append(all, pair...)
		}
	}
	return all
}

func (d *decoder) unknown(prefix string, key *yaml.Node, fields []field) {
	end := "."
	if i, name := lookup(fields, func(known string) bool { return near(fold(key.Value), known) }); i >= 0 {
		end = "; did you mean " + name + "?"
	}
	d.note("The page's unknown field %s was ignored%s", quote(prefix+key.Value), end)
}

// lookup returns the first field with a folded name that matches, or -1.
func lookup(fields []field, match func(string) bool) (int, string) {
	for i, f := range fields {
		for name := range strings.FieldsSeq(f.names) {
			if match(fold(name)) {
				return i, name
			}
		}
	}
	return -1, ""
}

// fold drops case and separators, so that startedAt and "Started At" agree.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// near reports whether typed is known cut short, or differs from it in one
// stretch of at most two letters.
func near(typed, known string) bool {
	if len(typed) >= 4 && (strings.HasPrefix(known, typed) || strings.HasSuffix(known, typed)) {
		return true
	}
	if len(typed) < 4 {
		return false
	}
	for typed != "" && known != "" && typed[0] == known[0] {
		typed, known = typed[1:], known[1:]
	}
	for typed != "" && known != "" && typed[len(typed)-1] == known[len(known)-1] {
		typed, known = typed[:len(typed)-1], known[:len(known)-1]
	}
	return len(typed) <= 2 && len(known) <= 2
}

func quote(s string) string { return fmt.Sprintf("%q", text.Clip(s, 60)) }
