package intel

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"

	"github.com/casebook/casebook/internal/threat/indicator"
)

const mmdbVar = "CASEBOOK_MMDB"

// mmdb reads a list of files, because places and networks are published apart.
// A file that cannot be read is a failure: the user chose not to ask a service.
func mmdb(paths string) Source {
	return &source{name: "mmdb", types: []indicator.Type{indicator.IP},
		lookup: func(_ context.Context, subject indicator.Indicator) (Answer, error) {
			addr, _ := subject.Addr()
			var answer Answer
			for _, path := range filepath.SplitList(paths) {
				found, err := readMMDB(path, addr)
				if err != nil {
					return Answer{}, fmt.Errorf("read %s: %w; set %s to an unpacked .mmdb file", path, err, mmdbVar)
				}
				answer.Source = path
				answer.locate(subject.Value, found)
			}
			return answer, nil
		},
	}
}

// readMMDB opens the file for each address: that only maps it, and leaves the
// caller nothing to close.
func readMMDB(path string, addr netip.Addr) (Location, error) {
	db, err := maxminddb.Open(path)
	if err != nil {
		return Location{}, err
	}
	defer db.Close()
	if addr.Is6() && db.Metadata.IPVersion == 4 {
		return Location{}, nil
	}
	// Each publisher has its own layout, so the record has no one Go type.
	var record any
	if err := db.Lookup(addr).Decode(&record); err != nil {
		return Location{}, err
	}
	field := func(path ...string) string {
		value := record
		for _, key := range path {
			parent, _ := value.(map[string]any)
			value = parent[key]
		}
		if _, nested := value.(map[string]any); nested || value == nil {
			return ""
		}
		return fmt.Sprint(value)
	}
	asn, _ := strconv.ParseUint(cmp.Or(field("autonomous_system_number"), strings.TrimPrefix(field("asn"), "AS")), 10, 32) // 0 is unknown
	return Location{
		CountryCode: cmp.Or(field("country", "iso_code"), field("country_code")),
		Country:     cmp.Or(field("country", "names", "en"), field("country_name"), field("country")),
		City:        cmp.Or(field("city", "names", "en"), field("city")),
		ASN:         uint32(asn),
		Org:         cmp.Or(field("autonomous_system_organization"), field("as_name")),
	}, nil
}
