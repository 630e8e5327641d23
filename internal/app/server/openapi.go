package server

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
)

// The parts of OpenAPI 3.1 that describe this server.
type (
	description struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	components struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		SecuritySchemes map[string]map[string]string  `json:"securitySchemes"`
	}
	operation struct {
		ID          string              `json:"operationId"`
		Summary     string              `json:"summary"`
		Security    []map[string][]role `json:"security,omitempty"`
		Parameters  []parameter         `json:"parameters,omitempty"`
		RequestBody *content            `json:"requestBody,omitempty"`
		Responses   map[string]content  `json:"responses"`
	}
	parameter struct {
		Name        string            `json:"name"`
		In          string            `json:"in"`
		Description string            `json:"description"`
		Required    bool              `json:"required"`
		Schema      jsonschema.Schema `json:"schema"`
	}
	content struct {
		Description string           `json:"description"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema,omitempty"`
	}
)

// form is a request to start that comes with files.
type form struct {
	Request startRequest `json:"request"`
	Files   []string     `json:"file" jsonschema:"format=binary"`
}

func (s *server) describe(c *call) error {
	d := description{
		OpenAPI: "3.1.0", Info: map[string]string{"title": "casebook", "version": s.Version}, Paths: map[string]map[string]operation{},
		Components: components{
			Schemas:         map[string]*jsonschema.Schema{},
			SecuritySchemes: map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}},
		},
	}
	for _, r := range s.routes() {
		if d.Paths[r.path] == nil {
			d.Paths[r.path] = map[string]operation{}
		}
		d.Paths[r.path][strings.ToLower(r.method)] = d.operation(r)
	}
	encoded, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return writeJSON(c.w, http.StatusOK, json.RawMessage(strings.ReplaceAll(string(encoded), `"#/$defs/`, `"#/components/schemas/`)))
}

func (d description) operation(r route) operation {
	op := operation{ID: r.name, Summary: r.summary, Responses: map[string]content{
		"default": {Description: "Why not", Content: d.json(reflect.TypeFor[httpError]())},
	}}
	success := content{Description: http.StatusText(r.status), Content: map[string]media{r.media: {}}}
	if r.out != nil {
		success.Content = d.json(r.out)
	}
	op.Responses[strconv.Itoa(r.status)] = success
	if r.role != anyone {
		op.Security = []map[string][]role{{"token": {r.role}}}
	}
	if r.in != nil {
		op.RequestBody = &content{Description: r.summary, Content: d.json(r.in)}
	}
	if r.uploads {
		op.RequestBody.Content["multipart/form-data"] = d.json(reflect.TypeFor[form]())["application/json"]
	}
	word := jsonschema.Schema{Type: "string"}
	for _, p := range [][2]string{{"id", "A session's id, or a unique start or end of it"}, {"evidence", "Its id in the handoff, such as e1"}} {
		if strings.Contains(r.path, "{"+p[0]+"}") {
			op.Parameters = append(op.Parameters, parameter{Name: p[0], In: "path", Description: p[1], Required: true, Schema: word})
		}
	}
	if r.repeatable {
		op.Parameters = append(op.Parameters, parameter{Name: "Idempotency-Key", In: "header", Description: "The same request under the same key takes effect once", Schema: word})
	}
	for _, p := range r.query {
		op.Parameters = append(op.Parameters, parameter{Name: p[0], In: "query", Description: p[1], Schema: word})
	}
	return op
}

// json describes a body, and adds the types in it to the components. A reply may
// gain fields in a later release, so no schema forbids them.
func (d description) json(t reflect.Type) map[string]media {
	reflector := jsonschema.Reflector{Anonymous: true, AllowAdditionalProperties: true, Namer: func(t reflect.Type) string {
		if t.Name() == "" {
			return ""
		}
		return t.String() // with its package, since names recur
	}}
	schema := reflector.ReflectFromType(t)
	maps.Copy(d.Components.Schemas, schema.Definitions)
	schema.Definitions, schema.Version = nil, ""
	return map[string]media{"application/json": {schema}}
}
