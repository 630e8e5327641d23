// Package artifacts is the vocabulary that every investigation shares:
// evidence, finding, verdict, coverage and action, and the [Report] in which a
// step hands them on. It holds plain values and imports nothing of casebook's.
package artifacts

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// EvidenceID cites one piece of [Evidence]. The runtime finds an artifact's
// citations by this type, wherever in the artifact they are.
type EvidenceID string

// Evidence is one thing that a tool saw, and where. Only tools make evidence.
type Evidence struct {
	// ID follows from the content in a transcript, so it does not depend on the
	// order of calls. A handoff renumbers it e1, e2, … in order of citation.
	ID   EvidenceID `json:"id"`
	Tool string     `json:"tool"`
	// Step is the step whose call found it.
	Step  string `json:"step,omitempty"`
	Kind  string `json:"kind" jsonschema:"minLength=1"`
	Value string `json:"value" jsonschema:"minLength=1"`
	// Source is the place: a file and line, a query or a URL.
	Source string `json:"source" jsonschema:"minLength=1"`
	// Digest is the SHA-256 of the file that Source names, if it names one.
	Digest string `json:"digest,omitempty"`
	// Confidence, from 0 to 1, is how far a public source can be relied on.
	Confidence float64 `json:"confidence,omitempty" jsonschema:"minimum=0,maximum=1"`
	// Chart is the shape of a series.
	Chart *Chart `json:"chart,omitempty"`
}

// Chart is a few samples of a series, enough to draw it small.
type Chart struct {
	// From and To are the times of the first value and the last.
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	Values []float64 `json:"values" jsonschema:"minItems=1"`
	// Onset is the index of the value with which it moved.
	Onset int `json:"onset"`
}

// ContentID returns the id that follows from all that the evidence says.
func (e Evidence) ContentID() EvidenceID {
	sum := e.Fingerprint()
	if e.Digest != "" || e.Confidence != 0 || e.Chart != nil {
		detail, _ := json.Marshal(Evidence{Digest: e.Digest, Confidence: e.Confidence, Chart: e.Chart}) // what cannot be encoded is never recorded
		sum = fmt.Sprintf("%x", sha256.Sum256(append([]byte(sum), detail...)))
	}
	return EvidenceID("ev-" + sum[:12])
}

// Fingerprint is the SHA-256 of what was seen, where and by which tool. It is the
// same in every session that sees that thing.
func (e Evidence) Fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(e.Tool+"\x00"+e.Kind+"\x00"+e.Value+"\x00"+e.Source)))
}

// Claim is one sentence and the evidence that shows it.
type Claim struct {
	Text     string       `json:"text" jsonschema:"minLength=1"`
	Evidence []EvidenceID `json:"evidence,omitempty"`
}

// Cited makes a claim.
func Cited(text string, evidence ...EvidenceID) Claim { return Claim{Text: text, Evidence: evidence} }

// Support returns what the claims cite, in order and once each.
func Support(claims ...Claim) []EvidenceID {
	var ids []EvidenceID
	for _, claim := range claims {
		for _, id := range claim.Evidence {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// File names an input that is too big for the transcript, as it was when the
// session began.
type File struct {
	// Name is short, and is what evidence cites.
	Name string `json:"name"`
	// Path is absolute.
	Path string `json:"path"`
	Size int64  `json:"size"`
	// SHA256 covers the first Size bytes. It is empty if they could not be read.
	SHA256 string `json:"sha256,omitempty"`
	// Member is set for one file inside an archive, which the fields above then describe.
	Member string `json:"member,omitempty"`
}

// Lists names the user's blocklists and allowlists, by absolute path.
type Lists struct {
	Block []string `json:"block,omitempty"`
	Allow []string `json:"allow,omitempty"`
	// SHA256 covers all the files as they were when the session began.
	SHA256 string `json:"sha256,omitempty"`
}
