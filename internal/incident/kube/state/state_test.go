package state

import (
	"cmp"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

func mustRead(t *testing.T, file string) *State {
	t.Helper()
	if !Recognise([]byte(file)) {
		t.Fatalf("not recognised: %s", file)
	}
	s, err := Read("file", strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestOtherFilesAreNotRecognised(t *testing.T) {
	for _, file := range []string{
		"", "time,cpu\n2026-03-21T14:00:00Z,1\n", "Name: Ann\nRole: on call\n", "NAME   AGE_GROUP\nann    3\n",
		`{"kind":"Event","apiVersion":"audit.k8s.io/v1","verb":"get"}`, `{"status":"success","data":{"result":[]}}`,
		`{"level":"info","object":{"apiVersion":"v1","kind":"Pod"}}`, "● nginx.service - Web server\n",
		"# When cart is down\n\n```\nNAME   READY   STATUS   RESTARTS   AGE\ncart-0 0/1     Error    1          1m\n```\n",
	} {
		if Recognise([]byte(file)) {
			t.Errorf("recognised %q", file)
		}
	}
}

func TestEachFormOfAList(t *testing.T) {
	const pod = `{"metadata":{"name":"cart-0"},"status":{"phase":"Pending"}}`
	whole := `{"apiVersion":"v1","kind":"Pod",` + pod[1:]
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(whole)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, file := range []string{
		whole, "[" + whole + "]", string(wide), "\ufeff$ kubectl get pod cart-0 -o json\n" + whole + "\n$ ",
		`{"apiVersion":"v1","items":[` + pod + `],"kind":"PodList"}`,
		"# saved at noon\n---\napiVersion: v1\nkind: Pod\nmetadata: {name: cart-0}\nstatus: {phase: Pending}\n---\n",
	} {
		if s := mustRead(t, file); len(s.Pods) != 1 || s.Pods[0].Name != "cart-0" || s.Pods[0].Phase != "Pending" {
			t.Errorf("from %q: got %+v", file, s.Pods)
		}
	}
}

func TestBothFormsOfEvent(t *testing.T) {
	for _, file := range []string{
		`{"apiVersion":"v1","kind":"Event","involvedObject":{"kind":"Pod","name":"a"},"message":"m","count":4,"eventTime":null,"lastTimestamp":"2026-03-21T14:00:00Z"}`,
		`{"apiVersion":"events.k8s.io/v1","kind":"Event","regarding":{"kind":"Pod","name":"a"},"note":"m","deprecatedLastTimestamp":null,
			"eventTime":"2026-03-21T13:00:00.000000Z","series":{"count":4,"lastObservedTime":"2026-03-21T14:00:00.000000Z"}}`,
	} {
		if e := mustRead(t, file).Events[0]; e.About != (Ref{"pod", "a"}) || e.Message != "m" || e.Count != 4 || e.Last.At.Hour() != 14 {
			t.Errorf("got %+v", e)
		}
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = ' '
	}
	return len(p), nil
}

func TestRefusals(t *testing.T) {
	for want, file := range map[string]io.Reader{
		"line 2: unexpected EOF":      strings.NewReader("{\"apiVersion\": \"v1\",\n\"items\": ["),
		"nested more than":            strings.NewReader(`{"apiVersion":"v1","items":` + strings.Repeat("[", 100)),
		"yaml: line":                  strings.NewReader("apiVersion: v1\nitems: [\n"),
		"aliases expand":              strings.NewReader("apiVersion: v1\nitems: &a [*a, *a]\n"),
		"line 2 has 2 of the table's": strings.NewReader("NAME READY STATUS RESTARTS AGE\ncart-0 0/1\n"),
		"which node runs kubelet":     strings.NewReader("○ kubelet.service - Agent\n  Active: inactive (dead)\n"),
		"found no Kubernetes objects": strings.NewReader("hello\n"),
		"larger than 128 MiB":         spaces{},
	} {
		if _, err := Read("file", file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSecretsAreNotKept(t *testing.T) {
	const secret = "walnut7"
	for _, file := range []string{
		`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a"},"stringData":{"k":"walnut7"}}`,
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","annotations":{"n":"walnut7"}},"spec":{"containers":[{"name":"c","args":["walnut7"],
			"livenessProbe":{"exec":{"command":["walnut7"]}},"env":[{"name":"X","value":"walnut7"},{"name":"DB_PASS","value":"walnut7:80"}]}]}}`,
		"Name: a\nNamespace: b\nContainers:\n  c:\n    Args:\n      walnut7\n    Liveness: exec [ping -p walnut7] delay=0s\n" +
			"    Environment:\n      X: first\n        walnut7: second\n      DSN: app:walnut7@db:3306/x\n      URL: amqp://app:walnut7@queue/walnut7\n",
		"Name: a\nNamespace: b\nType: kubernetes.io/service-account-token\n\nData\n====\ntoken: walnut7\n",
	} {
		if kept, _ := json.Marshal(mustRead(t, file)); strings.Contains(string(kept), secret) {
			t.Errorf("kept %s", kept)
		}
	}
}

func TestAddresses(t *testing.T) {
	neighbours := environment{{name: "PGPORT", value: "6432"}, {name: "PEER", value: "cart"}, {name: "PASSWORD", value: "walnut"}}
	for written, want := range map[string]string{
		"A=cart:7070": "cart 7070", "A=http://cart/v1": "cart 80", "A=dns:///cart.shop:7070": "cart.shop 7070", "DB_HOST=store": "store ",
		"A=jdbc:postgresql://store:5432/x?password=y": "store 5432", "A=redis://:p@ss@store:6379": "store 6379", "TOKEN_URL=https://auth/t": "auth 443",
		"A=store": " ", "A=:8080": " ", "A=12:30": " ", "IMAGE=redis:7": " ", "BASE_URL=/shop": " ", "CREDS=admin:1234": " ",
		"A=jdbc:mysql://store/x?password=p@ss": "store ", "A=jdbc:sqlserver://store:1433;user=a@b": "store 1433", "A=jdbc:oracle:thin:app/pw@//store:1521/x": "store 1521",
		"A=postgres://app:12/34@store:5432/x": "store 5432", "A=app:pw@tcp(store:3306)/x": "store 3306", "A=user=app host=store port=5432": "store 5432",
		"A=Server=tcp:store,1433;Password=x": "store 1433", "A=store:6379,password=x": "store 6379", "A=mongodb://a:1000,b:2000/x": "a 1000, b 2000",
		"BROKERS=a,b": "a , b ", "PGHOST=store": "store 6432", "A=http://$(PEER):$(PGPORT)/x": "cart 6432", "A=http://$(PASSWORD)/x": " ",
		"JAVA_OPTS=-Xmx1g -Ddb.url=jdbc:mysql://store:3306/x --cache-host cache -u admin:1234": "store 3306, cache ",
		"A=file:///etc/x": " ", "A=s3://bucket/x": " ", "ALLOWED_HOSTS=web": " ", "CORS_URL=http://web": " ",
	} {
		name, value, _ := strings.Cut(written, "=")
		var found []string
		for _, a := range neighbours.addresses(setting{name: name, value: value}) {
			found = append(found, a.Host+" "+a.Port)
		}
		if got := cmp.Or(strings.Join(found, ", "), " "); got != want {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

func TestQuantitiesAndAges(t *testing.T) {
	for text, want := range map[string]float64{"250m": 0.25, "2": 2, "1.5Gi": 1.5 * (1 << 30), "1e3": 1000, "5k": 5000, "lots": 0, "": 0} {
		if got := (Amount{Text: text}).Value(); got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
	for text, want := range map[string]time.Duration{
		"5m30s": 330 * time.Second, "2d3h": 51 * time.Hour, "(9s ago)": 9 * time.Second, "1 day 4h ago": 28 * time.Hour,
		"2 months 1 day ago": 61 * day, "4min 2s ago": 242 * time.Second, "300ms ago": 0,
	} {
		if got := parseAge(text); got != (Moment{Age: want, Aged: true}) {
			t.Errorf("%q: got %+v, want %v", text, got, want)
		}
	}
}

func TestTheFatalLine(t *testing.T) {
	for log, want := range map[string]int{
		"error: retrying\npanic: nil map\n\ngoroutine 1 [running]:\nmain.onError()\n\tmain.go:3\n": 2,
		"fatal: long ago\n" + strings.Repeat("served\n", lastWords+1) + "error: now\nbye\n":        lastWords + 3,
		strings.Repeat("x", 3*maxLine) + "\nFATAL no disk":                                         2,
		"up\nstill up\n\n": 2,
		"2026-03-21T13:59:00Z NullPointerException\n2026-03-21T13:59:00Z \tat app.Errors.raise(Errors.java:1)\n2026-03-21T13:59:00Z \n": 1,
		"error: no region\n2026-03-21 13:59:00.120  INFO 1 --- no handler for errors is set\n":                                          1,
	} {
		if got, err := ReadLog("log", strings.NewReader(log)); err != nil || got.Fatal.Line != want {
			t.Errorf("from %.60q: got %+v, %v; want line %d", log, got, err, want)
		}
	}
}
