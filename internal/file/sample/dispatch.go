package sample

import (
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/archive"
	"github.com/casebook/casebook/internal/file/sample/compound"
	"github.com/casebook/casebook/internal/file/sample/mail"
	"github.com/casebook/casebook/internal/file/sample/office"
	"github.com/casebook/casebook/internal/file/sample/pdf"
	"github.com/casebook/casebook/internal/file/sample/program"
	"github.com/casebook/casebook/internal/file/sample/script"
	"github.com/casebook/casebook/internal/file/sample/shortcut"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// analysersFor returns every analyser that applies, since one file can be valid
// in two formats.
func analysersFor(p part) (chosen []analyser) {
	chosen = byHead(p)
	if p.kind.disc {
		chosen = append(chosen, analyser{name: "disc image", analyse: notesOnly(archive.AnalyseDisc), encoded: true})
	}
	return chosen
}

func byHead(p part) (chosen []analyser) {
	head := p.kind.head
	unpack := analyser{name: "archive", analyse: notesOnly(archive.Analyse)}
	if compound.Recognise(head) {
		return []analyser{compoundAnalyser()}
	}
	if archive.Recognise(p.name, head) && !p.kind.program {
		unpack.encoded = true
		return []analyser{unpack}
	}
	zipped := archive.EndsInZip(p.content)
	if p.kind.program {
		chosen = append(chosen, programAnalyser(zipped))
	} else {
		chosen = documentAnalysers(p)
	}
	if needsSearch(p, chosen) {
		chosen = append(chosen, analyser{name: "text", analyse: notesOnly(searchText), fallback: true})
	}
	if zipped {
		chosen = append(chosen, unpack)
	}
	return chosen
}

// needsSearch reports whether a part may hold text that its analysers do not search.
func needsSearch(p part, chosen []analyser) bool {
	switch {
	case len(chosen) > 0:
		return len(chosen) == 1 && (script.IsPage(p.name, p.kind.head) && p.content.Size() <= 2*textWindow || office.IsTable(p.name, p.kind.head))
	case p.kind.text:
		// The cells and styles of a document cannot act, and are most of its bytes.
		return p.depth == 0 || !bytes.Contains(p.kind.head, []byte("schemas.openxmlformats.org"))
	}
	media, _, _ := strings.Cut(p.kind.mime, "/")
	return media == "application" && !p.kind.closed && p.content.Size() <= textWindow
}

func documentAnalysers(p part) (chosen []analyser) {
	for _, d := range []struct {
		recognise func(name string, head []byte) bool
		analyser
	}{
		{mail.Recognise, analyser{name: "mail", analyse: readMail, encoded: true}},
		{office.Recognise, analyser{name: "Office", analyse: notesOnly(office.Analyse)}},
		{pdf.Recognise, analyser{name: "PDF", analyse: notesOnly(pdf.Analyse), encoded: true}},
		{shortcut.Recognise, analyser{name: "shortcut", analyse: notesOnly(shortcut.Analyse)}},
		{script.Recognise, analyser{name: "script", analyse: notesOnly(script.Analyse)}},
	} {
		if d.recognise(p.name, p.kind.head) {
			chosen = append(chosen, d.analyser)
		}
	}
	return chosen
}

// compoundAnalyser tells a message from a document by the directory, which may
// be anywhere in the file. Both have streams whose raw strings mislead.
func compoundAnalyser() analyser {
	return analyser{name: "compound file", encoded: true, analyse: func(ctx context.Context, p trait.Part) report {
		if mail.IsOutlook(p.Content) {
			return readMail(ctx, p)
		}
		return report{Notes: office.Analyse(ctx, p)}
	}}
}

// readMail marks what a message hands on as attachments.
func readMail(ctx context.Context, p trait.Part) (r report) {
	nested := p.Nested
	p.Nested = func(name string, content io.Reader) { nested(name, attachment{content}) }
	r.Notes, r.mail = mail.Analyse(ctx, p)
	return r
}

// programAnalyser leaves a zipped overlay to the archive analyser, since its
// offsets may count from the start of the program.
func programAnalyser(zipped bool) analyser {
	return analyser{name: "program", analyse: func(ctx context.Context, p trait.Part) (r report) {
		nested := p.Nested
		p.Nested = func(name string, content io.Reader) {
			if !zipped || name != program.Overlay {
				nested(name, content)
			}
		}
		r.Notes, r.program = program.Analyse(ctx, p)
		return r
	}}
}

func notesOnly(analyse func(context.Context, trait.Part) trait.Notes) func(context.Context, trait.Part) report {
	return func(ctx context.Context, p trait.Part) report { return report{Notes: analyse(ctx, p)} }
}
