package sample

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/archive"
	"github.com/casebook/casebook/internal/file/sample/eicar"
	"github.com/casebook/casebook/internal/file/sample/mail"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// The limits on what is opened inside one sample. Passing one leaves a gap.
const (
	MaxDepth    = 8                   // parts within parts
	MaxMembers  = 10_000              // at all depths together
	MaxHeld     = 48 << 20            // bytes in memory, for a member and the members around it
	MaxUnpacked = archive.MaxUnpacked // bytes in all members together
	Timeout     = 30 * time.Second    // for one parser on one part
)

var errTooBig = errors.New("too big")

// Inspect looks into a sample and whatever it holds. It does not fail: what
// could not be read or parsed, or was cut short by ctx, is a gap. The traits of
// the sample's own name are left to [Identify].
func Inspect(ctx context.Context, name string, content *io.SectionReader) trait.Inspection {
	return newInspector().run(ctx, name, content)
}

type inspector struct {
	analysers func(part) []analyser
	timeout   time.Duration

	result trait.Inspection
	load
	// exhausted is set once a limit on the whole sample has been reported.
	exhausted bool
	// seen holds the members that need no second look, and what each held.
	seen map[memberKey]load
}

// A load is what counts towards the limits on a whole sample.
type load struct {
	members  int
	unpacked int64
}

// memberKey has the name too, since that can decide how content is read.
type memberKey struct {
	sum, name string
}

type part struct {
	name, place string
	content     *io.SectionReader
	kind        kind
	depth       int
	// held counts the bytes in memory for it and the parts around it.
	held int64
	// attached is set for an attachment and for what is inside one.
	attached *attachmentScan
}

func newInspector() *inspector {
	return &inspector{analysers: analysersFor, timeout: Timeout, seen: map[memberKey]load{}}
}

func (in *inspector) run(ctx context.Context, name string, content *io.SectionReader) trait.Inspection {
	whole := part{name: name, place: label(name), content: content, kind: kindOf(content)}
	facts := in.inspect(ctx, whole)
	facts.Members = in.members
	in.result.Facts = facts
	if err := ctx.Err(); err != nil {
		in.gap(whole.place, fmt.Sprintf("the inspection was stopped (%v)", err))
	}
	if score, _ := trait.Score(in.result.Traits); score >= trait.Suspicious {
		in.result.Gaps = slices.DeleteFunc(in.result.Gaps, func(g trait.Gap) bool { return g.Doubt })
	}
	return trim(in.result)
}

// inspect scans a part's bytes while its analysers parse it.
func (in *inspector) inspect(ctx context.Context, p part) (facts trait.Facts) {
	extracted := extractor{place: p.place, program: p.kind.program, seen: map[string]bool{}}
	scanned := scanner{found: extracted.take}
	var scanErr error
	var wg sync.WaitGroup
	wg.Go(func() { scanErr = scanned.scan(within(ctx, p.content)) })

	analysers := in.analysers(p)
	if book := notebook.New(trait.Part{Place: p.place}); eicar.Note(book, "", p.kind.head) {
		in.result.Add(book.Notes())
		analysers = nil // they might quote it whole, and get the report quarantined
	}
	encoded, known := false, p.kind.text || p.kind.mime != unknownMIME
	for _, a := range analysers {
		r := in.guard(ctx, a, p)
		in.result.Add(r.Notes)
		if r.mail == nil { // which has judged its own links, knowing their text
			in.result.Add(mail.JudgeLinks(r.Indicators))
		}
		if p.attached != nil {
			p.attached.saw(r.Traits)
		}
		facts.Program, facts.Mail = cmp.Or(r.program, facts.Program), cmp.Or(r.mail, facts.Mail)
		encoded, known = encoded || a.encoded, known || !a.fallback
	}
	wg.Wait()

	if !encoded {
		in.result.Add(extracted.notes)
		if extracted.full {
			in.result.Omitted.Indicators++
		}
	}
	switch {
	case ctx.Err() != nil:
	case scanErr != nil:
		in.gap(p.place, fmt.Sprintf("it could not be read to the end (%v)", scanErr))
	case p.kind.closed:
		in.gap(p.place, fmt.Sprintf("this type (%s) is not opened; unpack it and triage what it holds", p.kind.description))
	case !known && scanned.Random():
		in.gap(p.place, fmt.Sprintf("it is of no known type and looks encrypted or compressed (entropy %.2f)", scanned.Bits()))
	}
	in.count(p, known)
	facts.Entropy, facts.Strings = scanned.Bits(), scanned.strings
	return facts
}

// count tallies a part, unless it is an archive that only holds others.
func (in *inspector) count(p part, known bool) {
	if !p.kind.program && archive.Recognise(p.name, p.kind.head) {
		return
	}
	if in.result.Parts++; !known {
		in.result.Unknown++
		in.result.FirstUnknown = cmp.Or(in.result.FirstUnknown, line(p.place, keptPlace))
	}
}

// room returns how many bytes the next member of p may have, or -1 if it is
// not to be opened at all.
func (in *inspector) room(p part) int64 {
	if in.exhausted || p.depth == MaxDepth {
		return -1
	}
	return MaxHeld - p.held
}

func (in *inspector) member(ctx context.Context, parent part, f find) {
	if in.exhausted {
		return
	}
	in.members++
	size := f.content.Size()
	in.unpacked += size
	p := part{
		name: f.name, place: parent.place + "!" + label(f.name),
		content: f.content, depth: parent.depth + 1, held: parent.held + f.held, attached: parent.attached,
	}
	p.kind = kindOf(p.content)
	p.kind.text = p.kind.text || f.decoded
	in.result.Traits = append(in.result.Traits, nameTraits(p.name, p.place, p.kind)...)
	if f.attached {
		p.attached = &attachmentScan{}
		defer func() { in.result.Traits = append(in.result.Traits, p.attached.traits()...) }()
	}
	if p.attached != nil {
		p.attached.add(p)
	}

	unopened, refused := errors.AsType[trait.Unopened](f.err)
	switch {
	case in.overloaded(parent):
	case p.depth > MaxDepth:
		in.gap(parent.place, fmt.Sprintf("what it holds is nested more than %d deep, as in an archive bomb", MaxDepth))
	case errors.Is(f.err, errTooBig):
		in.gap(p.place, fmt.Sprintf("it unpacks to more than the %d MiB that are opened in memory, as a decompression bomb does; if you trust it, unpack it first",
			MaxHeld>>20))
	case refused:
		in.gap(p.place, string(unopened))
	case f.err != nil:
		in.gap(p.place, fmt.Sprintf("it is cut off or damaged after %d bytes (%v)", size, f.err))
		in.inspect(ctx, p)
	default:
		key := memberKey{digest(p.content), f.name}
		in.result.Members = append(in.result.Members,
			trait.Member{Place: p.place, Size: size, SHA256: key.sum, MIME: p.kind.mime})
		before := in.load
		if inside, ok := in.seen[key]; ok {
			in.load = load{before.members + inside.members, before.unpacked + inside.unpacked}
			in.overloaded(parent)
		} else {
			in.inspect(ctx, p)
			in.seen[key] = load{in.members - before.members, in.unpacked - before.unpacked}
		}
	}
}

// digest leaves a failed read for the inspection of the content to report.
func digest(content *io.SectionReader) string {
	sum := sha256.New()
	_, _ = io.CopyN(sum, io.NewSectionReader(content, 0, content.Size()), content.Size())
	return hex.EncodeToString(sum.Sum(nil))
}

// overloaded reports whether a limit on the whole sample is passed, and notes it.
func (in *inspector) overloaded(p part) bool {
	if in.exhausted = in.members > MaxMembers || in.unpacked > MaxUnpacked; in.exhausted {
		in.gap(p.place, fmt.Sprintf("the sample holds more than %d members or %d MiB, as an archive bomb does; the rest was not opened",
			MaxMembers, MaxUnpacked>>20))
	}
	return in.exhausted
}

func (in *inspector) gap(place, reason string) {
	in.result.Gaps = append(in.result.Gaps, trait.Gap{Place: place, Reason: reason})
}
