// Package demos holds invented cases, in the layout that evals reads. They are
// what the demo command investigates, and what the fixtures are recorded from.
package demos

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/store/disk"
)

// Default is the case that is shown unless another is named.
const Default = "deployment-regression"

//go:embed cases
var cases embed.FS

// Names lists the cases.
func Names() []string {
	entries, _ := cases.ReadDir("cases") // the compiler has seen to it that it exists
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Demo names a case, and the kind of investigation that it is.
type Demo struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// All describes the cases.
func All() (all []Demo, err error) {
	for _, name := range Names() {
		demo := Demo{Name: name}
		content, err := cases.ReadFile("cases/" + name + "/case.json")
		if err == nil {
			err = json.Unmarshal(content, &demo)
		}
		if err != nil {
			return nil, fmt.Errorf("the demo %s: %w", name, err)
		}
		all = append(all, demo)
	}
	return all, nil
}

// Extract writes a case to dir/<name>, and returns that folder.
func Extract(name, dir string) (string, error) {
	if !slices.Contains(Names(), name) {
		return "", fmt.Errorf("no demo is called %q; there are: %s", name, strings.Join(Names(), ", "))
	}
	return filepath.Join(dir, name), fs.WalkDir(cases, "cases/"+name, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := cases.ReadFile(path)
		if err != nil {
			return err
		}
		return disk.Cache(disk.OS{}, filepath.Join(dir, strings.TrimPrefix(path, "cases/")), bytes.NewReader(content))
	})
}
