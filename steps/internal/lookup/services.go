// Package lookup is how any investigation holds an indicator against the user's
// lists and asks outside services about it, and what it makes of their answers.
// It is no investigation itself. Package tools does the asking.
package lookup

import (
	"time"

	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Service is a tool that looks up one indicator. Each service is a tool of its
// own, so that each has its own permission decision and its own coverage.
type Service struct {
	runtime.Tool[Query, Answer]
	// types lists the types of indicator that it knows.
	types []indicator.Type
}

// Query asks a service about an indicator.
type Query struct {
	artifacts.Indicator
	// Subject says that the user gave the indicator as the whole case. Any other
	// comes from a log or a file, and goes only to a service that was turned on.
	Subject bool `json:"subject,omitempty"`
}

func service(name, description string, types ...indicator.Type) Service {
	return Service{types: types, Tool: runtime.Tool[Query, Answer]{
		Name: name, Description: description, Reach: runtime.ThirdParty, Paid: true, Timeout: 8 * time.Minute,
		Sends: func(q Query) []string { return []string{q.Value} },
		OptIn: func(q Query) bool { return !q.Subject },
	}}
}

// The services that give context.
var (
	Location     = service("ip_lookup", "Finds an address's country and network, in your MMDB file or else at ipapi.co.", indicator.IP)
	Registration = service("whois_lookup", "Reads a registration by RDAP, or else WHOIS.", indicator.IP, indicator.Domain)
	PassiveDNS   = service("passive_dns", "Lists the DNS answers that sensors have seen.", indicator.IP, indicator.Domain)
)

// Reputation returns the services that say whether an indicator is known to be bad.
func Reputation() (all []Service) {
	for _, l := range intel.Listings() {
		all = append(all, service(l.Name, l.Description, l.Types...))
	}
	return all
}

// Answer is what one service said of one indicator.
type Answer struct {
	// Risk is empty unless the service holds the indicator to be bad.
	Risk artifacts.Severity `json:"risk,omitempty" jsonschema:"enum=low,enum=medium,enum=high"`
	// Facts are what it said, the most telling first.
	Facts []artifacts.Claim `json:"facts" jsonschema:"minItems=1"`
	// Registered is when a domain was registered.
	Registered time.Time `json:"registered,omitzero"`
}
