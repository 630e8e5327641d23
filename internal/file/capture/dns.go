package capture

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
)

const (
	dnsPort = 53
	viaDNS  = "DNS"

	// A tunnel is tunnelNames names below one domain, each with tunnelLength
	// characters in front of it.
	tunnelNames, tunnelLength = 20, 40
	// generatedDomains must be missing, and be most of those asked for.
	generatedDomains = 15
	// maxAliases names are kept for one address.
	maxAliases = 16
)

// A lookup stands for all the questions about one name.
type lookup struct {
	first             int // packet
	answered, missing bool
	carrier           bool // of data, in a tunnel
}

// readDNS reports whether message is DNS.
func (t *traffic) readDNS(message []byte) bool {
	var m dns.Msg
	if err := m.Unpack(message); err != nil && t.clipped {
		t.noteClipped()
		return true
	} else if err != nil || len(m.Question) != 1 {
		return false
	}
	name := hostName(m.Question[0].Name)
	if name == "" || isLocalName(name) {
		return true
	}
	l := t.lookups.at(name)
	if l.first == 0 {
		l.first = t.packets
	}
	l.missing = l.missing || m.Response && m.Rcode == dns.RcodeNameError
	for _, record := range m.Answer {
		var addr netip.Addr
		switch record := record.(type) {
		case *dns.A:
			addr = address(record.A)
		case *dns.AAAA:
			addr = address(record.AAAA)
		default:
			continue
		}
		l.answered = true
		if names := t.resolved.at(addr); len(*names) < maxAliases && !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
	}
	return true
}

// A zone is the names that were asked for below one registered domain.
type zone struct {
	long   []string
	exists bool
	first  int
}

func (t *traffic) noteLookups() {
	var zones table[string, zone]
	for _, name := range t.lookups.keys {
		if Ordinary(name) {
			continue
		}
		l, owner := t.lookups.values[name], indicator.Registrable(name)
		z := zones.at(owner)
		if z.exists = z.exists || !l.missing; z.first == 0 {
			z.first = l.first
		}
		if len(name)-len(owner) > tunnelLength {
			z.long = append(z.long, name)
		}
	}
	var missing []string
	for _, owner := range zones.keys {
		z := zones.values[owner]
		if !z.exists {
			missing = append(missing, owner)
		}
		if len(z.long) >= tunnelNames {
			seen := trait.Observation{Place: t.place(t.lookups.values[z.long[0]].first), Quote: z.long[0]}
			t.book.Indicator(owner, true, seen)
			t.book.Add(trait.Trait{
				Signal: "dns_tunnel", Family: "command_channel", Weight: 0.6, Attack: []string{"T1071.004"}, Observation: seen,
				Summary: fmt.Sprintf("%d long names below %s were looked up, as when data is carried in DNS.", len(z.long), owner),
			})
			for _, name := range z.long {
				t.lookups.values[name].carrier = true
			}
		}
	}
	if len(missing) >= generatedDomains && 2*len(missing) > len(zones.keys) {
		t.book.Add(trait.Trait{
			Signal: "generated_domains", Family: "names", Weight: 0.6, Attack: []string{"T1568.002"},
			Summary:     fmt.Sprintf("%d of the %d domains that were looked up do not exist, as when malware generates names to find its server.", len(missing), len(zones.keys)),
			Observation: trait.Observation{Place: t.place(zones.values[missing[0]].first), Quote: text.Some(missing, 5)},
		})
	}
}

// listLookups comes last, so that a flood of names cannot crowd out a server.
func (t *traffic) listLookups() {
	for _, name := range t.lookups.keys {
		if l := t.lookups.values[name]; !l.carrier && !Ordinary(name) {
			t.noteName(name, trait.Observation{Place: t.place(l.first), Quote: "DNS query for " + name})
		}
	}
}

func (t *traffic) noteName(name string, seen trait.Observation) {
	t.book.Indicator(name, true, seen)
	for _, s := range indicator.Suspicions(name, nil) {
		if s.Kind != indicator.AbusedTLD {
			t.book.Add(trait.Trait{
				Signal: s.Kind, Family: "names", Weight: 0.3, Summary: name + " was asked for, and " + s.Reason + ".",
				Observation: trait.Observation{Place: seen.Place, Quote: name},
			})
		}
	}
}

// hostName returns a name in its usual spelling, or "" if it is too long to be one.
func hostName(name string) string {
	if len(name) > 1024 { // 255 bytes, each escaped
		return ""
	}
	return strings.Clone(strings.ToLower(strings.TrimSuffix(name, ".")))
}
