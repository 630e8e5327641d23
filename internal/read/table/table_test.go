package table_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/read/table"
)

func hasName(cells []string) bool { return table.Find(table.Keys(cells), "name") >= 0 }

func Example() {
	t, err := table.Read(strings.NewReader("Disk report\n\nName;Used\nroot;1.234,5 MB\n"), hasName)
	if err != nil {
		panic(err)
	}
	used, unit, err := t.Number(t.Rows[0], 1)
	fmt.Println(t.Rows[0].Line, used, unit, err)
	// Output: 4 1234.5 MB <nil>
}

func TestLayouts(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"plain":            {"name,n\na,1\n", `[{2 [a 1]}]`},
		"Excel":            {"\ufeffsep=;\r\nname;n\r\n;\r\na,b;1\r\n", `[{4 [a,b 1]}]`},
		"UTF-16":           {"\xff\xfen\x00a\x00m\x00e\x00\n\x00a\x00", `[{2 [a]}]`},
		"old Mac":          {"name\tn\ra\t1\r", `[{2 [a 1]}]`},
		"Markdown":         {"| Name | n |\n|---|--:|\n| a | 1 |\n", `[{3 [ a 1 ]}]`},
		"padded quotes":    {"name , n\n \"a \"\"b\"\"\" , 1\n", `[{2 [a "b" 1]}]`},
		"two-line cell":    {"name,n\n\"a\r\nb\",1\nc,2", "[{2 [a\nb 1]} {4 [c 2]}]"},
		"comments":         {"# name, n\nname,n\n# \"x\n#12,1\n", `[{4 [#12 1]}]`},
		"commented header": {"# name,n\na,1\n", `[{2 [a 1]}]`},
		"repeated header":  {"name,n,\na,1,\nNAME,N\nb\n", `[{2 [a 1 ]} {4 [b]}]`},
		"bare labels":      {"name,n\nup{a=\"1\",b=\"2\"},1\n", `[{2 [up{a="1",b="2"} 1]}]`},
		"quote in a title": {"\"Report\nname,n\na,1\n", `[{3 [a 1]}]`},
	} {
		got, err := table.Read(strings.NewReader(c.in), hasName)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if fmt.Sprint(got.Rows) != c.want {
			t.Errorf("%s: got %v, want %s", name, got.Rows, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, in := range map[string]string{
		"found no header":       "a,b\n1,2\n",
		"line 2 has 3 cells":    "name,n\na,1,5\n",
		"line 2: a cell opens":  "name,n\n\"a,1\nb,2\n\"c\",3\n",
		"line 1: too many":      "name" + strings.Repeat(",n", table.MaxColumns),
		"export less at a time": "name" + strings.Repeat(",n", 9999) + strings.Repeat("\na", 1001),
	} {
		if _, err := table.Read(strings.NewReader(in), hasName); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestCutWithinTheLastRowIsNoticed(t *testing.T) {
	const head, last = "name,m,n\na,1,2\n", "bb,30,40"
	whole := []string{head + last, head + "b,3,", head + "b,3\n", head + "b\n# end", "name,m,n\na,1\nb,3"}
	for _, in := range whole {
		if tab, err := table.Read(strings.NewReader(in), hasName); err != nil || tab.CheckEnd() != nil {
			t.Errorf("%q is refused", in)
		}
	}
	for size := 1; size <= strings.LastIndex(last, ","); size++ {
		tab, err := table.Read(strings.NewReader(head+last[:size]), hasName)
		if err != nil || !strings.HasPrefix(fmt.Sprint(tab.CheckEnd()), "line 3 stops after") {
			t.Errorf("a last row of %q goes unnoticed (%v)", last[:size], err)
		}
	}
}

func TestNumbers(t *testing.T) {
	for rows, want := range map[string]string{
		"a|1.234":                    "1.234",
		"a|1.234\n192.168.100.101|7": "1.234",
		"a|-1,5e3":                   "-1500",
		"a|−0,125":                   "-0.125",
		"a|1,234,567.5":              "1.2345675e+06",
		"a|12,34,567":                "1.234567e+06",
		"a|1\u202f234,5":             "1234.5",
		"a|1'234":                    "1234",
		"a|1,234\nb|2.5":             "1234",
		"a|1,234\nb|2,5":             "1.234",
		"a|1.234\n2,5|7":             "1234",
		"a|1,234":                    "ambiguous",
		"a;1.234":                    "ambiguous",
		"a|1.234\nb|2,5\nc|.5":       "ambiguous",
		"a|1.2.3":                    "not a number",
		"a|1 2":                      "not a number",
		"a|2026-03-01":               "not a number",
		"a|1e999":                    "not a number",
		"a|NaN":                      "not a number",
	} {
		tab, err := table.Read(strings.NewReader("name"+rows[1:2]+"n\n"+rows), hasName)
		if err != nil {
			t.Fatal(err)
		}
		got, _, err := tab.Number(tab.Rows[0], 1)
		if err == nil && fmt.Sprint(got) != want || err != nil && !strings.Contains(err.Error(), "is "+want) {
			t.Errorf("%q = %v, %v; want %s", rows, got, err, want)
		}
	}
}

func TestNumberAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var tab table.Table
	for range 20_000 {
		cell := strconv.FormatFloat(random.ExpFloat64()*math.Pow10(random.IntN(12)), 'f', random.IntN(12), 64)
		want, _ := strconv.ParseFloat(cell, 64)
		if got, _, err := tab.Number(table.Row{Cells: []string{cell}}, 0); got != want || err != nil {
			t.Fatalf("%s = %v, %v", cell, got, err)
		}
	}
}

func FuzzPeekAgreesWithRead(f *testing.F) {
	f.Add("title\nname;n\n\"a\nb\";1.234,5\n#\nc{d=1;e}")
	f.Fuzz(func(t *testing.T, in string) {
		peeked := table.Peek([]byte(in), hasName)
		whole, err := table.Read(strings.NewReader(in), hasName)
		if errors.Is(err, table.ErrNoHeader) && peeked != nil {
			t.Fatal("only Peek found a header")
		}
		if err != nil {
			return
		}
		for i, row := range peeked.Rows {
			if row.Line != whole.Rows[i].Line || !slices.Equal(row.Cells, whole.Rows[i].Cells) {
				t.Errorf("Peek gave %v, Read %v", row, whole.Rows[i])
			}
			if _, _, err := whole.Number(row, 1); err != nil && !strings.HasPrefix(err.Error(), fmt.Sprint("line ", row.Line)) {
				t.Errorf("%v does not name line %d", err, row.Line)
			}
		}
	})
}
