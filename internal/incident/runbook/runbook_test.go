package runbook_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/incident/runbook"
)

func ExampleRead() {
	book, err := runbook.Read(strings.NewReader("Cart is slow\n\nFirst checks:\n1) Look at the cache.\n"))
	fmt.Println(book.Title, err)
	fmt.Println(book.Sections[1].Heading, book.Sections[1].Steps)
	// Output:
	// Cart is slow <nil>
	// First checks [{Look at the cache. 4}]
}

func TestRead(t *testing.T) {
	const body = "1. Check the\n   cache:\n\n   ```sh\n   # not a heading\n   - ping\n   ```\n- [ ] Page the owner\n\nThen run:\n\n```\nloose\n```"
	const doc = "---\ntags:\n- a\n---\n# Cart #\n\nSteps\n-----\n" + body + "\n"
	want := runbook.Runbook{Title: "Cart", Sections: []runbook.Section{
		{Heading: "Cart", Line: 5},
		{Heading: "Steps", Line: 7, Text: body, Steps: []runbook.Step{
			{Text: "Check the cache:\n# not a heading\n- ping", Line: 9}, {Text: "Page the owner", Line: 16},
		}},
	}}
	for _, in := range []string{doc, "\ufeff" + strings.ReplaceAll(doc, "\n", " \r\n")} {
		if got, err := runbook.Read(strings.NewReader(in)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	for in, want := range map[string]string{" \n": "empty", "a\x00": "not text", strings.Repeat("a", 4<<20+1): "over 4 MiB"} {
		if _, err := runbook.Read(strings.NewReader(in)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Read(%.10q): %v, want %q", in, err, want)
		}
	}
}

func TestRecognise(t *testing.T) {
	for _, c := range []struct {
		name, head string
		want       bool
	}{
		{"cart.MD", "Restart it.", true},
		{"Cart-Runbook.txt", "Restart it.", true},
		{"notes", "# Cart\n\n## Steps\n", true},
		{"cart.md", "PK\x00", false},
		{"playbook.yml", "# Deploy\n## all\n- hosts: all", false},
		{"playbook", "- hosts: all", false},
		{"runbook.log", "started", false},
		{"runbooks/pods.txt", "# kubectl get pods\nNAME READY", false},
		{"metrics", "# HELP up Up.\n# TYPE up gauge\nup 1", false},
	} {
		if got := runbook.Recognise(c.name, []byte(c.head)); got != c.want {
			t.Errorf("Recognise(%q, %q) = %t", c.name, c.head, got)
		}
	}
}
