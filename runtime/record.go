package runtime

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// maxMessage bounds a failure's message, which may quote a reply.
const maxMessage = 600

// record encodes a value from outside for the transcript, without our keys, if
// it fits its schema.
func (rt *Runtime) record(value any, schema *verifiers.Schema) (json.RawMessage, error) {
	raw, err := transcripts.Marshal(value)
	if err != nil {
		return nil, err
	}
	if len(rt.Secrets) > 0 {
		keys := slices.Clone(rt.Secrets)
		for _, key := range rt.Secrets {
			quoted, _ := transcripts.Marshal(key) // a string always encodes
			keys = append(keys, string(quoted[1:len(quoted)-1]))
		}
		raw = json.RawMessage(secrets.Without(string(raw), keys...))
	}
	return raw, fits(schema, raw)
}

func fits(schema *verifiers.Schema, raw json.RawMessage) error {
	faults, err := schema.Validate(raw)
	if err == nil && len(faults) > 0 {
		err = errors.New(strings.Join(faults, "; "))
	}
	return err
}

// mask removes our keys, and anything else that looks like a credential.
func (rt *Runtime) mask(s string) string { return secrets.MaskKnown(s, rt.Secrets...) }

// failure makes a fault fit to record: one bounded line with no key in it.
func (rt *Runtime) failure(code, message string) transcripts.Failure {
	return transcripts.Failure{Code: code, Message: text.Clip(text.Line(rt.mask(message)), maxMessage)}
}

// placed checks that each piece of evidence says what it is and where it is from.
func placed(evidence []artifacts.Evidence) error {
	for _, e := range evidence {
		if e.Kind == "" || e.Value == "" || e.Source == "" {
			return errors.New("a piece of its evidence lacks a kind, a value or a source")
		}
	}
	return nil
}
