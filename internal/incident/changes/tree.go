package changes

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/read/document"
	"github.com/casebook/casebook/internal/read/table"
)

const (
	// maxValues bounds the work on a document, which aliases can multiply.
	maxValues = document.MaxValues
	// maxNesting is how deep records are sought, and their fields.
	maxNesting = 4

	changeListNames = "deployments deploys changes releases rollouts commits"
	listNames       = changeListNames + " items data records results events history"
	detailNames     = "payload metadata labels details deployment"
)

// A collector finds the records in documents.
type collector struct {
	records []record
	visited int
}

// collect returns the records that it found even if there is an error.
func collect(documents []*yaml.Node) ([]record, error) {
	var c collector
	for _, root := range documents {
		if root.Kind == yaml.ScalarNode && root.Tag != document.NullTag {
			return c.records, fmt.Errorf("line %d: found no records; write JSON or YAML objects, or a table whose header has service and deployed_at", root.Line)
		}
		c.walk(root, record{}, 0)
	}
	if c.visited > maxValues {
		return c.records, errTooMany
	}
	return c.records, nil
}

// visit follows an alias. Once the budget is spent every node is null.
func (c *collector) visit(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		n = n.Alias
	}
	if c.visited += 1 + len(n.Value)/64; c.visited > maxValues {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: document.NullTag}
	}
	return n
}

// fields yields an object's values by key. YAML's merge key comes out empty.
func (c *collector) fields(n *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
			if !yield(table.Key(c.visit(n.Content[i]).Value), c.visit(n.Content[i+1])) {
				return
			}
		}
	}
}

// walk collects the records at or below n. They inherit the fields of outer,
// so that a wrapper can name the service or environment for all that it holds.
func (c *collector) walk(n *yaml.Node, outer record, depth int) {
	if depth > maxNesting || n.Tag == document.NullTag {
		return
	}
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			c.walk(c.visit(item), outer, depth+1)
		}
		return
	}
	rec := record{line: n.Line}
	c.flatten(&rec, n, 0)
	rec.keys, rec.values = append(rec.keys, outer.keys...), append(rec.values, outer.values...)
	var inherited record
	inherited.add("service", rec.list(serviceNames)...)
	inherited.add("environment", rec.get(environmentNames))
	wrapper, timed, named := false, rec.when() != "", rec.has(serviceNames+" title")
	for key, value := range c.fields(n) {
		if named && value.Kind != yaml.SequenceNode {
			continue // a part of this record, such as its status
		}
		if c.holdsRecords(key, value, timed) {
			wrapper = true
			c.walk(value, inherited, depth+1)
		}
	}
	if !wrapper {
		c.records = append(c.records, rec)
	}
}

// holdsRecords tells a wrapper's field from a record's own. A time of export
// can make a wrapper look like a record, and a record may list its commits.
func (c *collector) holdsRecords(key string, value *yaml.Node, timed bool) bool {
	listed := table.Find([]string{key}, listNames) == 0
	first := value
	if value.Kind == yaml.SequenceNode {
		if len(value.Content) == 0 {
			return listed && !timed
		}
		first = c.visit(value.Content[0])
	}
	if first.Kind != yaml.MappingNode {
		return false
	}
	var inner record
	c.flatten(&inner, first, 0)
	if timed {
		return listed && key != "commits" && inner.when() != "" && inner.has(serviceNames+" "+versionNames)
	}
	return listed || inner.when() != ""
}

// flatten adds an object's fields to rec, and then those of its details.
func (c *collector) flatten(rec *record, n *yaml.Node, depth int) {
	var details []*yaml.Node
	for key, value := range c.fields(n) {
		rec.add(key, c.scalars(value, 0)...)
		switch {
		case key != "" && table.Find([]string{key}, detailNames) < 0:
		case value.Kind == yaml.SequenceNode:
			details = append(details, value.Content...)
		case document.IsJSON(value.Value): // GitHub's payload may be JSON in a string
			documents, _ := document.JSON(value.Value) // and may be any other text
			details = append(details, documents...)
		default:
			details = append(details, value)
		}
	}
	for _, detail := range details {
		if depth < maxNesting {
			c.flatten(rec, c.visit(detail), depth+1)
		}
	}
}

// scalars returns a value as text: a list's items, or the name of an object.
func (c *collector) scalars(n *yaml.Node, depth int) []string {
	var values []string
	if n.Kind == yaml.SequenceNode && depth == 0 {
		for _, item := range n.Content {
			values = append(values, c.scalars(c.visit(item), depth+1)...)
		}
	}
	for key, value := range c.fields(n) {
		if slices.Contains([]string{"name", "login", "username", "email", "sha", "tag", "path", "filename"}, key) && !isBlank(value.Value) {
			return []string{value.Value}
		}
	}
	if n.Kind == yaml.ScalarNode && n.Tag != document.NullTag {
		values = append(values, strings.TrimSpace(n.Value))
	}
	return values
}
