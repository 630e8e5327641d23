// Package skills loads the SKILL.md files, in the Agent Skills format, that
// bound and guide an investigation.
//
// A skill applies to the investigation that its metadata.investigation names.
// Its allowed-tools are the only tools that may then be called, its
// metadata.verifiers must all pass, and its body is the guidance that a model
// gets. A skill can narrow permissions and never widen them. Start with [Load].
package skills

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/base/text"
)

// maxSize keeps a skill fit for a prompt and for the first event of a session.
const maxSize = 64 << 10

// Skill is one parsed SKILL.md.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Investigation is the kind that it applies to. Without one it is not used.
	Investigation string `json:"investigation,omitempty"`
	// Tools is nil when the skill sets no limit.
	Tools     []string `json:"tools,omitzero"`
	Verifiers []string `json:"verifiers,omitempty"`
	Guidance  string   `json:"guidance"`
	// Digest is the SHA-256 of the file.
	Digest string `json:"digest"`
	// Source is "built-in", or the path of the file.
	Source string `json:"source"`
	// Ignored lists tools that it asks for and that the skill it overrides lacks.
	Ignored []string `json:"ignored_tools,omitempty"`
}

type frontMatter struct {
	Name          string              `yaml:"name"`
	Description   string              `yaml:"description"`
	License       string              `yaml:"license"`
	Compatibility string              `yaml:"compatibility"`
	Metadata      map[string]nameList `yaml:"metadata"`
	AllowedTools  nameList            `yaml:"allowed-tools"`
}

// nameList is names on one line, or a YAML list of them.
type nameList []string

func (l *nameList) UnmarshalYAML(node *yaml.Node) (err error) {
	items := []string{node.Value}
	if node.Kind != yaml.ScalarNode {
		err = node.Decode(&items)
	}
	*l = names(strings.Join(items, " "))
	return err
}

// layout splits a file into its YAML, from the first line on, and its body.
var layout = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?ms)\A(\s*---[ \t]*\n.*?)^---[ \t]*$(.*)`)
})

// parse reads the SKILL.md of the folder with the given name.
func parse(folder string, r io.Reader) (Skill, error) {
	digest := sha256.New()
	content, err := io.ReadAll(io.LimitReader(text.NewReader(io.TeeReader(r, digest)), maxSize+1))
	if err != nil {
		return Skill{}, err
	}
	if len(content) > maxSize {
		return Skill{}, errors.New("it is larger than the limit of 64 KiB")
	}
	parts := layout().FindSubmatch(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
	if parts == nil {
		return Skill{}, errors.New("it must open with YAML between two --- lines")
	}
	head, body := parts[1], parts[2]
	var front frontMatter
	decoder := yaml.NewDecoder(bytes.NewReader(head))
	decoder.KnownFields(true)
	if err := decoder.Decode(&front); err != nil {
		return Skill{}, errors.New(strings.ReplaceAll(text.Line(err.Error()), "type skills.frontMatter", "the Agent Skills format"))
	}
	if err := front.check(folder); err != nil {
		return Skill{}, err
	}
	skill := Skill{
		Name: front.Name, Description: front.Description, Investigation: strings.Join(front.Metadata["investigation"], " "),
		Verifiers: front.Metadata["verifiers"], Guidance: string(bytes.TrimSpace(body)),
		Digest: fmt.Sprintf("%x", digest.Sum(nil)), Tools: front.AllowedTools,
	}
	return skill, nil
}

func (f frontMatter) check(folder string) error {
	switch {
	case f.Name != folder:
		return fmt.Errorf("its name is %q, and must be the folder's, %q", f.Name, folder)
	case len(f.Name) > 64 || strings.Trim(f.Name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" || strings.Contains("-"+f.Name+"-", "--"):
		return fmt.Errorf("its name %q must be at most 64 lower-case letters, digits and single inner hyphens", f.Name)
	case f.Description == "" || utf8.RuneCountInString(f.Description) > 1024:
		return errors.New("its description must have 1 to 1,024 characters")
	case utf8.RuneCountInString(f.Compatibility) > 500:
		return errors.New("its compatibility must have at most 500 characters")
	}
	return nil
}

// names splits a list as people type it. It never returns nil.
func names(list string) []string {
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}
