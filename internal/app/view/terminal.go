package view

import (
	"cmp"
	"io"
	"os"

	"golang.org/x/term"
)

// A terminal gives its present size, and whether this process may draw on it.
type terminal func() (columns, rows int, ours bool)

// terminalOf returns nil unless w can, and should, show a dashboard.
func terminalOf(w io.Writer, getenv func(string) string) terminal {
	file, ok := w.(*os.File)
	if !ok || getenv("NO_COLOR") != "" || getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) || !takesEscapes(file) {
		return nil
	}
	return func() (int, int, bool) {
		columns, rows, _ := term.GetSize(int(file.Fd())) // a serial line has no size
		return cmp.Or(columns, 80), cmp.Or(rows, 24), inForeground(file)
	}
}
