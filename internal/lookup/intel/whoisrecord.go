package intel

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/threat/indicator"
)

// The words that registries have for each thing. These are never changed.
var (
	blockKeys   = []string{"inetnum", "inet6num", "netrange"}
	subjectKeys = []string{"domain", "domain name", "inetnum", "inet6num", "netrange"}
	createdKeys = []string{
		"creation date", "created", "created on", "created date", "registered", "registered on", "registered date", "regdate",
		"registration date", "registration time", "first registration date", "record created", "record created on",
		"domain created", "domain registered", "domain record activated", "domain name commencement date", "domain dateregistered",
	}
	updatedKeys = []string{
		"updated date", "update date", "updated", "changed", "modified", "modification date", "last modified", "last-modified",
		"last update", "last-update", "last updated", "last-updated", "last updated date", "domain record last updated", "domain datelastmodified",
	}
	expiresKeys = []string{
		"registry expiry date", "registrar registration expiration date", "expiration date", "expiration time", "expiry date",
		"expire date", "expire-date", "expire", "expires", "expires on", "paid-till", "renewal date", "valid until",
		"record expires on", "record will expire on", "domain expires",
	}
	registrarKeys = []string{
		"registrar", "registrar name", "sponsoring registrar", "registration service provider", "authorized agency", "current registar",
	}
	nameServerKeys = []string{
		"name server", "name servers", "nameserver", "nameservers", "nserver", "ns name", "dns", "hostname", "host name",
		"primary server", "secondary server", "domain nameservers", "domain name servers", "domain servers in listed order", "name servers information",
	}
	statusKeys = []string{"domain status", "status", "state", "query status"}
	noRecord   = []string{
		"not found", "no match", "no entries found", "no data found", "no object found", "nothing found", "does not exist",
		"is not registered", "has not been registered", "is available for registration", "no information available about domain",
		"not available for second level registration", "returned 0 objects",
	}
)

// readWHOIS fails on a reply that neither gives a record nor denies having one.
func (r *Registration) readWHOIS(lines whoisLines, subject indicator.Indicator) error {
	if addr, ok := subject.Addr(); ok {
		r.readBlock(lines, addr)
	} else {
		r.readDomain(lines, subject.Value)
	}
	free := slices.ContainsFunc(r.Status, func(s string) bool {
		return slices.Contains([]string{"free", "available", "220 available", "no object found"}, strings.ToLower(s))
	})
	switch {
	case !r.Created.IsZero(), len(r.NameServers) > 0, r.Registrar != "", r.Range != "":
		r.Registered = true
	case free, lines.say(noRecord...), lines.say(subject.Value + " is free"):
		*r = Registration{Protocol: r.Protocol}
	case len(r.Status) > 0 && lines.first(subjectKeys...) != "" && !containsAny(strings.ToLower(r.Status[0]), "invalid", "error", "fail", "denied"):
		r.Registered = true
	default:
		return errShape
	}
	return nil
}

func (r *Registration) readDomain(lines whoisLines, name string) {
	// The records of contacts have dates and states too.
	own := lines.where(func(l whoisLine) bool {
		return !containsAny(l.topic, "contact", "regist", "holder", "person", "nic-hdl", "role", "organization") ||
			containsAny(l.topic, "domain id", "date") || containsAny(l.key, "domain", "expir", "record", "date", " on", "time")
	})
	r.readDates(own)
	r.Registrar = registrarName(lines)
	for _, l := range lines.with(nameServerKeys...) {
		host := strings.Fields(l.value)[0]
		if strings.Contains(host, ".") && (l.key != "dns" || !strings.EqualFold(host, name)) {
			r.NameServers = append(r.NameServers, host)
		}
	}
	if states := own.with(statusKeys...); len(states) > 0 {
		for _, l := range states.paragraph(states[0].paragraph) {
			for _, remark := range [...]string{"http", "(", " - "} {
				l.value, _, _ = strings.Cut(l.value, remark)
			}
			r.Status = append(r.Status, strings.Split(strings.TrimSpace(l.value), ",")...)
		}
	}
}

// registrarName prefers the name under a "Registrar" heading to the handle that
// may stand beside it.
func registrarName(lines whoisLines) string {
	block := lines.where(func(l whoisLine) bool { return l.topic == "registrar" })
	name := cmp.Or(block.first("organization"), block.first("name"), lines.first(registrarKeys...))
	for _, remark := range [...]string{"(http", "( http", "[Tag"} {
		name, _, _ = strings.Cut(name, remark)
	}
	return name
}

// readBlock reads the narrowest of the nested blocks that hold addr.
func (r *Registration) readBlock(lines whoisLines, addr netip.Addr) {
	var best block
	paragraph := -1
	for _, l := range lines.with(blockKeys...) {
		if b, ok := parseBlock(l.value); ok && b.contains(addr) && (paragraph < 0 || best.contains(b.first) && best.contains(b.last)) {
			best, paragraph = b, l.paragraph
		}
	}
	if paragraph < 0 {
		return
	}
	own := lines.paragraph(paragraph)
	var holder whoisLines
	if next := slices.IndexFunc(lines, func(l whoisLine) bool { return l.paragraph > paragraph }); next >= 0 && strings.HasPrefix(lines[next].topic, "org") {
		holder = lines.paragraph(lines[next].paragraph)
	}
	r.readDates(own)
	r.Range, r.Network = best.String(), own.first("netname")
	r.Org = holder.first("org-name", "orgname")
	r.Country = cmp.Or(own.first("country"), holder.first("country"))
	r.Status = []string{own.first("status", "nettype")}
}

func (r *Registration) readDates(lines whoisLines) {
	r.Created, r.Updated, r.Expires = lines.date(createdKeys), lines.date(updatedKeys), lines.date(expiresKeys)
}

// date returns the first date that can be read under any of the keys.
func (lines whoisLines) date(keys []string) time.Time {
	for _, l := range lines.with(keys...) {
		// The registries with these keys are the ones that write the month first.
		if parts := strings.Split(l.value, "/"); len(parts) == 3 && (l.key == "domain registered" || l.key == "record will expire on") {
			l.value = parts[1] + "/" + parts[0] + "/" + parts[2]
		}
		if date := parseDate(l.value); !date.IsZero() {
			return date
		}
	}
	return time.Time{}
}
