package metrics_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/incident/metrics"
)

const (
	matrixResult = `[{"metric":{"__name__":"errors","Job":"cart"},"values":[[1772359215.5,"2e3"],[1772359200,"0.25"],[1772359230,"NaN"],[1772359245,"+Inf"]]},` +
		`{"metric":{},"values":[[1772359200,"NaN"]]}]`
	matrixData  = `{"resultType":"matrix","result":` + matrixResult + `}`
	matrixReply = `{"status":"success","data":` + matrixData + `,"warnings":["partial"]}`
)

func TestMatrixForms(t *testing.T) {
	start := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	want := []metrics.Series{{
		Name: `errors{job="cart"}`, Metric: "errors", Labels: map[string]string{"job": "cart"}, Column: 1,
		Points: []metrics.Point{{Time: start, Value: 0.25, Line: 1}, {Time: start.Add(15500 * time.Millisecond), Value: 2000, Line: 1}},
	}}
	for name, file := range map[string]string{
		"whole": matrixReply, "data": matrixData, "result": matrixResult,
		"byte order mark": "\ufeff" + matrixReply + "\r\n",
		"UTF-16":          "\xff\xfe" + strings.Join(strings.Split(matrixReply, ""), "\x00") + "\x00",
		"bare numbers":    strings.NewReplacer(`"0.25"`, "0.25", `"NaN"`, "null").Replace(matrixReply),
		"milliseconds":    strings.NewReplacer("1772359215.5", "1772359215500", "1772359200", "1772359200000").Replace(matrixReply),
		"type last":       `{"data":{"result":` + matrixResult + `,"resultType":"matrix"}}`,
	} {
		got, err := metrics.ReadJSON(strings.NewReader(file))
		if err != nil || !reflect.DeepEqual(got.Series, want) || !metrics.RecogniseJSON([]byte(file[:len(file)*3/4])) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestMatrixLinesAndSeveralReplies(t *testing.T) {
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(matrixReply), "", " "); err != nil {
		t.Fatal(err)
	}
	file := matrixReply + "\n" + indented.String()
	m, err := metrics.ReadMatrix(strings.NewReader(file))
	if err != nil || len(m.Series) != 2 || len(m.Warnings) != 2 {
		t.Fatal(m, err)
	}
	if line := strings.Split(file, "\n")[m.Series[1].Points[0].Line-1]; strings.TrimSpace(line) != `"0.25"` {
		t.Errorf("the point cites %q", line)
	}
}

func TestMatrixErrors(t *testing.T) {
	for file, want := range map[string]string{
		"":                                 "cut off",
		matrixReply[:90]:                   "cut off",
		matrixReply + "\n\n$ ":             "line 3: this is not JSON",
		`{"status":"success"}`:             "no result",
		`{"data":{"result":[]}}`:           "no numbers",
		`{"data":{"resultType":"vector"}}`: "query_range",
		`[{"metric":{},"value":[1,"2"]}]`:  "query_range",
		`[{"metric":{},"histograms":[]}]`:  "histogram_quantile",
		`[{"values":[[1,"1,5"]]}]`:         `"1,5" is not a number`,
		`[{"values":[[1,"1"],[1,"2"]]}]`:   "two values",
		`[{"values":[[1]]}]`:               "a sample is not",
		`[{"values":[["soon","1"]]}]`:      "soon",
		`[{"values":{}}]`:                  "stands where",
		`{"status":"error","errorType":"bad_data","error":"parse error"}`: "the query failed (parse error)",
	} {
		if _, err := metrics.ReadJSON(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
}

func TestAMatrixIsRecognisedInAnyOrderOfKeys(t *testing.T) {
	if !metrics.RecogniseJSON([]byte(`{"data":{"result":[{"values":[[1,"2"]],"metric":{"job":`)) {
		t.Error("values before labels were not recognised")
	}
}

func TestOtherJSONIsNoMatrix(t *testing.T) {
	for _, file := range []string{
		"", "time,value\n", `{"data":[{"traceID":"1"}]}`, `{"msg":"resultType matrix"}`, `[{"metric":"cpu","values":[[1,2]]}]`,
		`{"status":"success","data":{"resultType":"streams","result":[{"stream":{},"values":[["1","x"]]}]}}`,
	} {
		if metrics.RecogniseJSON([]byte(file)) {
			t.Errorf("recognised %s", file)
		}
	}
}

func FuzzReadJSON(f *testing.F) {
	f.Add(matrixReply)
	f.Fuzz(func(t *testing.T, file string) {
		metrics.RecogniseJSON([]byte(file))
		got, _ := metrics.ReadJSON(strings.NewReader(file))
		for _, s := range got.Series {
			for i, p := range s.Points {
				if math.IsNaN(p.Value) || math.IsInf(p.Value, 0) || i > 0 && !p.Time.After(s.Points[i-1].Time) {
					t.Fatalf("point %d of %+v", i, s)
				}
			}
		}
	})
}

func BenchmarkReadJSON(b *testing.B) {
	var points []string
	for i := range 1000 {
		points = append(points, fmt.Sprintf(`[%d,"%.6f"]`, 1772359200+15*i, math.Sqrt(float64(i))))
	}
	one := `{"metric":{"job":"cart"},"values":[` + strings.Join(points, ",") + `]}`
	file := []byte("[" + strings.Repeat(one+",", 199) + one + "]")
	for name, read := range map[string]func() error{
		"casebook":      func() error { _, err := metrics.ReadJSON(bytes.NewReader(file)); return err },
		"encoding-json": func() error { return json.Unmarshal(file, new(any)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				if err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
