package osint

import (
	"net/netip"

	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/internal/lookup/osint/record"
)

func passiveDNS(from intel.Source) Source {
	return borrowed(from, func(answer intel.Answer, found *sheet) {
		domain := answer.Asked
		found.omitted = answer.Unread
		for _, r := range answer.Resolutions {
			found.addSubdomain(domain, r.Name, r.LastSeen)
			switch r.Type {
			case "A", "AAAA":
				if addr, err := netip.ParseAddr(r.Value); err == nil && r.Name == domain {
					found.addAt(record.PastAddress, domain, addr.String(), r.LastSeen)
				}
			case "CNAME", "MX", "NS":
				found.addSubdomain(domain, r.Value, r.LastSeen)
			}
		}
	})
}
