// Package jsondiff names the first place where two JSON documents differ.
package jsondiff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Absent stands for a value that one of the documents lacks.
const Absent = "nothing"

// Difference is one place, such as report.findings[0].count, and its two values.
type Difference struct {
	Path, Old, New string
	// Others counts the further places that differ.
	Others int
}

type leaf struct{ path, value string }

// First compares two documents, whatever the order of their members. A changed
// value is named before one that came or went. It returns nil if they are equal.
func First(before, after []byte) (*Difference, error) {
	if bytes.Equal(before, after) {
		return nil, nil
	}
	was, err := flatten(before)
	if err != nil {
		return nil, err
	}
	is, err := flatten(after)
	if err != nil {
		return nil, err
	}
	unmatched := make(map[string]string, len(is))
	for _, l := range is {
		unmatched[l.path] = l.value
	}
	var changed, moved []Difference
	for _, l := range was {
		if value, ok := unmatched[l.path]; !ok {
			moved = append(moved, Difference{Path: l.path, Old: l.value, New: Absent})
		} else if value != l.value {
			changed = append(changed, Difference{Path: l.path, Old: l.value, New: value})
		}
		delete(unmatched, l.path)
	}
	for _, l := range is {
		if _, ok := unmatched[l.path]; ok {
			moved = append(moved, Difference{Path: l.path, Old: Absent, New: l.value})
		}
	}
	all := append(changed, moved...)
	if len(all) == 0 {
		return nil, nil
	}
	all[0].Others = len(all) - 1
	return &all[0], nil
}

// Extends reports whether after is before with nothing but further members in its objects.
func Extends(before, after []byte) bool {
	var was, is any
	return json.Unmarshal(before, &was) == nil && json.Unmarshal(after, &is) == nil && extends(was, is)
}

func extends(before, after any) bool {
	switch was := before.(type) {
	case map[string]any:
		is, ok := after.(map[string]any)
		for name, value := range was {
			ok = ok && extends(value, is[name])
		}
		return ok
	case []any:
		is, ok := after.([]any)
		return ok && slices.EqualFunc(was, is, extends)
	}
	return before == after
}

// flatten lists a document's scalars and empty containers in the order written.
func flatten(document []byte) ([]leaf, error) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	return appendLeaves(nil, decoder, "")
}

func appendLeaves(leaves []leaf, decoder *json.Decoder, path string) ([]leaf, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	open, container := token.(json.Delim)
	if !container || !decoder.More() {
		leaves = append(leaves, leaf{strings.TrimPrefix(path, "."), spell(token)})
	}
	if !container {
		return leaves, nil
	}
	for i := 0; decoder.More(); i++ {
		child := fmt.Sprintf("%s[%d]", path, i)
		if open == '{' {
			name, err := decoder.Token()
			if err != nil {
				return nil, err
			}
			child = fmt.Sprintf("%s.%s", path, name)
		}
		if leaves, err = appendLeaves(leaves, decoder, child); err != nil {
			return nil, err
		}
	}
	_, err = decoder.Token()
	return leaves, err
}

func spell(token json.Token) string {
	switch token {
	case nil:
		return "null"
	case json.Delim('{'):
		return "{}"
	case json.Delim('['):
		return "[]"
	}
	if s, ok := token.(string); ok {
		return fmt.Sprintf("%q", s)
	}
	return fmt.Sprint(token)
}
