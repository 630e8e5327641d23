package mail

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/eicar"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/prose"
	"github.com/casebook/casebook/internal/file/sample/script"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
)

const (
	maxLinks = 2000

	// gateways rewrite every link on its way in, and keep the target to themselves.
	gateways match.Words = " mimecast.com mimecastprotect.com cudasvc.com cisco.com trendmicro.com sophos.com fireeye.com checkpoint.com "
	// trackers count clicks for bulk senders.
	trackers match.Words = " list-manage.com mailchi.mp mandrillapp.com sendgrid.net mailgun.org rs6.net hubspotlinks.com exct.net" +
		" awstrack.me createsend.com klclick.com klclick1.com sparkpostmail.com pstmrk.it mjt.lu substack.com beehiiv.com" +
		" convertkit-mail.com aweber.com govdelivery.com t.co lnkd.in "
	programs match.Words = " .exe .scr .msi .hta .vbs .bat .cmd .ps1 .lnk .iso "
)

var (
	webAddress = match.Lazy(`(?i)\bhttps?://[^\s<>"]*[^\s<>".,;:)\]]`)
	// flattened is how Outlook writes a link as plain text: its words, then its target.
	flattened   = match.Lazy(`(?i)((?:https?://|www\.)[^\s<>"]+)<(https?://[^\s<>]+)>`)
	shownSite   = match.Lazy(`(?i)(?:^|[\s(<\[])(?:((?:https?://|www\.)[^\s<>"]*[\w/])|([\w.-]+\.(?:com|net|org|gov|edu|example|co\.\w\w)(?:/\S*)?)(?:$|[\s).,]))`)
	signIn      = match.Lazy(`(?i)(?:\b|_)(?:log[ _-]?[io]n|sign[ _-]?[io]n|sso|owa|webmail|verify|password|unlock|auth|authenticate|accounts?|myaccount)(?:\b|_)`)
	trackerName = match.Lazy(`^(?:cli?c?ks?|links?|track(?:ing|er)?|trk|e?mail(?:er|ing)?|news(?:letters?)?|go|url|em|[a-z])\d*[.-]`)
	trackerPath = match.Lazy(`(?i)/(?:click|track(?:ing)?|redirect|ls|wf|cl0|[clrt])(?:/|\.|$)`)
	quotedFrom  = match.Lazy(`(?im)^[> ]*\*?From:\*? *(.*@.*)$`)
)

// A link is where a click goes, and the words that stand for it.
type link struct{ target, text string }

func (m *message) plain(ctx context.Context, spot, body string) {
	eicar.Note(m.book, spot, []byte(strings.TrimSpace(body)))
	for _, groups := range flattened().FindAllStringSubmatch(body, maxLinks) {
		m.link(spot, link{target: groups[2], text: groups[1]})
	}
	for _, target := range webAddress().FindAllString(body, maxLinks) {
		m.link(spot, link{target: target})
	}
	// An original that is forwarded in line keeps little but its From.
	for _, groups := range quotedFrom().FindAllStringSubmatch(body, 8) {
		m.judgeSender(spot, strings.TrimSpace(groups[1]))
	}
	m.hear(body)
	prose.Search(ctx, m.book, spot, body)
}

func (m *message) html(ctx context.Context, spot, body string) {
	page := script.ReadPage(body)
	for _, l := range page.Links {
		m.link(spot, link{l.Target, strings.Join(strings.Fields(strings.Map(visible, l.Text)), " ")})
	}
	for _, f := range page.Forms {
		action, signal := unwrap(f.Action), form
		if f.Password {
			signal = passwordForm
		}
		m.book.Trait(signal, spot, "a form that is sent to "+cmp.Or(action, "an address that it does not state"))
		if script.Owner(action) != "" {
			m.book.Target(spot, action)
		}
	}
	m.plain(ctx, spot, page.Prose)
	script.Inspect(ctx, m.book, spot, page.Code)
}

// visible drops the characters that break up a word without showing.
func visible(r rune) rune {
	if unicode.Is(unicode.Cf, r) {
		return -1
	}
	return r
}

func (m *message) link(spot string, l link) {
	if m.links[l] {
		return
	}
	if len(m.links) == maxLinks {
		m.book.Gap(spot, "only the first %d links were judged", maxLinks)
		return
	}
	m.links[l] = true
	l.target = unwrap(asBrowsersRead(l.target))
	u, err := url.Parse(strings.ReplaceAll(l.target, "%", "%25")) // a browser forgives a bad escape
	owner := script.Owner(l.target)
	if err != nil || owner == "" {
		return
	}
	m.book.Target(spot, l.target)
	quote := l.target
	if l.text != "" {
		quote = "“" + l.text + "” goes to " + l.target
	}
	d := destination{URL: u, owner: owner, signIn: signIn().MatchString(u.Host + u.Path)}
	if found, err := indicator.Parse(u.Hostname()); err == nil {
		d.host = found.Host()
	}
	byName, hostile := m.judgeDestination(d, l.text)
	if byName != nil {
		m.book.Trait(*byName, spot, quote)
	}
	if byText := m.judgeText(d, l.text, hostile); byText != nil {
		m.book.Trait(*byText, spot, quote)
	}
	if (d.signIn || signIn().MatchString(l.text)) && !d.tracks() && !gateways.Has(owner) && !sameFirm(owner, m.claimed) {
		m.ask = cmp.Or(m.ask, "a sign-in link goes to "+d.host)
	}
}

// JudgeLinks notes the sign-in links to look-alike names among those of a
// document, where a lure is moved to keep it from a gateway.
func JudgeLinks(found []trait.Indicator) (notes trait.Notes) {
	for _, i := range found {
		if !i.Acted || i.Type != string(indicator.URL) {
			continue
		}
		u, err := url.Parse(unwrap(i.Value))
		if err == nil && signIn().MatchString(u.Host+u.Path) && imitation(strings.ToLower(u.Hostname()), nil).Reason != "" {
			notes.Traits = append(notes.Traits, lookalikeLink.At(i.Observation))
		}
	}
	return notes
}

func asBrowsersRead(target string) string {
	return strings.NewReplacer("\t", "", "\r", "", "\n", "", `\`, "/").Replace(strings.TrimSpace(target))
}

// A destination is where a link goes once it is unwrapped.
type destination struct {
	*url.URL
	host, owner string
	signIn      bool
}

// tracks reports whether it looks like a counter of clicks, and not like a page.
func (d destination) tracks() bool {
	return trackers.Has(indicator.Registered(d.host)) || !d.signIn && (trackerName().MatchString(d.host) && d.host != d.owner || trackerPath().MatchString(d.Path))
}

// judgeDestination goes by the address alone. A hostile one is no tracker's.
func (m *message) judgeDestination(d destination, text string) (signal *notebook.Signal, hostile bool) {
	asks := d.signIn || signIn().MatchString(text)
	_, err := netip.ParseAddr(d.host)
	numeric := err == nil && script.OutsideSite(d.String()) != ""
	like := imitation(d.host, m.recipients(d.host))
	switch {
	case strings.Contains(d.User.Username(), ".") && !strings.Contains(d.User.String(), ":"): // https://bank.example@elsewhere.example
		return &disguisedLink, true
	case like.Reason != "" && (asks || like.Resembles == "" || !strings.Contains(d.host, label(like.Resembles))):
		return &lookalikeLink, true
	case numeric && asks:
		return &bareSignIn, true
	case numeric, like.Reason != "":
		return &oddLink, true
	case programs.Has(strings.ToLower(path.Ext(d.Path))):
		return &oddLink, false
	}
	return nil, false
}

// judgeText compares the site that a link shows with the one that it goes to.
func (m *message) judgeText(d destination, text string, hostile bool) *notebook.Signal {
	groups := shownSite().FindStringSubmatch(text)
	if groups == nil || gateways.Has(d.owner) {
		return nil
	}
	found, err := indicator.Parse(unwrap(groups[1] + groups[2]))
	shown := indicator.Registrable(found.Host())
	if err != nil || shown == "" || sameFirm(shown, d.owner) {
		return nil
	}
	asks, own := signIn().MatchString(text), shown == m.sender && m.doubt == ""
	carried := !d.signIn && strings.Contains(d.RawQuery, shown)
	switch {
	case !hostile && (own && m.authentic || (d.tracks() || carried) && (own || !asks)):
		return &trackedLink
	case asks || d.signIn:
		return &disguisedSignIn
	case !hostile && (m.bulk || groups[1] == "" || label(shown) == label(d.owner)):
		return &renamedLink
	}
	return &disguisedLink
}
