// Package eicar recognises the standard anti-virus test file. It knows the
// string by its hash, so that scanners leave this program alone.
package eicar

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
)

// A test file is the string, and white space up to 128 characters in all.
const (
	digest  = "275a021bbfb6489e54d471899f7db9d1663fc695ec2fe2a2c4538aabf651fd0f"
	length  = 68
	longest = 128
)

var (
	whole  = notebook.NewSignal("eicar_test_file", "signature", 1, "", "The EICAR test file was found, which is harmless and which scanners agree to treat as malware.")
	prefix = notebook.NewSignal("eicar_prefix", "signature", 0.5, "", "It starts as the EICAR test file does, but holds more than that file may.")
)

// Note reports whether data starts with the string, as an editor or a shell may
// have saved it, and notes that at spot.
func Note(book *notebook.Book, spot string, data []byte) bool {
	s := notebook.Text(data[:min(len(data), 4*longest)])
	if sum := sha256.Sum256([]byte(s[:min(len(s), length)])); hex.EncodeToString(sum[:]) != digest {
		return false
	}
	signal := whole
	if len(s) > longest || strings.Trim(s[length:], " \t\r\n\x1a") != "" {
		signal = prefix
	}
	book.Trait(signal, spot, s[28:62])
	return true
}
