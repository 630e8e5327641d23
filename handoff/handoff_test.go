package handoff_test

import (
	"bytes"
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// kinds names a recorded case of each kind.
var kinds = []string{"deployment-regression", "ssh-brute-force", "phishing-mail", "careless-domain"}

// recorded builds the handoff of a recorded case, or of as many of its lines as are given.
func recorded(t *testing.T, name string, lines ...int) handoff.Handoff {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "evals", "fixtures", name+".jsonl"))
	must(t, err)
	for _, n := range lines {
		content = bytes.Join(bytes.SplitAfter(content, []byte("\n"))[:n], nil)
	}
	state, err := sessions.Fold(transcripts.NewReader(bytes.NewReader(content)), nil)
	must(t, err)
	h, err := handoff.New(state)
	must(t, err)
	return h
}

func render(t *testing.T, h handoff.Handoff, format handoff.Format) string {
	t.Helper()
	content, err := h.Render(format)
	must(t, err)
	return string(content)
}

func TestEveryFormatGivesTheSameBytesAgain(t *testing.T) {
	for _, name := range kinds {
		used, fresh := recorded(t, name), recorded(t, name)
		before := render(t, used, handoff.JSON)
		for _, format := range handoff.Formats() {
			if render(t, used, format) != render(t, fresh, format) {
				t.Errorf("%s differs as %s", name, format)
			}
			if render(t, used, handoff.JSON) != before {
				t.Fatalf("writing %s as %s changed it", name, format)
			}
		}
	}
}

func TestEveryFormatCanBeADownload(t *testing.T) {
	taken := map[string]bool{}
	for _, format := range handoff.Formats() {
		extension := format.Extension()
		if _, _, err := mime.ParseMediaType(format.MediaType()); err != nil || taken[extension] || !strings.HasPrefix(extension, ".") {
			t.Errorf("%s is %q, in a file that ends with %q", format, format.MediaType(), extension)
		}
		taken[extension] = true
	}
	if _, err := (handoff.Handoff{}).Render("docx"); err == nil {
		t.Error("an unknown format was written")
	}
}

func TestEveryCitationLeadsToEvidence(t *testing.T) {
	for _, name := range kinds {
		h, listed := recorded(t, name), map[artifacts.EvidenceID]bool{}
		for i, e := range h.Evidence {
			if listed[e.ID] = true; string(e.ID) != fmt.Sprint("e", i+1) {
				t.Errorf("%s: evidence %d is called %s", name, i+1, e.ID)
			}
		}
		walk.Each(h, func(id artifacts.EvidenceID) {
			if !listed[id] {
				t.Errorf("%s cites %q, which it does not list", name, id)
			}
		})
		if h.Verdict.Evidence[0] != "e1" {
			t.Errorf("%s: the first citation is %s", name, h.Verdict.Evidence[0])
		}
	}
}

func TestAnUnfinishedSessionSaysHowToGoOn(t *testing.T) {
	h := recorded(t, "ssh-brute-force", 1)
	for _, format := range []handoff.Format{handoff.JSON, handoff.Markdown, handoff.Text, handoff.HTML, handoff.CSV, handoff.STIX} {
		if got := render(t, h, format); !strings.Contains(got, "casebook resume "+h.Session) {
			t.Errorf("%s does not:\n%s", format, got)
		}
	}
	for _, list := range []string{"findings", "evidence", "indicators", "coverage"} {
		if !strings.Contains(render(t, h, handoff.JSON), `"`+list+`": []`) {
			t.Errorf("%s is not an empty list", list)
		}
	}
}

func TestTheLatestNotesFollowTheVerdict(t *testing.T) {
	h := recorded(t, "ssh-brute-force")
	for _, note := range []transcripts.NoteAdded{
		{By: "ana", Text: "oldest"}, {By: "ana", Text: "second"}, {By: "ana", Text: "third"},
		{By: "ana", Text: "pentest\r\n\r\n# Heading <img> https://wiki.example.org/plan"}, {By: "casebook", Text: "posted"},
	} {
		h.Notes = append(h.Notes, sessions.Note{NoteAdded: note})
	}
	for _, format := range []handoff.Format{handoff.Text, handoff.Markdown, handoff.HTML} {
		shown := strings.ToLower(readAs(t, format, render(t, h, format)))
		if !regexp.MustCompile(`(?s)how sure.*second.*third.*pentest(\s*\n|</bdi></p><p>)[^\n]*https://wiki\.example\.org/plan.*what shows it.*oldest.*posted`).MatchString(shown) {
			t.Errorf("the notes are out of place in the %s:\n%s", format, shown)
		}
	}
}

func TestASuspectHasItsFaultAndProbability(t *testing.T) {
	h := handoff.Handoff{Verdict: artifacts.Verdict{Abstained: true, Suspects: []artifacts.Suspect{
		{Service: "cart", Fault: "network_delay", Probability: 0.42}, {Service: "ads", Probability: 0.1}, {Service: "mail"},
	}}}
	shown := render(t, h, handoff.Text)
	for _, want := range []string{"cart network delay, probability 0.42 (only a lead)", "ads probability 0.10", "mail (only a lead)"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q is not in:\n%s", want, shown)
		}
	}
}
