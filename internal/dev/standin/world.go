package standin

import (
	"time"

	"github.com/casebook/casebook/internal/lookup/intel"
)

// A World is what the sources know.
type World struct {
	Domain string
	// Zone is a zone file whose origin is Domain. It may hold wildcards, and
	// names outside Domain. No other name exists.
	Zone         string
	Registration *intel.Registration // nil if Domain is not registered
	Resolutions  []intel.Resolution
	Hosts        map[string]Host // by address
	Files        []File
	Captures     []Capture
	Certificates []Certificate
}

// A Host is what InternetDB knows of an address.
type Host struct {
	Ports                        []int
	CPEs, Vulns, Tags, Hostnames []string
}

// A File is one that code search finds.
type File struct {
	Repository, Path, Fragment string
	Private                    bool
}

// A Capture is an archived page.
type Capture struct {
	Time   time.Time
	URL    string
	Status int
	// Type is its media type, and Digest stands for its content. Either may be empty.
	Type, Digest string
}

// A Certificate is an entry in the transparency logs.
type Certificate struct {
	Issued  time.Time
	Names   []string
	Expired bool // Cert Spotter then leaves it out
}

const (
	// Domain is the domain of [Demo].
	Domain = "larkspur.example"
	// Secret is the password in the code of [Demo]. It must appear in no output.
	Secret = "invented-" + "pw-" + "7c41e0"
)

const demoZone = `
@           SOA   ns1.dns-host.example. hostmaster 2026030101 7200 900 1209600 300
@           NS    ns1.dns-host.example.
@           NS    ns2.dns-host.example.
@           A     198.51.100.10
@           AAAA  2001:db8::10
@           MX    10 aspmx.l.google.com.
@           TXT   "v=spf1 include:_spf.google.com include:sendgrid.net ?all"
@           TXT   "atlassian-domain-verification=invented"
_dmarc      TXT   "v=DMARC1; p=none"
www         CNAME larkspur.cdn.example.
api         A     203.0.113.20
db          A     203.0.113.54
staging-old A     203.0.113.77
shop        CNAME larkspur-shop.storefronts.example.
*.preview   A     198.51.100.10

larkspur.cdn.example. A 198.51.100.10
`

// Demo returns a small company that has been careless:
//
//   - its mail can be spoofed, and its registration has no transfer lock;
//   - shop is an alias of a name that is gone;
//   - db has PostgreSQL open, with a CVE;
//   - the apex and www are at a CDN, whose ports and CVE are not the company's;
//   - staging-old still resolves, years after its last certificate, and the
//     archive holds its .env;
//   - a public file has [Secret] beside the name of db.
//
// Besides, vpn no longer exists, and the names below preview are a wildcard's.
func Demo() World {
	day := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, 12, 0, 0, 0, time.UTC)
	}
	return World{
		Domain: Domain, Zone: demoZone,
		Registration: &intel.Registration{
			Created: day(2014, 5, 12), Updated: day(2025, 4, 30), Expires: day(2035, 5, 12), Status: []string{"active"},
			Registrar: "Example Registrar", NameServers: []string{"ns1.dns-host.example", "ns2.dns-host.example"},
		},
		Resolutions: []intel.Resolution{
			{Name: Domain, Type: "A", Value: "198.51.100.10", FirstSeen: day(2021, 9, 3), LastSeen: day(2026, 3, 1)},
			{Name: Domain, Type: "A", Value: "203.0.113.77", FirstSeen: day(2014, 6, 1), LastSeen: day(2021, 9, 2)},
			{Name: "vpn." + Domain, Type: "CNAME", Value: Domain, FirstSeen: day(2016, 2, 8), LastSeen: day(2020, 11, 19)},
		},
		Hosts: map[string]Host{
			"198.51.100.10": {Ports: []int{80, 443, 2083, 8080}, Tags: []string{"cdn"}, Vulns: []string{"CVE-2099-0003"}, Hostnames: []string{"edge.cdn.example"}},
			"203.0.113.20":  {Ports: []int{443}, Tags: []string{"cloud"}},
			"203.0.113.54":  {Ports: []int{22, 5432}, Tags: []string{"database"}, Vulns: []string{"CVE-2099-0001"}, CPEs: []string{"cpe:/a:postgresql:postgresql:9.6.2"}},
			"203.0.113.77":  {Ports: []int{80}, Tags: []string{"eol-product"}, CPEs: []string{"cpe:/a:apache:http_server:2.2.22"}},
		},
		Files: []File{
			{Repository: "example-contractor/deploy", Path: "config/production.env", Fragment: "DB_HOST=db." + Domain + "\nDB_PASSWORD=" + Secret},
			{Repository: "example-org/sdk", Path: "README.md", Fragment: "The API is at https://api." + Domain + "/v1."},
			{Repository: "example-org/garden", Path: "notes.txt", Fragment: "a larkspur, example of a tall perennial"},
			{Repository: "example-org/internal", Path: "hosts.ini", Fragment: "db." + Domain, Private: true},
		},
		Captures: []Capture{
			{Time: day(2014, 8, 2), URL: "http://" + Domain + "/", Status: 200},
			{Time: day(2026, 2, 11), URL: "https://www." + Domain + "/", Status: 200},
			{Time: day(2019, 3, 9), URL: "https://" + Domain + "/about", Status: 200},
			{Time: day(2022, 1, 5), URL: "https://" + Domain + "/.git/config", Status: 404},
			{Time: day(2019, 6, 14), URL: "http://staging-old." + Domain + "/", Status: 200},
			{Time: day(2019, 6, 14), URL: "http://staging-old." + Domain + "/.env", Status: 200},
		},
		Certificates: []Certificate{
			{day(2019, 4, 2), []string{"staging-old." + Domain}, true},
			{day(2024, 7, 21), []string{"shop." + Domain}, true},
			{day(2026, 1, 9), []string{"db." + Domain}, false},
			{day(2026, 1, 28), []string{"pr-41.preview." + Domain}, false},
			{day(2026, 2, 17), []string{Domain, "www." + Domain, "api." + Domain, "neighbour.example"}, false},
		},
	}
}
