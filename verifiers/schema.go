// Package verifiers decides whether an artifact may be checkpointed.
//
// [SchemaOf] reflects a JSON Schema from a Go type, so the two cannot drift. A
// field is required unless it is tagged omitempty or omitzero, and a nil slice,
// map or pointer in a required field fails. A [Rule] states what a schema
// cannot, and [Citations] is the rule that every artifact must pass.
package verifiers

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v5"
)

// Schema is the JSON Schema (draft 2020-12) of a Go type. Nothing is reflected
// or compiled before it is used. It is safe for concurrent use.
type Schema struct {
	document func() ([]byte, error)
	compiled func() (*validator.Schema, error)
	digest   func() string
}

var schemas sync.Map // reflect.Type to *Schema

// SchemaOf returns the schema of a type.
func SchemaOf(t reflect.Type) *Schema {
	if known, ok := schemas.Load(t); ok {
		return known.(*Schema)
	}
	s := &Schema{
		document: sync.OnceValues(func() ([]byte, error) { return publish(t) }),
		compiled: sync.OnceValues(func() (*validator.Schema, error) { return compileParts(t) }),
		digest:   sync.OnceValue(func() string { return digestOf(t) }),
	}
	known, _ := schemas.LoadOrStore(t, s)
	return known.(*Schema)
}

// JSON returns the schema's document, indented. The caller must not change it.
func (s *Schema) JSON() ([]byte, error) { return s.document() }

// Validate returns what is wrong with a JSON document, in a fixed order. The
// error is for a schema that could not be built, so that nothing was checked.
func (s *Schema) Validate(document []byte) (faults []string, err error) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var value any
	if fault := decoder.Decode(&value); fault != nil {
		return []string{"it is not JSON: " + fault.Error()}, nil //nolint:nilerr // the document is at fault, not the schema
	}
	if len(bytes.TrimSpace(document[decoder.InputOffset():])) > 0 {
		return []string{"it is not JSON: more follows its value"}, nil
	}
	var invalid *validator.ValidationError
	if err := s.check(value); !errors.As(err, &invalid) {
		return nil, err
	}
	faults = leaves(invalid)
	slices.Sort(faults)
	return slices.Compact(faults), nil
}

func publish(t reflect.Type) ([]byte, error) {
	reflected, err := reflectSchema(t, nil)
	if err != nil {
		return nil, err
	}
	document, err := json.MarshalIndent(reflected, "", "  ")
	return append(document, '\n'), err
}

// reflectSchema describes a type. standIn, unless nil, gives a schema for each type
// inside it that would have a definition.
func reflectSchema(t reflect.Type, standIn func(reflect.Type) *jsonschema.Schema) (_ *jsonschema.Schema, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the reflector panics on channels and functions
			err = fmt.Errorf("%s has no JSON Schema: %v", t, cause)
		}
	}()
	// Types of one name from two packages must not share a definition.
	owners := map[string]reflect.Type{}
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: standIn != nil, Namer: func(t reflect.Type) string {
		name := t.Name()
		for name != "" && owners[name] != nil && owners[name] != t {
			name += "_"
		}
		owners[name] = t
		return name
	}}
	reflector.Mapper = func(t reflect.Type) *jsonschema.Schema {
		if text := asText(t); text != nil || standIn == nil {
			return text
		}
		return standIn(t)
	}
	return reflector.ReflectFromType(t), nil
}

// asText describes a type that encodes as text, such as netip.Addr, which the
// reflector would take for an object.
func asText(t reflect.Type) *jsonschema.Schema {
	if t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) && !t.Implements(reflect.TypeFor[json.Marshaler]()) {
		return &jsonschema.Schema{Type: "string"}
	}
	return nil
}

func leaves(fault *validator.ValidationError) []string {
	if len(fault.Causes) == 0 {
		if fault.InstanceLocation == "" {
			return []string{message(fault)}
		}
		return []string{fault.InstanceLocation + ": " + message(fault)}
	}
	var faults []string
	for _, cause := range fault.Causes {
		faults = append(faults, leaves(cause)...)
	}
	return faults
}

// message sorts the surplus properties, which the validator lists in map order.
func message(fault *validator.ValidationError) string {
	list, surplus := strings.CutPrefix(fault.Message, "additionalProperties ")
	if !surplus {
		return fault.Message
	}
	names := strings.Split(strings.TrimSuffix(list, " not allowed"), ", ")
	slices.Sort(names)
	return "additionalProperties " + strings.Join(names, ", ") + " not allowed"
}
