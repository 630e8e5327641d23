package metrics

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/casebook/casebook/internal/base/text"
)

// maxJSON is the most bytes of JSON that are read.
const maxJSON = 128 << 20

// A Matrix is Prometheus's answer to a range query. A series' Column is its
// position in the answer.
type Matrix struct {
	Series []Series
	// Warnings say that the answer may be partial.
	Warnings []string
}

// RecogniseJSON reports whether a file that begins with head is the answer to a
// Prometheus query. [ReadJSON] says so if it is the wrong kind of answer.
func RecogniseJSON(head []byte) bool {
	d := jsontext.NewDecoder(text.NewReader(bytes.NewReader(head)), lenient)
	labels, samples := false, false
	for !labels || !samples {
		token, err := d.ReadToken()
		if err != nil || d.StackDepth() == 0 {
			return false
		}
		word := token.String()
		switch strings.TrimPrefix(strings.TrimPrefix(string(d.StackPointer()), "/data"), "/result/") {
		case "/resultType":
			if word == "matrix" || word == "vector" {
				return true
			}
		case "/errorType":
			return true
		case "0/metric", "/0/metric":
			labels = labels || word == "{"
		case "0/values/0", "/0/values/0":
			samples = samples || word == "["
		}
	}
	return true
}

// ReadJSON reads a file of one or more answers, each whole or cut down to its
// data or its result.
func ReadJSON(r io.Reader) (File, error) {
	m, err := ReadMatrix(r)
	if err == nil && len(m.Series) == 0 {
		err = errors.New("the result has no numbers; check the metric's name, and query a range that has data")
	}
	return File{Series: m.Series}, err
}

// ReadMatrix is [ReadJSON] for a caller to whom an empty result is an answer.
func ReadMatrix(r io.Reader) (Matrix, error) {
	data, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxJSON+1))
	if err != nil {
		return Matrix{}, err
	}
	if len(data) > maxJSON {
		return Matrix{}, fmt.Errorf("the JSON is over %d MiB; query fewer series, or use a longer step", maxJSON>>20)
	}
	m := matrixReader{cursor: newCursor(data)}
	for more := true; more && m.err == nil; more = m.more() {
		if m.answered = false; m.peek() == '[' {
			m.result()
		} else {
			m.answer()
		}
		if !m.answered {
			m.fail("there is no result; save the whole reply of /api/v1/query_range")
		}
	}
	if m.err != nil {
		return Matrix{}, m.err
	}
	return m.Matrix, nil
}

type matrixReader struct {
	*cursor
	Matrix
	position int
	answered bool
}

const useRange = "query a range with /api/v1/query_range"

// answer reads a reply, or the data in one.
func (m *matrixReader) answer() {
	m.object(func(name string) {
		switch name {
		case "data":
			m.answer()
		case "result":
			m.result()
		case "resultType":
			if kind := m.scalar(); kind != "matrix" {
				m.fail("the result is a %.20q and not a matrix; %s", kind, useRange)
			}
		case "error":
			if why := m.scalar(); why != "" {
				m.fail("the query failed (%s); correct it and run it again", text.Clip(text.Line(why), 1000))
			}
		case "warnings":
			m.array(func() { m.Warnings = append(m.Warnings, m.scalar()) })
		default:
			m.skip()
		}
	})
}

func (m *matrixReader) result() {
	m.answered = true
	m.array(func() {
		if m.position++; m.position > maxSeries {
			m.fail("there are more than %d series; query fewer at a time", maxSeries)
		}
		s := m.series()
		if err := s.sort(); err != nil {
			m.fail("%q has two values at one time; save the reply as Prometheus gave it", text.Clip(s.Name, 60))
		}
		if len(s.Points) > 0 {
			m.Series = append(m.Series, s)
		}
	})
}

func (m *matrixReader) series() Series {
	s, sampled := Series{Labels: map[string]string{}, Column: m.position}, false
	m.object(func(name string) {
		switch name {
		case "metric":
			m.object(func(label string) { s.Labels[strings.ToLower(label)] = m.scalar() })
		case "values":
			sampled = true
			m.array(func() {
				if p, finite := m.point(); finite {
					s.Points = append(s.Points, p)
				}
			})
		case "value":
			m.fail("the result is for one instant; %s", useRange)
		default:
			m.skip()
		}
	})
	if !sampled {
		m.fail("series %d has no values; for a native histogram, query histogram_quantile of it", m.position)
	}
	metric := s.Labels["__name__"]
	delete(s.Labels, "__name__")
	s.Rename(metric)
	return s
}

// Rename sets the metric, and spells Name from it and the labels.
func (s *Series) Rename(metric string) {
	s.Metric, s.Name = metric, metric
	var pairs []string
	for _, label := range slices.Sorted(maps.Keys(s.Labels)) {
		pairs = append(pairs, label+"="+strconv.Quote(s.Labels[label]))
	}
	if pairs != nil || metric == "" {
		s.Name += "{" + strings.Join(pairs, ",") + "}"
	}
}
