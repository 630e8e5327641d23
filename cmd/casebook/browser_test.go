//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/casebook/casebook/internal/dev/testenv"
)

// tab is headless Chromium on a server's console.
type tab struct {
	serving
	ctx       context.Context
	downloads string
	// complaints are the errors and warnings of the browser's own console.
	complaints chan string
}

// provoked matches what a browser says of the refusals and the restart that the tests ask for.
var provoked = regexp.MustCompile(`status of 40[01] |ERR_CONNECTION_RE|ERR_INCOMPLETE_CHUNKED_ENCODING|ERR_EMPTY_RESPONSE`)

func (s serving) browse() tab {
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(s, "chromium")), chromedp.DisableGPU,
		chromedp.NoSandbox, // which root cannot have
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	s.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	s.Cleanup(stop)

	t := tab{serving: s, ctx: ctx, downloads: s.TempDir(), complaints: make(chan string, 1000)}
	messages := chromedp.Console(ctx)
	go func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type != "debug" && (m.Source != "network" || !provoked.MatchString(m.Text)) {
				t.complaints <- fmt.Sprint(m, " at ", m.URL)
			}
		}
	}()
	_, err := chromedp.Call(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: t.downloads,
	})
	s.check(err)
	t.do(chromedp.EmulateViewport(1280, 800))
	return t
}

func (t tab) do(actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.ctx, time.Minute)
	defer cancel()
	t.check(chromedp.Do(ctx, actions...))
}

func (t tab) open(path string) {
	t.Helper()
	t.do(chromedp.Navigate(t.url + path))
}

// until waits, across any navigation, for a script to give something other than false, "" or nothing.
func (t tab) until(script string) any {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(30 * time.Millisecond) {
		got, err := chromedp.Run(t.ctx, chromedp.Evaluate[any](script))
		if err == nil && got != nil && got != false && got != "" {
			return got
		}
		if time.Now().After(deadline) {
			page, _ := chromedp.Run(t.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			t.Fatalf("gave up waiting for %s (%v) on a page that says:\n%.2000q", script, err, page)
		}
	}
}

// find is a script that gives the first visible element that matches and has those words.
func find(selector, words string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].find(e => e.checkVisibility() && e.textContent.includes(%s))", quoted(selector), quoted(words))
}

// sees waits for an element, and returns its text.
func (t tab) sees(selector, words string) string {
	t.Helper()
	return t.until(find(selector, words) + ".textContent + ' '").(string)
}

func (t tab) lacks(selector, words string) {
	t.Helper()
	t.until("!" + find(selector, words))
}

// click uses the mouse, once nothing covers the element.
func (t tab) click(selector, words string) {
	t.Helper()
	at := t.until(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0], x = box.x + box.width / 2, y = box.y + box.height / 2;
		return e.contains(document.elementFromPoint(x, y)) && [x, y];
	})(` + find(selector, words) + ")").([]any)
	t.do(chromedp.MouseClickXY(at[0].(float64), at[1].(float64)))
}

// paste puts text in the place of what a field holds.
func (t tab) paste(name, text string) {
	t.Helper()
	t.click("[name="+name+"]", "")
	t.until("document.activeElement.select(), true")
	_, err := chromedp.Call(t.ctx, input.InsertText, input.InsertTextParams{Text: text})
	t.check(err)
}

// press sends each key with its character, as a keyboard does. Sent apart, an Enter
// that opens a dialog would also press the button that gets the focus there.
func (t tab) press(keys string) {
	t.Helper()
	for _, key := range keys {
		events := kb.Encode(key) // down, the character if it has one, and up
		down, up := *events[0], *events[len(events)-1]
		down.Text = events[1].Text
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(t.ctx, input.DispatchKeyEvent, event)
			t.check(err)
		}
	}
}

// tabTo presses Tab until a control with those words has the focus, which must show.
func (t tab) tabTo(words string) {
	t.Helper()
	for range 30 {
		t.press("\t")
		if t.until("String(document.activeElement.textContent === "+quoted(words)+")") == "true" {
			t.until("getComputedStyle(document.activeElement).outlineStyle === 'solid'")
			return
		}
	}
	t.Fatalf("Tab never reached %q", words)
}

func (t tab) signIn(token string) {
	t.Helper()
	t.paste("token", token)
	t.press("\r")
}

// session waits for the page of a case, and returns its id.
func (t tab) session() string {
	t.Helper()
	return strings.TrimSpace(t.sees(".meta code", ""))
}

// download takes an item of the menu, and returns the file of that name.
func (t tab) download(item, name string) (content []byte) {
	t.Helper()
	t.click("summary", "Download")
	t.click(".menu a", item)
	t.eventually(name+" is downloaded", func() bool {
		content, _ = os.ReadFile(filepath.Join(t.downloads, name)) // it gets that name when it is whole
		return len(content) > 0
	})
	return content
}

// fitsAPhone holds the page to a narrow screen, where nothing may scroll sideways.
func (t tab) fitsAPhone() {
	t.Helper()
	t.do(chromedp.EmulateViewport(360, 700))
	if over := t.until(`String(Math.max(...[...document.querySelectorAll("html, dialog, .context")].map(e => e.scrollWidth - e.clientWidth)))`); over != "0" {
		t.Errorf("%s is %s pixels too wide for a phone", t.until("location.pathname"), over)
	}
	t.do(chromedp.EmulateViewport(1280, 800))
}
