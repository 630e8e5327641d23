// Package pdf says what a PDF would do besides show its pages: run JavaScript,
// launch a program, submit a form or offer a file.
//
// It scans for objects, also inside object streams, so a damaged file is read
// as a forgiving viewer would read it. The first 64 MiB are read, and up to
// 64 MiB of streams are decoded. One that takes a password to open is a gap.
package pdf

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/script"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const (
	maxSize    = 64 << 20
	maxDecoded = 64 << 20
	maxHeld    = 96 << 20 // the file and its parsed objects together
	maxStream  = 16 << 20
)

var (
	openScript = notebook.Signal{Name: "pdf_javascript_on_open", Family: "pdf_action", Weight: 0.55, Attack: "T1059.007 T1204.002", Summary: "The PDF runs JavaScript as soon as it is opened."}
	javaScript = notebook.Signal{Name: "pdf_javascript", Family: "pdf_action", Weight: 0.2, Attack: "T1059.007", Summary: "The PDF holds JavaScript, as forms do."}
	exploit    = notebook.Signal{Name: "pdf_dangerous_javascript", Family: "pdf_action", Weight: 0.7, Attack: "T1203", Summary: "The PDF's JavaScript starts an attachment or makes calls known from exploits."}
	launch     = notebook.Signal{Name: "pdf_launch", Family: "pdf_action", Weight: 0.65, Attack: "T1204.002", Summary: "The PDF asks to start a program."}
	openLink   = notebook.Signal{Name: "pdf_link_on_open", Family: "pdf_action", Weight: 0.4, Attack: "T1204.001", Summary: "The PDF contacts a site as soon as it is opened."}
	share      = notebook.Signal{Name: "pdf_remote_share", Family: "pdf_action", Weight: 0.55, Attack: "T1187", Summary: "The PDF opens a file on an outside share, to which Windows offers the user's credentials."}
	submit     = notebook.Signal{Name: "pdf_submits_form", Family: "pdf_action", Weight: 0.25, Summary: "The PDF sends what is typed into it elsewhere."}
	embedded   = notebook.Signal{Name: "pdf_embedded_file", Family: "pdf_action", Weight: 0.1, Attack: "T1027.009", Summary: "The PDF carries a file."}
	disguised  = notebook.Signal{Name: "pdf_obfuscated_name", Family: "pdf_obfuscation", Weight: 0.5, Attack: "T1027", Summary: "A keyword is spelt with needless escapes, which only serves to get past scanners."}
)

// Recognise reports whether a file that starts with head is a PDF. Viewers
// accept the header anywhere in the first KiB of a file that is named as one.
func Recognise(name string, head []byte) bool {
	at := bytes.Index(head[:min(len(head), 1024)], []byte("%PDF-"))
	return at >= 0 && (at <= 8 || strings.EqualFold(path.Ext(name), ".pdf"))
}

// Analyse says what the PDF in p would do, and hands on the files it carries.
func Analyse(ctx context.Context, p trait.Part) trait.Notes {
	book := notebook.New(p)
	data := book.Content(maxSize)
	f := &file{book: book, latest: map[ref]object{}, budget: maxDecoded, tally: tally{room: maxHeld - len(data)}}
	f.scan(ctx, data)
	f.encrypted = f.trailer != nil && !f.unlock()
	f.unpack(ctx)
	j := judge{file: f, opened: map[ref]bool{}, handed: map[ref]bool{}}
	for _, o := range f.objects {
		if book.Stopped(ctx) {
			break
		}
		j.walk(ctx, o.spot(), o.value)
	}
	for _, o := range f.objects {
		if f.dict(o.value)["Type"] == name("EmbeddedFile") {
			j.hand(o, "")
		}
	}
	if f.disguised != "" {
		book.Trait(disguised, "", f.disguised)
	}
	if f.encrypted {
		book.Gap("", "the PDF is encrypted, so its scripts, links and attachments could not be read")
	}
	if f.tooDeep {
		book.Gap("", "its objects take more than %d MiB, or nest more than %d deep", maxHeld>>20, maxNesting)
	}
	if !bytes.Contains(data[max(0, bytes.LastIndex(data, []byte("endobj"))):], []byte("%%EOF")) {
		book.Gap("", "the PDF is cut off")
	}
	return book.Notes()
}

type judge struct {
	*file
	opened, handed map[ref]bool
}

// walk judges every dictionary that is written inside v.
func (j judge) walk(ctx context.Context, spot string, v value) {
	switch v := v.(type) {
	case []value:
		for _, item := range v {
			j.walk(ctx, spot, item)
		}
	case dict:
		j.action(ctx, spot, v)
		j.onOpen(spot, v["OpenAction"], 0)
		j.onOpen(spot, v["JavaScript"], 0)
		for _, trigger := range []name{"O", "PO", "PV"} {
			j.onOpen(spot, j.dict(v["AA"])[trigger], 0)
		}
		for _, key := range []name{"UF", "F"} {
			if r, ok := j.dict(v["EF"])[key].(ref); ok {
				j.hand(j.latest[r], j.fileName(v))
			}
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			j.walk(ctx, spot, v[key])
		}
	}
}

// onOpen follows the actions that need no click: chains, and the tree of
// document-level scripts.
func (j judge) onOpen(spot string, v value, depth int) {
	if r, ok := v.(ref); ok {
		if j.opened[r] {
			return
		}
		j.opened[r] = true
	}
	if depth > maxNesting {
		j.tooDeep = true
		return
	}
	switch v := j.resolve(v).(type) {
	case []value:
		for _, item := range v {
			j.onOpen(spot, item, depth+1)
		}
	case dict:
		if v["JS"] != nil {
			j.book.Trait(openScript, spot, cmp.Or(j.text(v["JS"]), "/JS"))
		} else if uri := j.text(v["URI"]); uri != "" {
			j.book.Trait(openLink, spot, uri)
		}
		for _, key := range []name{"Next", "Names", "Kids"} {
			if v["Type"] != name("Page") { // a destination leads to one
				j.onOpen(spot, v[key], depth+1)
			}
		}
	}
}

func (j judge) action(ctx context.Context, spot string, d dict) {
	if d["JS"] != nil {
		j.script(ctx, spot, j.text(d["JS"]))
	}
	if d["XFA"] != nil {
		j.form(ctx, spot, d["XFA"])
	}
	switch kind, _ := j.resolve(d["S"]).(name); kind {
	case "URI":
		if uri := j.text(d["URI"]); script.Owner(uri) != "" {
			j.book.Target(spot, uri)
		}
	case "SubmitForm":
		to := j.fileName(d["F"])
		j.book.Trait(submit, spot, cmp.Or(to, "/SubmitForm"))
		j.book.Target(spot, to)
	case "Launch":
		win := j.dict(d["Win"])
		command := strings.TrimSpace(cmp.Or(j.fileName(win), j.fileName(d["F"])) + " " + j.text(win["P"]))
		// Manuals open their sister documents this way.
		if !slices.Contains([]string{".pdf", ".txt", ".html", ".mp4"}, strings.ToLower(path.Ext(command))) || win["P"] != nil {
			j.book.Trait(launch, spot, "/Launch "+command)
			script.Inspect(ctx, j.book, spot, command)
		}
	case "GoToR", "GoToE":
		if to := j.fileName(d["F"]); script.OutsideShare(to) != "" {
			j.book.Trait(share, spot, to)
			j.book.Target(spot, script.OutsideShare(to))
		}
	}
}

// form judges the scripts of an XFA form, which is XML in one stream or several.
func (j judge) form(ctx context.Context, spot string, xfa value) {
	var markup strings.Builder
	streams, _ := j.resolve(xfa).([]value)
	for _, stream := range append(slices.Clip(streams), xfa) {
		if _, ok := stream.(ref); ok { // the others are the streams' names
			markup.WriteString(j.text(stream))
		}
	}
	if code := strings.TrimSpace(script.ReadPage(markup.String()).Code); code != "" {
		j.script(ctx, spot, code)
	}
}

func (j judge) script(ctx context.Context, spot, code string) {
	j.book.Trait(javaScript, spot, cmp.Or(code, "/JS"))
	for _, call := range []string{"nLaunch", "Collab.getIcon", "collectEmailInfo", "media.newPlayer(null", "%u9090", "%u0c0c"} {
		if at := strings.Index(code, call); at >= 0 {
			j.book.Trait(exploit, spot, code[max(0, at-60):])
		}
	}
	j.book.Indicators(spot, code, true)
	script.Inspect(ctx, j.book, spot, code)
}

// fileName reads a file specification, which is a string or a dictionary.
func (j judge) fileName(v value) string {
	if d := j.dict(v); d != nil {
		return cmp.Or(j.text(d["UF"]), j.text(d["F"]))
	}
	return j.text(v)
}

func (j judge) hand(o object, fileName string) {
	if j.handed[o.number] || o.stream == nil {
		return
	}
	j.handed[o.number] = true
	fileName = cmp.Or(fileName, o.spot()[1:])
	j.book.Trait(embedded, o.spot(), fileName)
	if data := j.decode(o); len(data) > 0 {
		j.book.Nested(fileName, bytes.NewReader(data))
	}
}
