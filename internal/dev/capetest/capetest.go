// Package capetest is a CAPEv2 sandbox on loopback that runs nothing. It
// follows the real API, oddities included, and can misbehave on request.
package capetest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Token is what the server requires of every request.
const Token = "capetest-5f2b9c41d7e8"

// Reports to serve. Each holds only what a test is likely to look at.
const (
	// Harmless is a program that ran and did nothing of note.
	Harmless = `{"info":{"id":1},"malscore":0.5,"malstatus":"Clean",
"signatures":[{"name":"queries_locale","description":"Reads the system's language","severity":1,"confidence":100,"categories":["discovery"]}],
"behavior":{"processes":[{"process_id":2040,"calls":[]}],"summary":{}},
"network":{"hosts":[{"ip":"198.51.100.80","ports":[80]}],"domains":[{"domain":"ctldl.windowsupdate.com","ip":"198.51.100.80"}]}}`

	// Malicious is a program of the family Demo that persists and calls
	// c2.example.com at 203.0.113.9.
	Malicious = `{"info":{"id":1},"malscore":10,"malstatus":"Malicious","detections":[{"family":"Demo","details":[{"Yara":"0a1b"}]}],
"signatures":[{"name":"persistence_autorun","description":"Installs itself to run at sign-in","severity":3,"confidence":100,"categories":["persistence"],"data":[]}],
"ttps":[{"signature":"persistence_autorun","ttps":["T1547.001","U1206"],"mbcs":["F0012"]}],
"behavior":{"processes":[{"process_id":2040,"calls":[{"api":"RegSetValueExW"}]}],"summary":{"write_keys":["HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Run\\demo"]}},
"network":{"hosts":[{"ip":"203.0.113.9","ports":[80]}],"domains":[{"domain":"c2.example.com","ip":"203.0.113.9"}],"http":[{"uri":"http://c2.example.com/gate"}]}}`

	// NeverRan is a sample that the guest could not start.
	NeverRan = `{"info":{"id":1},"malscore":0,"malstatus":"Failed","signatures":[],"behavior":{"processes":[]},"debug":{"errors":["Unable to execute the initial process"]}}`
)

// Results are what every task produces.
type Results struct {
	// Report is JSON. The default is [Harmless].
	Report string
	// Capture and Memory are absent if nil.
	Capture, Memory []byte
	// Status is how a task ends. The default is "reported".
	Status string
	// Members is how many tasks a submission starts, as an archive does. The
	// default is 1.
	Members int
	// Recovered is how many of the first tasks end as "recovered". With more Members
	// than that, the next one stands for the task that replaced them.
	Recovered int
}

// A Task is a submission that the server accepted.
type Task struct {
	ID                       int
	Name, SHA256, Tag, Route string
	Memory                   bool

	polls int
}

// A Server is safe for concurrent use, and closes when its test ends.
type Server struct {
	URL string

	closing chan struct{}

	mu          sync.Mutex
	results     Results
	tasks       []Task
	submissions int
	delay       int
	throttled   int
	lose        bool
	hold        *hold
}

type hold struct{ arrived, released chan struct{} }

// New starts a server.
func New(tb testing.TB, results Results) *Server {
	s := &Server{results: results, closing: make(chan struct{})}
	server := httptest.NewServer(s.routes())
	s.URL = server.URL
	tb.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	return s
}

// Env returns the settings of a client that polls quickly.
func (s *Server) Env() map[string]string {
	return map[string]string{"CAPE_URL": s.URL, "CAPE_TOKEN": Token, "CAPE_POLL_INTERVAL": "1ms"}
}

// Getenv looks a name up in [Server.Env].
func (s *Server) Getenv(name string) string { return s.Env()[name] }

// Submissions counts the uploads that started a task.
func (s *Server) Submissions() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.submissions
}

// Tasks returns the tasks so far.
func (s *Server) Tasks() []Task {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tasks)
}

// LoseReply makes the next submission start its task and then drop the connection.
func (s *Server) LoseReply() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lose = true
}

// HoldReply makes the next submission start its task, close arrived, and reply
// only on release. That is the moment to kill a client.
func (s *Server) HoldReply() (arrived <-chan struct{}, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := &hold{make(chan struct{}), make(chan struct{})}
	s.hold = h
	return h.arrived, sync.OnceFunc(func() { close(h.released) })
}

// DelayReport keeps every task, present or future, unfinished until its status
// has been asked for that many times. Zero lets them all finish.
func (s *Server) DelayReport(polls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delay = polls
}

// Throttle answers the next requests with 429.
func (s *Server) Throttle(requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.throttled = requests
}

// admit applies the token and the rate limit.
func (s *Server) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		throttled := s.throttled > 0
		s.throttled = max(0, s.throttled-1)
		s.mu.Unlock()
		switch {
		case r.Header.Get("Authorization") != "Token "+Token:
			reply(w, http.StatusUnauthorized, object{"detail": "Invalid token."})
		case throttled:
			w.Header().Set("Retry-After", "0")
			reply(w, http.StatusTooManyRequests, object{"detail": "Request was throttled."})
		default:
			next.ServeHTTP(w, r)
		}
	})
}
