// Package record is what the public sources say of a domain, as plain values.
// It does no I/O, so the steps that judge the records can import it.
package record

import (
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// A Kind says what a record's subject, datum and time mean.
type Kind string

// What the DNS says now. The subject is a name.
const (
	A     Kind = "a"     // an IPv4 address, of the name or at the end of its aliases
	AAAA  Kind = "aaaa"  // likewise for IPv6
	CNAME Kind = "cname" // the name that the subject is an alias of
	MX    Kind = "mx"    // a mail host, or "." if the domain takes no mail
	NS    Kind = "ns"    // a name server
	TXT   Kind = "txt"   // one record's strings, joined
	SOA   Kind = "soa"   // the primary name server
	CAA   Kind = "caa"   // the tag, a space and the value: "issue ca.example"
	DS    Kind = "ds"    // key tag, algorithm and digest type
	// DMARC is a policy at _dmarc below the subject. The subject is the domain
	// asked about or, if that has no policy, the nearest parent that has. CAA
	// is inherited in the same way.
	DMARC Kind = "dmarc"
	// DelegatedSPF is the SPF record of a name that the domain's own leads to.
	DelegatedSPF Kind = "delegated_spf"
	// UnreadSPF says that the server failed for such a name, which is the datum.
	UnreadSPF Kind = "unread_spf"

	NoName   Kind = "no_name"   // the subject does not exist; no datum
	NoRecord Kind = "no_record" // the datum is the kind that the subject lacks, such as "mx" or "dmarc"
	Wildcard Kind = "wildcard"  // every name below the subject answers; the datum is "*." and the subject
	Dangling Kind = "dangling"  // the subject, which may be a wildcard, is an alias of the datum, which does not exist
)

// What a registry says. The subject is the registered domain. A date is in
// Time, and in the datum as "2006-01-02".
const (
	Registrar    Kind = "registrar"
	Created      Kind = "created"
	Updated      Kind = "updated"
	Expires      Kind = "expires"
	Status       Kind = "status" // one status in RDAP's words: "client transfer prohibited"
	NameServer   Kind = "name_server"
	Unregistered Kind = "unregistered" // no datum
)

// What a scanner saw. The subject is an address.
const (
	Port     Kind = "port"     // its number
	Software Kind = "software" // a CPE name
	CVE      Kind = "cve"      // its id, in upper case
	Tag      Kind = "tag"      // such as "cdn" or "cloud"
	Hostname Kind = "hostname" // a name of the address, which may be anyone's
)

// What archives and indexes hold. The subject is the domain asked about.
const (
	Subdomain    Kind = "subdomain"     // a name below the subject; Time is the latest sighting, if the source gives one
	PastAddress  Kind = "past_address"  // an address that the subject once had; Time is the last sighting
	CodeMention  Kind = "code_mention"  // "owner/repository/path" of a public file that names the subject
	CodeSecret   Kind = "code_secret"   // a CodeMention again, if what looks like a credential is beside the name
	FirstCapture Kind = "first_capture" // of the home page; a date, as for a registry
	LastCapture  Kind = "last_capture"
	ArchivedPath Kind = "archived_path" // host and path, without a query: "www.example.com/.env"
)

// Nothing says that a source answered, and has no record of the subject. Its
// datum is the source's name.
const Nothing Kind = "nothing"

// A Record is one thing that one source says.
type Record struct {
	Kind Kind `json:"kind"`
	// Subject is the name or address that the record is about.
	Subject string `json:"subject"`
	// Data is the canonical datum. A host is in lower case, with no final dot.
	Data string    `json:"data,omitempty"`
	Time time.Time `json:"time,omitzero"`
	// Value is one printable line that holds subject and datum. It is the same
	// on every run until the fact changes: it has no TTL, serial or sighting.
	Value string `json:"value"`
	// Source is a URL without keys, or a query such as "dns example.com MX".
	Source string `json:"source"`
	// Confidence, from 0 to 1, is how far this kind of record can be trusted.
	Confidence float64 `json:"confidence"`
	// Evidence is left for the caller, who gives the record its id.
	Evidence artifacts.EvidenceID `json:"evidence,omitempty"`
}

// A Result is the answer to one look-up.
type Result struct {
	// Records is sorted by kind, subject and datum, bounded, and has no repeats.
	Records []Record `json:"records,omitempty"`
	// Gaps are the parts that failed. Each begins with the part's name and a
	// colon; for the DNS that is the kind asked for, as in "mx: ".
	Gaps []string `json:"gaps,omitempty"`
	// Omitted counts what the source has and a limit left out. Where the source
	// gives no total it is a lower bound.
	Omitted int `json:"omitted,omitempty"`
}
