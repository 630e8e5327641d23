// Package document parses JSON and YAML as people paste them.
//
// Both give YAML's nodes, which know their lines and keep numbers as written.
// JSON has its own parser, since YAML's refuses some of its escapes. On an error
// a parser also returns what it had read. Aliases are left for the caller to
// follow, within a budget.
package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// MaxValues is the most values that JSON may hold.
const MaxValues = 2_000_000

// NullTag is the tag of a null.
const NullTag = "!!null"

const maxDepth = 100

// Parse returns the documents in content, whichever its syntax.
func Parse(content string) ([]*yaml.Node, error) {
	content = Unwrap(content)
	if !IsJSON(content) {
		return YAML(content)
	}
	documents, err := JSON(content)
	if err != nil {
		// YAML's flow style also opens with a bracket, and allows more.
		if flow, notYAML := YAML(content); notYAML == nil {
			return flow, nil
		}
	}
	return documents, err
}

// Unwrap empties the lines that surround pasted JSON or YAML: Markdown fences
// and comments. The other lines keep their numbers.
func Unwrap(content string) string {
	var b strings.Builder
	for line := range strings.Lines(content) {
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#") {
			line = line[len(strings.TrimRightFunc(line, unicode.IsSpace)):]
		}
		b.WriteString(line)
	}
	return b.String()
}

// IsJSON reports whether content opens as a JSON object or array does.
func IsJSON(content string) bool {
	content = strings.TrimSpace(content)
	return strings.HasPrefix(content, "{") || strings.HasPrefix(content, "[")
}

// YAML reads every document of a stream.
func YAML(content string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		documents = append(documents, document.Content...)
	}
}

// JSON reads one value, or several in a row.
func JSON(content string) ([]*yaml.Node, error) {
	decoder := json.NewDecoder(strings.NewReader(content))
	decoder.UseNumber()
	root := new(yaml.Node)
	open := []*yaml.Node{root}
	line, counted := 1, int64(0)
	for range MaxValues {
		token, err := decoder.Token()
		line += strings.Count(content[counted:decoder.InputOffset()], "\n")
		counted = decoder.InputOffset()
		switch {
		case errors.Is(err, io.EOF) && len(open) == 1:
			return root.Content, nil
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return root.Content, fmt.Errorf("line %d: the JSON stops before its end; export it again", line)
		case err != nil:
			return root.Content, fmt.Errorf("line %d: malformed JSON: %w", line, err)
		case len(open) > maxDepth:
			return root.Content, fmt.Errorf("line %d: the JSON is nested more than %d deep", line, maxDepth)
		case token == json.Delim('}'), token == json.Delim(']'):
			open = open[:len(open)-1]
			continue
		}
		node := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, node)
		switch token {
		case json.Delim('{'):
			node.Kind, open = yaml.MappingNode, append(open, node)
		case json.Delim('['):
			node.Kind, open = yaml.SequenceNode, append(open, node)
		case nil:
			node.Tag = NullTag
		default:
			node.Value = fmt.Sprint(token)
		}
	}
	return root.Content, fmt.Errorf("line %d: the JSON holds too many values; export less at a time", line)
}
