package intel

import (
	"slices"

	"github.com/casebook/casebook/internal/threat/indicator"
)

// A Listing describes a service that says whether an indicator is known to be bad.
// It is plain data, so that steps can plan their questions from it.
type Listing struct {
	Name, Description string
	// Types are the types of indicator that it knows.
	Types []indicator.Type

	keys   []string // the variables that may hold its key
	source func(env, ...indicator.Type) Source
}

// Listings is the list of reputation services. A new one needs its file, a row here,
// and its tool in the alert and file skills.
func Listings() []Listing {
	address := []indicator.Type{indicator.IP}
	network := []indicator.Type{indicator.IP, indicator.Domain, indicator.URL}
	hashes := []indicator.Type{indicator.MD5, indicator.SHA1, indicator.SHA256}
	all, abuseCH := slices.Concat(network, hashes), []string{"ABUSECH_AUTH_KEY"}
	return []Listing{
		{"abuseipdb", "Asks AbuseIPDB how an address has been reported.", address, []string{"ABUSEIPDB_API_KEY"}, abuseIPDB},
		{"virustotal", "Asks what VirusTotal's engines say. Nothing is uploaded.", all, []string{"VIRUSTOTAL_API_KEY", "VT_API_KEY"}, virusTotal},
		{"threatfox", "Asks abuse.ch's ThreatFox whether malware uses an indicator.", all, abuseCH, threatFox},
		{"urlhaus", "Asks abuse.ch's URLhaus whether a host or URL spreads malware.", network, abuseCH, urlhaus},
		{"malwarebazaar", "Asks abuse.ch's MalwareBazaar whether a hash is of known malware.", hashes, abuseCH, malwareBazaar},
	}
}

// KeyVariables names the environment variables that hold the sources' keys.
func KeyVariables() (keys []string) {
	for _, l := range Listings() {
		keys = append(keys, l.keys...)
	}
	return append(slices.Compact(keys), "IPAPI_KEY", "MNEMONIC_API_KEY")
}
