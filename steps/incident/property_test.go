package incident_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/kubetest"
)

// A generated system is a tree of services, in which service 0 is paged and one has a fault.
type generated struct {
	seed  uint64
	names []string
	// caller has the index of each service's caller.
	caller  []int
	culprit int
	fault   string

	// These say how it is recorded.
	seconds, earlierBout, olderNormal, logs, topology bool
	late                                              time.Duration
	extra                                             files
}

func generate(seed uint64) generated {
	r := rand.New(rand.NewPCG(seed, 16))
	pool := strings.Fields("alder birch cedar damson elder fir ginkgo hazel ilex juniper")
	r.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
	g := generated{seed: seed, names: pool[:4+r.IntN(6)], caller: []int{-1}, fault: []string{"slow", "errors", "cpu", "down"}[seed%4]}
	for i := 1; i < len(g.names); i++ {
		g.caller = append(g.caller, r.IntN(i))
	}
	g.culprit = 1 + r.IntN(len(g.names)-1)
	return g
}

// above says how many calls lie between a service and the culprit, or -1 if it does not depend on it.
func (g generated) above(service int) int {
	for i, calls := g.culprit, 0; i >= 0; i, calls = g.caller[i], calls+1 {
		if i == service {
			return calls
		}
	}
	return -1
}

// sample returns a service's latency in ms, error ratio, CPU in cores, and whether it is up.
func (g generated) sample(service int, faulty bool) [4]float64 {
	at := [4]float64{20 + 15*float64(len(g.names)-service), 0.002, 0.1, 1}
	calls := g.above(service)
	switch share := 1 / (1 + 0.3*float64(calls)); {
	case !faulty || calls < 0:
	case g.fault == "down" && calls == 0:
		at[3] = 0
	case g.fault == "down", g.fault == "errors":
		at[1] = 0.4 * share
	case g.fault == "cpu" && calls == 0:
		at[0], at[2] = at[0]+700, 1.9
	default:
		at[0] += 700 * share
	}
	return at
}

// table has a sample a minute, for these minutes from the start.
func (g generated) table(from, to int) string {
	r := rand.New(rand.NewPCG(g.seed, uint64(to-from)))
	columns, scale := []string{"latency_ms", "error_ratio", "cpu_cores", "up"}, [4]float64{1, 1, 1, 1}
	if g.seconds {
		columns, scale = []string{"latency_seconds", "error_percent", "cpu_percent", "up"}, [4]float64{0.001, 100, 100, 1}
	}
	var csv strings.Builder
	csv.WriteString("time")
	for _, name := range g.names {
		for _, column := range columns {
			fmt.Fprintf(&csv, `,"%s{service=""%s""}"`, column, name)
		}
	}
	for minute := from; minute <= to; minute++ {
		csv.WriteString("\n" + start.Add(time.Duration(minute)*time.Minute).Format(time.RFC3339))
		for service := range g.names {
			at := g.sample(service, minute >= 0 || g.earlierBout && -11 <= minute && minute < -6)
			for i, value := range at[:3] {
				fmt.Fprintf(&csv, ",%.5g", value*scale[i]*(1+0.05*r.NormFloat64()))
			}
			fmt.Fprint(&csv, ",", at[3])
		}
	}
	return csv.String() + "\n"
}

// log is what a service would write, with its callee's name where a call fails.
func (g generated) log(service int) string {
	trouble := ""
	for i := g.culprit; i > 0; i = g.caller[i] {
		if g.caller[i] == service {
			trouble = fmt.Sprintf(cmp.Or(map[string]string{"down": "ERROR GET http://%s:8080/items: connection refused", "errors": "ERROR GET http://%s:8080/items returned 500"}[g.fault],
				"WARN call to %s timed out"), g.names[i])
		}
	}
	if service == g.culprit && g.fault == "errors" {
		trouble = "ERROR unhandled exception: index out of range"
	}
	var log strings.Builder
	for second := -600; second < 300; second += 10 {
		line := "INFO served a request"
		if second >= 0 && trouble != "" {
			line = trouble
		}
		if second < 0 || service != g.culprit || g.fault != "down" {
			fmt.Fprintln(&log, start.Add(time.Duration(second)*time.Second).Format(time.RFC3339), line)
		}
	}
	return log.String()
}

func (g generated) evidence() (page string, all files) {
	all = files{"metrics.csv": g.table(-30, 8)}
	if g.olderNormal {
		all = files{"yesterday.csv": g.table(-1500, -1470), "metrics.csv": g.table(0, 8)}
	}
	calls := []string{"caller,callee"}
	for service, name := range g.names {
		if service > 0 {
			calls = append(calls, g.names[g.caller[service]]+","+name)
		}
		if g.logs {
			all[name+".log"] = g.log(service)
		}
	}
	if g.topology {
		all["calls.csv"] = strings.Join(calls, "\n") + "\n"
	}
	maps.Copy(all, g.extra)
	title := map[bool]string{true: "Requests fail", false: "Requests are slow"}[g.fault == "down" || g.fault == "errors"]
	return fmt.Sprintf("{title: %s, service: %s, started_at: %s}", title, g.names[0], start.Add(g.late).Format(time.RFC3339)), all
}

// named returns the index of the service that is blamed, -1 for none, and -2 for anything else.
func (g generated) named(t *testing.T) (int, string) {
	page, evidence := g.evidence()
	v := investigate(t, page, evidence).Verdict
	if v.Abstained {
		return -1, v.Summary
	}
	for i, name := range g.names {
		if v.Suspects[0].Service == name && v.Label != "deployment_regression" {
			return i, v.Summary
		}
	}
	return -2, v.Summary
}

func TestNothingHarmlessTurnsARightAnswerWrong(t *testing.T) {
	changes := map[string]func(*generated){
		"logs":                func(g *generated) { g.logs = true },
		"the call graph":      func(g *generated) { g.topology = true },
		"logs and call graph": func(g *generated) { g.logs, g.topology = true, true },
		"other units":         func(g *generated) { g.seconds = true },
		"a late page":         func(g *generated) { g.late = time.Minute },
		"an earlier bout":     func(g *generated) { g.earlierBout = true },
		"an older normal":     func(g *generated) { g.olderNormal = true },
		"other names": func(g *generated) {
			g.names = strings.Fields("zinc yttrium xenon wolfram vanadium uranium tin sodium radon")[:len(g.names)]
		},
		"an old crash loop": func(g *generated) {
			objects := kubetest.Shop(start.Add(2*time.Minute)).CrashLoop("cart", "Error", 1).
				Set("Pod/cart", "metadata.creationTimestamp", "696h ago").Set("Pod/cart", "status.containerStatuses.0.restartCount", "8100").
				Set("Pod/cart", "status.conditions", `[{type: Ready, status: "False", lastTransitionTime: 696h ago}]`)
			g.extra = files{"cluster.json": string(objects.JSON())}
		},
		"a harmless commit": func(g *generated) {
			g.extra = files{"changes.csv": "service,time,kind,id,files\n" + g.names[g.culprit] + ",2026-03-09T13:57:00Z,commit,c0ffee,docs/README.md\n"}
		},
	}
	const systems = 16
	right := 0
	for seed := range uint64(systems) {
		g := generate(seed)
		if got, summary := g.named(t); got != g.culprit {
			t.Logf("seed %d, %s in %s: %s", seed, g.fault, g.names[g.culprit], summary)
			continue
		}
		right++
		for name, change := range changes {
			changed := g
			change(&changed)
			if got, summary := changed.named(t); got != g.culprit {
				t.Errorf("seed %d, %s in %s, with %s: %s", seed, g.fault, changed.names[g.culprit], name, summary)
			}
		}
	}
	if right < systems*3/4 {
		t.Errorf("only %d of %d were right from the metrics alone", right, systems)
	}
}
