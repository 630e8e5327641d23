package kube_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/kubetest"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

// blamed diagnoses a page about a service, and lists the convincing faults.
func blamed(c *kube.Cluster, service string) string {
	opts := paged
	opts.Service = service
	var found []string
	for _, f := range c.Diagnose(opts).Faults {
		if f.Strength >= anomaly.Convincing {
			found = append(found, fmt.Sprint(f.Subject, " ", f.Kind))
		}
	}
	return strings.Join(found, ", ")
}

func wantBlamed(t *testing.T, c *kube.Cluster, byPage map[string]string) {
	t.Helper()
	for service, want := range byPage {
		if got := blamed(c, service); got != want {
			t.Errorf("with a page about %s: got %q, want %q", service, got, want)
		}
	}
}

const podHeader = "NAME READY STATUS RESTARTS AGE\n"

func TestOldTroubleConvincesOnlyInThePagedWorkload(t *testing.T) {
	wantBlamed(t, read(t, podHeader+`web-79c4d8f5b-m7wzp 1/1 Running 4 (5m ago) 6m
mail-6d5f7c9b8-x2k4q 0/1 CrashLoopBackOff 8000 (1m ago) 29d
sync-6d5f7c9b8-x2k4q 0/1 CrashLoopBackOff 40 (1m ago) 30h
sync-6d5f7c9b8-bbbbb 1/1 Running 0 30h
scan-6d5f7c9b8-x2k4q 0/1 CrashLoopBackOff 300 (2m ago) 90d
debug 0/1 Error 0 2m
`), map[string]string{"web": "", "mail": "mail crash_loop", "sync": "sync crash_loop", "scan": "scan crash_loop"})
}

func TestRestartsAtStartUpConvinceWhereAWrongProbeCausedThem(t *testing.T) {
	o := kubetest.Shop(now).Set("Pod/cart", "metadata.creationTimestamp", "4m ago").Set("Pod/cart", "status.containerStatuses", `[{name: app, ready: true, restartCount: 3,
		state: {running: {startedAt: 3m ago}}, lastState: {terminated: {reason: Error, exitCode: 137, startedAt: 200s ago, finishedAt: 195s ago}}}]`)
	wantBlamed(t, read(t, o.JSON()), map[string]string{"web": ""})
	o.SetSpec("cart", "containers.0.livenessProbe", `{tcpSocket: {port: 7070}, periodSeconds: 2, failureThreshold: 2}`)
	wantBlamed(t, read(t, o.JSON()), map[string]string{"web": "cart failing_probe"})
}

func TestAPageMayNameAPod(t *testing.T) {
	c := read(t, podHeader+"cart-6d5f7c9b8-x2k4q 0/1 CrashLoopBackOff 5 (40s ago) 4m\ncart-6d5f7c9b8-bbbbb 1/1 Running 0 4m\n")
	wantBlamed(t, c, map[string]string{
		"cart-6d5f7c9b8-x2k4q": "cart-6d5f7c9b8-x2k4q crash_loop",
		"cart-6d5f7c9b8-bbbbb": "cart crash_loop",                 // the fault is in another replica
		"cart-79c4d8f5b-zzzzz": "cart-79c4d8f5b-zzzzz crash_loop", // the pod has been replaced
	})
	if got := c.Diagnose(kube.Options{Service: "cart-6d5f7c9b8-x2k4q"}).Paged; got != "cart" {
		t.Errorf("the paged workload is %q", got)
	}
}

func TestAFailedPodInATable(t *testing.T) {
	for status, kind := range map[string]fault.Kind{
		"Error": fault.FailedPod, "Init:Error": fault.FailedPod, "ExitCode:3": fault.FailedPod, "StartError": fault.FailedPod,
		"DeadlineExceeded": fault.FailedPod, "Failed": fault.FailedPod, "OOMKilled": fault.OOMKill, "Evicted": fault.Evicted,
	} {
		wantBlamed(t, read(t, podHeader+"cart 0/1 "+status+" 0 9d\n"), map[string]string{"cart": "cart " + string(kind)})
	}
}

// nightly adds a run of the CronJob report, with its pod.
func nightly(o shop, run, outcome, ago string) shop {
	phase, code, counts := "Succeeded", 0, "succeeded: 1, completionTime: "+ago
	if outcome == "Failed" {
		phase, code, counts = "Failed", 2, "failed: 1"
	}
	return o.Add(fmt.Sprintf(`{kind: Job, metadata: {name: report-%s, creationTimestamp: %[3]s, ownerReferences: [{kind: CronJob, name: report, controller: true}]},
		spec: {backoffLimit: 0, selector: {matchLabels: {run: r%[1]s}}, template: {spec: {containers: [{name: app}]}}},
		status: {startTime: %[3]s, %[4]s, conditions: [{type: %[2]s, status: "True", reason: BackoffLimitExceeded, lastTransitionTime: %[3]s}]}}`, run, outcome, ago, counts)).
		Add(fmt.Sprintf(`{kind: Pod, metadata: {name: report-%s-7xk2p, creationTimestamp: %s, ownerReferences: [{kind: Job, name: report-%[1]s, controller: true}]},
		spec: {containers: [{name: app}]}, status: {phase: %[3]s, containerStatuses: [{name: app, state: {terminated: {exitCode: %[4]d}}}]}}`, run, ago, phase, code))
}

func TestAFailedJobConvincesWhenThePageIsAboutIt(t *testing.T) {
	o := nightly(kubetest.Shop(now), "29571234", "Failed", "20h ago")
	for _, file := range []string{
		string(o.JSON()), string(o.JSON("Job/report")), string(o.JSON("Pod/report")),
		"NAME STATUS COMPLETIONS DURATION AGE\nreport-29571234 Failed 0/1 20h 20h\n", podHeader + "report-29571234-7xk2p 0/1 Error 0 20h\n",
	} {
		wantBlamed(t, read(t, file), map[string]string{"web": "", "report": "report failed_job", "report-29571234": "report-29571234 failed_job"})
	}
	f := first(t, read(t, o.JSON()).Diagnose(kube.Options{Service: "report"}))
	if !strings.HasSuffix(f.What, "after using up its retries with 1 failed pod: container app exited with code 2") ||
		f.Remedy.Command != "kubectl --namespace shop create job report-retry --from=cronjob/report" {
		t.Errorf("got %+v", f)
	}
	wantBlamed(t, read(t, nightly(o, "29572374", "Complete", "1h ago").JSON()), map[string]string{"report": "", "report-29571234": "report-29571234 failed_job"})
}

func TestAJobThatCannotCreateItsPods(t *testing.T) {
	o := kubetest.Shop(now).Add(`{kind: Job, metadata: {name: import, creationTimestamp: 9m ago}, status: {}}`).
		Event("Job/import", "Warning", "FailedCreate", `Error creating: pods "import-" is forbidden: serviceaccount "loader" not found`, "1m ago")
	wantBlamed(t, read(t, o.JSON()), map[string]string{"web": "", "import": "import bad_reference"})
}

func TestNamesakesInTwoNamespacesStayApart(t *testing.T) {
	c := read(t, "NAMESPACE "+podHeader+"shop cart-6d5f7c9b8-x2k4q 1/1 Running 0 9d\ntrial cart-79c4d8f5b-m7wzp 0/1 CrashLoopBackOff 5 (40s ago) 4m\n")
	if d := c.Diagnose(kube.Options{Service: "cart", Namespace: "shop"}); len(d.Faults) != 1 || d.Faults[0].Subject != "cart.trial" || convincing(d) != "" {
		t.Errorf("paged in the healthy namespace: got %+v", d.Faults)
	}
	for _, namespace := range []string{"trial", ""} {
		if f := first(t, c.Diagnose(kube.Options{Service: "cart", Namespace: namespace})); f.Subject != "cart" || f.Namespace != "trial" {
			t.Errorf("paged in %q: got %+v", namespace, f)
		}
	}
}

func TestScaledToZeroWithNoKnownCaller(t *testing.T) {
	for ago, want := range map[string]string{"4m ago": "mail scaled_to_zero", "50m ago": ""} {
		o := kubetest.Shop(now).AddService("mail", "node-a", 2525, "[]").Delete("Pod/mail").Set("Deployment/mail", "spec.replicas", "0").
			Set("Deployment/mail", "status", "{observedGeneration: 2}").
			Event("Deployment/mail", "Normal", "ScalingReplicaSet", "Scaled down replica set mail-6d5f7c9b8 from 1 to 0", ago)
		wantBlamed(t, read(t, o.JSON()), map[string]string{"web": want})
	}
}

func TestCPUThrottlingInTop(t *testing.T) {
	objects := string(kubetest.Shop(now).SetSpec("cart", "containers.0.resources", `{limits: {cpu: 500m}}`).JSON())
	for top, want := range map[string]string{
		"NAME CPU(cores) MEMORY(bytes)\n" + kubetest.PodName("cart") + " 498m 40Mi\n":         "cart cpu_throttling",
		"POD NAME CPU(cores) MEMORY(bytes)\n" + kubetest.PodName("cart") + " app 498m 40Mi\n": "cart cpu_throttling",
		"NAME CPU(cores) MEMORY(bytes)\n" + kubetest.PodName("cart") + " 200m 40Mi\n":         "",
	} {
		wantBlamed(t, read(t, objects, top), map[string]string{"web": want, "store": ""})
	}
}

func TestDNSSettingsExplainACrash(t *testing.T) {
	for what, o := range map[string]shop{
		"dnsPolicy is Default":   kubetest.Shop(now).SetSpec("cart", "dnsPolicy", "Default"),
		"asks only 203.0.113.53": kubetest.Shop(now).SetSpec("cart", "dnsPolicy", "None").SetSpec("cart", "dnsConfig", "{nameservers: [203.0.113.53]}"),
		"on the host's network":  kubetest.Shop(now).SetSpec("cart", "hostNetwork", "true"),
	} {
		f := first(t, diagnose(t, o.CrashLoop("cart", "Error", 1)))
		if f.Kind != fault.DNSFailure || !strings.Contains(f.What, what) || !strings.Contains(f.Remedy.Command, `dnsPolicy","value":"ClusterFirst`) {
			t.Errorf("got %+v, want %q", f, what)
		}
	}
}

func TestClientsOfADatastoreThatTurnsThemAway(t *testing.T) {
	const trace = "\tat org.postgresql.Driver.connect(Driver.java:1)\n"
	for _, test := range []struct{ clients, log, want string }{
		{"orders billing", "FATAL: sorry, too many clients already\n", "main-db connections_refused"},
		{"orders billing", "ConnectException: Connection refused\n" + trace, "main-db connections_refused"},
		{"orders billing", "FATAL: password authentication failed for user app\n" + trace, "main-db connections_refused"},
		{"orders", "ConnectException: Connection refused\n" + trace, "orders crash_loop"},
		{"orders", "FATAL: password authentication failed for user app\n" + trace, "orders bad_credentials"},
		{"wiki", "FATAL: sorry, too many clients already\n", "wiki-db connections_refused"},
	} {
		// No setting says who uses which database.
		o := kubetest.Shop(now).AddService("orders", "node-a", 80, "[]").AddService("billing", "node-a", 80, "[]").AddService("wiki", "node-a", 80, "[]").
			AddService("main-db", "node-a", 5432, "[]").AddService("wiki-db", "node-a", 5432, "[]")
		for client := range strings.FieldsSeq(test.clients) {
			o.CrashLoop(client, "Error", 1)
		}
		c := read(t, o.JSON())
		for client := range strings.FieldsSeq(test.clients) {
			if err := c.AddLog(client, client+".log", strings.NewReader(test.log)); err != nil {
				t.Fatal(err)
			}
		}
		wantBlamed(t, c, map[string]string{"web": test.want})
	}
}

func TestADatastoreOutsideTheClusterIsNamedByItsHost(t *testing.T) {
	o := kubetest.Shop(now).SetSpec("cart", "containers.0.env", `[{name: DB, value: "jdbc:mysql://db.corp.example:3306/cart"}]`)
	wantBlamed(t, read(t, dying(o, "cart", "Too many connections").JSON()), map[string]string{"web": "db.corp.example connections_refused"})
}

func TestCallsInACommandLineAndAList(t *testing.T) {
	o := kubetest.Shop(now).AddService("mail", "node-a", 2525, `[{name: PEERS, value: "store-0.store:6379,store-1.store.shop:6379"}]`).
		SetSpec("mail", "containers.0.args", `[--upstream, web, "--hook=http://cart:7070/x", --backend=disk]`)
	d := diagnose(t, o)
	for _, callee := range []string{"store", "web", "cart"} {
		if !slices.Contains(d.Calls, fault.Call{Caller: "mail", Callee: callee}) || len(d.Faults) > 0 {
			t.Errorf("no call to %s, or a fault, in %+v", callee, d)
		}
	}
}
