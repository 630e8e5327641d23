package detect

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"sync"
)

// BuiltInDigest returns a digest of the built-in rules, without compiling them.
func BuiltInDigest() string { return builtInDigest() }

var builtInDigest = sync.OnceValue(func() string {
	h := sha256.New()
	_ = fs.WalkDir(builtInRules, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := builtInRules.ReadFile(path) // a folder has none
		fmt.Fprintf(h, "%s %d %s", path, len(content), content)
		return nil
	})
	return fmt.Sprintf("%x", h.Sum(nil))
})
