package standin

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A row is a capture's fields, by the names that the CDX server gives them.
type row map[string]string

// urlKey sorts as the archive does: "example,larkspur,api)/path?query".
func urlKey(page *url.URL) string {
	labels := strings.Split(strings.TrimPrefix(page.Hostname(), "www."), ".")
	slices.Reverse(labels)
	return strings.ToLower(strings.Join(labels, ",") + ")" + page.RequestURI())
}

func matchingRows(world World, r *http.Request) (rows []row) {
	asked := r.FormValue("url")
	for _, c := range world.Captures {
		page, err := url.Parse(c.URL)
		if err == nil && (urlKey(page) == urlKey(&url.URL{Host: asked}) || r.FormValue("matchType") == "domain" && within(page.Hostname(), asked)) {
			rows = append(rows, row{
				"urlkey": urlKey(page), "timestamp": c.Time.UTC().Format("20060102150405"), "original": c.URL, "statuscode": strconv.Itoa(c.Status),
				"mimetype": cmp.Or(c.Type, "unk"), "digest": cmp.Or(c.Digest, "-"),
			})
		}
	}
	slices.SortFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a["urlkey"], b["urlkey"]), cmp.Compare(a["timestamp"], b["timestamp"]))
	})
	return rows
}

func wayback(world World, r *http.Request, _ http.Header) (int, any) {
	rows := matchingRows(world, r)
	for _, filter := range r.Form["filter"] {
		field, pattern, _ := strings.Cut(filter, ":")
		whole, err := regexp.Compile("^(?:" + pattern + ")$")
		if err != nil {
			return http.StatusBadRequest, "bad filter"
		}
		rows = slices.DeleteFunc(rows, func(c row) bool { return !whole.MatchString(c[field]) })
	}
	if field := r.FormValue("collapse"); field != "" {
		rows = slices.CompactFunc(rows, func(a, b row) bool { return a[field] == b[field] })
	}
	rows = slices.DeleteFunc(rows, func(c row) bool { return c["urlkey"]+" "+c["timestamp"] < r.FormValue("resumeKey") })
	var ending [][]string
	switch limit := number(r, "limit"); {
	case limit < 0:
		rows = rows[max(0, len(rows)+limit):]
	case limit > 0 && limit < len(rows):
		if next := rows[limit]; r.FormValue("showResumeKey") == "true" {
			ending = [][]string{{}, {url.QueryEscape(next["urlkey"] + " " + next["timestamp"])}}
		}
		rows = rows[:limit]
	}
	if len(rows) == 0 {
		return http.StatusOK, []row{}
	}
	table := [][]string{strings.Split(r.FormValue("fl"), ",")}
	for _, c := range rows {
		var cells []string
		for _, field := range table[0] {
			cells = append(cells, c[field])
		}
		table = append(table, cells)
	}
	return http.StatusOK, append(table, ending...)
}
