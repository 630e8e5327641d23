// Package calls declares what the steps of a survey may ask, and its tools answer.
package calls

import (
	"time"

	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/runtime"
)

// Source is a question for someone else's public service.
type Source = runtime.Tool[Query, record.Result]

// The sources that need only the domain.
var (
	Records      = resolver("dns_records", "Reads a name's A, AAAA, CNAME, MX, NS, TXT, SOA, CAA, DS and DMARC records.")
	Registration = source("registration", "Reads the registration by RDAP, or else WHOIS.")
	Certificates = source("certificate_transparency", "Lists the names in the domain's public certificates.")
	PassiveDNS   = source("passive_dns", "Lists the names and addresses that DNS sensors have seen.")
	Wayback      = source("wayback", "Reads the first and last captures, hosts and telling paths in the Wayback Machine.")
	GitHub       = source("github_search", "Finds the places where public code names the domain.")
)

// The pivots, which need what those have found.
var (
	Resolve    = resolver("resolve_hosts", "Resolves all the names found, and tells wildcards and dangling aliases.")
	InternetDB = source("internetdb", "Reads the ports and CVEs that Shodan has seen at an address.")
)

func source(name, description string) Source {
	return Source{
		Name: name, Description: description, Reach: runtime.ThirdParty, Paid: true, Timeout: 3 * time.Minute,
		Sends: func(q Query) []string { return []string{q.Subject} },
	}
}

func resolver(name, description string) Source {
	s := source(name, description)
	s.To = func(q Query) string {
		if q.Resolver == "" {
			return ""
		}
		return "dns://" + q.Resolver
	}
	return s
}

// Query asks about a name or an address.
type Query struct {
	Subject string `json:"subject"`
	// Hosts are the names below Subject to resolve.
	Hosts    []string `json:"hosts,omitempty"`
	Resolver string   `json:"resolver,omitempty"`
}
