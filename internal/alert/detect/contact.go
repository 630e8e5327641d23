package detect

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/lookup/lists"
	"github.com/casebook/casebook/internal/read/logs"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/sessions/artifacts"
)

// contactRules describe contact with a blocklisted value. Anyone can knock at the
// door, so it is worse when the contact starts inside.
func contactRules() []rule {
	contact := func(direction digest.Direction, level artifacts.Severity, title string, attack ...string) rule {
		return rule{direction: direction, Rule: digest.Rule{
			ID: "casebook_blocklist_" + string(direction), Signal: digest.BlocklistedContact,
			Title: title, Author: "casebook", Level: level, Attack: attack, BuiltIn: true,
		}}
	}
	return []rule{
		contact(digest.Inbound, artifacts.Medium, "Contact from a blocklisted address"),
		contact(digest.Outbound, artifacts.High, "Contact with a blocklisted destination", "T1071"),
		contact(digest.Unstated, artifacts.Medium, "A blocklisted indicator is mentioned"),
	}
}

// checkLists looks up the current record's addresses and names.
func (w *worker) checkLists() {
	if len(w.block)+len(w.allow) == 0 {
		return
	}
	v := &w.view
	src, dst := v.addresses()
	// A lone address in prose may be either end.
	if v.SrcIP.IsValid() || dst.IsValid() || w.saysFrom(src) {
		w.checkAddr(src, digest.Inbound)
	} else {
		src = netip.Addr{}
	}
	w.checkAddr(dst, digest.Outbound)
	w.checkNames(src, dst)
}

// checkNames looks up what a client asked for, and in a command or loose text
// every indicator but the two addresses that have been checked.
func (w *worker) checkNames(src, dst netip.Addr) {
	v := &w.view
	checked := make([]indicator.Indicator, 0, 4)
	for _, name := range destinationFields(v.Format) {
		if value, ok := v.Field(name); ok {
			if subject, err := indicator.Parse(string(value)); err == nil && !slices.Contains(checked, subject) {
				checked = append(checked, subject)
			}
		}
	}
	named := len(checked)
	if v.shape == loose && v.Source.Category == "" || v.Source.Service == "sudo" || v.Source.Service == "cron" {
		checked = append(checked, indicator.Find(string(v.Raw))...)
	}
	var entries []lists.Hit // a URL and its host are one contact
	for i, subject := range checked {
		if addr, ok := subject.Addr(); ok && subject.Type == indicator.IP && (addr == src || addr == dst) {
			continue
		}
		direction := digest.Unstated
		if i < named || subject.Type == indicator.Domain && isQuery(borrow(v.Message)) {
			direction = digest.Outbound
		}
		if _, ok := w.allow.Match(subject); ok {
			w.noteAllowed(subject.Value)
		} else if hit, ok := w.block.Match(subject); ok && !slices.Contains(entries, hit) {
			entries = append(entries, hit)
			w.noteContact(listedPart(w.block, subject, hit), direction)
		}
	}
}

// isQuery recognises the query logs of dnsmasq and BIND.
func isQuery(message string) bool {
	return strings.HasPrefix(message, "query[") || strings.Contains(message, " query: ")
}

// saysFrom reports whether the current record calls addr a source.
func (w *worker) saysFrom(addr netip.Addr) bool {
	if !addr.IsValid() {
		return false
	}
	role := noCue
	for _, word := range words(borrow(w.view.Raw)) {
		if label, found := wordAddress(word); found == addr {
			return role.after(label) == fromCue
		}
		role = role.after(word)
	}
	return false
}

// listedPart returns a URL's host if that is what the entry covers, so that every
// URL on it falls in one group.
func listedPart(block lists.Set, subject indicator.Indicator, hit lists.Hit) string {
	if host, err := indicator.Parse(subject.Host()); err == nil && subject.Type == indicator.URL {
		if same, _ := block.Match(host); same == hit {
			return host.Value
		}
	}
	return subject.Value
}

// destinationFields names those that hold what a client asked for.
func destinationFields(format logs.Format) []string {
	switch format {
	case logs.Zeek:
		return []string{"query", "host", "server_name"}
	case logs.Suricata:
		return []string{"dns.rrname", "dns.queries.rrname", "tls.sni", "http.hostname"}
	case logs.Windows:
		return []string{"QueryName", "DestinationHostname"}
	case logs.Access, logs.W3C:
		return []string{"cs-host", "c-uri"}
	case logs.JSON, logs.CSV, logs.KeyValue, logs.CEF, logs.LEEF:
		return []string{"query", "qname", "domain", "dhost", "hostname", "dest_host", "sni", "url", "request", "cs-host",
			"dns.question.name", "destination.domain", "url.full"}
	}
	return nil
}

func (w *worker) checkAddr(addr netip.Addr, direction digest.Direction) {
	if !addr.IsValid() {
		return
	}
	if _, ok := w.allow.MatchAddr(addr); ok {
		w.noteAllowed(addr.String())
	} else if _, ok := w.block.MatchAddr(addr); ok {
		w.noteContact(addr.String(), direction)
	}
}

func (w *worker) noteAllowed(value string) {
	if w.noted[value] {
		return
	}
	if len(w.noted) == 4096 {
		clear(w.noted)
	}
	w.noted[value] = true
	w.allowed.Add([]byte(value))
}

// noteContact makes a match whose only value is the listed one. Each machine that
// reaches out is an actor of its own.
func (w *worker) noteContact(value string, direction digest.Direction) {
	e := w.newEvent(func() []string { return []string{value} })
	e.rule, w.learned.matched = len(w.rules)-1, true
	for w.rules[e.rule].direction != direction {
		e.rule--
	}
	if w.key = w.ruleKey(e.rule); direction == digest.Outbound {
		if w.key = appendActor(w.key, &e); len(w.key) > ruleKeyBytes {
			w.key = append(w.key, " to "...)
		}
	}
	w.key = append(w.key, clip(value, 0, quoteBytes)...)
	e.key, e.values = borrow(w.key), []string{value}
	w.emit(w.matches, &e)
}

// contactEntities makes the listed address the IP, whichever end it is. The
// machine that reached out to it is then the host.
func contactEntities(e *event, direction digest.Direction) digest.Entities {
	entities, value := e.entities(), e.values[0]
	entities.Forwarded = "" // a listed address is hostile, whoever it acts for
	if direction == digest.Inbound {
		return entities
	}
	if direction == digest.Outbound && entities.IP != "" {
		entities.Host = entities.IP
	}
	entities.IP, entities.Destination = "", ""
	if _, err := netip.ParseAddr(value); err == nil {
		entities.IP = value
	}
	if direction == digest.Outbound || entities.IP == "" {
		entities.Destination = clip(value, 0, quoteBytes)
	}
	return entities
}

// listing returns the entry that covers a canonical value.
func listing(set lists.Set, value string) *digest.Listing {
	subject, _ := indicator.Parse(value) // what fails to parse matches nothing
	hit, _ := set.Match(subject)
	return &digest.Listing{
		Value: masked(clip(value, 0, quoteBytes)), List: hit.List, Line: hit.Line,
		Entry: masked(text.Clip(hit.Entry, 200)), Comment: masked(text.Clip(hit.Comment, 200)),
	}
}
