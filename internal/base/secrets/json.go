package secrets

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// MaskJSON applies [Mask] to every string value of a JSON document, and masks
// a string whole where the name of its member says that it is a secret. Every
// other byte stays as it is, so member names, order and numbers are kept.
func MaskJSON(doc []byte) ([]byte, error) {
	if err := json.Unmarshal(doc, new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("mask secrets in JSON: %w", err)
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	scopes := []scope{{}}
	for i := 0; i < len(doc); i++ {
		in := &scopes[len(scopes)-1]
		switch doc[i] {
		case '{':
			scopes = append(scopes, scope{})
		case '[':
			scopes = append(scopes, scope{member: in.member})
		case '}', ']':
			scopes = scopes[:len(scopes)-1]
		case '"':
			literal := doc[i : i+literalLen(doc[i:])]
			i += len(literal) - 1
			var value string
			if err := json.Unmarshal(literal, &value); err != nil {
				return nil, fmt.Errorf("mask secrets in JSON: %w", err)
			}
			if bytes.HasPrefix(bytes.TrimLeft(doc[i+1:], " \t\r\n"), []byte(":")) {
				in.member = value
			} else if clean := in.mask(value); clean != value {
				if err := enc.Encode(clean); err != nil {
					return nil, fmt.Errorf("mask secrets in JSON: %w", err)
				}
				out.Truncate(out.Len() - len("\n"))
				continue
			}
			out.Write(literal)
			continue
		}
		out.WriteByte(doc[i])
	}
	return out.Bytes(), nil
}

// scope is an open object or array.
type scope struct {
	member string // the name that the next value stands under
	label  string // NAME, after {"name": NAME, as in a container's environment
}

func (in *scope) mask(value string) string {
	name := in.member
	switch flat := flatten(name); {
	case flat == "name" || flat == "key":
		in.label = value
	case flat == "value":
		name = in.label
	case hasSuffix(flat, "authorization", "cookie"):
		if line, ok := strings.CutPrefix(Mask(name+": "+value), name+": "); ok {
			return line
		}
	}
	if kindOf(name) != ordinary && !harmless(name, value) {
		return marker
	}
	return Mask(value)
}

// literalLen returns the length of the valid string literal that opens doc.
func literalLen(doc []byte) int {
	i := 1
	for ; doc[i] != '"'; i++ {
		if doc[i] == '\\' {
			i++
		}
	}
	return i + 1
}
