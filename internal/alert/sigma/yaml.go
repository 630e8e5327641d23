package sigma

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Rules are read as YAML nodes, so that a scalar keeps the text it was typed
// with (0x17 stays 0x17) and a fault can name its line.

type entry struct {
	key   string
	value *yaml.Node
}

func faultAt(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", n.Line, fmt.Errorf(format, args...))
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

// entries lists a map in the order it was written.
func entries(n *yaml.Node) ([]entry, error) {
	if n.Kind != yaml.MappingNode {
		return nil, faultAt(n, "expected a map of names and values")
	}
	var list []entry
	seen := make(map[string]bool)
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := resolve(n.Content[i])
		switch {
		case key.Kind != yaml.ScalarNode:
			return nil, faultAt(key, "a name must be plain text")
		case key.ShortTag() == "!!merge":
			return nil, faultAt(key, "YAML merge keys are not supported; write the entries out")
		case seen[key.Value]:
			return nil, faultAt(key, "%q is given twice; join the two, or rename one", key.Value)
		}
		seen[key.Value] = true
		list = append(list, entry{key.Value, resolve(n.Content[i+1])})
	}
	return list, nil
}

// items lists a sequence, and takes anything else as a list of one.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	list := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		list[i] = resolve(item)
	}
	return list
}

// scalar reads a name or a piece of prose. Null is empty.
func scalar(n *yaml.Node) (string, error) {
	switch {
	case n.Kind != yaml.ScalarNode:
		return "", faultAt(n, "expected a single value; quote it if it holds a colon")
	case isNull(n):
		return "", nil
	}
	return strings.TrimSpace(n.Value), nil
}

// scalars reads one name or a list of them, leaving out empty ones.
func scalars(n *yaml.Node) ([]string, error) {
	var list []string
	for _, item := range items(n) {
		s, err := scalar(item)
		if err != nil {
			return nil, err
		}
		if s != "" {
			list = append(list, s)
		}
	}
	return list, nil
}

func boolean(n *yaml.Node) (bool, error) {
	switch strings.ToLower(n.Value) {
	case "true", "yes":
		return true, nil
	case "false", "no":
		return false, nil
	}
	return false, faultAt(n, "expected true or false, not %q", n.Value)
}
