package verifiers

import (
	"crypto/sha256"
	"encoding"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
)

// Digest changes whenever the schema's JSON names, types or constraints do, and
// not when a Go type or field is only renamed. It is far cheaper than [Schema.JSON].
func (s *Schema) Digest() string { return s.digest() }

func digestOf(t reflect.Type) string {
	h := sha256.New()
	describe(h, t, nil)
	return fmt.Sprintf("%x", h.Sum(nil)[:8])
}

// describe writes a type's encoded shape. within lists the structs around it.
func describe(w io.Writer, t reflect.Type, within []reflect.Type) {
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		_, _ = io.WriteString(w, t.Name()+";")
	case slices.Contains(within, t):
		fmt.Fprintf(w, "^%d;", slices.Index(within, t))
	case kind == reflect.Struct:
		_, _ = io.WriteString(w, "{")
		for field := range t.Fields() {
			if tag := field.Tag.Get("json"); tag != "-" && (field.IsExported() || field.Anonymous) {
				if (tag == "" || tag[0] == ',') && !field.Anonymous {
					tag = field.Name + tag
				}
				_, _ = io.WriteString(w, tag+" "+field.Tag.Get("jsonschema")+":")
				describe(w, field.Type, append(within, t))
			}
		}
		_, _ = io.WriteString(w, "}")
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		_, _ = io.WriteString(w, kind.String()+" ")
		describe(w, t.Elem(), within)
	default:
		_, _ = io.WriteString(w, kind.String()+";")
	}
}
