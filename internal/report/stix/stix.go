// Package stix makes the few kinds of STIX 2.1 object that a handoff needs.
// Every id follows from its arguments, so a platform that is given a case twice
// holds it once.
//
// A library would bring the whole standard for a handful of structs.
package stix

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/casebook/casebook/internal/threat/indicator"
)

const specVersion = "2.1"

// Bundle is a STIX document.
type Bundle struct {
	Type    string   `json:"type"`
	ID      string   `json:"id"`
	Objects []Object `json:"objects"`
}

// Object has the properties of every kind in use. Each kind sets its own.
type Object struct {
	Type        string `json:"type"`
	SpecVersion string `json:"spec_version"`
	ID          string `json:"id"`
	CreatedBy   string `json:"created_by_ref,omitempty"`
	Created     string `json:"created,omitempty"`
	Modified    string `json:"modified,omitempty"`

	Name        string      `json:"name,omitempty"`
	Description string      `json:"description,omitempty"`
	Labels      []string    `json:"labels,omitempty"`
	Confidence  int         `json:"confidence,omitempty"`
	References  []Reference `json:"external_references,omitempty"`

	// Of an identity.
	IdentityClass string `json:"identity_class,omitempty"`
	// Of a report.
	Published string   `json:"published,omitempty"`
	Objects   []string `json:"object_refs,omitempty"`
	// Of an indicator.
	IndicatorTypes []string `json:"indicator_types,omitempty"`
	Pattern        string   `json:"pattern,omitempty"`
	PatternType    string   `json:"pattern_type,omitempty"`
	ValidFrom      string   `json:"valid_from,omitempty"`
	// Of an attack pattern.
	Phases []Phase `json:"kill_chain_phases,omitempty"`
	// Of a relationship.
	Relationship string `json:"relationship_type,omitempty"`
	Source       string `json:"source_ref,omitempty"`
	Target       string `json:"target_ref,omitempty"`
	// Of an observable.
	Value  string            `json:"value,omitempty"`
	Hashes map[string]string `json:"hashes,omitempty"`
}

// Reference points at something outside STIX.
type Reference struct {
	Source      string `json:"source_name"`
	ID          string `json:"external_id"`
	URL         string `json:"url,omitempty"`
	Description string `json:"description,omitempty"`
}

// Phase is a step of a kill chain.
type Phase struct {
	Chain string `json:"kill_chain_name"`
	Name  string `json:"phase_name"`
}

// ID makes an id from a key. It has the form of a random UUID, as STIX asks of
// all but observables.
func ID(kind, key string) string {
	return kind + "--" + uuid.NewHash(sha256.New(), uuid.Nil, []byte(kind+"\x00"+key), 4).String()
}

// Time writes a timestamp with the three decimals that STIX requires.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// New begins a domain object or a relationship.
func New(kind, key string, created, modified time.Time) Object {
	if modified.Before(created) { // the clock was set back
		modified = created
	}
	return Object{Type: kind, SpecVersion: specVersion, ID: ID(kind, key), Created: Time(created), Modified: Time(modified)}
}

// Observable returns the object of an indicator, under the id that every producer
// gives it, and the pattern that matches it.
func Observable(i indicator.Indicator) (o Object, pattern string) {
	o = Object{SpecVersion: specVersion, Value: i.Value}
	property := "value"
	switch i.Type {
	case indicator.IP:
		if o.Type = "ipv4-addr"; strings.Contains(i.Value, ":") {
			o.Type = "ipv6-addr"
		}
	case indicator.Domain:
		o.Type = "domain-name"
	case indicator.URL:
		o.Type = "url"
	case indicator.Email:
		o.Type = "email-addr"
	case indicator.MD5, indicator.SHA1, indicator.SHA256:
		algorithm := strings.Replace(strings.ToUpper(string(i.Type)), "SHA", "SHA-", 1)
		o.Type, o.Value, o.Hashes, property = "file", "", map[string]string{algorithm: i.Value}, "hashes.'"+algorithm+"'"
	}

	var key bytes.Buffer
	encoder := json.NewEncoder(&key)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct { // strings into a buffer cannot fail
		Value  string            `json:"value,omitempty"`
		Hashes map[string]string `json:"hashes,omitempty"`
	}{o.Value, o.Hashes})
	o.ID = o.Type + "--" + uuid.NewSHA1(uuid.MustParse("00abedb4-aa42-466c-9c01-fed23315a9b7"), bytes.TrimSpace(key.Bytes())).String()
	return o, fmt.Sprintf("[%s:%s = '%s']", o.Type, property, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(i.Value))
}
