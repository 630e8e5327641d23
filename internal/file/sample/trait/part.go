package trait

import (
	"io"
	"strings"
)

// Part is a sample, or something found inside one, as an analyser is given it.
type Part struct {
	// Name is the name that it claims, and Place where it is.
	Name, Place string
	Content     *io.SectionReader
	// Nested has something found inside analysed in its turn, as Place!name,
	// within the limits on depth and size. It reads content before it returns.
	Nested func(name string, content io.Reader)
}

// Decoded is text that was decoded from the part around it. Its type needs no telling.
type Decoded struct{ *strings.Reader }

// Unopened is the content of a member of which only the name is known. Reading
// it fails with the reason, which becomes the gap.
type Unopened string

func (u Unopened) Read([]byte) (int, error) { return 0, u }

func (u Unopened) Error() string { return string(u) }
