package detect

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"sync"

	"github.com/casebook/casebook/internal/alert/sigma"

	"github.com/casebook/casebook/internal/alert/activity"
)

// BuiltInRules returns the rules that every scan runs.
func BuiltInRules() ([]*sigma.Rule, error) {
	var loader sigma.Loader
	err := loadBuiltIn(&loader, "rules")
	engine, _ := loader.Compile()
	return engine.Rules(), err
}

// BuiltInDigest returns a digest of the built-in rules, without compiling them.
func BuiltInDigest() string { return builtInDigest() }

var builtInDigest = sync.OnceValue(func() string {
	h := sha256.New()
	for _, files := range []fs.FS{builtInRules, activity.Tables()} {
		_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error {
			content, _ := fs.ReadFile(files, path) // a folder has none
			fmt.Fprintf(h, "%s %d %s", path, len(content), content)
			return nil
		})
	}
	return fmt.Sprintf("%x", h.Sum(nil))
})
