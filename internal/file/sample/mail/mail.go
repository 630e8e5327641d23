// Package mail judges a message, saved as .eml, mbox or Outlook's .msg, and
// hands on its attachments and the originals that it forwards.
//
// It goes by what the message records: no signature is verified, no name is
// resolved and no link is visited. What bulk senders also do, such as routing
// links through a tracker, weighs little. The first 48 MiB are read.
//
// MIME is split here, since net/mail and mime/multipart stop at faults that mail
// programs forgive, and an attacker would hide a part behind one.
package mail

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/compound"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/prose"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const (
	maxSize    = 48 << 20
	maxBody    = 4 << 20
	maxParts   = 2000
	maxNesting = 32
	maxShown   = 200 // characters of a field
)

// Recognise reports whether a file that starts with head is a message as text.
func Recognise(name string, head []byte) bool {
	const (
		named   match.Words = " .eml .mbox .mht .mhtml "
		telling match.Words = " from received return-path delivered-to authentication-results mime-version "
		usual   match.Words = " to subject date message-id content-type "
	)
	source := notebook.Text(head)
	h, body := splitHeader(skipPreamble(prose.Unpaste(withLineFeeds([]byte(source)))))
	if strings.HasPrefix(strings.TrimLeft(source, "> \t\r\n"), "<") && !named.Has(strings.ToLower(path.Ext(name))) {
		return false // a message inside markup is escaped, and is found as a paste
	}
	sure, likely := 0, 0
	for _, f := range h {
		if telling.Has(f.name) {
			sure++
		} else if usual.Has(f.name) {
			likely++
		}
	}
	// Gateways can add more fields than head has room for.
	crowded := len(body) < 100 && slices.ContainsFunc(h, func(f field) bool { return strings.HasPrefix(f.name, "x-") })
	return sure > 0 && sure+likely > 1 || crowded && len(head) >= 4<<10 || len(h) > 0 && named.Has(strings.ToLower(path.Ext(name)))
}

// withLineFeeds mends text whose lines end in a bare carriage return.
func withLineFeeds(data []byte) []byte {
	if bytes.ContainsRune(bytes.TrimSpace(data), '\n') {
		return data
	}
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// IsOutlook reports whether a compound file is a message.
func IsOutlook(content *io.SectionReader) bool {
	root, err := compound.Open(content)
	if err != nil {
		return false
	}
	for _, e := range root.Children {
		if strings.HasPrefix(e.Name, propertyPrefix) {
			return true
		}
	}
	return false
}

// Analyse judges the message in p, and describes it unless it is a mailbox of several.
func Analyse(ctx context.Context, p trait.Part) (trait.Notes, *trait.Mail) {
	book := notebook.New(p)
	if root, err := compound.Open(p.Content); err == nil {
		h := readOutlook(ctx, book, "", root)
		return book.Notes(), h.describe()
	}
	data := book.Content(maxSize)
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		data = []byte(notebook.Text(data))
	}
	data = withLineFeeds(bytes.TrimPrefix(data, []byte("\ufeff"))) // the rest may be 8-bit, and is kept as it is
	if splitMailbox(ctx, book, data) {
		return book.Notes(), nil
	}
	h, body := splitHeader(skipPreamble(prose.Unpaste(data)))
	m := newMessage(book, "", h)
	m.entity(ctx, h, body, 0)
	m.conclude()
	return book.Notes(), h.describe()
}

func (h header) describe() *trait.Mail {
	shown := func(value string) string { return text.Clip(text.Line(value), maxShown) }
	value := func(name string) string { return shown(strings.ToValidUTF8(decodeWords(h.get(name).value), "?")) }
	about, results := trait.Mail{From: value("from"), ReplyTo: value("reply-to"), Subject: value("subject")}, recorded(h)
	for _, check := range []string{"spf", "dkim", "dmarc"} {
		if r, ok := results[check]; ok {
			about.Checks = append(about.Checks, shown(check+"="+r.outcome))
		}
	}
	return &about
}

var postmark = match.Lazy(`^From \S+ .*\d\d:\d\d.*\r?\n[\w-]+:`)

// splitMailbox hands on each message, if data holds several.
func splitMailbox(ctx context.Context, book *notebook.Book, data []byte) bool {
	if !bytes.HasPrefix(data, []byte("From ")) {
		return false
	}
	count, start, offset := 0, 0, 0
	hand := func() {
		count++
		book.Nested(fmt.Sprintf("message-%d.eml", count), bytes.NewReader(data[start:offset]))
		start = offset
	}
	for line := range bytes.Lines(data) {
		if offset > 0 && bytes.HasPrefix(line, []byte("From ")) && postmark().Match(data[offset:min(len(data), offset+300)]) {
			if book.Stopped(ctx) {
				return true
			}
			hand()
		}
		offset += len(line)
	}
	if count > 0 {
		hand()
	}
	return count > 0
}

// A message is one that is being judged.
type message struct {
	book *notebook.Book
	// spot is where it is: "" but for an original inside an Outlook message.
	spot   string
	header header
	// sender is the domain that owns the From address.
	sender string
	// claimed is the sender as a reader takes it: the brand in its name, if any.
	claimed string
	// bulk is set for a newsletter or a mailing list.
	bulk bool
	// authentic is set if the From domain is recorded as having sent it.
	authentic bool
	// doubt is a reason to think that the sender is false, and ask is what the
	// reader is led to do elsewhere. Neither says much alone.
	doubt, ask string
	// diverted says where replies go, if that is not to the sender.
	diverted string
	// wording is the subject and the start of each body, a sentence to a line.
	wording strings.Builder

	parts int
	links map[link]bool
}

// newMessage judges the header.
func newMessage(book *notebook.Book, spot string, h header) *message {
	m := &message{book: book, spot: spot, header: h, links: map[link]bool{}}
	m.bulk = h.get("list-unsubscribe").value != "" || h.get("list-id").value != "" ||
		match.Words(" bulk list ").Has(strings.ToLower(h.get("precedence").value))
	m.authentication()
	m.addresses()
	m.hear(decodeWords(h.get("subject").value))
	return m
}

// asksToScan matches wording that sends the reader to a link in a picture.
var asksToScan = match.Lazy(`\bqr[- ]?codes?\b|\b(?:code|código|codice) qr\b|\bscan (?:the|this) (?:bar)?code\b`)

func (m *message) conclude() {
	m.payment()
	if asksToScan().MatchString(m.wording.String()) {
		m.book.Gap(m.spot, "it speaks of a QR code, and pictures are not read; decode it, and check its link with casebook alert")
	}
	if m.doubt != "" && m.ask != "" {
		m.book.Trait(falseSenderAsks, m.spot, m.doubt+"; "+m.ask)
	}
}
