package server

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// repeatHours is the least time for which a start is known for a repeat.
const repeatHours = 48

// repeatKey is equal for two requests only if one caller sent the same content
// under the same Idempotency-Key, so a key that is used again loses nothing. It
// is empty for a request without that header.
func (c *call) repeatKey(body any, uploads ...string) (string, error) {
	given := c.Header.Get("Idempotency-Key")
	if given == "" {
		return "", nil
	}
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode([]any{c.caller.Name, given, body}); err != nil {
		return "", err
	}
	for _, kept := range uploads {
		f, err := os.Open(kept)
		if err != nil {
			return "", err
		}
		size, err := io.Copy(sum, f)
		if _ = f.Close(); err != nil {
			return "", err
		}
		fmt.Fprintf(sum, "%q %d\n", filepath.Base(kept), size)
	}
	return fmt.Sprintf("request %x", sum.Sum(nil)), nil
}

// keyLocks makes requests with one key take turns.
type keyLocks [64]sync.Mutex

func (l *keyLocks) lock(key string) (unlock func()) {
	turn := &l[crc32.ChecksumIEEE([]byte(key))%uint32(len(l))]
	turn.Lock()
	return turn.Unlock
}
