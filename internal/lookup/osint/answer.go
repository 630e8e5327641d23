package osint

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

const maxAliases = 16

// An answer is what the DNS says to one question. The three ways of having no
// data stay apart: err is set if the server failed, missing if there is no such
// name, and neither if the name has no such record.
type answer struct {
	name    string
	qtype   uint16
	aliases []string // the chain that starts at name
	data    []string // at the end of the chain
	missing bool     // the end of the chain does not exist
	err     error
}

func (a answer) end() string {
	if len(a.aliases) == 0 {
		return a.name
	}
	return a.aliases[len(a.aliases)-1]
}

func (a answer) noName() bool { return a.missing && len(a.aliases) == 0 }

func (a answer) source() string { return "dns " + a.name + " " + dns.TypeToString[a.qtype] }

// ask follows aliases to their end, asking again where a server stops short.
func (r *Resolver) ask(ctx context.Context, name string, qtype uint16) answer {
	a := answer{name: name, qtype: qtype}
	for {
		asked := a.end()
		reply, err := r.exchange(ctx, asked, qtype)
		if err != nil {
			a.err = err
			return a
		}
		for next := dataOf(reply, asked, dns.TypeCNAME); len(next) > 0; next = dataOf(reply, a.end(), dns.TypeCNAME) {
			if len(a.aliases) == maxAliases || next[0] == name || slices.Contains(a.aliases, next[0]) {
				a.err = &fetch.Error{Service: "dns", Code: fetch.MalformedReply, Problem: "the aliases of " + name + " have no end", Fix: "its zone needs mending"}
				return a
			}
			a.aliases = append(a.aliases, next[0])
			// These describe the name itself, and an alias has none of them.
			if qtype == dns.TypeCNAME || qtype == dns.TypeNS || qtype == dns.TypeSOA || qtype == dns.TypeDS {
				return a
			}
		}
		a.data, a.missing = dataOf(reply, a.end(), qtype), reply.Rcode == dns.RcodeNameError
		denied := slices.ContainsFunc(reply.Ns, func(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeSOA })
		if a.end() == asked || len(a.data) > 0 || a.missing || denied {
			return a
		}
	}
}

// addTo records the first alias, its dangling, and the data as the given kind.
func (a answer) addTo(found *sheet, kind record.Kind, subject string) {
	if len(a.aliases) > 0 && (kind == record.A || kind == record.CNAME) {
		found.source = answer{name: subject, qtype: dns.TypeCNAME}.source()
		found.add(record.CNAME, subject, a.aliases[0])
	}
	found.source = a.source()
	if len(a.aliases) > 0 && a.missing && kind == record.A {
		found.add(record.Dangling, subject, a.end())
	}
	for _, datum := range a.data {
		found.add(kind, subject, datum)
	}
}

// dataOf returns the records of one name and type, as package record spells them.
func dataOf(reply *dns.Msg, name string, qtype uint16) (data []string) {
	for _, rr := range reply.Answer {
		if h := rr.Header(); h.Rrtype == qtype && h.Rdlength > 0 && hostName(h.Name) == name {
			data = append(data, datumOf(rr))
		}
	}
	return data
}

func datumOf(rr dns.RR) string {
	switch rr := rr.(type) {
	case *dns.CNAME:
		return hostName(rr.Target)
	case *dns.MX:
		return hostName(rr.Mx)
	case *dns.NS:
		return hostName(rr.Ns)
	case *dns.SOA:
		return hostName(rr.Ns)
	case *dns.TXT:
		return unescape(strings.Join(rr.Txt, ""))
	case *dns.CAA:
		return strings.ToLower(rr.Tag) + " " + rr.Value
	case *dns.DS:
		return fmt.Sprint(rr.KeyTag, rr.Algorithm, rr.DigestType)
	}
	return dns.Field(rr, 1) // an address
}

// unescape undoes the \" and \DDD with which the library presents text.
func unescape(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && i+1 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:min(i+4, len(s))], 10, 8); err == nil {
				c, i = byte(n), i+3
			} else {
				c, i = s[i+1], i+1
			}
		}
		b.WriteByte(c)
	}
	return b.String()
}
