package desk

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gabriel-vasile/mimetype"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// around is how many lines are shown on each side of a cited one.
const around = 5

// Context is evidence with what stood around it.
type Context struct {
	Evidence handoff.Evidence `json:"evidence"`
	// Call is the one that saw it.
	Call ToolCall `json:"call"`
	// Lines surround the cited line of a file. Where there are none, NoLines may say why.
	Lines   []Line `json:"lines,omitempty"`
	NoLines string `json:"no_lines,omitempty"`
}

// ToolCall is the call whose result recorded the evidence.
type ToolCall struct {
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	Step string    `json:"step"`
	Tool string    `json:"tool"`
	// Asked is the start of the call's arguments.
	Asked string `json:"asked"`
}

// Line is one line of an input, with its credentials masked.
type Line struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
	Cited  bool   `json:"cited,omitempty"`
}

// Context finds evidence by its id in the session's handoff.
func (d *Desk) Context(ctx context.Context, session, id string) (Context, error) {
	calls := map[string]ToolCall{} // by fingerprint
	state, err := d.Runtime.Store.Scan(session, func(before *sessions.SessionArtifactContext, event transcripts.Event, data transcripts.Data) error {
		result, _ := data.(transcripts.ToolResult)
		for _, e := range result.Evidence {
			asked := string(before.Call(result.Key).Asked.Args)
			calls[e.Fingerprint()] = ToolCall{Seq: event.Seq, Time: event.Time, Step: event.Step, Tool: result.Tool, Asked: asked}
		}
		return nil
	})
	if err != nil {
		return Context{}, err
	}
	h, err := handoff.New(state)
	if err != nil {
		return Context{}, err
	}
	i := slices.IndexFunc(h.Evidence, func(e handoff.Evidence) bool { return string(e.ID) == id })
	if i < 0 {
		return Context{}, InputError{fmt.Errorf("the handoff cites no evidence %q", text.Clip(id, 40))}
	}
	c := Context{Evidence: h.Evidence[i], Call: calls[h.Evidence[i].Fingerprint]}
	asked, _ := secrets.MaskJSON([]byte(c.Call.Asked)) // an older transcript holds pasted text as it came
	c.Call.Asked = text.Clip(string(asked), 2000)
	if c.Lines, err = d.lines(ctx, state.Start.Input, c.Evidence.Source); err != nil {
		c.NoLines = "The lines around it cannot be shown: " + err.Error() + "."
	}
	return c, nil
}

// inputFiles is where the input of an alert or an incident names what it read.
type inputFiles struct {
	Sources  []input          `json:"sources"`
	Evidence []artifacts.File `json:"evidence"`
}

type input struct {
	File artifacts.File `json:"file"`
	Text string         `json:"text"`
}

// lines returns nothing for a source that is no line of an input.
func (d *Desk) lines(ctx context.Context, start json.RawMessage, source string) ([]Line, error) {
	var all inputFiles
	_ = json.Unmarshal(start, &all) // an input of another shape has no lines
	for _, file := range all.Evidence {
		all.Sources = append(all.Sources, input{File: file})
	}
	at := strings.LastIndexByte(source, ':')
	cited, _ := strconv.Atoi(source[at+1:]) // 0 if it is no number
	if at < 0 || cited < 1 {
		return nil, nil
	}
	for _, in := range all.Sources {
		// An alert cites a member of an archive as logs.zip!auth.log.
		if member, packed := strings.CutPrefix(source[:at], in.File.Name+"!"); packed {
			in.File.Member = member
		} else if source[:at] != in.File.Name {
			continue
		}
		if in.Text != "" {
			return d.excerpt(strings.NewReader(in.Text), cited)
		}
		return d.linesOfFile(ctx, in.File, cited)
	}
	return nil, nil
}

func (d *Desk) linesOfFile(ctx context.Context, file artifacts.File, cited int) (lines []Line, err error) {
	own, _ := Folders([]string{d.blobs()}) // without that folder, nothing is in it
	if _, ok := within(append(own, d.Folders...), file.Path); !ok {
		return nil, errors.New("the file is not in a folder that this server may show")
	}
	_, err = inputs.Read(ctx, file, false, func(r io.Reader) (err error) {
		content := bufio.NewReader(r)
		if head, _ := content.Peek(content.Size()); !isText(head) { // a failed read fails again in excerpt
			return errors.New("the file is not text")
		}
		lines, err = d.excerpt(content, cited)
		return err
	})
	return lines, err
}

func isText(head []byte) bool {
	kind := mimetype.Detect(head)
	for kind != nil && !kind.Is("text/plain") {
		kind = kind.Parent()
	}
	return kind != nil
}

// excerpt masks the lines as one text, with enough of their neighbours to show
// that they lie inside a private key or a command of several lines.
func (d *Desk) excerpt(r io.Reader, cited int) ([]Line, error) {
	const margin = 150 // the lines of an 8,192-bit key, and more
	const top = 20     // the lines that hold a table's header, which names its columns of credentials
	first := max(top+1, cited-around-margin)
	var read []string
	scanner := bufio.NewScanner(text.NewReader(r))
	scanner.Buffer(nil, 16<<20)
	for n := 1; n <= cited+around+margin && scanner.Scan(); n++ {
		if n <= top || n >= first {
			read = append(read, text.Clip(scanner.Text(), 8000))
		}
	}
	if len(read) == 0 {
		return nil, scanner.Err()
	}
	var lines []Line
	for i, masked := range strings.Split(secrets.MaskLines(secrets.Without(strings.Join(read, "\n"), d.Runtime.Secrets...)), "\n") {
		n := i + 1
		if n > top {
			n += first - top - 1
		}
		if cited-around <= n && n <= cited+around {
			indent := masked[:len(masked)-len(strings.TrimLeft(masked, " \t"))]
			lines = append(lines, Line{Number: n, Text: text.Clip(text.Clip(indent, 80)+text.Line(masked), 1000), Cited: n == cited})
		}
	}
	return lines, scanner.Err()
}
