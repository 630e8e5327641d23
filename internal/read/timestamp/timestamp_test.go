package timestamp_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/read/timestamp"
)

func ExampleNewColumn() {
	column := timestamp.NewColumn([]string{"12/03/2026 23:59", "13/03/2026 00:00"}, timestamp.Locale{})
	fmt.Println(column.Parse("12/03/2026 23:59"))
	_, err := timestamp.Parse("12/03/2026 23:59")
	fmt.Println(err)
	// Output:
	// 2026-03-12 23:59:00 +0000 UTC <nil>
	// "12/03/2026 23:59" is ambiguous: either the day or the month may come first; write 2026-12-03 or 2026-03-12
}

func TestSpellings(t *testing.T) {
	for _, group := range []struct {
		want      string
		zoned     bool
		spellings []string
	}{
		{"2026-03-21T14:00:00Z", true, []string{
			"2026-03-21T14:00:00Z", "2026-03-21t14:00z", " 2026-03-21 14:00:00 UTC ", "2026-03-21 14:00 (GMT)",
			"2026-03-21T16:00:00+0200", "2026-03-21 16:00:00+02", "2026-03-21 19:30 UTC+5:30", "2026-03-21T09:00-05:00",
			"2026-03-21 15:00 CET", "2026-03-21 22:00:00 +0800 CST", "2026-03-21T15:00:00+01:00[Europe/Paris]",
			"Sat Mar 21 16:00:00 2026 +0200", "Sat Mar 21 14:00:00 UTC 2026", "Sat, 21 Mar 2026 14:00:00 GMT",
			"Sat Mar 21 2026 15:00:00 GMT+0100 (Central European Time)", "21/Mar/2026:14:00:00 +0000",
			"March 21st, 2026 at 7 a.m. PDT", "20260321T140000Z", "14:00 UTC on 21 March 2026",
			"1774101600", "1774101600000", "1774101600000000", "1774101600000000000", "1774101600.0", "1.774101600E+12",
		}},
		{"2026-03-21T14:00:00Z", false, []string{
			"2026-03-21T14:00:00", "2026-03-21 14:00", "2026/3/21 2:00 PM", "21/03/2026 14:00", "3/21/26 2:00:00\u202fpm",
			"21.03.2026, 14:00", "21-Mar-26 14:00", "Mar 21, 2026 @ 14:00:00.000", "2026 Mar 21 2pm", "20260321140000",
		}},
		{"2026-03-21T14:00:00.25Z", true, []string{"2026-03-21 14:00:00,25Z", "1774101600.25", "1774101600250"}},
		{"2026-03-01T00:00:00Z", false, []string{"2026-03-01", "01.03.2026", "1 March 2026", "20260301", "2026-03-01 12:00 AM"}},
		{"2026-03-03T12:00:00Z", false, []string{"03/03/2026 12:00 PM"}},
	} {
		for _, s := range group.spellings {
			got, err := timestamp.Parse(s)
			if err != nil || got.Format(time.RFC3339Nano) != group.want || timestamp.HasZone(s) != group.zoned {
				t.Errorf("%q = %v, %v, zoned %t; want %s, zoned %t", s, got, err, timestamp.HasZone(s), group.want, group.zoned)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, values := range map[string][]string{
		"may come first":      {"01/02/2026", "1-2-2026 10:00"},
		"write the offset":    {"2026-03-01 10:00 IST", "2026-03-01 10:00 Europe/Paris"},
		"rounded":             {"1.77236E+12"},
		"day in the calendar": {"2026-02-30", "13/13/2026", "2026-00-10"},
		"time of day":         {"2026-03-01 25:00", "2026-03-01 13:00 am"},
		"not a date":          {"", "yesterday", "10:00", "Mar 1 10:00:00", "42", "46082.5", "26-03-01", "1.2.3", "2026-03-01 10:00 +9900", "2026-03-01 10:00:00 UTC started"},
	} {
		for _, s := range values {
			if got, err := timestamp.Parse(s); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q = %v, %v; want an error with %q", s, got, err, want)
			}
		}
	}
}

func TestColumn(t *testing.T) {
	for want, values := range map[string][]string{
		"2026-02-01 00:00:00": {"01/02/2026", "", "13/02/2026"},
		"2026-01-02 00:00:00": {"01/02/2026", "01/13/2026"},
		"2026-03-01 10:01:00": {"46082.417361"},
	} {
		if got, err := timestamp.NewColumn(values, timestamp.Locale{}).Parse(values[0]); err != nil || got.Format(time.DateTime) != want {
			t.Errorf("%q = %v, %v; want %s", values, got, err, want)
		}
	}
	mixed := timestamp.NewColumn([]string{"13/02/2026", "02/13/2026"}, timestamp.Locale{})
	if _, err := mixed.Parse("01/02/2026"); !errors.Is(err, timestamp.ErrAmbiguous) {
		t.Errorf("a column in both orders gave %v, want ErrAmbiguous", err)
	}
}

func TestJoin(t *testing.T) {
	for _, c := range [][4]string{
		{"2026-03-01", "9:30", "CET", "2026-03-01 9:30 CET"},
		{"2026-03-01", "2026-03-01T09:30:00Z", "CET", "2026-03-01T09:30:00Z"},
		{"2026-03-01 09:30", "", "", "2026-03-01 09:30"},
		{"", "", "CET", ""},
	} {
		if got := timestamp.Join(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("Join(%q) = %q, want %q", c[:3], got, c[3])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range []string{"Sat Mar 21 16:00:00 2026 +0200", "3/21/26 2:00 pm", "1.774101600E+12", "21/Mar/2026:14:00:00"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		got, err := timestamp.Parse(s)
		if err != nil || got.Year() < 0 || got.Year() > 9999 {
			return
		}
		if again, err := timestamp.Parse(got.Format("2 Jan 2006 15:04:05.999999999 MST")); err != nil || !again.Equal(got) {
			t.Errorf("%q gave %v, which reads back as %v, %v", s, got, again, err)
		}
	})
}

func TestALogsZoneMayBeAnAbbreviation(t *testing.T) {
	for line, want := range map[string]string{
		"2026-03-21 15:00:00.000 CET [77] LOG": "14:00 [77] LOG",
		"Sat Mar 21 07:00:00 PDT 2026 up":      "14:00 up",
		"2026-03-21 14:00:00 CST up":           "14:00 CST up",
		"2026-03-21 14:00:00 WEST-1 sshd":      "14:00 WEST-1 sshd",
		"2026-03-21 14:00:00 GET /":            "14:00 GET /",
	} {
		s, rest, ok := timestamp.Scan([]byte(line))
		if got := s.In(time.UTC).Format("15:04") + string(rest); !ok || got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
