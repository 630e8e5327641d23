//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestACaseIsClosedAndDeletedOverTheAPI then searches every byte and name in the store.
func TestACaseIsClosedAndDeletedOverTheAPI(t *testing.T) {
	b := newBench(t)
	s := b.serve()
	const name = "zanzibar"
	pasted := s.start(`{"kind":"alert","offline":true,"text":"` + strings.Repeat(strings.Replace(failedLogin, "root", name, 1)+`\n`, 20000) + `"}`)
	demo, kept := s.start(deployDemo), s.start(`{"kind":"alert","offline":true,"text":"198.51.100.7"}`)
	for _, id := range []string{pasted, demo, kept} {
		s.ended(id)
	}
	b.contains(s.want(200, "POST /api/v1/sessions/"+pasted+"/close", `{"outcome":"false-positive"}`), `"offered_suppressions"`)
	b.contains(s.want(200, "GET /api/v1/sessions?outcome=false-positive&q="+name, ""), pasted)
	b.contains(s.want(200, "GET /api/v1/sessions?approval=pending", ""), demo)
	b.contains(s.want(200, "GET /api/v1/track-record", ""), `"right":{"count":0,"of":1}`)
	s.want(400, "GET /api/v1/sessions?outcome=fixed", "")

	for _, id := range []string{pasted, demo} {
		b.contains(s.want(200, "POST /api/v1/deletions", `{"session":"`+id+`"}`), `"blobs":["blobs/`, `"deleted":false`)
		s.want(200, "GET /api/v1/sessions/"+id, "")
		b.contains(s.want(200, "POST /api/v1/deletions", `{"session":"`+id+`","yes":true}`), `"deleted":true`)
		s.want(404, "GET /api/v1/sessions/"+id, "")
	}
	b.contains(s.want(200, "GET /api/v1/sessions", ""), kept)
	b.check(filepath.WalkDir(filepath.Join(b.home, "store"), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has only its name
		for _, trace := range []string{name, "checkout", pasted, demo} {
			if strings.Contains(strings.ToLower(path+string(content)), strings.ToLower(trace)) {
				t.Errorf("%s still holds %s", path, trace)
			}
		}
		return err
	}))
}
