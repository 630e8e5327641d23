package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The marks around a container's log in the output of cluster-info dump.
const (
	logsStart = "==== START logs for container "
	logsEnd   = "==== END logs for container "
)

const maxDepth = 64

var errTooDeep = fmt.Errorf("nested more than %d deep", maxDepth)

// unwanted members are large or secret, and never enter a tree.
func unwanted(key string) bool {
	switch key {
	case "managedFields", "data", "stringData", "binaryData", "images", "kubectl.kubernetes.io/last-applied-configuration":
		return true
	}
	return false
}

// readJSON reads documents, and the logs that a dump puts between them.
func (f *file) readJSON(data []byte, offset int) error {
	f.json = true
	p := &jsonParser{data: data, line: 1}
	for offset < len(data) {
		rest := data[offset:]
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		switch trimmed := bytes.TrimSpace(line); {
		case bytes.HasPrefix(trimmed, []byte(logsStart)):
			offset += f.dumpedLog(rest, p.lineAt(offset))
		case bytes.HasPrefix(trimmed, []byte("{")), bytes.HasPrefix(trimmed, []byte("[")):
			p.start, p.decoder = offset, json.NewDecoder(bytes.NewReader(rest))
			p.decoder.UseNumber()
			root, err := p.value("", 0, f.item)
			offset += int(p.decoder.InputOffset())
			if errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
			if err != nil {
				return fmt.Errorf("line %d: %w: save the output of kubectl again, whole", p.lineAt(offset), err)
			}
			f.document(root)
		default:
			offset += len(line) + 1
		}
	}
	return nil
}

// dumpedLog reads the log that begins rest, and returns how many bytes it took.
func (f *file) dumpedLog(rest []byte, line int) int {
	title, body, _ := bytes.Cut(rest, []byte("\n"))
	body, _, _ = bytes.Cut(body, []byte(logsEnd))
	_, pod, _ := strings.Cut(strings.TrimRight(string(title), " ="), " of pod ")
	log, _ := readLog(f.name, bytes.NewReader(body), line) // memory does not fail
	log.Namespace, log.Writer, _ = strings.Cut(pod, "/")
	f.Logs, f.understood = append(f.Logs, log), true
	return len(title) + 1 + len(body)
}

type jsonParser struct {
	data    []byte
	decoder *json.Decoder
	// start is where the decoder began; line is the one that holds counted.
	start, counted, line int
}

func (p *jsonParser) lineAt(offset int) int {
	p.line += bytes.Count(p.data[p.counted:offset], []byte("\n"))
	p.counted = offset
	return p.line
}

// value reads the next value. The items of a list are offered to consume one by
// one, so that a large list is never a tree.
func (p *jsonParser) value(key string, depth int, consume func(*node) bool) (*node, error) {
	token, err := p.decoder.Token()
	if err != nil {
		return nil, err
	}
	n := &node{key: key, line: p.lineAt(p.start + int(p.decoder.InputOffset()))}
	switch token := token.(type) {
	case nil:
	case string:
		n.value = token
	case json.Delim:
		if depth > maxDepth {
			return nil, errTooDeep
		}
		err = p.members(n, token == '{', depth, consume)
	default:
		n.value = fmt.Sprint(token)
	}
	return n, err
}

func (p *jsonParser) members(n *node, named bool, depth int, consume func(*node) bool) error {
	for p.decoder.More() {
		var key string
		if named {
			token, err := p.decoder.Token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		if unwanted(key) {
			if err := p.decoder.Decode(new(json.RawMessage)); err != nil {
				return err
			}
			continue
		}
		kid, err := p.value(key, depth+1, consume)
		if err != nil {
			return err
		}
		if depth != 1 || n.key != "items" || !consume(kid) {
			n.kids = append(n.kids, kid)
		}
	}
	_, err := p.decoder.Token()
	return err
}

func (f *file) readYAML(data []byte, offset int) error {
	// Blank lines stand in for the preamble, to keep the numbering.
	blank := bytes.Repeat([]byte("\n"), bytes.Count(data[:offset], []byte("\n")))
	body := bytes.TrimSuffix(bytes.TrimSpace(data[offset:]), []byte("```"))
	decoder := yaml.NewDecoder(io.MultiReader(bytes.NewReader(blank), bytes.NewReader(body)))
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%w: save the output of kubectl again, whole", err)
		}
		budget := len(data)
		root := fromYAML("", doc.Content[0], 0, &budget)
		if budget < 0 {
			return errors.New("its aliases expand without bound: save the output of kubectl get -o yaml instead")
		}
		f.document(root)
	}
}

// fromYAML spends one of budget on each node, since aliases can multiply them.
func fromYAML(key string, y *yaml.Node, depth int, budget *int) *node {
	n := &node{key: key, line: y.Line}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if *budget--; depth > maxDepth {
		*budget = -1
	}
	switch {
	case *budget < 0:
	case y.Kind == yaml.MappingNode:
		for i := 0; i+1 < len(y.Content); i += 2 {
			if name := y.Content[i].Value; !unwanted(name) {
				n.kids = append(n.kids, fromYAML(name, y.Content[i+1], depth+1, budget))
			}
		}
	case y.Kind == yaml.SequenceNode:
		for _, item := range y.Content {
			n.kids = append(n.kids, fromYAML("", item, depth+1, budget))
		}
	case y.Tag != "!!null":
		n.value = y.Value
	}
	return n
}

// document reads an object, a list of them, or a bare array.
func (f *file) document(root *node) {
	kind := root.str("kind")
	switch {
	case strings.HasSuffix(kind, "List") || root.get("items") != nil:
		f.understood = true
		for _, item := range root.list("items") {
			if !f.item(item) {
				f.object(strings.TrimSuffix(kind, "List"), item)
			}
		}
	case !f.item(root):
		for _, item := range root.list() {
			f.item(item)
		}
	}
}

// item reads an object if it says what kind it is.
func (f *file) item(n *node) bool {
	kind := n.str("kind")
	if kind != "" {
		f.object(kind, n)
	}
	return kind != ""
}
