package sigma

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A pack is a set of rules that loads in a few milliseconds. Each rule's names and
// log source are ready to use, and its logic is a tree of YAML nodes that is
// compiled when the first event of that source comes. A pack holds nothing compiled,
// so it outlives changes to the engine.
//
// After packMagic, each rule is the strings of Rule.header, its tags, its false
// positives, and its remaining attributes as pairs of a name and a node. A string
// follows its length and a list its count, both as varints.
const packMagic = "casebook sigma pack 1\n"

// The kinds of node in a pack.
const (
	packedText  = 't'
	packedPlain = 'p' // a number, a truth value or null
	packedList  = 'l'
	packedMap   = 'm'
)

const maxPackedDepth = 8

var errBadPack = errors.New("the pack is damaged, or is of another version")

func (r *Rule) header() [11]*string {
	return [...]*string{&r.File, &r.ID, &r.Name, &r.Title, &r.Author, &r.Description, &r.Level, &r.Status, &r.Source.Product, &r.Source.Category, &r.Source.Service}
}

// Pack reads rules as [Loader.Path] does, and packs those that keep accepts and that
// can be run. It returns the others, with File relative to path as keep sees it.
func Pack(path string, keep func(*Rule) bool) (pack []byte, rejected []Rejection, err error) {
	relative := func(file string) string {
		if rest, ok := strings.CutPrefix(filepath.ToSlash(file), filepath.ToSlash(path)+"/"); ok {
			return rest
		}
		return filepath.Base(file)
	}
	var l Loader
	l.parsed = func(r *Rule, doc *yaml.Node) (err error) {
		if r.File = relative(r.File); keep(r) {
			r.packed, err = packRule(r, doc)
		}
		return err
	}
	path = filepath.Clean(path)
	if err := l.Path(path); err != nil {
		return nil, nil, err
	}
	for i := range l.rejected {
		l.rejected[i].File = relative(l.rejected[i].File)
	}
	l.rules = slices.DeleteFunc(l.rules, func(r *Rule) bool { return r.packed == "" })
	slices.SortStableFunc(l.rules, func(a, b *Rule) int { return strings.Compare(a.File, b.File) })
	_, rejected = l.Compile()
	pack = []byte(packMagic)
	for _, r := range l.rules {
		if !slices.ContainsFunc(rejected, func(no Rejection) bool { return no.File == r.File && no.Line == r.Line }) {
			pack = append(pack, r.packed...)
		}
	}
	return pack, rejected, nil
}

// packRule leaves out the attributes that are only for reading, such as references.
func packRule(r *Rule, doc *yaml.Node) (string, error) {
	var b []byte
	for _, s := range r.header() {
		b = appendString(b, *s)
	}
	b = appendStrings(appendStrings(b, r.Tags), r.FalsePositives)
	all, err := entries(doc)
	var rest []string
	for _, e := range all {
		isBody := e.key == "detection" || e.key == "correlation" || e.key == "filter"
		if custom := r.attributes[e.key] != nil && e.value.Kind == yaml.ScalarNode; isBody || custom && e.key != "date" && e.key != "modified" {
			node, ok := appendNode(nil, e.value, 0)
			if rest = append(rest, e.key, string(node)); !ok {
				return "", errTooLarge
			}
		}
	}
	return string(appendStrings(b, rest)), err
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func appendStrings(b []byte, list []string) []byte {
	b = binary.AppendUvarint(b, uint64(len(list)))
	for _, s := range list {
		b = appendString(b, s)
	}
	return b
}

// appendNode writes aliases out, and reports false if that makes the node too large.
func appendNode(b []byte, n *yaml.Node, depth int) (_ []byte, ok bool) {
	switch n = resolve(n); {
	case depth > maxPackedDepth || len(b) > maxValueBytes:
		return nil, false
	case n.Kind == yaml.MappingNode:
		b = append(b, packedMap)
	case n.Kind == yaml.SequenceNode:
		b = append(b, packedList)
	case n.ShortTag() == "!!str":
		return appendString(append(b, packedText), n.Value), true
	default:
		return appendString(append(b, packedPlain), n.Value), true
	}
	b = binary.AppendUvarint(b, uint64(len(n.Content)))
	for _, child := range n.Content {
		if b, ok = appendNode(b, child, depth+1); !ok {
			return nil, false
		}
	}
	return b, true
}

// Packed loads the result of [Pack], leaving out the rules whose key is in skip. It
// also leaves out those with the id or name of an earlier rule, so that a user's own
// copy of a rule takes its place. Rules are reported under the folder name.
func (l *Loader) Packed(name, pack string, skip []string) error {
	taken := make(map[string]bool)
	for _, r := range l.rules {
		taken[r.ID], taken[r.Name] = true, true
	}
	for _, key := range skip {
		taken[key] = true
	}
	delete(taken, "")
	rest, ok := strings.CutPrefix(pack, packMagic)
	u := unpacker{rest: rest, broken: !ok}
	for u.rest != "" && !u.broken {
		r := new(Rule)
		for _, s := range r.header() {
			*s = u.string()
		}
		r.File, r.Tags, r.FalsePositives = name+"/"+r.File, u.strings(), u.strings()
		r.Techniques = techniques(r.Tags)
		body := u.attributes(r)
		if taken[r.Key()] || taken[r.Name] || u.broken {
			continue
		}
		if body.value != nil {
			p := parser{fields: &l.fields}
			if err := p.parseBody(r, body); err != nil {
				l.rejected = append(l.rejected, r.rejection(err))
				continue
			}
		}
		l.rules = append(l.rules, r)
	}
	if u.broken {
		return fmt.Errorf("load rules from %s: %w", name, errBadPack)
	}
	return nil
}

// compile builds the logic of a rule from a pack. One that this version cannot
// compile matches nothing.
func (r *Rule) compile(fields *fieldTable) (err error) {
	if r.detection != nil {
		return nil
	}
	u, p, body := unpacker{rest: r.packed}, parser{fields: fields}, new(yaml.Node)
	if u.node(body, 0); u.broken {
		err = errBadPack
	} else {
		r.detection, err = p.parseDetection(body)
	}
	if err != nil {
		r.detection = anyOf()
	}
	return err
}

// An unpacker reads a pack. Reading past its end breaks it.
type unpacker struct {
	rest   string
	broken bool
}

// count reads a length, which cannot be more than the bytes that are left.
func (u *unpacker) count() int {
	n, size := binary.Uvarint([]byte(u.rest[:min(len(u.rest), binary.MaxVarintLen32)]))
	if size <= 0 || n > uint64(len(u.rest)-size) {
		u.rest, u.broken = "", true
		return 0
	}
	u.rest = u.rest[size:]
	return int(n)
}

func (u *unpacker) string() (s string) {
	n := u.count()
	s, u.rest = u.rest[:n], u.rest[n:]
	return s
}

func (u *unpacker) strings() []string {
	list := make([]string, u.count())
	for i := range list {
		list[i] = u.string()
	}
	return list
}

// attributes gives r its detection, still packed, and its custom attributes. It
// returns the body of a correlation or a filter.
func (u *unpacker) attributes(r *Rule) (body entry) {
	for range u.count() / 2 {
		key, packed := u.string(), unpacker{rest: u.string()}
		if key == "detection" {
			r.packed = packed.rest
			continue
		}
		e := entry{key, new(yaml.Node)}
		packed.node(e.value, 0)
		if key == "correlation" || key == "filter" {
			body = e
		} else if r.setAttribute(e) != nil {
			u.broken = true
		}
		u.broken = u.broken || packed.broken
	}
	u.broken = u.broken || (r.packed == "") == (body.value == nil)
	return body
}

func (u *unpacker) node(n *yaml.Node, depth int) {
	if u.rest == "" || depth > maxPackedDepth {
		u.broken = true
		return
	}
	kind := u.rest[0]
	switch u.rest = u.rest[1:]; kind {
	case packedText:
		n.Kind, n.Tag, n.Value = yaml.ScalarNode, "!!str", u.string()
		return
	case packedPlain:
		n.Kind, n.Value = yaml.ScalarNode, u.string()
		return
	case packedMap:
		n.Kind = yaml.MappingNode
	default:
		n.Kind = yaml.SequenceNode
	}
	children := make([]yaml.Node, u.count())
	n.Content = make([]*yaml.Node, len(children))
	for i := range children {
		n.Content[i] = &children[i]
		u.node(n.Content[i], depth+1)
	}
}
