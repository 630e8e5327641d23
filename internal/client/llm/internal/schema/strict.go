package schema

import (
	"encoding/json"
	"slices"

	orderedmap "github.com/wk8/go-ordered-map/v2"
)

// Strict returns the form for OpenAI's strict mode, in which every object is
// closed and an optional property is a required one that may be null. It
// reports false for what that mode cannot say: a root that is not an object,
// a map, or a value of any type.
func (s *Schema) Strict() (json.RawMessage, bool) {
	root, ok := s.root.strict()
	if !ok || root.Properties == nil {
		return nil, false
	}
	return root.encode(), true
}

func (n *node) strict() (*node, bool) {
	out := *n
	switch {
	case n.Properties != nil:
		out.Type = slices.Clone(n.Type)
		if len(out.Type) == 0 {
			out.Type = types{"object"}
		}
		out.Properties, out.Required, out.Additional = orderedmap.New[string, *node](), []string{}, json.RawMessage("false")
		for p := n.Properties.Oldest(); p != nil; p = p.Next() {
			value, ok := p.Value.strict()
			if !ok {
				return nil, false
			}
			if !slices.Contains(n.Required, p.Key) {
				value = value.orNull()
			}
			out.Properties.Set(p.Key, value)
			out.Required = append(out.Required, p.Key)
		}
	case len(n.AnyOf) > 0:
		out = node{Description: n.Description}
		for _, choice := range n.AnyOf {
			choice, ok := choice.strict()
			if !ok {
				return nil, false
			}
			out.AnyOf = append(out.AnyOf, choice)
		}
	case n.Items != nil:
		var ok bool
		out.Items, ok = n.Items.strict()
		return &out, ok
	case len(n.Type) == 0 && len(n.Enum) > 0:
		out.Type = types{"string"}
		return &out, !slices.ContainsFunc(n.Enum, func(v any) bool { _, ok := v.(string); return !ok })
	case len(n.Type) == 0 || slices.Contains(n.Type, "object") || slices.Contains(n.Type, "array"):
		return nil, false
	}
	return &out, true
}

func (n *node) orNull() *node {
	null := &node{Type: types{"null"}}
	switch {
	case n.nullable():
		return n
	case len(n.AnyOf) > 0:
		return &node{Description: n.Description, AnyOf: append(slices.Clone(n.AnyOf), null)}
	}
	return &node{AnyOf: []*node{n, null}}
}

func (n *node) nullable() bool {
	return slices.Contains(n.Type, "null") || slices.ContainsFunc(n.AnyOf, (*node).nullable)
}

// DropOptionalNulls removes from a decoded object, at any depth, each optional
// property that is null. Strict mode forces those, and models write them unasked.
func (s *Schema) DropOptionalNulls(object map[string]any) { s.root.dropNulls(object) }

func (n *node) dropNulls(value any) {
	if i := slices.IndexFunc(n.AnyOf, func(choice *node) bool { return choice.resembles(value) }); i >= 0 {
		n.AnyOf[i].dropNulls(value)
	}
	if list, ok := value.([]any); ok && n.Items != nil {
		for _, item := range list {
			n.Items.dropNulls(item)
		}
	}
	if object, ok := value.(map[string]any); ok && n.Properties != nil {
		for p := n.Properties.Oldest(); p != nil; p = p.Next() {
			if object[p.Key] == nil && !slices.Contains(n.Required, p.Key) {
				delete(object, p.Key)
			}
			p.Value.dropNulls(object[p.Key])
		}
	}
}

// resembles picks among choices, by property names and by enumerated strings.
func (n *node) resembles(value any) bool {
	if len(n.AnyOf) > 0 {
		return slices.ContainsFunc(n.AnyOf, func(choice *node) bool { return choice.resembles(value) })
	}
	object, ok := value.(map[string]any)
	if !ok || n.Properties == nil {
		_, isList := value.([]any)
		return isList && n.Items != nil
	}
	for name, member := range object {
		p, known := n.Properties.Get(name)
		if !known {
			return false
		}
		if s, ok := member.(string); ok && len(p.Enum) > 0 && !slices.Contains(p.Enum, any(s)) {
			return false
		}
	}
	return true
}
