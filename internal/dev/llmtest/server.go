// Package llmtest serves models to tests, on loopback only: a scripted server
// that speaks both protocols, and the real ollama and llama-server programs
// with a tiny untrained model.
package llmtest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/casebook/casebook/internal/client/llm"
)

// Model is the name of the model in every Config that this package returns.
const Model = "tiny"

// Prompt is one request for a completion.
type Prompt struct {
	Turn         int // how many prompts came before, retries included
	Model        string
	System, User string          // System ends with the schema's description
	SchemaName   string          // empty from Ollama's protocol, which has none
	Schema       json.RawMessage // as sent; empty if no schema is enforced
	Header       http.Header
	Body         json.RawMessage // the whole request
}

// Answer is the server's response: the model's Content, or else a fault.
type Answer struct {
	Content string
	// Each count defaults to a quarter of the bytes.
	InputTokens, OutputTokens int

	CutOff   bool   // Content stopped at the token limit
	ToolCall string // the model calls this native tool

	// If Status or Body is set, they are sent as they are. Status defaults to 200.
	Status int
	Body   string
	Header http.Header

	Hang bool // say nothing until the client gives up
	Drop bool // close the connection in the middle of the body
}

// Server is a scripted model server.
type Server struct {
	URL string // serves as the base URL for any provider

	mu      sync.Mutex
	prompts []Prompt
	show    Answer
	closing chan struct{}
}

// New starts a server that lasts until the test ends. It passes each prompt to
// script, one at a time, including that of a Probe on any provider but Ollama.
func New(tb testing.TB, script func(Prompt) Answer) *Server {
	s := &Server{closing: make(chan struct{}), show: Answer{Body: `{"capabilities":["completion"]}`}}
	var turn sync.Mutex
	complete := func(encode func(Answer) string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			p, err := readPrompt(r)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			a := func() Answer {
				turn.Lock()
				defer turn.Unlock()
				return script(s.record(p))
			}()
			if a.Status == 0 && a.Body == "" {
				a.InputTokens = cmp.Or(a.InputTokens, (len(p.System)+len(p.User)+3)/4)
				a.OutputTokens = cmp.Or(a.OutputTokens, (len(a.Content)+3)/4)
				a.Body = encode(a)
			}
			s.write(w, r, a)
		}
	}
	mux := http.NewServeMux()
	mux.Handle("POST /api/chat", complete(ollamaBody))
	mux.Handle("POST /v1/chat/completions", complete(chatBody))
	mux.HandleFunc("POST /api/show", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // or a hang would not see the client leave
		s.mu.Lock()
		a := s.show
		s.mu.Unlock()
		s.write(w, r, a)
	})
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, r *http.Request) {
		s.write(w, r, Answer{Body: `{"object":"list","data":[{"id":"` + Model + `"}]}`})
	})
	server := httptest.NewServer(mux)
	tb.Cleanup(func() {
		close(s.closing)
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Replies is a script that gives each answer in turn, then repeats the last.
func Replies(answers ...Answer) func(Prompt) Answer {
	return func(p Prompt) Answer { return answers[min(p.Turn, len(answers)-1)] }
}

// Config points a provider at the server.
func (s *Server) Config(provider string) llm.Config {
	return llm.Config{Provider: provider, Model: Model, BaseURL: s.URL}
}

// Prompts returns the prompts so far, in order.
func (s *Server) Prompts() []Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.prompts)
}

// SetShow sets the Status and Body of Ollama's description of the model, to
// make it a missing one, say, or one with a remote_host.
func (s *Server) SetShow(a Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.show = a
}

func (s *Server) record(p Prompt) Prompt {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.Turn = len(s.prompts)
	s.prompts = append(s.prompts, p)
	return p
}

func (s *Server) write(w http.ResponseWriter, r *http.Request, a Answer) {
	if a.Hang {
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
		return
	}
	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), a.Header)
	w.WriteHeader(cmp.Or(a.Status, http.StatusOK))
	if a.Drop {
		_, _ = io.WriteString(w, a.Body[:len(a.Body)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	_, _ = io.WriteString(w, a.Body)
}
