package detect

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

// A Timeline puts the matches of any number of files in time order, in bounded
// memory, and writes them as Timesketch imports them. Add every match, write, and
// close it. Its zero value is ready to use, and is for one goroutine.
type Timeline struct{ byTime }

// timelineColumns starts with the three that Timesketch requires.
func timelineColumns() []string {
	return []string{"datetime", "timestamp_desc", "message", "source", "signal", "level", "rule", "rule_id", "author",
		"attack", "ip", "user", "host", "destination", "outcome", "count"}
}

// Add takes a match, and suits [Detector.Matches]. Timesketch drops a row with no
// time, so such a match is dated to the start of 1970 and says so.
func (t *Timeline) Add(m Match) error {
	at, meaning := m.Time.UTC(), "Event time"
	if at.IsZero() {
		at, meaning = time.Unix(0, 0).UTC(), "No time logged"
	}
	r, e := &m.Rule, &m.Entities
	return t.add(at, at.Format("2006-01-02T15:04:05.000000-07:00"), meaning, m.Text, m.Source, r.Signal, string(r.Level), r.Title, r.ID, r.Author,
		strings.Join(r.Attack, " "), e.IP, e.User, e.Host, e.Destination, m.Outcome, fmt.Sprint(m.Count))
}

// WriteCSV writes a header and one line for each match. A cell that a spreadsheet
// would run as a formula gets an apostrophe before it.
func (t *Timeline) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	if err := out.Write(timelineColumns()); err != nil {
		return err
	}
	err := t.each(func(_ time.Time, cells []string) error {
		for i, cell := range cells {
			if cells[i] = text.Line(cell); cells[i] != "" && strings.IndexByte("=+-@", cells[i][0]) >= 0 {
				cells[i] = "'" + cells[i]
			}
		}
		return out.Write(cells)
	})
	if out.Flush(); err != nil {
		return err
	}
	return out.Error()
}

// WriteJSONL writes one object for each match, without its empty members.
func (t *Timeline) WriteJSONL(w io.Writer) error {
	out, columns := bufio.NewWriter(w), timelineColumns()
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	object := make(map[string]string)
	err := t.each(func(_ time.Time, cells []string) error {
		clear(object)
		for i, cell := range cells {
			if cell != "" {
				object[columns[i]] = cell
			}
		}
		return encoder.Encode(object)
	})
	if err != nil {
		return err
	}
	return out.Flush()
}
