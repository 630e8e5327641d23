//go:build unix

package main

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/casebook/casebook/handoff"
)

// The console's journeys that start a case.

// save writes a file below the home folder.
func (c console) save(name string, content []byte) string {
	path := filepath.Join(c.home, name)
	c.check(os.MkdirAll(filepath.Dir(path), 0o700))
	c.check(os.WriteFile(path, content, 0o600))
	return path
}

// zipOf packs the files at those paths into a folder named export.
func (c console) zipOf(paths ...string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, path := range paths {
		member, err := archive.Create("export/" + filepath.Base(path))
		c.check(err)
		_, err = member.Write(c.read(path))
		c.check(err)
	}
	c.check(archive.Close())
	return packed.Bytes()
}

func (c console) pick(paths ...string) {
	c.Helper()
	c.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), paths))
	c.sees(".chosen", filepath.Base(paths[0]))
}

// investigate sends the form, and waits for the handoff.
func (c console) investigate() handoff.Handoff {
	c.Helper()
	c.click("button", "Investigate")
	h := c.ended(c.session())
	c.lacks(".meta", "Running")
	c.click("[role=tab]", "Handoff")
	return h
}

// citesInContext opens the first evidence from a source, and wants lines around it.
func (c console) citesInContext(h handoff.Handoff, source, line string) {
	c.Helper()
	for _, e := range h.Evidence {
		if regexp.MustCompile("^" + regexp.QuoteMeta(source) + `:\d+$`).MatchString(e.Source) {
			c.click("a.cite[data-evidence="+string(e.ID)+"]", "")
			c.sees(".drawer .source", e.Source)
			c.sees(".lines [aria-current]", line)
			c.sees(".lines li:not([aria-current])", "")
			c.fitsAPhone()
			c.click(".drawer header button", "")
			return
		}
	}
	c.Errorf("nothing is cited from %s: %+v", source, h.Evidence)
}

// losesTheNextReply lets the next POST reach the server, and tells the page that it failed.
func (t tab) losesTheNextReply() {
	t.until(`(request => {
		const { send } = request;
		request.send = function (body) {
			if (body) [this.onload, request.send] = [this.onerror, send];
			send.call(this, body);
		};
		return true;
	})(XMLHttpRequest.prototype)`)
}

func (c console) startsOnce() {
	before := len(c.history("limit=500"))
	c.open("/new")
	c.until("(demo => (demo.click(), demo.click(), true))(" + find(".demos button", "deployment-regression") + ")")
	c.ended(c.session())

	c.open("/new?kind=alert")
	c.paste("text", "nothing much")
	c.pick(c.save("once.log", []byte("nothing more\n")))
	c.losesTheNextReply()
	c.click("button", "Investigate")
	c.sees("[role=alert]", "cannot be reached")
	c.investigate()
	if opened := len(c.history("limit=500")) - before; opened != 2 {
		c.Errorf("a demo and an alert, each sent twice, opened %d cases", opened)
	}
	if kept, _ := filepath.Glob(filepath.Join(c.home, "store", "blobs", "*", "*", "once.log")); len(kept) != 1 {
		c.Errorf("the store holds %q, want one upload", kept)
	}
}

func (c console) startsAnIncident() {
	evidence, err := filepath.Glob(filepath.Join(c.incident[3], "*"))
	c.check(err)
	_, err = chromedp.Call(c.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	c.check(err)
	startAt := func(at time.Time) {
		c.until(`document.querySelector("[name=started_at]").value = ` + quoted(at.UTC().Add(9*time.Hour).Format("2006-01-02T15:04")))
	}
	c.open("/new")
	c.sees(".label", "Asia/Tokyo")
	c.paste("text", "[FIRING:1] CheckoutErrors (critical)\nLabels:\n - service = checkout")
	c.pick(c.save("night.zip", c.zipOf(evidence...)))
	startAt(time.Now().Add(24 * time.Hour))
	c.click("button", "Investigate")
	c.sees("[role=alert]", "is in the future")
	c.fitsAPhone()

	began, err := time.Parse(time.RFC3339, regexp.MustCompile(`started_at: "?([^"\s]+)`).FindStringSubmatch(string(c.read(c.incident[1])))[1])
	c.check(err)
	startAt(began)
	h := c.investigate()
	c.sees("h1", "CheckoutErrors (critical)")
	c.sees(".verdict", "Deployment regression")
	c.sees("#suspects", "probability 0.")
	c.sees("#evidence", began.UTC().Truncate(time.Minute).Format(time.RFC3339))
	c.citesInContext(h, "export/deployments.json", "")

	c.click(".path a.cite", "")
	c.until(`[...document.querySelectorAll(".drawer .axis span")].filter(e => e.checkVisibility() && /\d/.test(e.textContent)).length > 1`)
	c.fitsAPhone()

	c.open("/new")
	c.paste("text", "Triggered #12: search is down")
	c.investigate()
	c.sees("h1", "Triggered #12: search is down")
}

func (c console) uploadsLogs() {
	breakIn := c.read(c.breakIn()[1])
	from := func(address string) []byte { return bytes.ReplaceAll(breakIn, []byte("203.0.113.45"), []byte(address)) }
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := w.Write(from("198.51.100.3"))
	c.check(err)
	c.check(w.Close())

	c.open("/new?kind=file")
	c.pick(c.save("sample.bin", []byte("not a log")))
	c.paste("paths", "auth.log")
	c.click(".kinds label", "Alert")
	c.lacks(".chosen", "sample.bin")
	c.pick(c.save("web-1/auth.log", breakIn), c.save("web-2/auth.log", from("198.51.100.2")),
		c.save("old.log.gz", compressed.Bytes()), c.save("more.zip", c.zipOf(c.save("secure", from("198.51.100.4")))))
	c.click(".kinds label", "File")
	c.sees(".chosen", "sample.bin")
	c.click(".kinds label", "Alert")
	h := c.investigate()
	c.sees("h1", "upload-1/auth.log, upload-2/auth.log")
	c.lacks(".report", "sample.bin")
	for source, address := range map[string]string{
		"upload-1/auth.log": "203.0.113.45", "upload-2/auth.log": "198.51.100.2", "old.log.gz": "198.51.100.3", "more.zip!export/secure": "198.51.100.4",
	} {
		c.citesInContext(h, source, address)
	}

	// The first address was in earlier cases.
	earlier := c.sees(".report a.case", "")
	c.click(".report a.case", "")
	c.sees(".meta code", earlier[:26])
}

func (c console) advisesWithoutFlags() {
	c.save("unknown.bin", []byte("\x00\x01\x02 of no known type"))
	for _, order := range []string{
		`{"kind":"incident","title":"Nothing is known"}`, `{"kind":"alert","paths":["auth.log"]}`,
		`{"kind":"file","paths":["unknown.bin"]}`, `{"kind":"osint","domain":"example.com","authority":"ours"}`,
	} {
		id := c.start(order)
		c.ended(id)
		c.open("/cases/" + id)
		c.sees(".verdict", "")
		said := c.until(`[...document.querySelectorAll(".notices, .report section:not(#integrity)")].map(e => e.innerText).join("\n")`).(string)
		if advice := regexp.MustCompile(`.*(\s--[a-z]|started_at).*`).FindAllString(said, -1); advice != nil {
			c.Errorf("the page of %s says %q", order, advice)
		}
		c.fitsAPhone()
	}
}
