package osint

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/sessions/artifacts"
)

// exposure is a service that seldom belongs on the internet.
type exposure struct {
	name     string
	severity artifacts.Severity
}

var exposures = map[string]exposure{
	"21": {"FTP", artifacts.Low}, "23": {"Telnet", artifacts.Medium}, "135": {"Windows RPC", artifacts.Medium},
	"139": {"NetBIOS", artifacts.Medium}, "161": {"SNMP", artifacts.Medium}, "389": {"LDAP", artifacts.Medium},
	"445": {"SMB", artifacts.High}, "623": {"IPMI", artifacts.High}, "1433": {"SQL Server", artifacts.High},
	"1521": {"Oracle", artifacts.High}, "2049": {"NFS", artifacts.High}, "2375": {"Docker", artifacts.High},
	"2379": {"etcd", artifacts.High}, "3306": {"MySQL", artifacts.High}, "3389": {"Remote Desktop", artifacts.High},
	"5432": {"PostgreSQL", artifacts.High}, "5601": {"Kibana", artifacts.Medium}, "5900": {"VNC", artifacts.High},
	"5984": {"CouchDB", artifacts.High}, "5985": {"WinRM", artifacts.Medium}, "6379": {"Redis", artifacts.High},
	"9200": {"Elasticsearch", artifacts.High}, "10250": {"kubelet", artifacts.Medium}, "11211": {"memcached", artifacts.High},
	"27017": {"MongoDB", artifacts.High},
}

// services reports what a scanner saw at the addresses that are the domain's now.
func (j *judge) services() {
	for _, address := range j.records.addresses(j.domain) {
		seen := j.records.about(address)
		names := j.records.of(record.A, record.AAAA).where(func(r record.Record) bool { return r.Data == address })
		host := fmt.Sprintf("%s (%s)", address, text.Some(names.subjects(), 2))
		names = names[:min(len(names), 2)]

		if shared := seen.of(record.Tag).where(func(r record.Record) bool { return r.Data == "cdn" }); len(shared) > 0 {
			j.notes = append(j.notes, slices.Concat(shared, names).say(host+" belongs to a shared content network, so what Shodan sees there is not the domain's own."))
			continue
		}
		var ordinary records
		for _, port := range seen.of(record.Port) {
			if e, risky := exposures[port.Data]; risky {
				j.find("exposed_service", e.severity, address, append(records{port}, names...), "Shodan saw port %s, usually %s, open at %s.", port.Data, e.name, host)
			} else {
				ordinary = append(ordinary, port)
			}
		}
		if cves := seen.of(record.CVE); len(cves) > 0 {
			j.find("known_cve", artifacts.Medium, address, slices.Concat(cves[:min(len(cves), 5)], names),
				"Shodan lists %s for the software at %s, going by its version alone.", text.Some(cves.data(), 5), host)
		}
		if len(ordinary) > 0 {
			j.notes = append(j.notes, slices.Concat(names, ordinary).say(fmt.Sprintf("Shodan saw %s open at %s: %s.", text.Count(len(ordinary), "ordinary port"), host, text.Some(ordinary.data(), 6))))
		}
	}
}
