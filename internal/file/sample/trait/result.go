package trait

import "strings"

// Identity says which file a sample is, and what it really is.
type Identity struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	SHA1   string `json:"sha1"`
	MD5    string `json:"md5"`
	// SSDeep is a similarity hash. A file of 4 KiB or less has none.
	SSDeep string `json:"ssdeep,omitempty"`
	// MIME and Description give the type, going by content alone.
	MIME        string `json:"mime"`
	Description string `json:"description"`
	// Traits are the ways in which the name misleads.
	Traits []Trait `json:"traits,omitempty"`
}

// Inspection is what was learnt from a sample and everything inside it.
type Inspection struct {
	Notes
	Facts Facts `json:"facts"`
	// Members are the parts that were looked into, at any depth.
	Members []Member `json:"members,omitempty"`
	Omitted Omitted  `json:"omitted,omitzero"`
	// Parts counts the sample and its members, but for archives, which only hold others.
	Parts int `json:"parts,omitempty"`
	// Unknown counts those of no known type, and FirstUnknown is the place of one.
	Unknown      int    `json:"unknown,omitempty"`
	FirstUnknown string `json:"first_unknown,omitempty"`
}

// Facts are plain measurements of the sample itself.
type Facts struct {
	// Entropy is in bits a byte, from 0 to 8.
	Entropy float64 `json:"entropy"`
	// Strings counts the runs of printable ASCII and UTF-16 text.
	Strings int `json:"strings"`
	// Members counts the parts found inside, at any depth.
	Members int      `json:"members,omitempty"`
	Program *Program `json:"program,omitempty"`
	Mail    *Mail    `json:"mail,omitempty"`
}

// Mail is what a message says of itself.
type Mail struct {
	From    string `json:"from,omitempty"`
	ReplyTo string `json:"reply_to,omitempty"`
	Subject string `json:"subject,omitempty"`
	// Checks are the results that the receiving server recorded, such as "spf=pass".
	Checks []string `json:"checks,omitempty"`
}

// Program describes a PE, ELF or Mach-O file.
type Program struct {
	Format   string    `json:"format"`
	Machine  string    `json:"machine"`
	Library  bool      `json:"library,omitempty"`
	DotNet   bool      `json:"dotnet,omitempty"`
	Sections []Section `json:"sections,omitempty"`
	Imports  int       `json:"imports"`
	// ImportHash is the imphash of a PE file.
	ImportHash string `json:"import_hash,omitempty"`
	// Signed and Signer are what the file claims. Neither is verified.
	Signed bool   `json:"signed,omitempty"`
	Signer string `json:"signer,omitempty"`
	// Overlay counts the bytes that follow everything the headers describe.
	Overlay int64 `json:"overlay,omitempty"`
}

// Section is a stretch of a program that is loaded into memory.
type Section struct {
	Name string `json:"name"`
	// Size is its length in the file.
	Size    int64   `json:"size"`
	Entropy float64 `json:"entropy"`
	// Access is "r--", "rw-", "r-x" or "rwx".
	Access string `json:"access"`
}

// Member is something that was found inside a sample and looked into.
type Member struct {
	Place  string `json:"place"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	MIME   string `json:"mime"`
}

// Holds reports whether an observation's place is m, or lies within it.
func (m Member) Holds(place string) bool {
	rest, ok := strings.CutPrefix(place, m.Place)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], "!:@"))
}

// Omitted counts what was left out to keep an inspection small. The traits
// left out never change the score, and a gap is left out only beside others.
type Omitted struct {
	Traits int `json:"traits,omitempty"`
	// Indicators is a lower bound.
	Indicators int `json:"indicators,omitempty"`
	Gaps       int `json:"gaps,omitempty"`
	Members    int `json:"members,omitempty"`
	Sections   int `json:"sections,omitempty"`
}

// Add appends what another analyser had to say.
func (n *Notes) Add(more Notes) {
	n.Traits = append(n.Traits, more.Traits...)
	n.Indicators = append(n.Indicators, more.Indicators...)
	n.Gaps = append(n.Gaps, more.Gaps...)
}
