package incident_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"
)

const failingWeb = "{title: Requests fail with errors, service: web, started_at: 2026-03-09T14:00:00Z}"

var webFails = step{"error_ratio", "web", 0.002, 0.3}

// logOf has a line every five seconds: one before the start, and another from then on.
func logOf(before, after string) string {
	var log strings.Builder
	for second := -600; second < 300; second += 5 {
		line := before
		if second >= 0 {
			line = after
		}
		if line != "" {
			fmt.Fprintln(&log, start.Add(time.Duration(second)*time.Second).Format(time.RFC3339), line)
		}
	}
	return log.String()
}

// jsonLogOf is logOf for the members of JSON objects.
func jsonLogOf(before, after string) string {
	var log strings.Builder
	for line := range strings.Lines(logOf(before, after)) {
		at, members, _ := strings.Cut(strings.TrimSpace(line), " ")
		fmt.Fprintf(&log, "{\"time\":%q,%s}\n", at, members)
	}
	return log.String()
}

func TestClientsAndServersAreReadInTheirOwnWords(t *testing.T) {
	const served, checkpoint = "INFO served a request", "LOG:  checkpoint starting: time"
	for name, test := range map[string]struct {
		web                    string
		others                 files
		label, cause, proposal string
	}{
		"urllib3's host": {
			web:   "ERROR requests.exceptions.ReadTimeout: HTTPSConnectionPool(host='rates.example', port=443): Read timed out.",
			label: "dependency_failure", cause: "rates.example",
		},
		"libpq's host, where nothing listens": {
			web:   `ERROR connection to server at "orders-db" (192.0.2.5), port 5432 failed: Connection refused`,
			label: "service_down", cause: "orders-db", proposal: "Start orders-db",
		},
		"Ruby's host": {
			web:   `ERROR Net::OpenTimeout: execution expired, connect(2) for "rates.example" port 443`,
			label: "dependency_failure", cause: "rates.example",
		},
		"a failure with no level": {web: "could not render the invoice", label: "application_error", cause: "web"},
		"an address in a nested field": {
			others: files{"web.log": jsonLogOf(`"level":30,"msg":"served"`,
				`"level":50,"msg":"request errored","err":{"message":"aborted","config":{"url":"http://ledger.example:7000/v1"}}`)},
			label: "dependency_failure", cause: "ledger.example",
		},
		"an address in an earlier exception": {
			web: "ERROR checkout failed\nTraceback (most recent call last):\n  File \"a.py\", line 1, in get\nConnectionError: HTTPConnectionPool(host='tax.example', port=80): Read timed out.\n" +
				"The above exception was the direct cause of the following exception:\nTraceback (most recent call last):\n  File \"a.py\", line 3, in total\nCheckoutError: no total",
			label: "dependency_failure", cause: "tax.example",
		},
		"a numeric host, beside the access log's lines": {
			others: files{
				"web.log": logOf(served, "ERROR GET /buy 500") + logOf("", "ERROR ReadTimeout: HTTPConnectionPool(host='192.0.2.8', port=7001): Read timed out."),
				"tax.log": "2026-03-09T13:40:00Z INFO listening on port 7001\n" + logOf(served, served),
			},
			label: "dependency_failure", cause: "tax",
		},
		"a missing file is no missing host": {web: "ERROR FileNotFoundError: [Errno 2] No such file or directory: 'a.html'", label: "application_error", cause: "web"},
		"a proxy that logs each 5xx as an error": {
			web: "ERROR KeyError: 'price'",
			others: files{"edge.log": jsonLogOf(`"level":"info","msg":"handled request","request":{"method":"GET","uri":"/"},"status":200`,
				`"level":"error","msg":"handled request","request":{"method":"GET","uri":"/"},"status":500`), "topology.csv": "caller,callee\nedge,web\n"},
			label: "application_error", cause: "web",
		},
		"a program that dies before its logger is ready": {
			web:    "ERROR connect ECONNREFUSED cart:3000",
			others: files{"cart.log": logOf(served, "") + strings.Repeat("SyntaxError: Unexpected end of JSON input\n    at JSON.parse (<anonymous>)\nNode.js v22.1.0\n", 4)},
			label:  "crash_loop", cause: "cart",
		},
		"a program that dies after each start": {
			web:    "ERROR connect ECONNREFUSED cart:3000",
			others: files{"cart.log": logOf(served, "INFO starting server\npanic: no such key")},
			label:  "crash_loop", cause: "cart",
		},
		"a client library that only the stack names": {
			others: files{"web.log": jsonLogOf(`"level":30,"msg":"served"`,
				`"level":50,"msg":"failed","err":{"message":"Command timed out","stack":"Error: Command timed out\n at T (/app/node_modules/ioredis/Command.js:1:1)"}`)},
			label: "dependency_failure", cause: "redis",
		},
		"Redis's own words, where its exporter is turned away too": {
			web:    "ERROR max number of clients reached",
			others: files{"stores.csv": metrics(step{"redis_up", "sessions", 1, 0}, step{"pg_up", "orders", 1, 1})},
			label:  "connection_limit", cause: "sessions",
		},
		"a rate limit":           {web: "ERROR POST https://pay.example/charges: 429 Too Many Requests", label: "dependency_failure", cause: "pay.example"},
		"an expired certificate": {web: `ERROR Get "https://cart:8443/": x509: certificate has expired or is not yet valid`, label: "application_error", cause: "cart"},
		"Node's failed look-up":  {web: "ERROR getaddrinfo EAI_AGAIN cart.internal", label: "misconfiguration", cause: "web"},
		"a statement timeout":    {web: "ERROR pq: canceling statement due to statement timeout", label: "slow_query", cause: "postgres"},
		"a wrong statement is the client's": {
			web:    `ERROR psycopg2.errors.UndefinedColumn: column "tier" does not exist`,
			others: files{"postgres.log": logOf(checkpoint, `ERROR:  column "tier" does not exist at character 8`)},
			label:  "application_error", cause: "web",
		},
		"a database known only by its routine lines": {
			web:    "ERROR HikariPool-1 - Connection is not available, request timed out after 30000ms.",
			others: files{"main.log": logOf(checkpoint, "DETAIL:  Process holding the lock: 3977. Wait queue: 4411.")},
			label:  "lock_contention", cause: "main", proposal: "pg_terminate_backend(3977)",
		},
		"a quiet database that names a lock's holder": {
			web:    "ERROR psycopg2.InterfaceError: connection already closed",
			others: files{"postgres.log": logOf("", "DETAIL:  Process holding the lock: 512. Wait queue: 600.")},
			label:  "lock_contention", cause: "postgres", proposal: "pg_terminate_backend(512)",
		},
		"a log that ends in a crash": {
			web:    "ERROR connect ECONNREFUSED 192.0.2.9:3000",
			others: files{"cart.log": logOf(served, "") + "2026-03-09T14:00:00Z FATAL ERROR: JavaScript heap out of memory\n"},
			label:  "service_down", cause: "cart",
		},
		"a full disk": {web: "ERROR write /data/upload: no space left on device", label: "resource_exhaustion", cause: "web", proposal: "Enlarge the full volume"},
		"a full cache": {
			web:   "ERROR redis: OOM command not allowed when used memory > 'maxmemory'",
			label: "resource_exhaustion", cause: "redis", proposal: "Raise the limit",
		},
	} {
		t.Run(name, func(t *testing.T) {
			evidence := files{"web.log": logOf(served, test.web), "metrics.csv": metrics(webFails)}
			maps.Copy(evidence, test.others)
			report := investigate(t, failingWeb, evidence)
			if v := report.Verdict; v.Label != test.label || v.Suspects[0].Service != test.cause || !strings.Contains(report.Action.Summary, test.proposal) {
				t.Errorf("got %s: %s %s", v.Label, v.Summary, report.Action.Summary)
			}
		})
	}
}

func TestAShortDelayDoesNotExplainAPageAboutErrors(t *testing.T) {
	evidence := files{"metrics.csv": metrics(step{"error_ratio", "web", 0.002, 0.002}, step{"latency_ms", "web", 10, 40})}
	if v := investigate(t, failingWeb, evidence).Verdict; !v.Abstained {
		t.Errorf("under a page about errors, got %s", v.Summary)
	}
	if v := investigate(t, slowWeb, evidence).Verdict; v.Abstained {
		t.Errorf("under a page about latency, got %s", v.Summary)
	}
}

func TestThePagedSymptomAloneIsToldAsThat(t *testing.T) {
	v := investigate(t, failingWeb, files{"metrics.csv": metrics(webFails)}).Verdict
	if against := texts(v.Suspects[0].Against); !strings.Contains(against, "the cause may lie beyond it") {
		t.Errorf("got %s Against it: %s", v.Summary, against)
	}
}

func TestACallerIsNotBlamedForAnUnknownCallee(t *testing.T) {
	log := logOf("INFO served a request", "ERROR connect ECONNREFUSED 192.0.2.9:3000")
	v := investigate(t, failingWeb, files{"web.log": log, "metrics.csv": metrics(webFails)}).Verdict
	if !v.Abstained || !strings.Contains(v.Summary, "192.0.2.9:3000") {
		t.Errorf("got %s", v.Summary)
	}
}

func TestACalleesFewErrorsAnswerAPageAboutErrors(t *testing.T) {
	steady := []step{{"error_ratio", "web", 0.002, 0.002}, {"latency_ms", "web", 100, 100}}
	v := investigate(t, failingWeb, files{"calls.csv": shop, "metrics.csv": metrics(append(steady, step{"error_ratio", "cart", 0.001, 0.015})...)}).Verdict
	if v.Abstained || v.Suspects[0].Service != "cart" {
		t.Errorf("got %s", v.Summary)
	}
}

func TestASurgeIsOneExplanationWhereverItShows(t *testing.T) {
	var steps []step
	for _, service := range []string{"nginx", "web"} {
		steps = append(steps, step{"request_rate", service, 10, 90}, step{"latency_ms", service, 100, 2000}, step{"requests_in_flight", service, 1, 150})
	}
	v := investigate(t, "{title: The shop is slow, service: nginx, started_at: 2026-03-09T14:00:00Z}", files{"metrics.csv": metrics(steps...)}).Verdict
	if v.Label != "traffic_surge" || v.Suspects[0].Service != "web" {
		t.Errorf("got %s: %s", v.Label, v.Summary)
	}
}

func TestASurgeFillsAPoolWhoseOwnTrafficIsNotMeasured(t *testing.T) {
	series := metrics(step{"request_rate", "web", 10, 90}, step{"latency_ms", "web", 100, 2000}, step{"waiting_connections", "pgbouncer", 1, 60}, step{"up", "postgres", 1, 1})
	v := investigate(t, slowWeb, files{"metrics.csv": series, "topology.csv": "caller,callee\nweb,pgbouncer\n"}).Verdict
	if v.Label != "traffic_surge" || v.Suspects[0].Service != "pgbouncer" {
		t.Errorf("got %s: %s", v.Label, v.Summary)
	}
}

func TestABacklogIsItsConsumersDoing(t *testing.T) {
	const page = "{title: The queue is backing up, service: rabbitmq, started_at: 2026-03-09T14:00:00Z}"
	for _, fault := range []step{{"job_duration_ms", "mailer", 50, 4000}, {"error_ratio", "mailer", 0.002, 0.9}} {
		v := investigate(t, page, files{"metrics.csv": metrics(step{"queue_messages_pending", "rabbitmq", 2, 900}, fault)}).Verdict
		if v.Abstained || v.Suspects[0].Service != "mailer" {
			t.Errorf("%s: got %s", fault.metric, v.Summary)
		}
	}
}

func TestFailingCallsToSomethingUnknownLowerTheConfidence(t *testing.T) {
	evidence := files{"metrics.csv": metrics(webFails, step{"error_ratio", "cart", 0.002, 0.9}), "topology.csv": shop}
	alone := investigate(t, failingWeb, evidence).Verdict
	evidence["cart.log"] = logOf("INFO served", "ERROR dial tcp 192.0.2.7:9100: i/o timeout")
	if v := investigate(t, failingWeb, evidence).Verdict; alone.Confidence != 0.9 || v.Confidence > 0.7 {
		t.Errorf("got %.2f, and %.2f with the calls: %s", alone.Confidence, v.Confidence, v.Summary)
	}
}
