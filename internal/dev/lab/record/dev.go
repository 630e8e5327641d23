//go:build linux

package main

import "github.com/casebook/casebook/internal/dev/lab"

// dev holds the faults that a method may be developed against.
var dev = []lab.Case{
	{Fault: lab.Stopped("mariadb")},
	{Fault: lab.Failing("quotes-2", 1, "open rates.idx: input/output error")},
	{Fault: lab.BadConfig(lab.Setting("bookings", "Fail faster on slow calls", "timeout", "20ms"))},
	{Fault: lab.TableLocked("shipments")},
	{Fault: lab.Twitchy("QuoteTailLatency", "quotes p99 is above 90 ms",
		`histogram_quantile(0.99, sum by (namespace, service, le) (rate(http_request_duration_milliseconds_bucket{NAMESPACE}[30s]))) > 90`)},
	{Fault: lab.Stopped("memcached"), Beside: new(lab.Committed(lab.Docs("quotes")))},
	{Fault: lab.Leaking("accounts", 2)},
	{Fault: lab.Surge(10)},
	{Fault: lab.Killed("bookings")},
	{Fault: lab.Slow("quotes", 800), Recurs: true},
	{Fault: lab.BadCode(
		lab.Code("accounts", "Read the locale from the token", "if err := r.Token.Require(\"locale\"); err != nil {\n\t\treturn nil, err\n\t}"),
		lab.Failing("accounts", 0.5, "token has no claim \"locale\""))},
	{Fault: lab.CrashLoop("accounts", 8, "keyring: no active key")},
}
