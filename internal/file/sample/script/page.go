package script

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// A Page is what HTML offers its reader.
type Page struct {
	Links []Link
	Forms []Form
	// Code is its scripts and handlers, on the lines where they stand.
	Code string
	// Prose is the text outside web links, a line to a paragraph.
	Prose string
	// home is the address that a saved page says it came from.
	home string
	// refresh is where it goes by itself.
	refresh string
}

// A Link is a target and the words that stand for it.
type Link struct{ Target, Text string }

// A Form is where fields are sent, and whether one is a password.
type Form struct {
	Action   string
	Password bool
}

// ReadPage reads HTML, however broken, in one pass.
func ReadPage(source string) Page { return new(pageReader).read(source) }

func (r *pageReader) read(source string) Page {
	z := html.NewTokenizer(strings.NewReader(source))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		lines := strings.Count(string(z.Raw()), "\n")
		token := z.Token()
		switch kind {
		case html.StartTagToken, html.SelfClosingTagToken:
			r.open(token)
		case html.EndTagToken:
			r.inScript, r.inStyle = false, false
			r.inLink = r.inLink && token.Data != "a"
		case html.TextToken:
			if r.inScript {
				r.code.WriteString(token.Data)
				continue
			}
			if last := len(r.Links) - 1; r.inLink && len(r.Links[last].Text) < reach {
				r.Links[last].Text += token.Data
			}
			if !r.inStyle && (!r.inLink || strings.Contains(token.Data, "@")) {
				r.prose.WriteString(token.Data)
			}
		case html.CommentToken:
			if _, from, ok := strings.Cut(token.Data, "saved from url=("); ok {
				_, r.home, _ = strings.Cut(from, ")")
			}
		}
		r.code.WriteString(strings.Repeat("\n", lines))
	}
	for i, l := range r.Links {
		if u, err := url.Parse(l.Target); err == nil && r.base != nil && !u.IsAbs() {
			r.Links[i].Target = r.base.ResolveReference(u).String()
		}
	}
	r.Code, r.Prose = r.code.String(), r.prose.String()
	return r.Page
}

type pageReader struct {
	Page
	base                      *url.URL
	code, prose               strings.Builder
	inScript, inStyle, inLink bool
	// sparing forgets the links and harmless forms, of which a big page can have millions.
	sparing bool
}

func (r *pageReader) open(token html.Token) {
	attr := func(key string) string {
		if i := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
			return strings.TrimSpace(token.Attr[i].Val)
		}
		return ""
	}
	for _, a := range token.Attr {
		if strings.HasPrefix(a.Key, "on") || strings.HasPrefix(a.Val, "javascript:") ||
			strings.HasPrefix(a.Val, "data:") && !strings.HasPrefix(a.Val, "data:image/") {
			r.code.WriteString(strings.ReplaceAll(a.Val, "\n", " ") + ";")
		}
	}
	if r.sparing {
		r.Links, r.inLink = r.Links[:0], false
	}
	switch token.Data {
	case "script":
		r.inScript = true
	case "style":
		r.inStyle = true
	case "br", "p", "div", "tr", "li":
		r.prose.WriteByte('\n')
	case "a", "area":
		r.Links, r.inLink = append(r.Links, Link{Target: attr("href")}), token.Data == "a"
	case "base":
		r.base, _ = url.Parse(attr("href")) // a bad one is ignored
	case "meta":
		if _, to, ok := strings.Cut(attr("content"), "="); ok && strings.EqualFold(attr("http-equiv"), "refresh") {
			r.refresh = strings.Trim(to, `'" `)
			r.Links, r.inLink = append(r.Links, Link{Target: r.refresh}), false
		}
	case "form":
		if last := len(r.Forms) - 1; r.sparing && last >= 0 && !r.Forms[last].Password {
			r.Forms = r.Forms[:last]
		}
		r.Forms = append(r.Forms, Form{Action: attr("action")})
	case "input":
		if strings.EqualFold(attr("type"), "password") {
			if len(r.Forms) == 0 {
				r.Forms = []Form{{}}
			}
			r.Forms[len(r.Forms)-1].Password = true
		}
	}
}

// Owner returns the registrable domain, or else the address, of a web URL. It
// is "" for anything else.
func Owner(link string) string {
	u, err := url.Parse(strings.ReplaceAll(strings.TrimSpace(link), "%", "%25")) // a browser forgives a bad escape
	if err != nil || u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "" {
		return ""
	}
	host := strings.ToLower(u.Hostname())
	if found, err := indicator.Parse(host); err == nil {
		host = found.Host()
	}
	if owner := indicator.Registrable(host); owner != "" {
		return owner
	}
	return host
}

// page judges the forms of a page and returns its code. Its prose, which may
// well quote commands, is left out.
func (s *scanner) page(spot, source string) string {
	s.isPage = true
	page := (&pageReader{sparing: true}).read(source)
	for _, form := range page.Forms {
		if !form.Password {
			continue
		}
		if to := Owner(form.Action); to != "" && to != Owner(page.home) {
			s.book.Trait(credentialForm, spot, "a password is sent to "+form.Action)
			s.book.Target(spot, form.Action)
		} else {
			s.book.Trait(passwordForm, spot, `<input type="password">`)
		}
	}
	const fewWords, littleCode = 200, 16 << 10 // bytes
	s.blank = len(strings.TrimSpace(page.Code)) < littleCode && countVisible(page.Prose) < fewWords
	if s.blank && OutsideSite(page.refresh) != "" {
		s.book.Trait(redirect, spot, page.refresh)
		s.book.Target(spot, page.refresh)
	}
	return page.Code
}

func countVisible(prose string) (n int) {
	for word := range strings.FieldsSeq(prose) {
		n += len(word)
	}
	return n
}

var webURL = match.Lazy(`(?i)https?://[^\s"'<>]+`)

// redirection notes where the code of a blank page sends its reader: to an
// address in the statement that leaves, or to one that is a layer of its own.
func (s *scanner) redirection(c code, depth int) {
	signal, hits := redirect, c.find(leaves)
	if s.leaving = s.leaving || len(hits) > 0; depth > 0 && s.leaving {
		if signal = encodedRedirect; strings.HasPrefix(c.lower, "http") {
			hits = append(hits, 0)
		}
	}
	for _, at := range hits {
		statement, _, _ := strings.Cut(c.plain[at:min(len(c.plain), at+reach)], ";")
		if target := webURL().FindString(statement); OutsideSite(target) != "" {
			spot, quote := c.at(at)
			s.book.Trait(signal, spot, quote)
			s.book.Target(spot, target)
		}
	}
}
