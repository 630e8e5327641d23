package sample

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/prose"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// Text is searched in windows, which overlap so that no command is cut in two.
const (
	textWindow  = 8 << 20
	textOverlap = 64 << 10
	maxText     = 64 << 20
)

// launchers are the types of file that connect somewhere or start something when
// they are opened, and that no analyser here reads.
const launchers match.Words = " .scf .library-ms .searchconnector-ms .settingcontent-ms .appref-ms .application .xbap .vsto .jnlp" +
	" .rdp .msc .theme .wsh .dqy .oqy .rqy .scpt .applescript "

// unfolded undoes the folding and the escapes of a calendar's lines.
var unfolded = strings.NewReplacer("\r\n ", "", "\n ", "", `\n`, "\n", `\,`, ",", `\;`, ";")

// searchText is for a part that no analyser of a format has searched.
func searchText(ctx context.Context, p trait.Part) trait.Notes {
	book := notebook.New(p)
	if ext := strings.ToLower(path.Ext(strings.TrimRight(p.Name, ". "))); launchers.Has(ext) {
		book.Gap("", "a %s file acts when it is opened, and this type is not analysed; read it in a text editor", ext)
	}
	if p.Content.Size() > maxText {
		book.Gap("", "only the first %d MiB of its text were searched; split it", maxText>>20)
	}
	content, rest := text.NewReader(io.NewSectionReader(p.Content, 0, maxText)), ""
	for !book.Stopped(ctx) {
		var window strings.Builder
		window.Grow(len(rest) + int(min(p.Content.Size(), textWindow)))
		window.WriteString(rest)
		_, err := io.CopyN(&window, content, textWindow)
		prose.Search(ctx, book, "", window.String())
		if strings.HasPrefix(strings.TrimSpace(window.String()), "BEGIN:VCALENDAR") { // an invitation, whose links are there to be followed
			book.Indicators("", unfolded.Replace(window.String()), true)
		}
		if err != nil { // the pass over its strings reports a failed read
			break
		}
		rest = window.String()[window.Len()-textOverlap:]
	}
	return book.Notes()
}
