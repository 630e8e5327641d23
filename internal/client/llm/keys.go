package llm

import (
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

const (
	// Shorter keys are placeholders such as "none", which open servers take.
	// Masking those in a reply would garble ordinary words.
	shortestSecret = 10
	// A server may echo a key cut short or escaped, so pieces are masked too.
	keyPiece   = 12
	quoteLimit = 200
)

// keyring holds the key of every provider that has one set, chosen or not.
type keyring []string

func knownKeys(getenv func(string) string) keyring {
	var keys keyring
	for _, p := range presets() {
		if key := p.key(getenv); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// quote makes a server's words fit for an error: one short line with no key.
func (k keyring) quote(s string) string {
	return text.Clip(text.Line(k.mask(s, 1)), quoteLimit)
}

// mask hides each key of at least shortest bytes, and any long piece of it.
func (k keyring) mask(s string, shortest int) string {
	for _, key := range k {
		if len(key) >= shortest {
			s = maskPieces(s, key)
		}
	}
	return s
}

func maskPieces(s, key string) string {
	size := min(len(key), keyPiece)
	var b strings.Builder
	hidden := 0 // s[:hidden] ends in a piece of the key
	for i := range len(s) {
		if i+size <= len(s) && strings.Contains(key, s[i:i+size]) {
			if i >= hidden {
				b.WriteString("[key]")
			}
			hidden = i + size
		}
		if i >= hidden {
			b.WriteByte(s[i])
		}
	}
	return b.String()
}
