package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/inputs"
)

const maxConfigBytes = 1 << 20

// configPath returns the config file, and whether the user named it.
func (a *app) configPath() (path string, named bool) {
	if path = cmp.Or(a.config, os.Getenv("CASEBOOK_CONFIG")); path != "" {
		return path, true
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", false
	}
	return filepath.Join(dir, "casebook", "config.yaml"), false
}

// readConfig refuses what it does not understand, since a line that was passed
// over might have been "offline: true".
func (a *app) readConfig() (layer, error) {
	path, named := a.configPath()
	content, err := readSmall(path)
	if !named && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the config file: cannot read %s: %w", path, inputs.Cause(err))
	}
	l := layer{}
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return l, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		root := document.Content[0]
		if root.Kind != yaml.MappingNode && root.Tag != "!!null" {
			return nil, fmt.Errorf("%s must hold lines such as \"provider: ollama\"", path)
		}
		for pair := range slices.Chunk(root.Content, 2) {
			if err := l.add(path, pair[0], pair[1]); err != nil {
				return nil, withHint(fmt.Errorf("%s:%d: %w", path, pair[0].Line, err),
					"a setting has the name of its flag, and docs/configuration.md lists them; keys belong in the environment")
			}
		}
	}
}

func readSmall(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(text.NewReader(f), maxConfigBytes+1))
	if len(content) > maxConfigBytes {
		return "", errors.New("it is over 1 MiB")
	}
	return string(content), err
}

// add takes one line of the config file at path.
func (l layer) add(path string, key, value *yaml.Node) error {
	flag := strings.ReplaceAll(strings.ToLower(key.Value), "_", "-")
	if !slices.ContainsFunc(settings, func(s setting) bool { return s.flag == flag }) {
		return fmt.Errorf("%q is no setting", text.Clip(key.Value, 40))
	}
	if _, twice := l[flag]; twice {
		return fmt.Errorf("%s is set twice", flag)
	}
	items := []*yaml.Node{cmp.Or(value.Alias, value)}
	if items[0].Kind == yaml.SequenceNode {
		items = items[0].Content
	}
	var e entry
	for _, item := range items {
		switch item = cmp.Or(item.Alias, item); {
		case item.Kind != yaml.ScalarNode:
			return fmt.Errorf("%s takes a value or a list of values", flag)
		case item.Tag == "!!null" || item.Value == "":
			continue
		case namesPath(flag):
			e.values = append(e.values, beside(path, item.Value))
		default:
			e.values = append(e.values, item.Value)
		}
		e.origin = fmt.Sprintf("%s:%d", path, key.Line)
	}
	l[flag] = e
	return nil
}

// beside makes a path in the config file mean the same from any working folder.
func beside(config, path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(config), path)
}
