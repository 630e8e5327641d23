package schema_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/client/llm/internal/schema"
)

func Example() {
	s, _ := schema.Parse([]byte(`{"$ref":"#/$defs/step","$defs":{"step":{"type":"object","required":["why"],
		"properties":{"why":{"type":"string","maxLength":400},"limit":{"type":"integer"}}}}}`))
	strict, _ := s.Strict()
	fmt.Printf("%s\n%s\n", s.Loose(), strict)
	// Output:
	// {"type":"object","properties":{"why":{"type":"string"},"limit":{"type":"integer"}},"required":["why"]}
	// {"type":"object","properties":{"why":{"type":"string"},"limit":{"anyOf":[{"type":"integer"},{"type":"null"}]}},"required":["why","limit"],"additionalProperties":false}
}

func parse(t *testing.T, text string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// holding is the schema of an object with one property, p.
func holding(p string, required bool) string {
	list := `[]`
	if required {
		list = `["p"]`
	}
	return `{"type":"object","properties":{"p":` + p + `},"required":` + list + `,"additionalProperties":false}`
}

func TestForms(t *testing.T) {
	const defs = `{"$defs":{"id":{"type":"string","pattern":"^e"},"tree":{"type":"array","items":{"$ref":"#/$defs/tree"}}},`
	const same, impossible = "=", ""
	for _, tt := range []struct{ given, loose, strict string }{
		{`{"type":"string","format":"uri","minLength":1,"default":"x"}`, `{"type":"string"}`, same},
		{`{"$ref":"#/$defs/id","description":"d"}`, `{"type":"string","description":"d"}`, same},
		{`{"allOf":[{"$ref":"#/$defs/id"}]}`, `{"type":"string"}`, same},
		{`{"type":"integer","minimum":0,"maximum":9007199254740993}`, `{"type":"integer","minimum":0,"maximum":9007199254740993}`, same},
		{`{"const":"x"}`, `{"enum":["x"]}`, `{"type":"string","enum":["x"]}`},
		{`{"type":["string","null"]}`, `{"type":["string","null"]}`, same},
		{`{"oneOf":[{"$ref":"#/$defs/id"},{"type":"null"}]}`, `{"anyOf":[{"type":"string"},{"type":"null"}]}`, same},
		{`{"type":"array","items":{"type":"number"},"maxItems":0}`, `{"type":"array","items":{"type":"number"},"maxItems":0}`, same},
		{`{"type":"array","items":{"type":"number"},"minItems":1,"maxItems":5000,"uniqueItems":true}`, `{"type":"array","items":{"type":"number"},"minItems":1}`, same},
		{
			`{"properties":{"pattern":{"type":"string"}},"anyOf":[{"required":["pattern"]}]}`,
			`{"properties":{"pattern":{"type":"string"}}}`,
			`{"type":"object","properties":{"pattern":{"anyOf":[{"type":"string"},{"type":"null"}]}},"required":["pattern"],"additionalProperties":false}`,
		},
		{`true`, `{}`, impossible},
		{`{"type":"object","additionalProperties":{"$ref":"#/$defs/id"}}`, `{"type":"object","additionalProperties":{"type":"string"}}`, impossible},
		{`{"$ref":"#/$defs/tree"}`, `{"type":"array","items":{}}`, impossible},
	} {
		s := parse(t, defs+holding(tt.given, true)[1:])
		if got := string(s.Loose()); got != holding(tt.loose, true) {
			t.Errorf("%s\nis loosely %s", tt.given, got)
		}
		if tt.strict == same {
			tt.strict = tt.loose
		}
		if got, ok := s.Strict(); ok != (tt.strict != impossible) || ok && string(got) != holding(tt.strict, true) {
			t.Errorf("%s\nis strictly %s, %t", tt.given, got, ok)
		}
	}
}

func TestOptionalChoicesGainOneNull(t *testing.T) {
	const want = `{"anyOf":[{"type":"string"},{"type":"null"}]}`
	for _, given := range []string{want, `{"anyOf":[{"type":"string"}]}`} {
		if got, _ := parse(t, holding(given, false)).Strict(); string(got) != holding(want, true) {
			t.Errorf("%s is strictly %s", given, got)
		}
	}
}

func TestARootOfChoicesIsNotStrict(t *testing.T) {
	if got, ok := parse(t, `{"anyOf":[`+holding(`{"type":"string"}`, true)+`]}`).Strict(); ok {
		t.Errorf("got %s", got)
	}
}

func TestDropOptionalNulls(t *testing.T) {
	s := parse(t, `{"required":["kept"],"properties":{"kept":true,"gone":true,"list":{"items":{"oneOf":[
		{"properties":{"tool":{"const":"a"},"x":true},"required":["x"]},
		{"properties":{"tool":{"const":"b"},"x":true}}]}}}}`)
	var value map[string]any
	err := json.Unmarshal([]byte(`{"kept":null,"gone":null,"unknown":null,"list":[{"tool":"a","x":null},{"tool":"b","x":null},null]}`), &value)
	if err != nil {
		t.Fatal(err)
	}
	s.DropOptionalNulls(value)
	const want = `{"kept":null,"list":[{"tool":"a","x":null},{"tool":"b"},null],"unknown":null}`
	if got, _ := json.Marshal(value); string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseRefuses(t *testing.T) {
	for given, says := range map[string]string{
		`{"type":`:                  "unexpected end",
		`{"type":7}`:                "cannot unmarshal",
		`{"$ref":"elsewhere.json"}`: "does not define",
	} {
		if _, err := schema.Parse([]byte(given)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %q", given, err, says)
		}
	}
}
