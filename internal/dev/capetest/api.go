package capetest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
)

type object map[string]any

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /apiv2/tasks/create/file/{$}", s.create)
	mux.HandleFunc("GET /apiv2/tasks/search/sha256/{hash}/{$}", s.search)
	mux.HandleFunc("GET /apiv2/tasks/status/{id}/{$}", s.withTask(func(w http.ResponseWriter, t *Task) {
		reply(w, http.StatusOK, object{"error": false, "data": s.status(t)})
		t.polls++
	}))
	mux.HandleFunc("GET /apiv2/tasks/get/report/{id}/json/{$}", s.file("application/json; charset=UTF-8", []byte(cmp.Or(s.results.Report, Harmless)), ""))
	mux.HandleFunc("GET /apiv2/tasks/get/pcap/{id}/{$}", s.file("application/vnd.tcpdump.pcap", s.results.Capture, "PCAP does not exist"))
	mux.HandleFunc("GET /apiv2/tasks/get/fullmemory/{id}/{$}", s.file("application/octet-stream", s.results.Memory, "Memory dump not found for task"))
	return s.admit(mux)
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func refuse(w http.ResponseWriter, why string) {
	reply(w, http.StatusOK, object{"error": true, "error_value": why})
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	file, header, err := r.FormFile("file")
	if err != nil || r.ContentLength < 0 { // Django reads no chunked body
		refuse(w, "No file was submitted")
		return
	}
	defer file.Close()
	sum := sha256.New()
	if size, _ := io.Copy(sum, file); size == 0 {
		reply(w, http.StatusOK, object{"error": true, "error_value": "Error adding task to database", "errors": []object{{header.Filename: "You uploaded an empty file."}}})
		return
	}

	s.mu.Lock()
	s.submissions++
	var ids []int
	for range max(1, s.results.Members) {
		ids = append(ids, len(s.tasks)+1)
		s.tasks = append(s.tasks, Task{
			ID: len(s.tasks) + 1, Name: header.Filename, SHA256: fmt.Sprintf("%x", sum.Sum(nil)),
			Tag: r.FormValue("custom"), Route: r.FormValue("route"), Memory: r.FormValue("memory") != "",
		})
	}
	lose, hold := s.lose, s.hold
	s.lose, s.hold = false, nil
	s.mu.Unlock()

	if hold != nil {
		close(hold.arrived)
		select {
		case <-hold.released:
		case <-s.closing:
		}
	}
	if lose {
		panic(http.ErrAbortHandler)
	}
	reply(w, http.StatusOK, object{"error": []any{}, "errors": []any{}, "data": object{"task_ids": ids}})
}

func (s *Server) search(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := []object{}
	for _, t := range s.tasks {
		if t.SHA256 == r.PathValue("hash") {
			found = append(found, object{"id": t.ID, "status": s.status(&t), "target": t.Name, "custom": t.Tag, "sample": object{"sha256": t.SHA256}})
		}
	}
	var noError any = []any{}
	if len(found) == 0 {
		noError = false
	}
	reply(w, http.StatusOK, object{"error": noError, "data": found})
}

func (s *Server) status(t *Task) string {
	switch left := s.delay - t.polls; {
	case t.ID <= s.results.Recovered:
		return "recovered"
	case left <= 0:
		return cmp.Or(s.results.Status, "reported")
	case left == 1:
		return "completed" // the guest has stopped, but there is no report yet
	case t.polls == 0:
		return "pending"
	}
	return "running"
}

func (s *Server) withTask(serve func(http.ResponseWriter, *Task)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		id, err := strconv.Atoi(r.PathValue("id"))
		if err != nil || id < 1 || id > len(s.tasks) {
			refuse(w, "Task does not exist")
			return
		}
		serve(w, &s.tasks[id-1])
	}
}

func (s *Server) file(mediaType string, content []byte, absent string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var status string
		s.withTask(func(_ http.ResponseWriter, t *Task) { status = s.status(t) })(w, r)
		switch {
		case status == "": // already refused
		case status != "reported":
			refuse(w, "Task is still being analyzed")
		case content == nil:
			refuse(w, absent)
		default:
			w.Header().Set("Content-Type", mediaType)
			_, _ = w.Write(content) // the client may have gone
		}
	}
}
