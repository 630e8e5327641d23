// Package recorded decodes the JSON that a session has recorded. It gives what encoding/json
// gives, in half the time: a step decodes its input and earlier artifacts whenever it uses them.
package recorded

import (
	"bytes"
	"encoding/json"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// The quick decoder stops at its first error. encoding/json then has the last word, and words the error.
var (
	lenient = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))
	exact   = jsonv2.JoinOptions(lenient, jsonv2.RejectUnknownMembers(true))
)

// Decode passes over a member that into has no field for.
func Decode(raw []byte, into any) error {
	if jsonv2.Unmarshal(raw, into, lenient) == nil {
		return nil
	}
	return json.Unmarshal(raw, into)
}

// DecodeExactly takes such a member for an error.
func DecodeExactly(raw []byte, into any) error {
	if jsonv2.Unmarshal(raw, into, exact) == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
