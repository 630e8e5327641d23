package notebook

import (
	"bytes"
	"io"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

// Text decodes data as UTF-8, or as UTF-16 where a byte order mark says so.
func Text(data []byte) string {
	decoded, _ := io.ReadAll(text.NewReader(bytes.NewReader(data))) // bad bytes are replaced, not refused
	return string(decoded)
}

// Wide decodes the UTF-16 of Windows' structures, without its terminator.
func Wide(data []byte) string {
	return strings.TrimRight(Text(append([]byte{0xff, 0xfe}, data...)), "\x00")
}
