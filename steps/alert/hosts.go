package alert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/sessions/artifacts"
)

// byHost sums up the episodes, which come gravest first, on each machine.
func byHost(episodes []episode) (hosts []artifacts.Host) {
	for _, e := range episodes {
		name := e.Entities["host"]
		if name == "" {
			continue
		}
		i := slices.IndexFunc(hosts, func(h artifacts.Host) bool { return strings.EqualFold(h.Name, name) })
		if i < 0 {
			i, hosts = len(hosts), append(hosts, artifacts.Host{Name: name, Severity: e.Severity, Signal: e.Signal})
		}
		h := &hosts[i]
		if h.Findings++; h.First.IsZero() || !e.Moment.IsZero() && e.Moment.Before(h.First) {
			h.First = e.Moment
		}
		if e.Last.After(h.Last) {
			h.Last = e.Last
		}
	}
	slices.SortStableFunc(hosts, func(a, b artifacts.Host) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), b.Findings-a.Findings)
	})
	return hosts
}
