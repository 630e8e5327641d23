package metrics

import (
	"cmp"
	"math"
	"strings"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

// symptom says what a move of the series in its bad direction shows.
func (t *track) symptom(rose bool) anomaly.Symptom {
	switch {
	case t.kind == Success && t.says("up ready reachable alive") && t.peer == nil:
		return anomaly.Down
	case t.kind == Errors && t.says("restarts restart oom start"):
		return anomaly.Restarts
	case t.says("lock locks deadlocks") && rose:
		return anomaly.Locks
	case t.says("slow") && t.says("queries query") && rose:
		return anomaly.SlowQueries
	case (t.kind == Saturation || t.kind == Errors && t.says("rejected")) && t.says("connections") && !t.says("pool"):
		return anomaly.Connections
	case t.kind == Errors || t.kind == Success:
		return anomaly.Failures
	case t.kind == Latency || t.kind == Waiting:
		return anomaly.Latency
	case t.kind == Saturation && t.says("cpu throttled throttling"):
		return anomaly.CPU
	case t.kind == Saturation && t.says("memory mem heap rss"):
		return anomaly.Memory
	case t.kind == Saturation && t.says("disk filesystem"):
		return anomaly.Disk
	case t.kind == Saturation:
		return anomaly.Saturation
	case t.kind == Traffic && rose:
		return anomaly.TrafficSurge
	case t.kind == Traffic:
		return anomaly.TrafficDrop
	}
	return anomaly.Unclassified
}

// outbound returns the far end of the calls that a series measures, or nil if it
// measures the service itself. own is the service's own technology.
func (t *track) outbound(own anomaly.Technology) *anomaly.Peer {
	if CallerOf(t.Series) != "" || t.kind == Saturation || t.kind == Other {
		return nil
	}
	var peer anomaly.Peer
	for _, label := range PeerLabels {
		if value := t.Labels[label]; value != "" && value != t.service {
			peer.Name = value
			break
		}
	}
	if port := cmp.Or(t.Labels["server_port"], t.Labels["net_peer_port"]); port != "" && peer.Name != "" {
		peer.Address = peer.Name + ":" + port
	} else if strings.Contains(peer.Name, ":") {
		peer.Address, peer.Name = peer.Name, ""
	}
	if own.Name == "" && len(t.Labels) > 0 {
		peer.Technology = anomaly.ClientOf(t.Metric + " " + t.Labels["db_system"])
	}
	if peer == (anomaly.Peer{}) && !t.says(outboundWords) {
		return nil
	}
	return &peer
}

// ofOneReplica reports a series that a query made for each replica, beside one for the whole service.
func (t *track) ofOneReplica() bool { return strings.HasPrefix(t.Metric, "replica_") }

// unit is that of the series, as given or as its name ends.
func (t *track) unit() string {
	_, named := cutUnit(strings.TrimSuffix(t.Metric, "_total"))
	return cmp.Or(t.Unit, named)
}

// full is the value that means all there is, such as 100 for a percentage, or 0.
func (t *track) full() float64 {
	switch {
	case t.unit() == "%":
		return 100
	case strings.HasSuffix(t.Metric, "_ratio"), t.says("throttled") && t.unit() == "s": // a second in each second
		return 1
	}
	return 0
}

// The size of some units in seconds, cores and mebibytes.
var (
	seconds   = map[string]float64{"s": 1, "ms": 1e-3}
	cores     = map[string]float64{"cores": 1, "s": 1, "millicores": 1e-3, "ms": 1e-3}
	mebibytes = map[string]float64{"MiB": 1, "KiB": 1.0 / (1 << 10), "B": 1.0 / (1 << 20)}
)

// maxStrength is the most that a series can show.
const maxStrength = 7

// effect is how much a move matters, on the scale of strength, however steady the
// series was before. Each line sets where a move becomes convincing, and how fast
// that grows with each doubling.
func (m move) effect() float64 {
	from, to, full := math.Abs(m.Normal), math.Abs(m.Level), m.full()
	added, factor := math.Abs(to-from), max(to, from)/min(to, from)
	above := func(value, convincing, perDoubling float64) float64 {
		if value == 0 { // the unit is unknown
			return maxStrength
		}
		return anomaly.Convincing + perDoubling*math.Log2(value/convincing)
	}
	switch m.symptom {
	case anomaly.Down:
		return 3 + 4*added/from
	case anomaly.Failures:
		if full > 0 && (m.Recurring || m.ofOneReplica()) { // a stray error is a few percent of a quiet minute
			return above(added/full, 0.1, 1.3)
		} else if full > 0 {
			return max(above(added/full, 0.01, 0.7), anomaly.Convincing)
		}
		return min(above(factor, 2, 1.5), 5)
	case anomaly.Latency:
		if from == 0 { // nothing was timed before, so only a long delay says anything
			return min(above(added*seconds[m.unit()], 1, 1), 5)
		}
		return min(above(factor, 1.3, 2.5), above(added*seconds[m.unit()], 0.004, 1))
	case anomaly.CPU, anomaly.Memory, anomaly.Disk, anomaly.Connections, anomaly.Saturation:
		if full > 0 && m.says("throttled") {
			return above(added/full, 0.05, 1.3)
		} else if full > 0 {
			return min(above(to/full, 0.4, 3.5), above(added/full, 0.05, 2))
		}
	case anomaly.TrafficSurge, anomaly.TrafficDrop:
		return above(factor, 1.5, 2)
	case anomaly.Unclassified:
		return min(above(factor, 2, 1), 5)
	}
	switch m.symptom {
	case anomaly.CPU:
		return min(above(factor, 1.5, 2.5), above(added*cores[m.unit()], 0.08, 1.3))
	case anomaly.Memory:
		return min(above(factor, 1.4, 4), above(added*mebibytes[m.unit()], 24, 2))
	case anomaly.Connections, anomaly.Saturation:
		if m.kind != Errors && m.unit() == "" && to >= 1 { // a count, in which one more is nothing
			factor = (to + 2) / (from + 2)
		}
	}
	return min(above(factor, 2, 1.5), 6)
}

// strength is the lesser of how sure it is that the series moved, and how much that matters.
func (m move) strength() float64 {
	if m.Stopped {
		return 5
	} else if m.Deviations == 0 {
		return 0
	}
	const beyondDoubt = 4 // that is 16 spreads
	sure := math.Log2(max(m.Deviations, 1))
	if m.Normal == 0 {
		sure = maxStrength // it has no spread, so its size must decide
	} else if sure > beyondDoubt {
		sure = beyondDoubt + (sure-beyondDoubt)*0.75
	}
	if m.symptom == anomaly.Latency && m.ofOneReplica() {
		sure-- // one of several is likelier to move by chance
	}
	return math.Round(100*max(min(sure, m.effect(), maxStrength), 0)) / 100
}
