package page

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/document"
)

const maxDepth = 100

// parse reads either syntax into one tree that knows its lines and has no
// aliases.
func parse(data []byte) (*yaml.Node, error) {
	data = []byte(document.Unwrap(string(data)))
	if regexp.MustCompile(`^[\s\[]*\{\s*"`).Match(data) {
		return parseJSON(data)
	}
	var root *yaml.Node
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("line 1: the payload is empty; it needs at least a title")
		case errors.Is(err, io.EOF):
			budget := 2 * maxSize
			return root, expand(root, &budget, 0)
		case err != nil:
			return nil, yamlFault(data, err)
		case len(doc.Content) == 0 || absent(doc.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts here; give one page at a time", doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

// expand replaces aliases by what they name, within a budget of bytes.
func expand(n *yaml.Node, budget *int, depth int) error {
	if n.Kind == yaml.AliasNode {
		line := n.Line
		*n = *n.Alias
		n.Line = line
	}
	if *budget -= 1 + len(n.Value); *budget < 0 || depth > maxDepth {
		return fmt.Errorf("line %d: aliases or nesting expand the payload too far; write the values out", n.Line)
	}
	for _, child := range n.Content {
		if err := expand(child, budget, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// yamlFault rewords the library's error, whose line is only in its text.
func yamlFault(data []byte, err error) error {
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	lines := bytes.SplitAfter(data, []byte("\n"))
	where := lastKey(bytes.Join(lines[:min(line, len(lines))], nil), `(?m)^[ \t]*(\w[\w -]*):`)
	return fmt.Errorf("line %d: not valid YAML%s: %s; %s", line, where, text.Line(cause), advice(data))
}

// advice names what pasting most often leaves in a page.
func advice(data []byte) string {
	switch {
	case regexp.MustCompile(`(?m)^\s*//`).Match(data):
		return "remove the // comment, which neither JSON nor YAML allows"
	case bytes.Contains(data, []byte(":\u00a0")):
		return "replace the no-break space after a colon with a plain one"
	}
	return "check the indentation, and quote text that holds a colon"
}

// lastKey names the last key in the text before a fault of syntax.
func lastKey(before []byte, key string) string {
	keys := regexp.MustCompile(key).FindAllSubmatch(before, -1)
	if len(keys) == 0 {
		return ""
	}
	return " near " + text.Clip(string(keys[len(keys)-1][1]), 60)
}

func parseJSON(data []byte) (*yaml.Node, error) {
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, new(json.RawMessage)); errors.As(err, &syntax) {
		before := data[:max(0, syntax.Offset-1)]
		line := 1 + bytes.Count(before, []byte("\n"))
		if json.Valid(before) {
			return nil, fmt.Errorf("line %d: a second document or stray text starts here; give one page at a time", line)
		}
		return nil, fmt.Errorf("line %d: not valid JSON%s: %w", line, lastKey(before, `"([\w -]+)"\s*:`), err)
	}
	documents, err := document.JSON(string(data))
	if err != nil {
		return nil, err
	}
	return documents[0], nil
}
