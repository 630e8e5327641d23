package logs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/read/logs"
)

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 12, 0, 0, 0, time.UTC)
}

// each calls visit for every record of input, and returns the assumptions made.
func each(t testing.TB, input string, opts logs.Options, visit func(*logs.Record)) []string {
	t.Helper()
	if opts.Reference.IsZero() {
		opts.Reference = date(2024, time.June, 1)
	}
	s := logs.NewSplitter(strings.NewReader(input), "test.log", opts)
	for r, err := range logs.Read(s) {
		if err != nil {
			t.Fatal(err)
		}
		visit(r)
	}
	return s.Assumptions()
}

// collect returns what show makes of each record.
func collect(t testing.TB, input string, opts logs.Options, show func(*logs.Record) string) []string {
	t.Helper()
	var got []string
	each(t, input, opts, func(r *logs.Record) { got = append(got, show(r)) })
	return got
}

// summary writes the parts of the common view that are set.
func summary(r *logs.Record) string {
	parts := []string{string(r.Format)}
	add := func(set bool, format string, args ...any) {
		if set {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(r.Source != logs.Source{}, "%s/%s/%s", r.Source.Product, r.Source.Category, r.Source.Service)
	add(!r.Time.IsZero(), "%s", r.Time.Format(time.RFC3339Nano))
	add(r.SrcIP.IsValid(), "src=%s", r.SrcIP)
	add(r.DstIP.IsValid(), "dst=%s:%d", r.DstIP, r.DstPort)
	add(len(r.User) > 0, "user=%s", r.User)
	add(r.Auth.Outcome != "", "%s:%s", r.Auth.Kind, r.Auth.Outcome)
	add(r.Unclear, "unclear%s", strings.TrimSuffix(":"+string(r.OutcomeWord), ":"))
	add(r.Auth.UnknownUser, "%s", "unknown")
	add(r.Repeat != 1, "x%d", r.Repeat)
	return strings.Join(parts, " ")
}

// everything writes all that a record says.
func everything(r *logs.Record) string {
	var b strings.Builder
	fmt.Fprintln(&b, r.Line, r.Cut, r.Understood, r.PID, summary(r))
	for _, part := range [][]byte{r.Raw, r.Message, r.Host, r.Program} {
		b.Write(part)
		b.WriteByte('\n')
	}
	for name, value := range r.Fields() {
		b.WriteString(name + "=" + string(value) + "\n")
	}
	return b.String()
}

// values joins the values of a field with "|".
func values(r *logs.Record, name string) string {
	var all []string
	for _, value := range r.AppendValues(nil, name) {
		all = append(all, string(value))
	}
	return strings.Join(all, "|")
}
