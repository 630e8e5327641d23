package kube_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/dev/kubetest"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

type citation = fault.Citation

var (
	now   = time.Date(2026, 3, 21, 14, 0, 0, 0, time.UTC)
	paged = kube.Options{Service: "web", Paged: now.Add(-time.Minute), Context: "staging", Namespace: "shop"}
)

const pinned = "kubectl --context staging --namespace shop "

func read[T string | []byte](tb testing.TB, files ...T) *kube.Cluster {
	tb.Helper()
	var c kube.Cluster
	for i, file := range files {
		if !kube.Recognise([]byte(file)[:min(len(file), 4096)]) {
			tb.Fatalf("not recognised: %.300s", file)
		}
		if err := c.Read(fmt.Sprint("file", i), bytes.NewReader([]byte(file))); err != nil {
			tb.Fatal(err)
		}
	}
	return &c
}

func diagnose(t *testing.T, o shop) fault.Diagnosis { return read(t, o.JSON()).Diagnose(paged) }

func first(t *testing.T, d fault.Diagnosis) fault.Fault {
	t.Helper()
	if len(d.Faults) == 0 || d.Faults[0].Strength < anomaly.Convincing {
		t.Fatalf("no convincing fault in %+v", d)
	}
	return d.Faults[0]
}

// check compares the diagnosis of a file with what the scenario expects.
func (s scenario) check(t *testing.T, file []byte, what string) {
	t.Helper()
	d := read(t, file).Diagnose(paged)
	f := first(t, d)
	if f.Subject != s.subject || f.Kind != s.kind || !strings.Contains(f.What, what) {
		t.Fatalf("got %s, %s: %s\nwant %s, %s: %s", f.Subject, f.Kind, f.What, s.subject, s.kind, what)
	}
	if got := strings.TrimPrefix(f.Remedy.Command, pinned); got != s.command || (got == "") != (f.Remedy.Undo == "") {
		t.Errorf("got the command %s\nwant %s\nwith the undo %q", got, s.command, f.Remedy.Undo)
	}
	lines := strings.Split(string(file), "\n")
	for i, f := range d.Faults {
		if i > 0 && f.Strength >= anomaly.Convincing || len(f.Citations) == 0 || f.Remedy.Summary == "" || len(f.Remedy.Checks) == 0 {
			t.Errorf("a rival, or a fault without evidence or advice: %+v", f)
		}
		for _, seen := range f.Citations {
			if words := strings.Fields(seen.Quote); !strings.Contains(lines[seen.Line-1], strings.Trim(words[len(words)-1], `"`)) && !strings.Contains(lines[seen.Line-1], words[0]) {
				t.Errorf("line %d is %s, not %s", seen.Line, lines[seen.Line-1], seen.Quote)
			}
		}
	}
	if all, _ := json.Marshal(d); bytes.Contains(all, []byte(kubetest.Password)) {
		t.Errorf("the password is in %s", all)
	}
}

func (s scenario) objects(at time.Time) shop {
	o := kubetest.Shop(at)
	s.breakIt(o)
	return o
}

func TestEachMistakeIsNamed(t *testing.T) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			file := s.objects(now).JSON()
			s.check(t, file, s.what)
			var tree any
			if err := json.Unmarshal(file, &tree); err != nil {
				t.Fatal(err)
			}
			file, _ = yaml.Marshal(tree)
			s.check(t, file, s.what)
		})
	}
}

func TestHealthyClustersConvinceOfNothing(t *testing.T) {
	restarted := func(o shop, count int, reason, ago string) {
		o.Set("Pod/cart", "status.containerStatuses", fmt.Sprintf(`[{name: app, ready: true, restartCount: %d, state: {running: {startedAt: %[3]s}},
			lastState: {terminated: {reason: %[2]s, exitCode: 137, startedAt: 60h ago, finishedAt: %[3]s}}}]`, count, reason, ago))
	}
	for name, edit := range map[string]func(shop){
		"as it is":            func(shop) {},
		"old restarts":        func(o shop) { restarted(o, 40, "OOMKilled", "50h ago") },
		"one restart, lately": func(o shop) { restarted(o, 9, "Error", "2m ago") },
		"stale events": func(o shop) {
			o.Event("Pod/cart", "Warning", "BackOff", "Back-off restarting failed container", "50m ago").
				Event("Pod/cart", "Warning", "FailedScheduling", "0/3 nodes are available: 3 Insufficient cpu.", "2m ago").
				Event("Pod/cart", "Warning", "Unhealthy", "Readiness probe failed: timeout", "10s ago").
				Event("ReplicaSet/cart", "Warning", "FailedCreate", `serviceaccount "cart" not found`, "2m ago")
		},
		"a pod that is starting": func(o shop) { o.Unready("cart", "state: {running: {startedAt: 5s ago}}") },
		"restarts while starting": func(o shop) {
			o.Set("Pod/cart", "metadata.creationTimestamp", "4m ago").Set("Pod/cart", "status.containerStatuses", `[{name: app, ready: true, restartCount: 3,
				state: {running: {startedAt: 3m ago}}, lastState: {terminated: {reason: Error, exitCode: 1, startedAt: 200s ago, finishedAt: 195s ago}}}]`)
		},
		"a tiny CPU limit elsewhere": func(o shop) { o.SetSpec("store", "containers.0.resources", `{limits: {cpu: 10m}}`) },
		"the node's resolver":        func(o shop) { o.SetSpec("cart", "dnsPolicy", "Default") },
		"a word that is no host":     func(o shop) { o.SetSpec("web", "containers.0.env", `[{name: STORE_BACKEND, value: memory}]`) },
		"a full quota":               func(o shop) { quota(o, "services", "3", "3") },
		"an optional address":        func(o shop) { o.SetSpec("store", "containers.0.env", `[{name: TRACER_ADDR, value: "tracer:4317"}]`) },
		"an outside address": func(o shop) {
			o.SetSpec("store", "containers.0.env", `[{name: CART_URL, value: "https://cart.example:8443"}]`)
		},
		"a headless Service": func(o shop) {
			o.Set("Service/cart", "spec.clusterIP", "None").Set("Service/cart", "spec.ports.0.port", "80")
		},
		"a port for metrics": func(o shop) {
			o.Set("Service/cart", "spec.ports", `[{port: 7070, targetPort: 7070}, {port: 9090, targetPort: 9090}]`)
		},
		"a named port": func(o shop) {
			o.SetSpec("cart", "containers.0.ports.0.name", "rpc").Set("Service/cart", "spec.ports.0.targetPort", "rpc")
		},
		"Services left over": func(o shop) {
			o.Add(`{kind: Service, metadata: {name: cart-preview}, spec: {selector: {app: cart, colour: green}, ports: [{port: 80}]}}`).
				Add(`{kind: Service, metadata: {name: legacy}, spec: {selector: {app: legacy}, ports: [{port: 80}]}}`)
		},
		"pods left over": func(o shop) {
			owner := `ownerReferences: [{kind: ReplicaSet, name: cart-6d5f7c9b8}]`
			o.Add(`{kind: Pod, metadata: {name: cart-6d5f7c9b8-zzzzz, ` + owner + `}, status: {phase: Failed, reason: Evicted}}`).
				Add(`{kind: Pod, metadata: {name: cart-6d5f7c9b8-wwwww, deletionTimestamp: 1s ago, ` + owner + `}, status: {phase: Running}}`).
				Add(`{kind: Pod, metadata: {name: report-1, ownerReferences: [{kind: Job, name: report}]}, status: {phase: Failed}}`)
		},
		"a node that is joining": func(o shop) {
			o.Add(`{kind: Node, metadata: {name: node-c, creationTimestamp: 20s ago}, status: {conditions: [{type: Ready, status: "False", lastTransitionTime: 20s ago}]}}`)
		},
	} {
		o := kubetest.Shop(now)
		edit(o)
		for _, opts := range []kube.Options{paged, {}} {
			if d := read(t, o.JSON()).Diagnose(opts); len(d.Faults) > 0 && d.Faults[0].Strength >= anomaly.Convincing {
				t.Errorf("%s, with %+v: got %+v", name, opts, d.Faults[0])
			}
		}
		if d := read(t, o.JSON("Pod/cart")).Diagnose(kube.Options{}); len(d.Faults) > 0 && d.Faults[0].Strength >= anomaly.Convincing && name != "a pod that is starting" {
			t.Errorf("%s, with one pod and no clock: got %+v", name, d.Faults[0])
		}
	}
}

func TestAVictimStaysUnderItsCause(t *testing.T) {
	d := diagnose(t, unready(kubetest.Shop(now).CrashLoop("store", "OOMKilled", 137).CrashLoop("cart", "Error", 1), "web", "statuscode: 503"))
	cause := first(t, d)
	if cause.Subject != "store" || !slices.Equal(cause.Affected, []string{"cart", "web"}) || !cause.Onset.Equal(now.Add(-130*time.Second)) {
		t.Errorf("got %+v", cause)
	}
	if len(d.Faults) != 3 || d.Faults[1].Strength > cause.Strength/2 || !strings.HasSuffix(d.Faults[1].What, "probably because of service store") {
		t.Errorf("got %+v", d.Faults)
	}
}

func TestOldNewsYieldsToWhatJustBroke(t *testing.T) {
	o := unready(kubetest.Shop(now), "web", "statuscode: 500")
	pending(o, "cart", "2 Insufficient cpu").Set("Pod/cart", "status.conditions.0.lastTransitionTime", "200h ago")
	if f := first(t, diagnose(t, o)); f.Subject != "web" {
		t.Errorf("got %+v", f)
	}
}

func TestATargetPortWithAnUnknownName(t *testing.T) {
	f := first(t, diagnose(t, kubetest.Shop(now).Set("Service/cart", "spec.ports.0.targetPort", "rpc")))
	if f.Kind != fault.PortMismatch || !strings.HasSuffix(f.What, "has no port of that name") {
		t.Errorf("got %+v", f)
	}
}

func TestCallsAndPlacement(t *testing.T) {
	got := diagnose(t, kubetest.Shop(now))
	want := fault.Diagnosis{
		Calls: []fault.Call{{Caller: "cart", Callee: "store"}, {Caller: "web", Callee: "cart"}}, Paged: "web", Workloads: 3,
		Placements: map[string]fault.Placement{
			"cart":  {Controller: "deployment", Namespace: "shop", Nodes: []string{"node-b"}},
			"store": {Controller: "deployment", Namespace: "shop", Nodes: []string{"node-b"}},
			"web":   {Controller: "deployment", Namespace: "shop", Nodes: []string{"node-a"}},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func rolledOut() shop {
	return kubetest.Shop(now).Set("ReplicaSet/cart", "metadata.annotations", `{deployment.kubernetes.io/revision: "10"}`).
		Set("ReplicaSet/cart", "metadata.creationTimestamp", "4m ago").
		Add(`{kind: ReplicaSet, status: {replicas: 0}, spec: {replicas: 0, template: {spec: {serviceAccountName: cart, containers: [{name: app,
				image: "registry.example/shop/cart:1.3", resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 512Mi}},
				env: [{name: SIGNER, value: an-older-secret}, {name: STORE_URL, value: "redis://cart:` + kubetest.Password + `@store:6379/0"}],
				readinessProbe: {grpc: {port: 7070}}, livenessProbe: {grpc: {port: 7070}}}]}}},
			metadata: {name: cart-79c4d8f5b, creationTimestamp: 70h ago, annotations: {deployment.kubernetes.io/revision: "9"},
				ownerReferences: [{kind: Deployment, name: cart}]}}`)
}

func TestARolloutSaysWhatChangedAndIsTheRemedy(t *testing.T) {
	d := diagnose(t, rolledOut().CrashLoop("cart", "OOMKilled", 137))
	const what = "image registry.example/shop/cart:1.3 became registry.example/shop/cart:1.4, memory limit 512Mi became 128Mi and SIGNER changed"
	if len(d.Rollouts) != 1 || d.Rollouts[0].What != what || d.Rollouts[0].Revision != 10 || !d.Rollouts[0].At.Equal(now.Add(-4*time.Minute)) {
		t.Fatalf("got %+v", d.Rollouts)
	}
	const undo = pinned + "rollout undo deployment/cart --to-revision="
	if r := first(t, d).Remedy; r.Command != undo+"9" || r.Undo != undo+"10" {
		t.Errorf("got %+v", r)
	}
}

func TestARollbackIsDatedByItsPods(t *testing.T) {
	o := rolledOut().Set("ReplicaSet/cart", "metadata.creationTimestamp", "99h ago").Set("Pod/cart", "metadata.creationTimestamp", "2m ago").
		Set("ReplicaSet/cart", "metadata.annotations", `{deployment.kubernetes.io/revision: "10", deployment.kubernetes.io/revision-history: "8"}`)
	if r := diagnose(t, o).Rollouts[0]; !r.At.Equal(now.Add(-2*time.Minute)) || !strings.HasPrefix(r.What, "a rollback") {
		t.Errorf("got %+v", r)
	}
}

func TestLogsExplainAndCorroborate(t *testing.T) {
	for _, test := range []struct {
		objects            shop
		service, log, what string
		line               int
	}{
		{kubetest.Shop(now).CrashLoop("cart", "Error", 1), kubetest.PodName("cart"),
			"Traceback (most recent call last):\n  File \"app.py\", line 3\nKeyError: 'REGION'\nbye\n", "exits with code 1 (KeyError: 'REGION')", 3},
		{kubetest.Shop(now).CrashLoop("store", "Error", 1), "store",
			"up\n2026-03-21T13:59:00Z cannot open file journal.db: Permission denied\nfatal error, exiting\n", "permission on its volume data at /data", 2},
		{kubetest.Shop(now).SetSpec("web", "containers.0.env", `[{name: PRICES, value: "http://tariffs/v1"}]`), "web",
			"error: lookup tariffs: no such host\nserved /\n", "PRICES points at tariffs:80, but there is no such Service", 1},
	} {
		c := read(t, test.objects.JSON())
		if err := c.AddLog(test.service, "log", strings.NewReader(test.log)); err != nil {
			t.Fatal(err)
		}
		f := first(t, c.Diagnose(paged))
		if !strings.Contains(f.What, test.what) || !slices.ContainsFunc(f.Citations, func(s citation) bool { return s.File == "log" && s.Line == test.line }) {
			t.Errorf("got %+v, want %q and line %d", f, test.what, test.line)
		}
	}
}

func BenchmarkDiagnose(b *testing.B) {
	for _, services := range []int{100, 1000} {
		o := kubetest.Shop(now).CrashLoop("cart", "Error", 1)
		for i := range services {
			o.AddService(fmt.Sprint("part", i), "node-a", 8080, fmt.Sprintf(`[{name: NEXT, value: "part%d:8080"}]`, i/2))
		}
		file := o.JSON()
		b.Run(fmt.Sprint(services, " services"), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				read(b, file).Diagnose(paged)
			}
		})
		b.Run(fmt.Sprint(services, " services, json.Unmarshal alone"), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				if err := json.Unmarshal(file, new(any)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
