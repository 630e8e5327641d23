package state

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

// MaxBytes is the most that one input may hold.
const MaxBytes = 128 << 20

// preamble is how many lines of prompts and titles may stand above the output.
const preamble = 5

type format int

const (
	unknown format = iota
	asText
	asJSON
	asYAML
)

var (
	apiVersion   = text.Pattern(`\bapiVersion["']?\s*:\s*["']?(v1|apps/v1|batch/v1|events\.k8s\.io/v1)["',\s]`)
	jsonStart    = text.Pattern(`^(\[\s*)?(\{\s*("(apiVersion|kind|items|metadata|spec|status)"|$)|$)`)
	yamlStart    = text.Pattern(`^(- )?["']?(apiVersion|kind|items|metadata|spec|status)["']?:`)
	describedKey = text.Pattern(`(?m)^\s*(Namespace|Roles|Labels):\s`)
	colour       = text.Pattern("\x1b\\[[0-9;]*m")
	namespaceArg = text.Pattern(`\bkubectl\b.* (?:-n|--namespace)[ =]?([a-z0-9][a-z0-9-]*)`)
)

// Recognise reports whether a file that begins with head is one that Read reads.
func Recognise(head []byte) bool {
	decoded, _ := io.ReadAll(text.NewReader(bytes.NewReader(head))) // a cut character is no matter
	form, _ := sniff(tidy(decoded))
	return form != unknown
}

// Read reads one input. The name is used for citations alone.
func Read(name string, r io.Reader) (*State, error) {
	data, err := io.ReadAll(io.LimitReader(text.NewReader(r), MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("larger than %d MiB: save one namespace or one kind of object to a file", MaxBytes>>20)
	}
	data = tidy(data)
	f := &file{name: name}
	switch form, start := sniff(data); form {
	case asJSON:
		err = f.readJSON(data, start)
	case asYAML:
		err = f.readYAML(data, start)
	case asText:
		err = f.readText(data)
	}
	if err != nil {
		return nil, err
	}
	if !f.understood {
		return nil, errors.New("found no Kubernetes objects: give the output of kubectl get, describe or cluster-info dump")
	}
	return &f.State, nil
}

// tidy undoes what terminals, editors and chat tools do to text.
func tidy(data []byte) []byte {
	if bytes.IndexByte(data, '\x1b') >= 0 {
		data = colour().ReplaceAll(data, nil)
	}
	for _, swap := range [][2]string{{"\r\n", "\n"}, {"\r", "\n"}, {"\u00a0", " "}, {"\ufeff", ""}} {
		if bytes.Contains(data, []byte(swap[0])) {
			data = bytes.ReplaceAll(data, []byte(swap[0]), []byte(swap[1]))
		}
	}
	return data
}

// sniff returns the format of data and the offset of the line where it begins.
func sniff(data []byte) (form format, offset int) {
	head := string(data[:min(len(data), 64<<10)])
	passed, heading := 0, false
	for raw := range strings.Lines(head) {
		line, rest := strings.TrimSpace(raw), head[offset:]
		switch {
		case line == "" || line == "---":
		case line[0] == '#':
			heading = true
		case heading && strings.HasPrefix(line, "```"):
			return unknown, 0 // a runbook with an example in it
		case strings.HasPrefix(line, logsStart), jsonStart().MatchString(line) && apiVersion().MatchString(rest):
			return asJSON, offset
		case yamlStart().MatchString(raw) && apiVersion().MatchString(rest):
			return asYAML, offset
		case startsDescription(line) && describedKey().MatchString(rest[:min(len(rest), 1024)]),
			parseHeader(line) != nil, eventRow().MatchString(line), startsKubeUnit(line):
			return asText, offset
		default:
			if passed++; passed > preamble {
				return unknown, 0
			}
		}
		offset += len(raw)
	}
	return unknown, 0
}

// readText reads tables, descriptions and the status of units, in any mixture.
func (f *file) readText(data []byte) error {
	var current interface {
		// take reports whether the line belongs to this part of the file.
		take(line string, number int) bool
		end() error
	} = &listing{file: f}
	number := 0
	for raw := range bytes.Lines(data) {
		number++
		line := strings.TrimRight(string(raw), " \t\n")
		if current.take(line, number) {
			continue
		}
		if err := current.end(); err != nil {
			return err
		}
		switch trimmed := strings.TrimSpace(line); {
		case startsDescription(trimmed):
			current = newDescription(f, line, number)
		case unitLine().MatchString(trimmed):
			current = newUnitStatus(f, trimmed, number)
		default:
			current = newListing(f, trimmed, number)
		}
	}
	return current.end()
}

// startsPart reports whether a line begins another command or its output.
func startsPart(line string) bool {
	return startsDescription(line) || parseHeader(line) != nil || isCommand(line) ||
		strings.Contains(line, ".service") && unitLine().MatchString(line)
}

var commandLine = text.Pattern(`^(.{0,80}[$#%>❯+] ?)?kubectl `)

func isCommand(line string) bool {
	return strings.Contains(line, "kubectl ") && commandLine().MatchString(line)
}
