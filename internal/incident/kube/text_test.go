package kube_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/kubetest"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

const podTable = `NAME                   READY   STATUS             RESTARTS       AGE   IP           NODE     NOMINATED NODE   READINESS GATES
cart-6d5f7c9b8-x2k4q   0/1     CrashLoopBackOff   5 (40s ago)    4m    192.0.2.11   node-b   <none>           <none>
report-29571234-7xk2p  0/1     Error              0              2h    192.0.2.14   node-a   <none>           <none>
store-0                1/1     Running            12 (3d ago)    40d   192.0.2.12   node-b   <none>           <none>
web-79c4d8f5b-m7wzp    2/2     Running            0              40d   192.0.2.13   node-a   <none>           <none>
`

const eventTable = `LAST SEEN   TYPE      REASON             OBJECT                     MESSAGE
50m         Warning   BackOff            pod/mail-6d5f7c9b8-bbbbb   Back-off restarting failed container
3m          Warning   FailedScheduling   pod/web-79c4d8f5b-m7wzp    0/2 nodes are available: 2 Insufficient cpu.
2m          Normal    Scheduled          pod/web-79c4d8f5b-m7wzp    Successfully assigned shop/web-79c4d8f5b-m7wzp to node-a
20s         Warning   Failed             pod/cart-6d5f7c9b8-x2k4q   Failed to pull image "registry.example/cart:9": not found
`

const units = `node-a: ● kube-proxy.service - Proxy
node-b: ○ kube-proxy.service - Proxy
node-a:      Loaded: loaded (/etc/systemd/system/kube-proxy.service; enabled; preset: enabled)
node-b:      Loaded: loaded (/etc/systemd/system/kube-proxy.service; enabled; preset: enabled)
node-a:      Active: active (running) since Sat 2026-03-21 10:00:00 CST; 1 day 4h ago
node-b:      Active: inactive (dead) since Sat 2026-03-21 21:57:30 CST; 2min 30s ago
node-a: ○ docker.service - Docker
node-a:      Loaded: loaded (/lib/systemd/system/docker.service; disabled; preset: enabled)
node-a:      Active: inactive (dead)
`

// convincing lists the faults that could stand alone.
func convincing(d fault.Diagnosis) string {
	var found []string
	for _, f := range d.Faults {
		if f.Strength >= anomaly.Convincing {
			found = append(found, fmt.Sprintf("%s %s: %s", f.Subject, f.Kind, f.What))
		}
	}
	return strings.Join(found, "\n")
}

func TestTablesAlone(t *testing.T) {
	const (
		crash = "cart crash_loop: its pod cart-6d5f7c9b8-x2k4q keeps exiting; it has restarted 5 times"
		pull  = "cart image_pull: its image registry.example/cart:9 cannot be pulled: the registry has no such name or tag"
	)
	_, headless, _ := strings.Cut(eventTable, "\n")
	for name, test := range map[string]struct{ file, want string }{
		"pods":                 {podTable, crash},
		"pasted with a prompt": {"me@desk:~$ kubectl get pods -n shop -o wide\r\n" + strings.ReplaceAll(podTable, "\n", "\r\n"), crash},
		"spaces collapsed":     {strings.NewReplacer("    ", " ", "   ", " ", "  ", " ").Replace(podTable), crash},
		"indented, in a fence": {"```\n    " + strings.ReplaceAll(podTable, "\n", "\n    ") + "\n```\n", crash},
		"coloured":             {strings.ReplaceAll(podTable, "CrashLoopBackOff", "\x1b[31mCrashLoopBackOff\x1b[0m"), crash},
		"events":               {eventTable, pull},
		"events after tail":    {headless, pull},
		"get all": {"NAME           READY   STATUS    RESTARTS   AGE\npod/store-0    1/1     Running   0          9d\n\n" +
			"NAME                   READY   UP-TO-DATE   AVAILABLE   AGE\ndeployment.apps/cart   0/2     0            0           9d\n\n" +
			"NAME                     READY   AGE\nstatefulset.apps/store   1/1     9d\n", "cart workload_unavailable: it has 0 of 2 pods ready"},
		"all namespaces": {"NAMESPACE   NAME      READY   STATUS                  RESTARTS   AGE\nshop        store-0   0/1     Init:ImagePullBackOff   0          5m\n",
			"store image_pull: its image cannot be pulled"},
		"nodes": {"NAME     STATUS     ROLES    AGE   VERSION\nnode-a   Ready      <none>   40d   v1.33.1\nnode-b   NotReady   <none>   40d   v1.33.1\n",
			"node-b node_trouble: it is not ready"},
		"a unit without a prefix": {"× kubelet.service - Agent\n  Loaded: loaded (/x; enabled)\n  Active: failed (Result: exit-code) since Sat; 1min ago\n\n" +
			"Mar 21 13:59:00 node-b systemd[1]: Stopped.\n", "node-b node_trouble: its kubelet is failed (Result: exit-code), so nothing looks after its pods"},
	} {
		if got := convincing(read(t, test.file).Diagnose(paged)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAStoppedDaemonIsBlamedForItsNodesPods(t *testing.T) {
	d := read(t, string(kubetest.Shop(now).JSON()), units).Diagnose(paged)
	f := first(t, d)
	if len(d.Faults) != 1 || f.Subject != "node-b" || !reflect.DeepEqual(f.Affected, []string{"cart", "store"}) ||
		now.Sub(f.Onset).Seconds() != 150 || f.Remedy.Command != "ssh node-b sudo systemctl start kube-proxy" {
		t.Errorf("got %+v", d.Faults)
	}
}

func TestTheOrderOfReadingDoesNotMatter(t *testing.T) {
	files := []string{podTable, eventTable, units, string(kubetest.Shop(now).CrashLoop("cart", "OOMKilled", 137).JSON())}
	random := rand.New(rand.NewPCG(1, 2))
	var want fault.Diagnosis
	for round := range 10 {
		var c kube.Cluster
		for _, i := range random.Perm(len(files)) {
			if err := c.Read(fmt.Sprint(i), strings.NewReader(files[i])); err != nil {
				t.Fatal(err)
			}
		}
		if got := c.Diagnose(paged); round == 0 {
			want = got
		} else if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, then %+v", want, got)
		}
	}
	if !strings.Contains(convincing(want), "cart oom_kill") {
		t.Errorf("the row of a table hid the whole object: %s", convincing(want))
	}
}

func FuzzDiagnose(f *testing.F) {
	for _, seed := range []string{podTable, eventTable, units, "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nstatus: {phase: Pending}\n",
		`{"apiVersion":"v1","kind":"Service","metadata":{"name":"a"},"spec":{"selector":{"a":"b"},"ports":[{"port":1}]}}`,
		"Name: a\nNamespace: b\nStatus: Pending\nContainers:\n  c:\n    State: Waiting\n    Liveness: grpc <pod>:1\nEvents:\n  Warning FailedScheduling 1s x 1 Insufficient cpu\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		var c kube.Cluster
		if c.Read("file", strings.NewReader(file)) != nil {
			return
		}
		for _, found := range c.Diagnose(paged).Faults {
			if found.Subject == "" || found.Subject[0] == '-' || found.What == "" || len(found.Citations) == 0 || strings.ContainsAny(found.What+found.Remedy.Command, "\n\x1b") {
				t.Errorf("got %+v", found)
			}
		}
	})
}

func Example() {
	var c kube.Cluster
	err := c.Read("pods.txt", strings.NewReader(`NAME                   READY   STATUS      RESTARTS      AGE
cart-6d5f7c9b8-x2k4q   0/1     OOMKilled   3 (20s ago)   2m
`))
	if err != nil {
		fmt.Println(err)
	}
	for _, f := range c.Diagnose(kube.Options{}).Faults {
		fmt.Printf("%s: %s (%s:%d)\n", f.Subject, f.What, f.Citations[0].File, f.Citations[0].Line)
	}
	// Output: cart: its pod cart-6d5f7c9b8-x2k4q was killed for lack of memory; it has restarted 3 times (pods.txt:2)
}
