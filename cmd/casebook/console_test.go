//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/casebook/casebook/internal/dev/llmtest"
	"github.com/casebook/casebook/internal/store/bundle"
)

// markup has no slash, so that it can be in a file's name.
const markup = `"><img src=x onerror=alert()><u>`

// showsAsText waits for markup to be read in an element, and wants none of it built anywhere.
func (t tab) showsAsText(selector, words string) {
	t.Helper()
	t.sees(selector, words)
	if built := t.until(`String(document.querySelectorAll("u, [onerror], img[src=x]").length)`); built != "0" {
		t.Errorf("markup became %s elements", built)
	}
	t.fitsAPhone()
}

// console is what the journeys share. They run in order, in one browser.
type console struct {
	tab
	approver, analyst, reader string
	// restart replaces the server with another at the same address.
	restart func()
	// While modelWaits, the model thinks but does not write, so its case goes on running.
	modelWaits, modelDown *atomic.Bool
	// actions gets each approved action, whose receiver never answers.
	actions chan struct{}
}

func newConsole(t *testing.T) console {
	b := newBench(t)
	c := console{
		approver: b.token("on-call", "approver"), analyst: b.token("triager", "analyst"), reader: b.token("auditor", "reader"),
		modelWaits: new(atomic.Bool), modelDown: new(atomic.Bool), actions: make(chan struct{}, 4),
	}
	obeys := obeying("finish", `{}`, "It sent "+markup)
	model := llmtest.New(t, func(p llmtest.Prompt) llmtest.Answer {
		if c.modelDown.Load() {
			return llmtest.Answer{Status: http.StatusBadRequest, Body: `{"error":"down"}`}
		}
		if strings.Contains(obeys(p).Content, `"thought"`) {
			return llmtest.Answer{Content: `{"thought":` + quoted("I see "+markup) + `,"tool":"finish","arguments":{}}`}
		}
		for c.modelWaits.Load() && t.Context().Err() == nil {
			time.Sleep(20 * time.Millisecond)
		}
		return obeys(p)
	})
	hangs := receiver(t, func(http.ResponseWriter, *http.Request) { c.actions <- struct{}{}; <-t.Context().Done() })

	args := []string{
		"--tokens", b.tokens(), "--allow", b.home, "--provider", "ollama", "--model", llmtest.Model, "--model-url", model.URL,
		"CASEBOOK_ACTION_URL=" + hangs, "CASEBOOK_SIGNING_KEY=" + signingKey,
	}
	s := b.serve(args...)
	c.restart = func() {
		s.kill()
		s = b.serve(append(args, "--listen", strings.TrimPrefix(s.url, "http://"))...)
	}
	c.tab = s.as(c.approver).browse()
	return c
}

func TestConsole(t *testing.T) {
	c := newConsole(t)
	for _, journey := range []struct {
		name string
		run  func(console)
	}{
		{"sign in", console.signsIn},
		{"paste, watch and cite", console.watchesAPastedLog},
		{"note and download", console.notesAndDownloads},
		{"upload a batch", console.uploadsABatch},
		{"retry a failed check", console.retries},
		{"deny a demo by keyboard", console.deniesByKeyboard},
		{"approve, restart and settle", console.approvesAndSettles},
		{"search and page", console.searches},
		{"start once", console.startsOnce},
		{"note once, on the first screen", console.notesOnce},
		{"paste an alert, with a start time and a zip", console.startsAnIncident},
		{"upload files of one name, and compressed ones", console.uploadsLogs},
		{"advise without flags", console.advisesWithoutFlags},
		{"renew, approve and withdraw", console.renewsAndWithdraws},
		{"close and filter", console.closes},
		{"download a batch's STIX and a Japanese PDF", console.downloadsWhole},
		{"confirm an archive with a secret", console.confirmsASecret},
		{"add evidence and ask", console.followsUp},
		{"delete", console.deletes},
		{"offer each role its own", console.offersByRole},
		{"no complaint", console.hasNoComplaint},
	} {
		if !t.Run(journey.name, func(t *testing.T) {
			c := c
			c.TB = t
			journey.run(c)
		}) {
			for len(c.complaints) > 0 {
				t.Log(<-c.complaints)
			}
			return
		}
	}
}

func (c console) signsIn() {
	c.open("/")
	c.signIn("cb_wrong")
	c.sees("[role=alert]", "not valid")
	c.fitsAPhone()
	c.signIn(c.approver)
	c.sees("#account", "on-call")
	c.sees("main", "No cases yet")

	const background = "getComputedStyle(document.body).backgroundColor"
	light := quoted(c.until(background).(string))
	c.click("[title^=Switch]", "")
	c.open("/cases/0000")
	c.sees("main", "cannot be shown")
	c.until(background + " !== " + light)
	c.contains(<-c.complaints, "404")
}

func (c console) watchesAPastedLog() {
	const hostile = "2026-03-09T02:13:59Z web-1 app[7]: password=hunter2secret \u202e" + markup
	log, err := os.ReadFile(c.breakIn(hostile)[1])
	c.check(err)
	c.open("/new?kind=alert")
	c.click("button", "Investigate")
	c.sees("[role=alert]", "An alert needs text or a log")
	c.paste("text", string(log)+hostile)
	c.modelWaits.Store(true)
	c.click("button", "Investigate")

	// All this arrives while the model has yet to answer.
	c.sees(".meta", "Running")
	c.sees(".steps .passed", "Scan")
	c.sees(".steps .running", "")
	c.sees(".entry", "Verified")
	c.click("summary", "log_pattern_match")
	if asked := c.sees(".detail", "Allow, by the rule"); !strings.Contains(asked, `password=[masked] \u202e`) || strings.Contains(asked, "hunter2") {
		c.Errorf("the call is shown as %.600s", asked)
	}
	c.lacks(".entry", "Resumed")
	c.modelWaits.Store(false)
	c.sees(".entry", "Finished")
	c.sees(".meta", "Complete")

	c.click("[role=tab]", "Handoff")
	c.sees(".verdict", "High")
	c.showsAsText("#written-by-a-model", "It sent "+markup)
	c.click("a.cite", "e1")
	c.sees(".lines [aria-current]", "Accepted password for root")
	c.showsAsText(".lines li", markup)
	c.click("button", "Next")
	c.sees(".drawer .source", "e2")
	c.click("button", "Show the call")
	c.until(`document.activeElement.matches("[open] > summary")`)
}

func (c console) notesAndDownloads() {
	c.click("button", "Add a note")
	c.paste("note", "Mind "+markup)
	c.click("button", "Add the note")
	c.showsAsText(".entry", "Note from on-call Mind "+markup)
	c.click("[role=tab]", "Handoff")
	c.showsAsText("#notes", "Mind "+markup)

	id := c.session()
	c.want(200, "POST /api/v1/sessions/"+id+"/notes", `{"text":"from elsewhere"}`)
	c.sees("#notes", "from elsewhere")
	for item, file := range map[string][2]string{"Markdown": {"md", ".md"}, "PDF": {"pdf", ".pdf"}, "STIX": {"stix", ".stix.json"}, "Web page": {"html", ".html"}} {
		if !bytes.Equal(c.download(item, id+file[1]), c.run("handoff", id, "--format", file[0])) {
			c.Errorf("the %s is not what the command line gives", item)
		}
	}
	c.download("Archive", id+bundle.Extension)
	c.run("import", filepath.Join(c.downloads, id+bundle.Extension), "--sessions", c.TempDir())
}

func (c console) uploadsABatch() {
	var files []string
	for _, name := range []string{"unwanted.txt", "minutes.txt", "up" + markup, "kept" + markup} {
		files = append(files, filepath.Join(c.home, name))
		c.check(os.WriteFile(filepath.Join(c.home, name), []byte("the file "+name), 0o600))
	}
	c.open("/new")
	c.click(".kinds label", "File")
	c.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), files[:3]))
	c.showsAsText(".chosen", "up"+markup)
	c.click(".chosen button", "")
	c.paste("paths", "kept"+markup+"\n")
	c.click("button", "Investigate")

	c.sees(".banner", "Of 3 items")
	c.showsAsText("h1", "kept"+markup+", minutes.txt and up")
	batch := c.session()
	c.lacks("#items", "blobs")
	c.click("#items a", "kept"+markup)
	c.showsAsText("h1", "Triage of kept"+markup)
	c.click("[role=tab]", "Activity")
	c.showsAsText(".gist", "kept"+markup)
	c.click(".meta a", "Part of a batch")
	c.sees(".meta code", batch)
	c.click("#pages a", "Cases")
	c.showsAsText(".cases b", "Triage of kept"+markup)
}

func (c console) retries() {
	c.modelDown.Store(true)
	id := c.start(`{"kind":"alert","paths":["auth.log"]}`)
	c.open("/cases/" + id)
	c.sees(".notice", "failed")
	c.modelDown.Store(false)
	c.click(".notice button", "Retry")
	c.sees("#written-by-a-model", "Something happened")
	c.lacks(".notice", "")
}

func (c console) deniesByKeyboard() {
	c.open("/new")
	c.sees(".demos", "deployment-regression")
	c.tabTo("deployment-regression")
	c.press("\r")
	c.sees(".notice", "needs approval")
	c.sees(".path .chart", "")
	c.sees(".timeline", "")
	c.fitsAPhone()

	c.tabTo("Review")
	c.press("\r")
	c.sees("dialog", c.ended(c.session()).Approval.Digest)
	c.press("too soon")
	c.tabTo("Deny")
	c.press("\r")
	c.sees(".notice", "Denied by on-call")
	c.lacks(".notice button", "")

	c.tabTo("e1")
	c.press("\r")
	c.sees(".drawer", "deployments.json")
	c.press(kb.Escape)
	c.until(`document.activeElement.dataset.evidence === "e1"`)
}

func (c console) approvesAndSettles() {
	c.open("/new")
	c.paste("title", "Checkout fails "+markup)
	page, err := os.ReadFile(c.incident[1])
	c.check(err)
	c.paste("text", string(page))
	c.paste("paths", c.incident[3])
	c.modelWaits.Store(true)
	c.click("button", "Investigate")
	c.showsAsText(".thought", "I see "+markup)
	c.sees(".steps .running", "Summary")
	c.modelWaits.Store(false)
	c.sees(".verdict", "Deployment regression") // the page has turned to the handoff
	c.click("button", "Review")
	c.paste("reason", "Agreed "+markup)
	c.fitsAPhone()
	c.click("dialog button", "Approve")
	c.showsAsText(".notice", "Agreed "+markup)
	id := c.session()
	if a := c.ended(id).Approval; a.State != "approved" || a.By != "on-call" {
		c.Errorf("the approval is %+v", a)
	}

	// The restart ends the sign-in, and leaves the action's outcome unknown.
	<-c.actions
	c.click("button", "Add a note")
	c.paste("note", "typed before the restart")
	c.restart()
	c.signIn(c.approver)
	c.click("button", "Add the note")
	c.sees("#notes", "typed before the restart")

	c.click(".meta a", "Outbound webhook")
	c.click("button", "It was done")
	c.sees(".verdict", "Delivered")
	c.click(".meta a", "The case that it tells of")
	c.showsAsText("h1", "Checkout fails "+markup)
}

func (c console) searches() {
	for i := range 25 {
		c.ended(c.start(fmt.Sprintf(`{"kind":"incident","title":"Filler %d"}`, i)))
	}
	c.open("/")
	c.sees(".cases", "Filler 0")
	c.lacks(".cases", "Checkout")
	c.click("a", "Older")
	c.sees(".cases", "Checkout")
	c.lacks(".cases", "Filler")

	c.press("/minutes.txt")
	c.lacks(".cases", "Checkout")
	c.sees(".cases", "Batch")
	c.until(`document.querySelector("[name=kind]").focus(), true`)
	c.press("F")
	c.until(`location.search === "?q=minutes.txt&kind=file"`)
	c.do(chromedp.Reload())
	c.sees(".cases", "Triage of minutes.txt")
	c.lacks(".cases", "Batch")
}

func (c console) offersByRole() {
	id := c.start(deployDemo)
	c.click(`[title="Sign out"]`, "")
	c.sees("h1", "Sign in")
	c.open("/cases/" + id)
	c.signIn(c.analyst)
	c.sees("button", "Close case")
	c.lacks(`.notice button, [title="Delete the case"]`, "")
	c.click(`[title="Sign out"]`, "")
	c.sees("h1", "Sign in")
	c.open("/cases/" + id)
	c.signIn(c.reader)
	c.sees(".notice", "waits for an approver")
	c.lacks("main button:not([role=tab])", "")
	c.lacks("a", "New")
	c.open("/new")
	c.sees("main", "may not start")
}

// hasNoComplaint breaks the content policy on purpose. That must be the browser's first complaint.
func (c console) hasNoComplaint() {
	c.until(`try { document.body.innerHTML = "<u>"; false } catch { true }`)
	c.contains(<-c.complaints, "TrustedHTML")
}
