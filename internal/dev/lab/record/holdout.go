//go:build linux

package main

import "github.com/casebook/casebook/internal/dev/lab"

// holdout holds the faults that are scored only once a method is fixed.
var holdout = []lab.Case{
	{Fault: lab.Slow("quotes-3", 900)},
	{Fault: lab.Frozen("mariadb")},
	{Fault: lab.WrongAddress("accounts", "Move accounts to the new database host", "database", 3306)},
	{Fault: lab.Twitchy("PortalSlow", "portal's mean latency is above 150 ms",
		`sum by (namespace, service) (rate(http_server_request_duration_seconds_sum{NAMESPACE,service="portal"}[20s])) / `+
			`sum by (namespace, service) (rate(http_server_request_duration_seconds_count{NAMESPACE,service="portal"}[20s])) > 0.15`)},
	{Fault: lab.ConnectionsExhausted()},
	{Fault: lab.Burning("accounts", 160)},
	{
		Fault:  lab.Failing("bookings", 0.4, "write label: no space left on device"),
		Beside: new(lab.Committed(lab.Setting("portal", "Tighten the upstream timeout", "timeout", "800ms"))),
	},
	{Fault: lab.CrashLoop("bookings", 11, "journal: checksum mismatch in segment 14")},
	{Fault: lab.BadConfig(lab.Setting("portal", "Lower the timeout to match the latency target", "timeout", "100ms"))},
	{Fault: lab.Frozen("memcached")},
	{Fault: lab.Leaking("portal", 3)},
	{Fault: lab.Failing("quotes-1", 0.8, "currency table is stale")},
	{Fault: lab.BadCode(
		lab.Code("quotes", "Check surcharges for every carrier", "for _, c := range s.carriers {\n\t\tr.Surcharge += c.Fetch(ctx, r.Zone)\n\t}"),
		lab.Slow("quotes", 550))},
	{Fault: lab.Surge(12)},
	{
		Fault:  lab.Killed("accounts"),
		Beside: new(lab.Deployed(lab.Code("bookings", "Trim spaces from references", "r.Reference = strings.TrimSpace(r.Reference)"))),
	},
	{Fault: lab.TableLocked("customers"), Beside: new(lab.Committed(lab.Docs("accounts")))},
	{
		Fault: lab.Twitchy("EdgeClientErrors", "customers are getting 4xx responses",
			`sum by (namespace, job) (increase(haproxy_frontend_http_responses_total{NAMESPACE,code="4xx"}[1m])) > 0`),
		Beside: new(lab.Committed(lab.Code("portal", "Accept lower-case tracking codes", "r.Code = strings.ToUpper(r.Code)"))),
	},
	{Fault: lab.Killed("mariadb"), Recurs: true},
	{Fault: lab.Slow("accounts", 650)},
	{Fault: lab.Failing("dispatcher", 1, "sign manifest: certificate has expired")},
	{Fault: lab.WrongAddress("bookings", "Call quotes through one address", "quotes", 8082)},
	{Fault: lab.Twitchy("DatabaseBusy", "the database runs over 8 queries a second", `rate(mysql_global_status_queries{NAMESPACE}[30s]) > 8`)},
}
