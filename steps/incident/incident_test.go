package incident_test

import (
	"archive/zip"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/kubetest"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/tools"
	"github.com/casebook/casebook/steps/kit"
)

var (
	webSlows  = step{"latency_ms", "web", 100, 900}
	cartSlows = step{"latency_ms", "cart", 20, 800}
)

func cluster() *kubetest.Objects { return kubetest.Shop(start.Add(2 * time.Minute)) }

func TestMetricsNameTheCauseAndItsKind(t *testing.T) {
	for name, test := range map[string]struct {
		series       []step
		label, cause string
	}{
		"nothing moves":     {[]step{{"latency_ms", "web", 100, 100}}, "insufficient_evidence", ""},
		"only traffic":      {[]step{{"latency_ms", "web", 100, 100}, {"requests", "cart", 10, 900}}, "insufficient_evidence", ""},
		"the paged service": {[]step{webSlows, {"latency_ms", "cart", 20, 20}}, "service_degradation", "web"},
		"a callee":          {[]step{webSlows, cartSlows}, "dependency_failure", "cart"},
		"throttling":        {[]step{webSlows, cartSlows, {"cpu_throttled_seconds", "cart", 0, 0.7}}, "resource_exhaustion", "cart"},
		"a trifle of it":    {[]step{webSlows, cartSlows, {"cpu_throttled_seconds", "cart", 0, 0.001}}, "dependency_failure", "cart"},
		"a busy cache":      {[]step{webSlows, cartSlows, {"cpu_cores", "store", 0.01, 0.2}}, "resource_exhaustion", "store"},
		"a busy cache whose latency is not measured": {
			[]step{webSlows, cartSlows, {"cpu_cores", "store", 0.01, 0.2}, {"latency_ms", "store", 0, 0}}, "resource_exhaustion", "store",
		},
		"a busy cache that is as quick as before": {
			[]step{webSlows, cartSlows, {"cpu_cores", "store", 0.01, 0.2}, {"latency_ms", "store", 1, 1}}, "dependency_failure", "cart",
		},
		"a node's series is not the paged service's": {
			[]step{{"latency_ms", "web", 100, 100}, {"cpu_percent", "node=node-a", 10, 95}}, "insufficient_evidence", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			v := investigate(t, slowWeb, files{"a.csv": shop, "b.csv": metrics(test.series...)}).Verdict
			if v.Label != test.label || !v.Abstained && v.Suspects[0].Service != test.cause {
				t.Errorf("got %s: %s", v.Label, v.Summary)
			}
		})
	}
}

func TestAChangeIsBlamedOnlyIfItEarnsIt(t *testing.T) {
	for record, want := range map[string]string{
		"cart,2026-03-09T13:55:00Z,v2,production":   "was made at 13:55 UTC, shortly before the symptoms",
		"cart,2026-03-09T14:05:00Z,v2,production":   "it came after the symptoms began",
		"cart,2026-03-09T04:00:00Z,v2,production":   "it came 10 h before the symptoms",
		"cart,2026-03-09T13:55:00Z,v2,staging":      "it did not reach production",
		"store,2026-03-09T13:55:00Z,v2,production":  "that service's metrics stayed at their baseline",
		"search,2026-03-09T13:55:00Z,v2,production": "nothing shows that it touched the paged service",
	} {
		r := investigate(t, slowWeb, files{
			"a.csv": shop, "b.csv": metrics(webSlows, cartSlows, step{"latency_ms", "store", 1, 1}),
			"c.csv": "service,deployed_at,version,environment\n" + record + "\n",
		})
		said := slices.ContainsFunc(r.Findings, func(f artifacts.Finding) bool { return strings.Contains(f.Summary, want) })
		if !said || (r.Verdict.Label == "deployment_regression") != strings.Contains(want, "shortly") {
			t.Errorf("%s: got %s, with %+v", record, r.Verdict.Label, r.Findings)
		}
	}
}

func TestCommandsAreAimedAtTheWorkloadInItsNamespace(t *testing.T) {
	const pod = `{kind: Pod, metadata: {name: queue-0, namespace: %s, ownerReferences: [{kind: %s, name: queue, controller: true}]},
		spec: {nodeName: node-a, containers: [{name: app, image: queue}]}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`
	for name, test := range map[string]struct {
		objects *kubetest.Objects
		want    string
	}{
		"a StatefulSet": {
			cluster().Add(fmt.Sprintf(pod, "data", "StatefulSet")),
			`kubectl --namespace=data scale statefulset/queue --replicas="$(($(kubectl --namespace=data get statefulset/queue -o jsonpath='{.spec.replicas}') + 1))"`,
		},
		"a DaemonSet does not scale": {cluster().Add(fmt.Sprintf(pod, "data", "DaemonSet")), ""},
		"two of one name":            {cluster().Add(fmt.Sprintf(pod, "data", "StatefulSet")).Add(fmt.Sprintf(pod, "test", "StatefulSet")), ""},
	} {
		r := investigate(t, slowWeb, files{
			"a.csv": "caller,callee\nweb,queue\n", "b.csv": metrics(webSlows, step{"cpu_percent", "queue", 10, 95}), "c.json": string(test.objects.JSON()),
		})
		if r.Action.Name != "capacity_increase_candidate" || r.Action.Command != test.want {
			t.Errorf("%s: got %+v", name, r.Action)
		}
	}
}

func TestServicesThatAilTogetherAccuseTheirNode(t *testing.T) {
	objects := cluster().AddService("mail", "node-b", 25, "[]").AddService("ads", "node-b", 80, "[]")
	r := investigate(t, slowWeb, files{
		"a.csv": shop + "web,mail\nweb,ads\n", "c.json": string(objects.JSON()),
		"b.csv": metrics(webSlows, cartSlows, step{"latency_ms", "mail", 5, 700}, step{"latency_ms", "ads", 9, 700}),
	})
	if a := r.Action; r.Verdict.Label != "node_trouble" || a.Command != "kubectl cordon node/node-b" || a.UndoCommand != "kubectl uncordon node/node-b" {
		t.Errorf("got %s, and %+v", r.Verdict.Summary, a)
	}
}

func TestAnIdleSettingIsNoSymptom(t *testing.T) {
	objects := cluster().CrashLoop("cart", "OOMKilled", 137).
		SetSpec("web", "containers.0.env", `[{name: CART_ADDR, value: "cart:7070"}, {name: CHAT_ADDR, value: "chat:80"}]`)
	r := investigate(t, slowWeb, files{"c.json": string(objects.JSON())})
	suspects := r.Verdict.Suspects
	if len(suspects) != 2 || suspects[0].Service != "cart" || !strings.Contains(texts(suspects[1].For), "CHAT_ADDR") {
		t.Fatalf("got %+v", suspects)
	}
	if told := fmt.Sprint(suspects[0].For, r.Path, r.Recommendation); strings.Contains(told, "CHAT_ADDR") || strings.Contains(told, "got worse") {
		t.Errorf("it is told as harm: %s", told)
	}
}

func TestARolloutIsBlamedOnlyForWhatARollbackWouldMend(t *testing.T) {
	rolledOut := func() *kubetest.Objects {
		return cluster().Set("ReplicaSet/cart", "metadata.annotations", `{deployment.kubernetes.io/revision: "2"}`).
			Set("ReplicaSet/cart", "metadata.creationTimestamp", "20m ago").
			Add(`{kind: ReplicaSet, status: {replicas: 0}, spec: {replicas: 0, template: {spec: {containers: [{name: app, image: "cart:1.3"}]}}},
				metadata: {name: cart-79c4d8f5b, creationTimestamp: 70h ago, annotations: {deployment.kubernetes.io/revision: "1"},
					ownerReferences: [{kind: Deployment, name: cart}]}}`)
	}
	for _, test := range []struct {
		objects        *kubetest.Objects
		label, command string
	}{
		{rolledOut().CrashLoop("cart", "Error", 1), "deployment_regression", "rollout undo deployment/cart --to-revision=1"},
		{rolledOut().Set("Service/cart", "spec.ports.0.targetPort", "7071"), "port_mismatch", "patch service/cart"},
	} {
		r := investigate(t, slowWeb, files{"c.json": string(test.objects.JSON())})
		if r.Verdict.Label != test.label || !strings.Contains(r.Action.Command, test.command) {
			t.Errorf("got %s and %q, want %s", r.Verdict.Label, r.Action.Command, test.label)
		}
	}
}

func TestTheRunbooksOfTheCauseAndOfThePageAreQuoted(t *testing.T) {
	r := investigate(t, slowWeb, files{
		"a.csv": shop + "cart,cart-db\n", "b.csv": metrics(webSlows, cartSlows),
		"web.md":     "# Web runbook\n\n## The shop is slow\n\n1. Post a notice.\n",
		"cart.md":    "# Cart runbook\n\n## Backups\n\n1. Copy the volume.\n\n## High latency\n\n1. Flush the cache.\n",
		"cart-db.md": "# Database runbook\n\n## High latency\n\n1. Compact the log.\n",
	})
	if got := texts(r.Recommendation.Steps); !strings.HasSuffix(got, "\nThe runbook of cart says: Flush the cache.\nThe runbook says: Post a notice.") {
		t.Errorf("got\n%s", got)
	}
}

func TestAChartDoesNotRunOnFromAnOlderRecording(t *testing.T) {
	rows := strings.Split(metrics(webSlows), "\n")
	yesterday := strings.ReplaceAll(strings.Join(rows[:30], "\n"), "2026-03-09", "2026-03-08")
	h, err := handoff.New(run(t, newRuntime(t), slowWeb, files{"a.csv": yesterday + "\n", "b.csv": rows[0] + "\n" + strings.Join(rows[28:], "\n")}.write(t)))
	if err != nil {
		t.Fatal(err)
	}
	if c := h.Evidence[0].Chart; c == nil || !c.From.Equal(start.Add(-3*time.Minute)) || c.Onset != 3 || len(c.Values) != 14 {
		t.Errorf("got %+v", c)
	}
}

func TestTriageReadsWhatThePageDenies(t *testing.T) {
	for title, want := range map[string]string{
		"Total outage for all users": "critical", "Search is down": "high", "No outage, but search is slow": "medium", "We scaled down search": "low",
	} {
		if got := investigate(t, fmt.Sprintf("title: %q", title), nil).Fact("severity"); got != want {
			t.Errorf("%s: got %s, want %s", title, got, want)
		}
	}
}

func TestAVeryWideTableIsRecognised(t *testing.T) {
	series := []step{webSlows}
	for i := range 1500 {
		series = append(series, step{"requests", fmt.Sprint(strings.Repeat("s", 180), i), 5, 5})
	}
	if v := investigate(t, slowWeb, files{"export.csv": metrics(series...)}).Verdict; v.Label != "service_degradation" {
		t.Errorf("got %s: %s", v.Label, v.Summary)
	}
}

func TestEvidenceIsReadInsideAnArchive(t *testing.T) {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for name, content := range (files{"a.csv": shop, "night/b.csv": metrics(webSlows, cartSlows)}) {
		member, _ := archive.Create(name)
		fmt.Fprint(member, content)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	if v := investigate(t, slowWeb, files{"evidence.zip": packed.String()}).Verdict; v.Label != "dependency_failure" {
		t.Errorf("got %s: %s", v.Label, v.Summary)
	}
}

func TestTimesWithNoZoneAreReadInTheGivenOne(t *testing.T) {
	paris := strings.NewReplacer("2026-03-09T13", "09/03/2026 14", "2026-03-09T14", "09/03/2026 15", ":00Z", ":00")
	rt := newRuntime(t)
	sources, err := tools.NewSources(t.Context(), rt, tools.Options{Zone: "Europe/Paris", DayFirst: true, Evidence: []string{files{
		"a.csv": shop, "b.csv": paris.Replace(metrics(webSlows, cartSlows)), "c.csv": "service,deployed_at,version\ncart,09/03/2026 14:55,v2\n",
	}.write(t)}})
	if err != nil {
		t.Fatal(err)
	}
	page, err := sources.ReadPage(strings.NewReader(paris.Replace(slowWeb)))
	if err != nil || !page.StartedAt.Equal(start) {
		t.Fatalf("the page starts at %v: %v", page.StartedAt, err)
	}
	request, _ := sources.Request(t.Context(), page)
	state, err := rt.Start(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	if r := state.Report(); !strings.Contains(r.Verdict.Summary, "v2 of cart at 13:55 UTC") || len(r.Assumptions) > 0 {
		t.Errorf("got %s, assuming %q", r.Verdict.Summary, r.Assumptions)
	}
}

func TestUnrelatedFaultsInOneGroupAreToldApart(t *testing.T) {
	const alert = `{"startsAt":"2026-03-09T14:00:00Z","labels":{"alertname":%q,"service":%q}}`
	page := `{"groupKey":"g","alerts":[` + fmt.Sprintf(alert+","+alert+","+alert, "HighLatency", "web", "HighLatency", "cart", "HighErrorRate", "mailer") + `]}`
	r := investigate(t, page, files{"a.csv": shop + "mailer,relay\n", "b.csv": metrics(
		webSlows, cartSlows, step{"error_ratio", "mailer", 0.001, 0.4}, step{"error_ratio", "relay", 0.001, 0.5})})
	if said := r.Verdict.Summary; strings.Count(said, "is the likely cause") != 2 || !strings.Contains(said, "cart is the") || !strings.Contains(said, "relay is the") {
		t.Errorf("got %s", said)
	}
}

func TestErrorsThatHaveStoppedHaveRecovered(t *testing.T) {
	log := func(until int) string {
		var lines strings.Builder
		for second := -300; second < until; second++ {
			fmt.Fprintln(&lines, start.Add(time.Duration(second)*time.Second).Format(time.RFC3339), map[bool]string{true: "ERROR basket is corrupt", false: "INFO served"}[0 <= second && second < 200])
		}
		return lines.String()
	}
	rt := newRuntime(t)
	rt.Investigations = append(rt.Investigations, tools.Recheck(new(kit.Kit)))
	state := run(t, rt, "{title: Requests fail, service: web, started_at: 2026-03-09T14:00:00Z}", files{"web.log": log(100)}.write(t))
	for until, want := range map[int]string{210: "not_recovered", 245: "recovered"} {
		sources, _ := tools.NewSources(t.Context(), rt, tools.Options{Evidence: []string{files{"web.log": log(until)}.write(t)}})
		request, err := sources.RecheckRequest(t.Context(), state)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := rt.Start(t.Context(), request); err != nil || again.Report().Verdict.Label != want {
			t.Errorf("after %d s: got %+v, %v", until, again.Report().Verdict, err)
		}
	}
}

func TestTheSymptomAloneIsNoSureCause(t *testing.T) {
	if v := investigate(t, slowWeb, files{"a.csv": metrics(webSlows)}).Verdict; v.Cause() != "web" || v.Confidence >= 0.8 {
		t.Errorf("got %v: %s", v.Confidence, v.Summary)
	}
}
