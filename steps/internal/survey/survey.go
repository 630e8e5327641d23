// Package survey offers the survey of the domains that a case has turned up. A survey
// needs a person's statement of authority, so no case starts one by itself.
package survey

import (
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/sessions/artifacts"
)

// maxOffers keeps the advice short.
const maxOffers = 3

// plainName admits only what is safe in a shell command.
var plainName = text.Pattern(`^[a-z0-9][a-z0-9.-]*$`)

// Offer adds a command for each of the first few domains that the suspects name. It
// leaves out internal names and the user's own. The command is refused as it stands,
// until whoever runs it has set AUTHORITY.
func Offer(r *artifacts.Recommendation, suspects []artifacts.Indicator, own []string) {
	owned, _ := netscope.ParseOwn(own) // the runtime checked it when the session began
	var domains []string
	for _, i := range suspects {
		domain := indicator.Registrable(indicator.HostOf(i.Type, i.Value))
		class, _ := netscope.Classify(domain, owned)
		if plainName().MatchString(domain) && (class == netscope.Public || class == netscope.Documentation) && !slices.Contains(domains, domain) {
			domains = append(domains, domain)
		}
	}
	for _, domain := range domains[:min(len(domains), maxOffers)] {
		r.Commands = append(r.Commands, "casebook osint '"+domain+`' --authority "$AUTHORITY"`)
	}
}
