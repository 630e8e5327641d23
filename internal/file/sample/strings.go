package sample

import (
	"bytes"
	"fmt"
	"path"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/sessions/artifacts"
)

const (
	maxGleaned = 256     // indicators from one part
	maxSifted  = 2 << 20 // bytes of one part's strings that are searched for them
	maxURL     = 300     // a longer one is run together with other text
)

// An extractor picks what matters out of one part's strings.
type extractor struct {
	place string
	// program is set if a command among the strings is one that may be run.
	program bool
	notes   trait.Notes
	seen    map[string]bool
	sifted  int
	// full is set once a string has gone unsearched.
	full bool
}

func (g *extractor) take(s []byte, offset int64) {
	observed := func(quote string) trait.Observation {
		return trait.Observation{Place: fmt.Sprintf("%s@%#x", g.place, offset), Quote: quote}
	}
	if g.program {
		if t, ok := command(s); ok && !g.seen[t.Signal] {
			g.seen[t.Signal] = true
			t.Observation = observed(string(s))
			g.notes.Traits = append(g.notes.Traits, t)
		}
	}
	if !bytes.Contains(s, []byte("://")) && !hasDottedQuad(s) && !isDomain(s) {
		return
	}
	if g.sifted += len(s); g.sifted > maxSifted || len(g.notes.Indicators) >= maxGleaned {
		g.full = true
		return
	}
	for _, i := range worthKeeping(indicator.Find(string(s))) {
		if !g.seen[i.Value] {
			g.seen[i.Value] = true
			g.notes.Indicators = append(g.notes.Indicators, trait.Indicator{
				Indicator: artifacts.Indicator{Type: string(i.Type), Value: i.Value}, Observation: observed(i.Value),
			})
		}
	}
}

// hasDottedQuad reports whether s has digits on both sides of three dots in a row.
func hasDottedQuad(s []byte) bool {
	digit := func(b byte) bool { return b-'0' <= 9 }
	dots := 0
	for i := 1; i+1 < len(s) && dots < 3; i++ {
		if s[i] == '.' && digit(s[i-1]) && digit(s[i+1]) {
			dots++
		} else if !digit(s[i]) {
			dots = 0
		}
	}
	return dots == 3
}

// isDomain reports whether s is nothing but a name, under a top-level domain
// that is not also a common ending of files and symbols.
func isDomain(s []byte) bool {
	const endings match.Words = " .com .net .org .biz .ru .su .cn .xyz .top .onion .example "
	dot := bytes.LastIndexByte(s, '.')
	return dot > 3 && len(s)-dot <= len(".example") && endings.Has(string(s[dot:])) &&
		len(bytes.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789.-")) == 0
}

// worthKeeping drops hashes and mail addresses, which in a file are checksums
// and authors, hosts that repeat their URL, and whatever ordinary files hold.
func worthKeeping(found []indicator.Indicator) (kept []indicator.Indicator) {
	inURL := map[string]bool{}
	for _, i := range found {
		switch {
		case i.Type.IsHash(), i.Type == indicator.Email:
		case i.Type == indicator.URL:
			inURL[i.Host()] = true
			if len(i.Value) <= maxURL && !everyday(i) {
				kept = append(kept, i)
			}
		case !inURL[i.Value] && !everyday(i):
			kept = append(kept, i)
		}
	}
	return kept
}

// everydayDomains publish namespaces, licences and certificates, and host
// nothing for strangers.
const everydayDomains match.Words = " w3.org openxmlformats.org xmlsoap.org oasis-open.org purl.org iptc.org json-schema.org schema.org" +
	" gnu.org fsf.org apache.org opensource.org creativecommons.org spdx.org unicode.org ietf.org rfc-editor.org iana.org sil.org" +
	" digicert.com verisign.com symcb.com symcd.com symauth.com thawte.com globalsign.com globalsign.net sectigo.com" +
	" comodoca.com usertrust.com entrust.net lencr.org" +
	" schemas.microsoft.com schemas.android.com crl.microsoft.com ns.adobe.com localhost "

func everyday(i indicator.Indicator) bool {
	if addr, ok := i.Addr(); ok {
		// Version numbers and object identifiers start low or end in zero.
		b := addr.As16()
		version := i.Type == indicator.IP && addr.Is4() && (b[12] < 10 || b[15] == 0 || b[12] >= 240)
		return version || !addr.IsGlobalUnicast()
	}
	const pki match.Words = " .crl .crt .cer .dtd .xsd "
	host := i.Host()
	return everydayDomains.Has(host) || everydayDomains.Has(indicator.Registrable(host)) ||
		i.Type == indicator.URL && pki.Has(path.Ext(strings.TrimRight(i.Value, "0")))
}

// commands match a whole command line, so that a mention in prose or in a
// detection rule does not count.
var commands = match.Lazy(`(?i)^(?:cmd(?:\.exe)? +)?(?:/c +)?(?:` +
	`(vssadmin(?:\.exe)? +delete +shadows|wmic(?:\.exe)? +shadowcopy +delete|wbadmin(?:\.exe)? +delete +catalog|bcdedit.* recoveryenabled +no)|` +
	`(powershell.* (?:-e(?:nc\w*)? +[a-z0-9+/]{20}|.*\.download(?:string|file)\()))`)

func command(s []byte) (trait.Trait, bool) {
	const shortest = len("wmic shadowcopy delete")
	const starters match.Words = " cmd vss wmi wba bcd pow /c "
	if len(s) < shortest || !starters.Has(string(bytes.ToLower(bytes.TrimSpace(s[:3])))) {
		return trait.Trait{}, false
	}
	switch groups := commands().FindSubmatch(s); {
	case groups == nil:
		return trait.Trait{}, false
	case groups[1] != nil:
		return trait.Trait{
			Signal: "recovery_command", Family: "impact", Weight: 0.6, Attack: []string{"T1490"},
			Summary: "The program holds a command that destroys the means of recovery, as ransomware does.",
		}, true
	}
	return trait.Trait{
		Signal: "powershell_command", Family: "download", Weight: 0.5, Attack: []string{"T1059.001"},
		Summary: "The program holds a PowerShell command that is encoded or downloads something.",
	}, true
}
