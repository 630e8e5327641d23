package intel

import (
	"cmp"
	"fmt"
)

// A Location is where an address is thought to be, and whose network it is on.
// Any field may be unknown.
type Location struct {
	CountryCode string `json:"country_code,omitempty"`
	Country     string `json:"country,omitempty"`
	City        string `json:"city,omitempty"`
	ASN         uint32 `json:"asn,omitempty"`
	Org         string `json:"org,omitempty"`
}

func location(e env) Source {
	if paths := e.get(mmdbVar); paths != "" {
		return mmdb(paths)
	}
	return ipapi(e)
}

// locate adds what l says of addr to the answer. What is there already stays.
func (a *Answer) locate(addr string, l Location) {
	if l == (Location{}) {
		return
	}
	if place := details(l.City, cmp.Or(l.Country, l.CountryCode)); place != "" {
		a.note("location", "%s is located in %s", addr, place)
	}
	var asn string
	if l.ASN != 0 {
		asn = fmt.Sprintf("AS%d", l.ASN)
	}
	if network := details(asn, l.Org); network != "" {
		a.note("network", "%s is on the network of %s", addr, network)
	}
	old := cmp.Or(a.Location, &Location{})
	a.Known = true
	a.Location = &Location{
		CountryCode: cmp.Or(old.CountryCode, clean(l.CountryCode)),
		Country:     cmp.Or(old.Country, clean(l.Country)),
		City:        cmp.Or(old.City, clean(l.City)),
		ASN:         cmp.Or(old.ASN, l.ASN),
		Org:         cmp.Or(old.Org, clean(l.Org)),
	}
}
