package monitortest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// An Entry is a log line in the stream that its labels name.
type Entry struct {
	Labels map[string]string
	Time   time.Time
	Line   string
	// Metadata is structured metadata: no selector sees it, and a reply gives it as labels.
	Metadata map[string]string
}

// Loki serves entries as Loki's API documents, until the test ends, and returns
// its URL. Of LogQL it knows stream selectors, line filters, and a last stage of label
// filters joined by "or".
func Loki(tb testing.TB, entries []Entry) string {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	mux := http.NewServeMux()
	for _, path := range []string{"labels", "query_range"} {
		mux.HandleFunc("GET /loki/api/v1/"+path, func(w http.ResponseWriter, r *http.Request) {
			var data any
			matched, err := match(r, entries)
			if data = labelNames(matched); err == nil && path == "query_range" {
				data, err = streams(r, matched)
			}
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(map[string]any{"status": "success", "data": data}) // the client may have gone
		})
	}
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	return server.URL
}

func match(r *http.Request, entries []Entry) ([]Entry, error) {
	start, _ := strconv.ParseInt(r.FormValue("start"), 10, 64) // without a range, nothing matches
	end, _ := strconv.ParseInt(r.FormValue("end"), 10, 64)
	var tests []func(Entry) bool
	if query := r.FormValue("query"); query != "" || !strings.HasSuffix(r.URL.Path, "/labels") {
		var err error
		if tests, err = compile(query); err != nil {
			return nil, err
		}
	}
	var matched []Entry
	for _, e := range entries {
		if at := e.Time.UnixNano(); at >= start && at < end && !slices.ContainsFunc(tests, func(passes func(Entry) bool) bool { return !passes(e) }) {
			matched = append(matched, e)
		}
	}
	return matched, nil
}

func compile(query string) (tests []func(Entry) bool, err error) {
	const comparison = `(\w*)([=!|][=~]?) ?("(?:[^"\\]|\\.)*")`
	query, stage, _ := strings.Cut(query, " | ")
	if stage != "" {
		var either []func(Entry) bool
		for filter := range strings.SplitSeq(stage, " or ") {
			parsed, err := compile("{" + filter + "}")
			if err != nil {
				return nil, err
			}
			either = append(either, parsed...)
		}
		tests = append(tests, func(e Entry) bool {
			return slices.ContainsFunc(either, func(passes func(Entry) bool) bool { return passes(Entry{Labels: e.flattened()}) })
		})
	}
	if !regexp.MustCompile(`^\{` + comparison + `(,` + comparison + `)*\}( ` + comparison + `)*$`).MatchString(query) {
		return nil, fmt.Errorf("parse error at line 1: syntax error in %s", query)
	}
	selects := false
	for _, found := range regexp.MustCompile(comparison).FindAllStringSubmatch(query, -1) {
		label, wanted := found[1], found[2][0] != '!'
		value, err := strconv.Unquote(found[3])
		if !strings.HasSuffix(found[2], "~") {
			value = regexp.QuoteMeta(value)
		}
		if label != "" {
			value = "^(?:" + value + ")$"
		}
		pattern, bad := regexp.Compile(value)
		if err = cmp.Or(err, bad); err != nil {
			return nil, err
		}
		selects = selects || label != "" && pattern.MatchString("") != wanted
		tests = append(tests, func(e Entry) bool {
			if label == "" {
				return pattern.MatchString(e.Line) == wanted
			}
			return pattern.MatchString(e.Labels[label]) == wanted
		})
	}
	if !selects {
		return nil, fmt.Errorf("%s needs a matcher that does not match the empty value", query)
	}
	return tests, nil
}

func (e Entry) flattened() map[string]string {
	all := map[string]string{}
	maps.Copy(all, e.Metadata)
	maps.Copy(all, e.Labels)
	return all
}

func labelNames(entries []Entry) []string {
	all := map[string]string{}
	for _, e := range entries {
		maps.Copy(all, e.Labels)
	}
	return slices.Sorted(maps.Keys(all))
}

func streams(r *http.Request, entries []Entry) (any, error) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "100"))
	if err != nil || limit < 1 || limit > 5000 {
		return nil, fmt.Errorf("max entries limit per query exceeded (%d > 5000)", limit)
	}
	if r.FormValue("direction") != "forward" {
		slices.Reverse(entries)
	}
	type stream struct {
		Stream map[string]string `json:"stream"`
		Values [][2]string       `json:"values"`
	}
	result, byLabels := []*stream{}, map[string]*stream{}
	for _, e := range entries[:min(len(entries), limit)] {
		name := fmt.Sprint(e.flattened())
		if byLabels[name] == nil {
			byLabels[name] = &stream{Stream: e.flattened()}
			result = append(result, byLabels[name])
		}
		byLabels[name].Values = append(byLabels[name].Values, [2]string{strconv.FormatInt(e.Time.UnixNano(), 10), e.Line})
	}
	return map[string]any{"resultType": "streams", "result": result}, nil
}
