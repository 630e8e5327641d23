package detect

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/alert/detect/digest"
)

func TestTimeline(t *testing.T) {
	d, secret := compile(t, Config{}), "hunter"+"2hunter2"
	files := [][2]string{
		{"new", repeat(3, func(i int) string { return failed(10+i, i+1, attacker) }) + accepted(20, 9, attacker) + accepted(21, 9, attacker)},
		{"old", repeat(3, func(i int) string { return failed(i, i+1, attacker) }) + failed(4, 9, "198.51.100.7")},
		{"web", access(5, attacker, "/?q=<script>&password="+secret, 200) + "=cmd|' OR 1=1\n"},
	}
	var digests []digest.Digest
	for _, f := range files {
		digests = append(digests, scanText(t, d, f[0], f[1], Options{}))
	}
	timeline := new(Timeline)
	defer timeline.Close()
	for _, f := range files {
		err := d.Matches(t.Context(), strings.NewReader(f[1]), int64(len(f[1])), f[0], Options{Year: 2024}, digest.Merge(digests).Groups, timeline.Add)
		if err != nil {
			t.Fatal(err)
		}
	}
	var table, objects strings.Builder
	if err := errors.Join(timeline.WriteCSV(&table), timeline.WriteJSONL(&objects)); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(table.String())).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "order", repeat(len(rows), func(i int) string { return rows[i][3] + " " }), "source web:2 old:1 old:2 old:3 web:1 new:1 new:2 new:3 new:4 ")
	expect(t, "a formula with no time", fmt.Sprint(rows[1][:3]), "[1970-01-01T00:00:00.000000+00:00 No time logged '=cmd|' OR 1=1]")
	expect(t, "the password is shown", strings.Contains(table.String()+objects.String(), secret), false)

	var last struct{ Datetime, Signal string }
	if err := json.Unmarshal([]byte(strings.Split(objects.String(), "\n")[len(rows)-2]), &last); err != nil {
		t.Fatal(err)
	}
	expect(t, "last", last.Datetime+" "+last.Signal, "2024-03-03T10:00:20.000000+00:00 login_after_brute_force")
}

func TestMatchesStopsAtAnError(t *testing.T) {
	input, calls, full := strings.Repeat(access(0, attacker, "/?q=<script>", 200), 3), 0, errors.New("full")
	err := compile(t, Config{}).Matches(t.Context(), strings.NewReader(input), int64(len(input)), "a", Options{}, nil, func(Match) error {
		calls++
		return full
	})
	if !errors.Is(err, full) || calls != 1 {
		t.Errorf("%v after %d calls", err, calls)
	}
}

func TestPivot(t *testing.T) {
	input := failed(9, 1, "10.0.0.1") + failed(0, 1, "10.0.0.11") + "seen 110.0.0.1 and 10.0.0.1.7, devops, ops-bot\n" +
		"to 10.0.0.1:443 by OPS.\n" + failed(0, 1, "2001:db8:0:0:0:0:0:1") + "2001:db8::1:5\n"
	for value, want := range map[string]string{
		"10.0.0.1": "a:4 a:1 ", "10[.]0[.]0[.]1": "a:4 a:1 ", "ops": "a:4 a:2 a:5 a:1 ", "2001:DB8::1": "a:5 ",
		"10.0.0.0/29": "a:4 a:1 ", "2001:db8::/32": "a:6 a:5 ",
	} {
		p, err := NewPivot(value)
		if err != nil {
			t.Fatal(err)
		}
		unread, err := p.Search(t.Context(), strings.NewReader(input), int64(len(input)), "a", Options{})
		got := ""
		expect(t, value, errors.Join(errors.Join(unread...), err, p.List(func(s PivotEvent) error {
			got += s.Source + " "
			return nil
		})), nil)
		expect(t, value, got, want)
		p.Close()
	}
}
