package verifiers

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"

	validator "github.com/santhosh-tekuri/jsonschema/v5"
)

type tree struct {
	Label    label            `json:"label"`
	Spare    *label           `json:"spare,omitempty" jsonschema:"nullable"`
	Branches []tree           `json:"branches,omitempty" jsonschema:"maxItems=2"`
	ByName   map[string]label `json:"by_name,omitempty"`
	Inline   struct {
		Size int `json:"size" jsonschema:"minimum=1"`
	} `json:"inline,omitzero"`
	Names  names           `json:"names,omitempty"`
	Mood   string          `json:"mood,omitempty" jsonschema:"enum=calm,enum=cross"`
	Counts map[int]int     `json:"counts,omitempty"`
	Raw    json.RawMessage `json:"raw,omitempty"`
	stamp
}

type names []string

type label struct {
	Text   string     `json:"text" jsonschema:"minLength=1"`
	Source netip.Addr `json:"source,omitzero"`
	Owner  *tree      `json:"owner,omitempty"`
}

type stamp struct {
	At time.Time `json:"at,omitzero"`
}

// byWholeSchema checks a document as an outside reader would, with the published schema.
func byWholeSchema(t *testing.T, schema *Schema, document string) []string {
	t.Helper()
	published, err := schema.JSON()
	if err != nil {
		t.Fatal(err)
	}
	compiler := validator.NewCompiler()
	compiler.AssertFormat = true
	if err := compiler.AddResource("mem://whole.json", bytes.NewReader(published)); err != nil {
		t.Fatal(err)
	}
	var value any
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		t.Fatal(err)
	}
	var invalid *validator.ValidationError
	if !errors.As(compiler.MustCompile("mem://whole.json").Validate(value), &invalid) {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(leaves(invalid))))
}

func TestPartsFindWhatThePublishedSchemaFinds(t *testing.T) {
	schema := SchemaOf(reflect.TypeFor[tree]())
	for document, fits := range map[string]bool{
		`{"label":{"text":"a"}}`: true,
		`{"label":{"text":"a","source":"::1"},"spare":null,"inline":{"size":1},"at":"2024-01-01T00:00:00Z"}`: true,
		`{"label":{"text":"a"},"names":["b"],"mood":"calm","counts":{"1":2},"raw":[null]}`:                   true,
		`{"label":{"text":"a"},"names":[1],"mood":"odd","counts":{"1":"2","x":1}}`:                           false,
		`{}`:                                     false,
		`[]`:                                     false,
		`{"label":null}`:                         false,
		`{"label":{"text":"","more":1}}`:         false,
		`{"label":{"text":"a","source":{}}}`:     false,
		`{"label":{"text":"a"},"spare":{}}`:      false,
		`{"label":{"text":"a"},"at":"soon"}`:     false,
		`{"label":{"text":"a"},"inline":{}}`:     false,
		`{"label":{"text":"a","owner":{"x":1}}}`: false,
		`{"label":{"text":"a"},"by_name":{"k":{"text":3}}}`:                     false,
		`{"label":{"text":"a"},"branches":[{"label":{"text":""}},{},{"at":1}]}`: false,
	} {
		got, err := schema.Validate([]byte(document))
		if want := byWholeSchema(t, schema, document); err != nil || !slices.Equal(got, want) || fits != (len(got) == 0) {
			t.Errorf("%s: got %q, %v; want %q", document, got, err, want)
		}
	}
}

func TestPartWithNoSchemaChecksNothing(t *testing.T) {
	type outer struct{ Inner struct{ C chan int } }
	if faults, err := SchemaOf(reflect.TypeFor[outer]()).Validate([]byte(`{"Inner":{}}`)); err == nil {
		t.Errorf("got %q and no error", faults)
	}
}
