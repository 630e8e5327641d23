package changes

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/internal/read/document"
	"github.com/casebook/casebook/internal/read/table"
)

// foreignNames are fields of logs, spans, metrics and incidents.
const foreignNames = "level loglevel lvl severitytext logger traceid spanid metric metricname apiversion " +
	"symptoms severityhint impactsummary recentdeployment runbookreference ownershipteam"

// Recognise reports whether a file that begins with head holds change records.
func Recognise(head []byte) bool {
	records := sample(head)
	return slices.ContainsFunc(records, isChange) &&
		!slices.ContainsFunc(records, func(r record) bool { return r.has(foreignNames) }) &&
		!metrics.Recognise(head) // a metric may have any name
}

// sample returns the records before the first fault, or the end of head.
func sample(head []byte) []record {
	const enough = 32 << 10
	decoded, _ := io.ReadAll(io.LimitReader(text.NewReader(bytes.NewReader(head)), enough)) // memory cannot fail to be read
	content := document.Unwrap(string(decoded))
	if document.IsJSON(content) {
		documents, _ := document.JSON(content)
		if records, _ := collect(documents); slices.ContainsFunc(records, isChange) {
			return records
		}
	} else if t := table.Peek(decoded, isHeader); t != nil {
		// The header alone says what a table is, whatever its rows lack.
		t.Rows = append(t.Rows, t.Header)
		return tableRecords(t)
	}
	// Tabs and no-break spaces are faults for Read to report.
	content = strings.NewReplacer("\t", "  ", "\u00a0", " ").Replace(content)
	// YAML gives nothing of a broken document, so shorter ones are tried.
	for lines := strings.SplitAfter(content, "\n"); len(lines) > 0; lines = lines[:len(lines)*2/3] {
		if documents, err := document.YAML(strings.Join(lines, "")); err == nil {
			records, _ := collect(documents)
			return records
		}
	}
	return nil
}

// isChange looks for what only a change has. A service and a time are not
// enough, since log lines, samples and incidents have those too.
func isChange(r record) bool {
	timed := r.when() != ""
	switch {
	case r.has(deployTimeNames + " deploymentid deployid changeid deployedby changetype previousversion"):
		return timed || r.has(serviceNames)
	case !timed, r.has("incidentid severity value"):
		return false
	case r.has("sha commit commitsha gitsha") && !r.has("msg"):
		return true
	case slices.Contains(strings.Fields("deploy deployment release rollout rollback config configchange change featureflag migration"), table.Key(r.get(kindNames))):
		return true
	case r.has("message msg log"), r.has("title") && r.has("startedat"):
		return false
	}
	return r.has(serviceNames) && r.has("version newversion release image imagetag revision author change summary description")
}
