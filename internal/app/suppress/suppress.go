// Package suppress reads a file of suppressions: signals that are known noise
// for one entity, each with a reason and an expiry.
package suppress

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/document"
	"github.com/casebook/casebook/internal/read/table"
	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// maxSize bounds a file, all of which the first event of a session keeps.
const maxSize = 256 << 10

// Rule is one suppression.
type Rule struct {
	Signal, Entity, Reason string
	Expires                time.Time
}

// record is a rule as it was written, by the name of each field.
type record struct {
	line   int
	fields map[string]string
}

// ReadFile is [Read] on a file.
func ReadFile(path string) ([]Rule, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(f)
}

// Read reads a YAML or JSON list of rules, or a table with their four columns.
func Read(r io.Reader) ([]Rule, error) {
	content, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxSize {
		return nil, errors.New("it is larger than the limit of 256 KiB")
	}
	records, err := fromTable(content)
	if errors.Is(err, table.ErrNoHeader) {
		records, err = fromDocuments(content)
	}
	if err != nil {
		return nil, err
	}
	expiries := make([]string, len(records))
	for i, rec := range records {
		expiries[i] = rec.fields["expires"]
	}
	column := timestamp.NewColumn(expiries, timestamp.Locale{})
	var rules []Rule
	for _, rec := range records {
		rule, err := rec.rule(column)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", rec.line, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func fromTable(content []byte) ([]record, error) {
	t, err := table.Read(bytes.NewReader(content), func(header []string) bool {
		keys := table.Keys(header)
		return slices.Contains(keys, "signal") && slices.Contains(keys, "entity")
	})
	if err != nil {
		return nil, err
	}
	var records []record
	keys := table.Keys(t.Header.Cells)
	for _, row := range t.Rows {
		rec := record{line: row.Line, fields: map[string]string{}}
		for i, name := range keys {
			rec.fields[name] = row.Cell(i)
		}
		records = append(records, rec)
	}
	return records, t.CheckEnd()
}

// items returns the rules in a document: a list, a list under a heading such as
// "suppressions:", or one rule alone.
func items(root *yaml.Node) []*yaml.Node {
	if root.Kind == yaml.MappingNode && len(root.Content) == 2 {
		root = root.Content[1]
	}
	if root.Kind == yaml.SequenceNode || root.Tag == document.NullTag {
		return root.Content
	}
	return []*yaml.Node{root}
}

func fromDocuments(content []byte) ([]record, error) {
	documents, err := document.Parse(string(content))
	if err != nil {
		return nil, fmt.Errorf("it is no list or table of signal, entity, reason and expires: %w", err)
	}
	var all []*yaml.Node
	for _, root := range documents {
		all = append(all, items(root)...)
	}
	var records []record
	for _, item := range all {
		var fields map[string]string
		if err := item.Decode(&fields); err != nil {
			return nil, fmt.Errorf("line %d: a suppression has one value each for signal, entity, reason and expires", item.Line)
		}
		rec := record{line: item.Line, fields: map[string]string{}}
		for name, value := range fields {
			rec.fields[table.Key(name)] = strings.TrimSpace(value)
		}
		records = append(records, rec)
	}
	return records, nil
}

func (rec record) rule(expiries timestamp.Column) (Rule, error) {
	for _, name := range []string{"signal", "entity", "reason", "expires"} {
		if rec.fields[name] == "" {
			return Rule{}, fmt.Errorf("a suppression needs signal, entity, reason and expires, and this one has no %s", name)
		}
	}
	entity, err := canonical(rec.fields["entity"])
	if err != nil {
		return Rule{}, err
	}
	rule := Rule{Signal: strings.ToLower(rec.fields["signal"]), Entity: entity, Reason: rec.fields["reason"]}
	if rule.Expires, err = expiries.Parse(rec.fields["expires"]); err != nil {
		return Rule{}, fmt.Errorf("expires: %w", err)
	}
	return rule, nil
}

// canonical spells an address or a name as findings do.
func canonical(entity string) (string, error) {
	base, _, isRange := strings.Cut(entity, "/")
	if _, err := netip.ParseAddr(base); isRange && err == nil {
		if _, err := netip.ParsePrefix(entity); err != nil {
			return "", fmt.Errorf("the entity %q is no range of addresses; write it like 203.0.113.0/24", text.Clip(entity, 60))
		}
	}
	if found, err := indicator.Parse(entity); err == nil && !isRange {
		return found.Value, nil
	}
	return entity, nil
}
