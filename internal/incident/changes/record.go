package changes

import (
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/read/table"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// Field names, as table.Find takes them.
const (
	deployTimeNames = "deployedat deploytime deploymenttime deploydate deploymentdate releasedat releasedate rolledoutat changedat appliedat"
	// A change can do harm from its start, so that is preferred to its end.
	timeNames        = deployTimeNames + " timestamp time datetime timeutc timestamputc ts at when occurredat startedat starttime createdat created finishedat completedat mergedat committedat updatedat deployed"
	serviceNames     = "service services servicename app apps appname application component components workload affectedservices"
	kindNames        = "kind type changetype eventtype event action category"
	idNames          = "id deploymentid deployid changeid releaseid ticket"
	versionNames     = "version newversion toversion release imagetag tag image sha commit commitsha gitsha revision ref build"
	previousNames    = "previous previousversion prevversion oldversion fromversion previoussha previousimage previousrevision"
	summaryNames     = "summary description changesummary title change message commitmessage notes note reason comment"
	authorNames      = "author deployedby changedby deployer user actor creator createdby triggeredby by who owner"
	statusNames      = "status state result outcome conclusion"
	environmentNames = "environment env stage"
	pathNames        = "paths files changedfiles fileschanged path"
)

// A record is a row or an object, in any format: the fields that have a value.
type record struct {
	line   int
	keys   []string
	values [][]string
}

// add appends a field. Of two with one key, the first counts.
func (r *record) add(key string, values ...string) {
	if values = slices.DeleteFunc(values, isBlank); len(values) > 0 {
		r.keys, r.values = append(r.keys, key), append(r.values, values)
	}
}

func isBlank(value string) bool {
	return value == "" || value == "-" || strings.EqualFold(value, "null") || strings.EqualFold(value, "n/a")
}

func (r *record) has(names string) bool { return table.Find(r.keys, names) >= 0 }

func (r *record) all(names string) []string {
	if i := table.Find(r.keys, names); i >= 0 {
		return r.values[i]
	}
	return nil
}

func (r *record) get(names string) string { return strings.Join(r.all(names), ", ") }

// list reads a field that is a list, or text with separators in it.
func (r *record) list(names string) []string {
	var items []string
	seen := map[string]bool{"": true}
	for item := range strings.FieldsFuncSeq(r.get(names), func(r rune) bool { return strings.ContainsRune(",;|\n", r) }) {
		if item = strings.TrimSpace(item); !seen[item] {
			items, seen[item] = append(items, item), true
		}
	}
	return items
}

func (r *record) when() string {
	date, clock := r.get("deploydate deploymentdate releasedate date"), r.get(timeNames)
	if clock == date {
		clock = r.get("time")
	}
	return timestamp.Join(date, clock, r.get("timezone tz"))
}

// services returns at least one name, which is empty if the record has none.
func (r *record) services() []string {
	if names := r.list(serviceNames + " project repo repository"); len(names) > 0 {
		return names
	}
	if url := r.get("repositoryurl"); url != "" { // all that GitHub says of a deployment's subject
		return []string{path.Base(url)}
	}
	return []string{""}
}

// change returns the fields that need no interpreting.
func (r *record) change() Change {
	return Change{
		Kind:        r.get(kindNames + " task"),
		ID:          r.get(idNames),
		Version:     r.get(versionNames),
		Previous:    r.get(previousNames),
		Summary:     r.get(summaryNames),
		Author:      r.get(authorNames),
		Status:      r.get(statusNames),
		Environment: r.get(environmentNames),
		Paths:       r.list(pathNames),
		Line:        r.line,
	}
}
