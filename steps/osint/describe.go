package osint

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/sessions/artifacts"
)

// describe says what the records show, without judging it. A sentence is written
// only where there are records for it to cite.
func describe(domain string, all records) (sentences []artifacts.Claim) {
	say := func(cited records, format string, args ...any) {
		if len(cited) > 0 {
			sentences = append(sentences, cited.say(fmt.Sprintf(format, args...)))
		}
	}
	list := func(cited records, format string) { say(cited, format, text.Some(cited.data(), 4)) }
	own := all.about(domain)

	registered := indicator.Registered(domain)
	if hosted(domain) {
		say(all.about(registered).of(record.Created, record.Registrar, record.Expires, record.Status, record.NameServer),
			"It has no registration of its own: the registry knows only %s, a platform that gives names to its users.", registered)
	} else {
		list(all.of(record.Created), registered+" was registered on %s.")
		list(all.of(record.Registrar), "The registrar is %s.")
		list(all.of(record.Expires), "The registration runs until %s.")
	}
	say(own.of(record.NoName), "%s does not exist in the DNS.", domain)
	list(own.of(record.CNAME), "It is an alias of %s.")
	list(own.of(record.A, record.AAAA), "It resolves to %s.")
	list(own.of(record.NS), "Its name servers are %s.")
	list(own.of(record.MX).where(func(r record.Record) bool { return r.Data != "." }), "Its mail goes to %s.")
	say(own.of(record.MX).where(func(r record.Record) bool { return r.Data == "." }), "It declares that it takes no mail.")
	say(own.of(record.DS), "It is signed with DNSSEC.")
	if len(own.of(record.SOA)) > 0 { // only the top of a zone could have these
		say(own.lacking(record.DS), "It is not signed with DNSSEC.")
		say(own.lacking(record.CAA), "It has no CAA record of its own to limit who issues its certificates.")
	}
	list(own.of(record.CAA), "Its CAA records are: %s.")
	if inherited := all.of(record.CAA).where(func(r record.Record) bool { return r.Subject != domain && within(domain, r.Subject) }); len(inherited) > 0 {
		list(inherited, "It inherits the CAA records of "+inherited[0].Subject+": %s.")
	}

	found := all.of(record.Subdomain)
	say(found, "Public records give %s below it.", text.Count(len(found.data()), "name"))
	live := all.of(record.A, record.AAAA).where(func(r record.Record) bool { return r.Subject != domain })
	say(live, "These hosts resolve today: %s.", text.Some(live.subjects(), maxCited))
	gone := all.of(record.NoName).where(func(r record.Record) bool { return r.Subject != domain })
	say(gone, "These do not exist today: %s.", text.Some(gone.subjects(), maxCited))
	say(all.of(record.Wildcard), "A wildcard answers for %s, so a name that only it answers is not counted as a host.", text.Some(all.of(record.Wildcard).data(), 3))
	list(own.of(record.PastAddress).where(func(r record.Record) bool { return !slices.Contains(own.of(record.A, record.AAAA).data(), r.Data) }),
		"It has had other addresses: %s.")
	list(own.of(record.FirstCapture), "The Wayback Machine first captured it on %s.")
	list(own.of(record.LastCapture), "Its latest capture is of %s.")
	list(own.of(record.Nothing), "These sources have no record of it: %s.")
	return sentences
}
