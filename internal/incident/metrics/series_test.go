package metrics_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/internal/read/timestamp"
)

func Example() {
	file, err := metrics.ReadCSV(strings.NewReader(`"Time","latency{service=""cart""}"
2026-03-01 10:01:00,1.2 s
2026-03-01 10:00:00,12.5 ms
`), timestamp.Locale{})
	if err != nil {
		panic(err)
	}
	s := file.Series[0]
	fmt.Println(s.Metric, s.Labels["service"], s.Points[0].Value, s.Points[1].Value, s.Unit, file.Zoneless)
	// Output: latency cart 0.0125 1.2 s true
}

// describe reads in, where @0 and @1 stand for two times a minute apart.
func describe(in string) (result string, recognised bool) {
	in = strings.NewReplacer("@0", "2026-03-01T10:00:00Z", "@1", "2026-03-01T10:01:00Z").Replace(in)
	file, err := metrics.ReadCSV(strings.NewReader(in), timestamp.Locale{})
	var parts []string
	if err != nil {
		parts = append(parts, err.Error())
	}
	for _, s := range file.Series {
		parts = append(parts, fmt.Sprintf("%s%s", s.Metric, strings.TrimPrefix(fmt.Sprint(s.Labels), "map")))
		for _, p := range s.Points {
			parts = append(parts, fmt.Sprintf("%d:%s=%g%s", p.Line, p.Time.Format("0102T1504"), p.Value, s.Unit))
		}
	}
	return strings.Join(parts, " "), metrics.Recognise([]byte(in))
}

func TestForms(t *testing.T) {
	for in, want := range map[string]string{
		"Time,checkout p95\n@1,2\n@0,1\n@0,1\n":                                                    "checkout p95[] 3:0301T1000=1 2:0301T1001=2",
		"time,a,b,c\n@0,null,NaN,-Inf\n@1,0,-\n":                                                   "a[] 3:0301T1001=0",
		"time,up{Job=\"a,\\\"b\", x=y}\n@0,1\n":                                                    `up[job:a,"b x:y] 2:0301T1000=1`,
		"time,{__name__=\"up\"},{{x}}\n@0,1,2\n":                                                   "up[] 2:0301T1000=1 {{x}}[] 2:0301T1000=2",
		"time,a\n@0,950 req/s\n@1,1.2 K req/s\n":                                                   "a[] 2:0301T1000=950req/s 3:0301T1001=1200req/s",
		"time,a\n@0,0\n@1,0.5 KiB\n":                                                               "a[] 2:0301T1000=0B 3:0301T1001=512B",
		"time,a,b\n@0,45%,950\n@1,,2 K\n":                                                          "a[] 2:0301T1000=45% b[] 2:0301T1000=950 3:0301T1001=2000",
		"Date;2026-03-14\n\n;Time;a\n1;12/03/2026 10:00;1,5\n2;13/03/2026 10:00;1.500\n;Total;9\n": "a[] 4:0312T1000=1.5 5:0313T1000=1500",
		"date,time,a,state\n2026-03-01,10:00,1,ok\nExported today":                                 "a[] 2:0301T1000=1",
		"time,service,metric,value\n@0,a,cpu,1\n@0,b,cpu,2\n@1,a,cpu,3\n":                          "cpu[service:a] 2:0301T1000=1 4:0301T1001=3 cpu[service:b] 3:0301T1000=2",
		"time,app,db\n@0,1,2\n":                                                                    "app[] 2:0301T1000=1 db[] 2:0301T1000=2",
		"value,unit,metric,time\n9,ms,wait,@0\n":                                                   "wait[] 2:0301T1000=0.009s",
		"time,Service,cpu,rss\n@0,a,1,2\n":                                                         "cpu[service:a] 2:0301T1000=1 rss[service:a] 2:0301T1000=2",
	} {
		if got, recognised := describe(in); got != want || !recognised {
			t.Errorf("%q\n got %s, recognised %t\nwant %s", in, got, recognised, want)
		}
	}
}

func TestBadRowsAreRecognisedAndNamed(t *testing.T) {
	for in, want := range map[string]string{
		"time,a\n@0,1\n@1,oops\n":      `line 3: "oops" under "a" is not a number`,
		"time,a,b\n@0,12,3\n@1,1":      "line 3 stops after 2 of its 3 cells",
		"time,a\n,%\n@0,1\n":           "line 2 has no time",
		"time,a\n@0,1\nsoon,2\n":       `line 3: "soon" is not a date`,
		"time,a\n01/02/2026 10:00,1\n": `line 2: "01/02/2026 10:00" is ambiguous`,
		"time,a\n@0,\"1,234\"\n":       `line 2: "1,234" is ambiguous`,
		"time,a\n@0,1\n@1,1,5\n":       "line 3 has 3 cells",
		"time,a\n@0,5 ms\n@1,7\n":      `line 3: "7" under "a" is not in the unit`,
		"time,a\n@0,5 s\n@1,1m 30s\n":  `line 3: "1m 30s" under "a" is not a number with a unit`,
		"time,a\n@0,1e308 TB\n":        "line 2",
		"time,a\n@0,1\n@0,2\n":         `lines 2 and 3 give "a" two values`,
		"time,up{job=\"a\"}\n":         "no numbers follow the header on line 1",
	} {
		if got, recognised := describe(in); !strings.HasPrefix(got, want) || !recognised {
			t.Errorf("%q\n got %s, recognised %t\nwant %s", in, got, recognised, want)
		}
	}
}

func FuzzReadCSV(f *testing.F) {
	f.Add("time;a{b=\"c\"};service\n1774101600;1,5 ms;x\n46082.5;2 s;x\n")
	f.Fuzz(func(t *testing.T, in string) {
		metrics.Recognise([]byte(in))
		file, _ := metrics.ReadCSV(strings.NewReader(in), timestamp.Locale{})
		for _, s := range file.Series {
			for i, p := range s.Points {
				if math.IsNaN(p.Value) || math.IsInf(p.Value, 0) || i > 0 && !p.Time.After(s.Points[i-1].Time) {
					t.Fatalf("point %d of %v is out of order or not finite", i, s)
				}
			}
		}
	})
}

func BenchmarkReadCSV(b *testing.B) {
	const size = 300
	random := rand.New(rand.NewPCG(1, 2))
	in := []byte("time")
	for column := range size {
		in = fmt.Appendf(in, `,"latency{service=""s%d""}"`, column)
	}
	for row := range int64(size) {
		in = time.Unix(1772359200+15*row, 0).UTC().AppendFormat(append(in, '\n'), time.RFC3339)
		for range size {
			in = fmt.Appendf(in, ",%.6g", random.ExpFloat64())
		}
	}
	b.SetBytes(int64(len(in)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := metrics.ReadCSV(bytes.NewReader(in), timestamp.Locale{}); err != nil {
			b.Fatal(err)
		}
	}
}
