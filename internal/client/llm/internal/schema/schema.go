// Package schema rewrites a JSON Schema into the forms that model servers take.
//
// Both forms have no references, keep the order of properties, and leave out
// what breaks a grammar compiler or OpenAI's strict mode: patterns, formats,
// string lengths, long array bounds and every conditional keyword. So they
// admit more than the original, against which a reply must still be validated.
package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	orderedmap "github.com/wk8/go-ordered-map/v2"
)

// A grammar spells out each repetition, and fails to compile with too many.
const maxRepeat = 64

// Schema is a parsed schema. It is safe for concurrent use.
type Schema struct {
	text string
	root *node
}

type properties = orderedmap.OrderedMap[string, *node]

// node holds the keywords that are sent, and those that Parse resolves.
type node struct {
	Type        types           `json:"type,omitempty"`
	Description string          `json:"description,omitempty"`
	Enum        []any           `json:"enum,omitempty"`
	Minimum     json.Number     `json:"minimum,omitempty"`
	Maximum     json.Number     `json:"maximum,omitempty"`
	Items       *node           `json:"items,omitempty"`
	MinItems    int             `json:"minItems,omitempty"`
	MaxItems    *int            `json:"maxItems,omitempty"`
	Properties  *properties     `json:"properties,omitempty"`
	Required    []string        `json:"required,omitzero"`
	Additional  json.RawMessage `json:"additionalProperties,omitempty"`
	AnyOf       []*node         `json:"anyOf,omitempty"`

	Const       any              `json:"const,omitempty"`
	OneOf       []*node          `json:"oneOf,omitempty"`
	AllOf       []*node          `json:"allOf,omitempty"`
	Ref         string           `json:"$ref,omitempty"`
	Defs        map[string]*node `json:"$defs,omitempty"`
	Definitions map[string]*node `json:"definitions,omitempty"`
}

// UnmarshalJSON reads a boolean schema as one that admits anything.
func (n *node) UnmarshalJSON(data []byte) error {
	if s := string(data); s == "true" || s == "false" {
		return nil
	}
	type plain node
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return dec.Decode((*plain)(n))
}

// types is the "type" keyword, which is one name or a list.
type types []string

func (t *types) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*[]string)(t))
	}
	*t = types{""}
	return json.Unmarshal(data, &(*t)[0])
}

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// Parse reads a schema. An empty one admits any object.
func Parse(data []byte) (*Schema, error) {
	if len(data) == 0 {
		data = []byte(`{"type":"object"}`)
	}
	var text bytes.Buffer
	if err := json.Compact(&text, data); err != nil {
		return nil, fmt.Errorf("read the reply's schema: %w", err)
	}
	var root node
	if err := json.Unmarshal(text.Bytes(), &root); err != nil {
		return nil, fmt.Errorf("read the reply's schema: %w", err)
	}
	in := inliner{root: &root}
	simple := in.simplify(&root, nil)
	if in.dangling != "" {
		return nil, fmt.Errorf("the reply's schema refers to %q, which it does not define", in.dangling)
	}
	return &Schema{text: text.String(), root: simple}, nil
}

// String returns the original schema on one line.
func (s *Schema) String() string { return s.text }

// Loose returns the form for servers that compile a schema to a grammar.
func (s *Schema) Loose() json.RawMessage { return s.root.encode() }

func (n *node) encode() json.RawMessage {
	data, _ := json.Marshal(n) // every part of n was decoded from JSON
	return data
}

type inliner struct {
	root     *node
	dangling string
}

// simplify copies n with only the keywords that are sent. A reference that is
// already open is recursive, and becomes a schema that admits anything.
func (in *inliner) simplify(n *node, open []string) *node {
	if n == nil || slices.Contains(open, n.Ref) {
		return &node{}
	}
	var same *node
	if n.Ref != "" {
		same = in.simplify(in.find(n.Ref), append(open, n.Ref))
	} else if len(n.AllOf) == 1 && n.Properties == nil {
		same = in.simplify(n.AllOf[0], open)
	}
	if same != nil {
		same.Description = cmp.Or(n.Description, same.Description)
		if len(n.Enum) > 0 {
			same.Enum = n.Enum
		}
		return same
	}

	out := &node{Type: n.Type, Description: n.Description, Enum: n.Enum, Minimum: n.Minimum, Maximum: n.Maximum}
	if n.Const != nil {
		out.Enum = []any{n.Const}
	}
	if n.Items != nil {
		out.Items = in.simplify(n.Items, open)
	}
	out.MinItems = min(n.MinItems, maxRepeat)
	if n.MaxItems != nil && *n.MaxItems <= maxRepeat {
		out.MaxItems = n.MaxItems
	}
	var values node
	if bytes.HasPrefix(n.Additional, []byte("{")) && json.Unmarshal(n.Additional, &values) == nil {
		out.Additional = in.simplify(&values, open).encode()
	} else {
		out.Additional = n.Additional
	}
	if n.Properties == nil {
		for _, choice := range slices.Concat(n.AnyOf, n.OneOf) {
			out.AnyOf = append(out.AnyOf, in.simplify(choice, open))
		}
		return out
	}
	// Choices beside properties only narrow them, yet llama.cpp would read
	// the choices alone.
	out.Properties, out.Required = orderedmap.New[string, *node](), n.Required
	for p := n.Properties.Oldest(); p != nil; p = p.Next() {
		out.Properties.Set(p.Key, in.simplify(p.Value, open))
	}
	return out
}

func (in *inliner) find(ref string) *node {
	var target *node
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		target = in.root.Defs[name]
	} else if name, ok := strings.CutPrefix(ref, "#/definitions/"); ok {
		target = in.root.Definitions[name]
	} else if ref == "#" {
		target = in.root
	}
	if target == nil {
		in.dangling = ref
	}
	return target
}
