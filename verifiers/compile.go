package verifiers

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v5"
)

// Compiling a schema costs a hundred times more than checking a document with it, so
// as little is compiled as can be. A struct is compiled alone, when a document first
// has one: where the published schema refers to its definition, the compiled one has
// this keyword. And its fields, most of which are alike, are each compiled only once.
const partKeyword = "x-part"

var (
	parts    sync.Map // from the keyword's value to a *Schema
	keywords sync.Map // from the JSON of a schema with nothing inside it to a *validator.Schema
)

// part checks a value against the schema of a named type.
type part struct{ schema *Schema }

// unbuilt carries the reason why a part has no schema through the validator,
// which takes no errors but its own.
type unbuilt struct{ error }

func compileParts(t reflect.Type) (*validator.Schema, error) {
	root := true
	reflected, err := reflectSchema(t, func(inner reflect.Type) *jsonschema.Schema {
		kind, first := inner.Kind(), root
		defined := kind == reflect.Struct || inner.Name() != "" && (kind == reflect.Slice || kind == reflect.Map || kind == reflect.Array)
		if root = false; first || !defined || inner == reflect.TypeFor[time.Time]() || inner == reflect.TypeFor[url.URL]() {
			return nil
		}
		name := fmt.Sprintf("%p", SchemaOf(inner))
		parts.Store(name, SchemaOf(inner))
		return referTo(name)
	})
	if err != nil {
		return nil, err
	}
	return assemble(reflected)
}

func referTo(name any) *jsonschema.Schema {
	return &jsonschema.Schema{Extras: map[string]any{partKeyword: name}}
}

// assemble compiles a schema's own keywords, and puts its members and items into the result.
func assemble(s *jsonschema.Schema) (*validator.Schema, error) {
	shell, closed := *s, s.AdditionalProperties == jsonschema.FalseSchema
	if shell.Properties, shell.Required, shell.Items = nil, nil, nil; !closed {
		shell.AdditionalProperties = nil
	}
	shared, err := compile(&shell)
	if err != nil {
		return nil, err
	}
	whole := *shared
	inside := func(s *jsonschema.Schema) *validator.Schema {
		assembled, failed := assemble(s)
		err = errors.Join(err, failed)
		return assembled
	}
	if whole.Required = s.Required; s.Properties != nil {
		whole.Properties = map[string]*validator.Schema{}
		for member := s.Properties.Oldest(); member != nil; member = member.Next() {
			whole.Properties[member.Key] = inside(member.Value)
		}
	}
	if s.Items != nil {
		if name, ok := s.Items.Extras[partKeyword]; ok && reflect.DeepEqual(s.Items, referTo(name)) {
			whole.Extensions = map[string]validator.ExtSchema{partKeyword: items(partNamed(name))}
		} else {
			whole.Items2020 = inside(s.Items)
		}
	}
	if s.AdditionalProperties != nil && !closed {
		whole.AdditionalProperties = inside(s.AdditionalProperties)
	}
	return &whole, err
}

func compile(s *jsonschema.Schema) (*validator.Schema, error) {
	if name, ok := s.Extras[partKeyword]; ok && len(s.Extras) == 1 {
		bare := *s
		bare.Extras = nil
		shared, err := compile(&bare)
		if err != nil {
			return nil, err
		}
		whole := *shared
		whole.Always, whole.Extensions = nil, map[string]validator.ExtSchema{partKeyword: partNamed(name)}
		return &whole, nil
	}
	document, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	if known, ok := keywords.Load(string(document)); ok {
		return known.(*validator.Schema), nil
	}
	const name = "mem://schema.json" // a relative name would put the working folder in messages
	compiler := validator.NewCompiler()
	compiler.AssertFormat = true
	compiler.LoadURL = func(url string) (io.ReadCloser, error) { return nil, fmt.Errorf("refusing to load %s", url) }
	compiler.RegisterExtension(partKeyword, nil, part{})
	if err := compiler.AddResource(name, bytes.NewReader(document)); err != nil {
		return nil, err
	}
	result, err := compiler.Compile(name)
	if err == nil {
		keywords.Store(string(document), result)
	}
	return result, err
}

func partNamed(name any) part {
	schema, _ := parts.Load(name)
	return part{schema.(*Schema)}
}

// Compile implements validator.ExtCompiler, for a part within a keyword such as oneOf.
func (part) Compile(_ validator.CompilerContext, given map[string]any) (validator.ExtSchema, error) {
	if name, ok := given[partKeyword]; ok {
		return partNamed(name), nil
	}
	return nil, nil
}

// Validate implements validator.ExtSchema.
func (p part) Validate(ctx validator.ValidationContext, value any) error {
	return ctx.Validate(p.compiled(), partKeyword, value, "")
}

func (p part) compiled() *validator.Schema {
	compiled, err := p.schema.compiled()
	if err != nil {
		panic(unbuilt{err})
	}
	return compiled
}

// items is a part for each item of a list. As a keyword of the list, it spares the validator a pass over each item.
type items part

// Validate implements validator.ExtSchema.
func (p items) Validate(ctx validator.ValidationContext, value any) error {
	var faults []error
	list, _ := value.([]any) // anything else fails the list's type
	for i, item := range list {
		if err := ctx.Validate(part(p).compiled(), partKeyword, item, strconv.Itoa(i)); err != nil {
			faults = append(faults, err)
		}
	}
	if faults == nil {
		return nil
	}
	return validator.ValidationError{}.Group(ctx.Error(partKeyword, "its items do not fit"), faults...)
}

// check gives a *validator.ValidationError if the value does not fit.
func (s *Schema) check(value any) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case unbuilt:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	compiled, err := s.compiled()
	if err != nil {
		return err
	}
	return compiled.Validate(value)
}
