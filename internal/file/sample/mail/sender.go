package mail

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// webmail gives a mailbox to anyone.
const webmail match.Words = " gmail.com googlemail.com outlook.com hotmail.com live.com yahoo.com ymail.com aol.com icloud.com" +
	" proton.me protonmail.com gmx.com gmx.net gmx.de mail.com mail.ru yandex.com yandex.ru zoho.com qq.com 163.com "

var (
	comment    = match.Lazy(`\([^()]*\)`)
	authResult = match.Lazy(`(?:^|;)\s*(spf|dkim|dmarc|arc|compauth)\s*=\s*(\w+)`)
)

// A result is how one check of the sender ended, and where that is recorded.
type result struct {
	outcome string
	field
}

// recorded returns the topmost result of each check. Those below could be the
// sender's own invention.
func recorded(h header) map[string]result {
	results := map[string]result{}
	note := func(check, outcome string, f field) {
		// One good signature among several is enough.
		if old, ok := results[check]; !ok || old.line == f.line && check == "dkim" && outcome == "pass" {
			results[check] = result{outcome, f}
		}
	}
	for _, f := range h {
		switch value := strings.ToLower(f.value); f.name {
		case "authentication-results":
			for _, groups := range authResult().FindAllStringSubmatch(comment().ReplaceAllString(value, " "), -1) {
				note(groups[1], groups[2], f)
			}
		case "received-spf":
			outcome, _, _ := strings.Cut(value, " ")
			note("spf", outcome, f)
		}
	}
	return results
}

func (m *message) authentication() {
	results := recorded(m.header)
	if m.authentic = results["dmarc"].outcome == "pass"; m.authentic {
		return
	}
	// A list or a forwarder breaks the checks of honest mail, and says so.
	relayed := results["arc"].outcome == "pass" || m.header.get("list-post").value != ""
	for _, check := range []string{"dmarc", "spf", "dkim", "compauth"} {
		r := results[check]
		if r.outcome != "fail" && r.outcome != "softfail" {
			continue
		}
		signal, failure := checkFailed, check+"="+r.outcome
		if check == "dmarc" && !relayed {
			signal = dmarcFailed
		}
		m.book.Trait(signal, m.spot+r.spot(), failure+" in "+r.value)
		if !relayed && check != "dkim" && (check != "spf" || results["dkim"].outcome != "pass") {
			m.doubt = cmp.Or(m.doubt, failure)
		}
	}
}

func (m *message) addresses() {
	from := m.header.get("from")
	m.sender = m.judgeSender(m.spot+from.spot(), from.value).owner()
	m.claimed = cmp.Or(m.claimed, m.sender)

	f := m.header.get("reply-to")
	to, spot := parseAddress(f.value), m.spot+f.spot()
	if to.owner() == m.sender && webmail.Has(m.sender) && !strings.EqualFold(to.mailbox, parseAddress(from.value).mailbox) {
		m.diverted = "replies go to " + to.mailbox
	}
	if to.owner() == "" || to.owner() == m.sender {
		return
	}
	m.book.Indicators(spot, to.mailbox, false)
	m.lookalike(spot, to)
	quote := "from " + m.sender + ", but replies go to " + to.mailbox
	if webmail.Has(to.owner()) && !webmail.Has(m.sender) && !m.bulk {
		m.book.Trait(replyToWebmail, spot, quote)
	} else {
		m.book.Trait(replyElsewhere, spot, quote)
	}
	if !m.bulk {
		m.diverted = "replies go to " + to.mailbox
		m.ask = m.diverted
	}
}

// judgeSender judges a From line, of the message or of one that it quotes.
func (m *message) judgeSender(spot, value string) address {
	from := parseAddress(value)
	if from.owner() == "" {
		return from
	}
	m.book.Indicators(spot, from.mailbox, false)
	m.lookalike(spot, from)
	name := strings.ToLower(from.name)
	if strings.Contains(name, " via ") || strings.Contains(name, "(via ") || m.header.get("list-post").value != "" {
		return from // a service that writes for someone else
	}
	if shown := parseAddress(name).owner(); shown != "" && shown != from.owner() {
		m.book.Trait(addressAsName, spot, decodeWords(value))
	} else if brand := claimedBrand(name); brand != "" && !strings.Contains(from.owner(), label(brand)) && !sameFirm(brand, from.owner()) {
		m.book.Trait(brandAsName, spot, decodeWords(value))
		m.claimed = brand
		if !m.bulk || !m.authentic {
			m.doubt = cmp.Or(m.doubt, from.name+" writes from "+from.host)
		}
	}
	return from
}

// claimedBrand reads a name as if it were a domain, and returns the one that it
// would imitate.
func claimedBrand(name string) string {
	parts := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	found, err := indicator.Parse(strings.Join(parts, "-") + "-mail.example")
	if err != nil {
		return ""
	}
	return imitation(found.Host(), nil).Resembles
}

func (m *message) lookalike(spot string, a address) {
	if s := imitation(a.host, m.recipients(a.host)); s.Reason != "" {
		m.book.Trait(lookalikeSender, spot, a.mailbox+": "+s.Reason)
		m.book.Target(spot, a.host)
	}
}

// recipients returns the domains that host might be a misspelling of. Those
// whose name it spells right are left out, since firms own many such.
func (m *message) recipients(host string) (domains []string) {
	for _, mailbox := range bare().FindAllString(m.header.get("to").value, 8) {
		if to := parseAddress(mailbox).owner(); to != "" && !webmail.Has(to) && !strings.Contains(host, label(to)) {
			domains = append(domains, to)
		}
	}
	return domains
}

// imitation returns the zero Suspicion for a name that imitates nothing.
func imitation(host string, own []string) (s indicator.Suspicion) {
	found := indicator.Suspicions(host, own)
	found = slices.DeleteFunc(found, func(s indicator.Suspicion) bool { return s.Kind == indicator.AbusedTLD })
	if len(found) == 0 || webmail.Has(host) {
		return s
	}
	return found[len(found)-1]
}

// label returns the part of a registrable domain that its owner chose.
func label(domain string) string {
	first, _, _ := strings.Cut(domain, ".")
	return first
}

// sameFirm reports whether two domains are known to have one owner.
func sameFirm(a, b string) bool {
	return a == b || slices.ContainsFunc([]match.Words{
		" microsoft.com microsoftonline.com office.com office365.com sharepoint.com sharepointonline.com onedrive.com azure.com aka.ms ",
		" google.com youtube.com youtu.be goo.gl g.co ",
		" apple.com icloud.com ",
		" facebook.com facebookmail.com instagram.com whatsapp.com fb.me ",
		" twitter.com x.com ",
	}, func(firm match.Words) bool { return firm.Has(a) && firm.Has(b) })
}
