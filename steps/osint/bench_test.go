package osint_test

import (
	"cmp"
	"maps"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/standin"
)

// BenchmarkSurvey runs the demo's survey with a fifth of the services' typical
// delays, and then with each source silent in turn. x-chain is its time over that
// of the longest chain of dependent calls, and should stay within 1.1. x-serial is
// its time over that of the same calls made one after another.
func BenchmarkSurvey(b *testing.B) {
	const (
		second    = 200 * time.Millisecond
		timeout   = 5 * time.Second // the DNS's own, given to every service
		addresses = 4
	)
	delays := map[string]time.Duration{
		"dns": second, "registration": second, "certificates": second, "passive_dns": second, "internetdb": second,
		"github": 7 * second / 2, "wayback": 20 * second,
	}
	for _, dead := range []string{"", "dns", "registration", "certificates", "passive_dns", "wayback", "github", "internetdb"} {
		b.Run("dead="+cmp.Or(dead, "none"), func(b *testing.B) {
			bench := newBench(b, standin.Demo())
			bench.timeout = timeout
			for source, delay := range delays {
				bench.sources.Delay(source, delay)
			}
			bench.sources.Fail(dead, standin.Hangs)

			cost := maps.Clone(delays)
			cost[dead] = timeout
			resolve, scan := cost["dns"], cost["internetdb"]
			if dead == "dns" { // there is then no address to read, and no second wait
				resolve, scan = 0, 0
			}
			chain := max(cost["registration"], cost["github"], max(cost["dns"], cost["certificates"], cost["passive_dns"], cost["wayback"])+resolve+scan)

			for b.Loop() {
				if h := bench.survey(); (len(h.FailedChecks()) > 0) != (dead != "") {
					b.Fatalf("the failed checks are %v", h.FailedChecks())
				}
			}
			took := b.Elapsed().Seconds() / float64(b.N)
			b.ReportMetric(took/chain.Seconds(), "x-chain")
			if dead == "" {
				serial := resolve + (addresses-1)*scan
				for _, delay := range delays {
					serial += delay
				}
				b.ReportMetric(took/serial.Seconds(), "x-serial")
			}
		})
	}
}
