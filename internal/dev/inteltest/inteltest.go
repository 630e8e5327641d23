// Package inteltest stands in for every service of package intel, on loopback.
//
// [Start] a server, [Server.Set] what the services know, and give the code
// under test [Server.Env]. The services check keys, and answer in their
// documented forms. Of a value that was not set they have no record.
package inteltest

import (
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/lookup/intel"
)

// Key is the key of every service. It must appear in no output.
const Key = "stand-in-" + "key-" + "5f3a9c"

// A Record is what the services know of one value. Each reads its own fields,
// and has no record if those are zero.
type Record struct {
	AbuseScore int // abuseipdb

	Malicious, Harmless int // virustotal's votes

	// Malware names a family. It lists the value with threatfox, urlhaus and
	// malwarebazaar, and is virustotal's label.
	Malware string
	// Contacts has threatfox list this indicator for a sample, and not the sample's hash.
	Contacts string

	Location     intel.Location      // ipapi
	Registration *intel.Registration // rdap and whois; set it for the registered domain
	Resolutions  []intel.Resolution  // passive_dns, served a hundred to a page

	// Raw replaces a service's reply, by the service's name. A raw "whois"
	// reply also takes the value's top-level domain out of the RDAP bootstrap.
	Raw map[string]string
	// Faults makes services fail for this value, by their names.
	Faults map[string]Fault
}

// A Fault is a way to fail. Where it can, the reply echoes the key.
type Fault string

// The faults.
const (
	RateLimited Fault = "rate limited" // for an hour
	Unavailable Fault = "unavailable"  // 503
	BadKey      Fault = "bad key"      // 401
	Hangs       Fault = "hangs"        // until the client gives up
	Malformed   Fault = "malformed"    // a gateway's page under status 200
	Oversized   Fault = "oversized"
)

// A Request is a value that a service was sent. Requests for the RDAP bootstrap
// name no value and are not recorded.
type Request struct {
	// Service is the Name of a source, but "rdap" or "whois" for registration.
	Service string
	Value   string
}

// A Server is safe for concurrent use.
type Server struct {
	web      *httptest.Server
	whois    net.Listener
	handlers sync.WaitGroup // of whois

	mu       sync.Mutex
	records  map[string]Record
	faults   map[string]Fault
	requests []Request
}

// Start starts a server, which the caller must close. Like httptest, it panics
// if it cannot listen.
func Start() *Server {
	s := &Server{records: map[string]Record{}, faults: map[string]Fault{}}
	mux := http.NewServeMux()
	for _, service := range services() {
		mux.Handle(service.pattern, s.handler(service))
	}
	mux.HandleFunc("GET /rdap/{file}", s.bootstrap)
	s.web = httptest.NewServer(mux)
	s.whois = httptest.NewUnstartedServer(nil).Listener
	s.handlers.Go(s.serveWHOIS)
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.web.CloseClientConnections()
	s.web.Close()
	s.whois.Close()
	s.handlers.Wait()
}

// Env returns the variables that point every source at s, with their keys.
// Delete a key to have its source skipped, but never a URL.
func (s *Server) Env() map[string]string {
	return map[string]string{
		"CASEBOOK_ABUSEIPDB_URL":     s.web.URL + "/abuseipdb",
		"CASEBOOK_VIRUSTOTAL_URL":    s.web.URL + "/virustotal",
		"CASEBOOK_THREATFOX_URL":     s.web.URL + "/threatfox",
		"CASEBOOK_URLHAUS_URL":       s.web.URL + "/urlhaus",
		"CASEBOOK_MALWAREBAZAAR_URL": s.web.URL + "/malwarebazaar",
		"CASEBOOK_IPAPI_URL":         s.web.URL + "/ipapi",
		"CASEBOOK_PASSIVE_DNS_URL":   s.web.URL + "/passive_dns",
		"CASEBOOK_RDAP_URL":          s.web.URL + "/rdap",
		"CASEBOOK_WHOIS_ADDR":        s.whois.Addr().String(),
		"ABUSEIPDB_API_KEY":          Key,
		"VIRUSTOTAL_API_KEY":         Key,
		"ABUSECH_AUTH_KEY":           Key,
		"IPAPI_KEY":                  Key,
		"MNEMONIC_API_KEY":           Key,
	}
}

// Getenv looks a variable up in [Server.Env].
func (s *Server) Getenv(name string) string { return s.Env()[name] }

// Set scripts the services for a canonical value.
func (s *Server) Set(value string, record Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records[value] = record
}

// Fail makes a service fail for every value, until it is given the fault "".
func (s *Server) Fail(service string, fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[service] = fault
}

// Requests returns what was sent so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// receive records a request and returns its script.
func (s *Server) receive(service, value string) (Record, Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, Request{service, value})
	record := s.records[value]
	if fault := record.Faults[service]; fault != "" {
		return record, fault
	}
	return record, s.faults[service]
}

// seen is when everything was reported or analysed.
func seen() time.Time { return time.Date(2026, time.March, 1, 10, 0, 0, 0, time.UTC) }
