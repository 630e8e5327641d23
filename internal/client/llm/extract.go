package llm

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/client/llm/internal/schema"
)

const (
	calledTool    = "it answered with a native tool call, though none was offered"
	hitTokenLimit = "it reached the token limit"
)

var objectStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\s*["}]`) })

// object finds the JSON object in an answer. Its errors quote none of the
// answer, which is unverified and must not reach a handoff by that road.
func (s *service) object(a answer, want *schema.Schema) (json.RawMessage, *Error) {
	if a.cutOff() {
		return nil, s.fail(CutOff, hitTokenLimit)
	}
	value, err := extract(a.content)
	switch {
	case err != nil && a.calledTool:
		return nil, s.fail(Unsupported, calledTool)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, s.fail(CutOff, "it stops midway")
	case err != nil:
		return nil, s.fail(NotJSON, err.Error())
	}
	want.DropOptionalNulls(value)

	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(s.keys.maskValue(value)); err != nil {
		return nil, s.fail(NotJSON, err.Error())
	}
	return bytes.TrimSpace(out.Bytes()), nil
}

// extract decodes the one object that follows any reasoning, among any prose
// or code fences. Two are refused: one may be a quotation from the evidence.
func extract(content string) (map[string]any, error) {
	content = unfence(content)
	if !json.Valid([]byte(content)) { // else the tags are text inside a string
		if _, after, ok := strings.Cut(content, "</think>"); ok {
			content = unfence(after)
		} else if strings.HasPrefix(content, "<think>") {
			return nil, io.ErrUnexpectedEOF
		}
	}
	at := objectStart().FindStringIndex(content)
	switch {
	case content == "":
		return nil, errors.New("it is empty")
	case at == nil:
		return nil, errors.New("it holds none")
	case strings.HasSuffix(strings.TrimSpace(content[:at[0]]), "["):
		return nil, errors.New("it is a list")
	case strings.Contains(content[:at[0]], "{"):
		return nil, errors.New("its syntax is broken") // this would be an inner object
	}

	content = content[at[0]:]
	dec := json.NewDecoder(strings.NewReader(content))
	dec.UseNumber()
	var value map[string]any
	switch err := dec.Decode(&value); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, err
	case err != nil:
		return nil, errors.New("its syntax is broken")
	case objectStart().MatchString(content[dec.InputOffset():]):
		return nil, errors.New("it holds several")
	}
	return value, nil
}

func unfence(s string) string {
	s = strings.TrimSpace(s)
	s = strings.TrimPrefix(strings.TrimPrefix(s, "```json"), "```")
	return strings.TrimSpace(strings.TrimSuffix(s, "```"))
}

// maskValue hides keys in decoded JSON, where no escape can disguise them.
func (k keyring) maskValue(value any) any {
	switch v := value.(type) {
	case string:
		return k.mask(v, shortestSecret)
	case []any:
		for i := range v {
			v[i] = k.maskValue(v[i])
		}
	case map[string]any:
		masked := make(map[string]any, len(v))
		for name, member := range v {
			masked[k.mask(name, shortestSecret)] = k.maskValue(member)
		}
		return masked
	}
	return value
}
