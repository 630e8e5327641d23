package view

import (
	"os"

	"golang.org/x/sys/windows"
)

// takesEscapes asks the console to heed escape sequences, which old ones cannot.
func takesEscapes(file *os.File) bool {
	console, mode := windows.Handle(file.Fd()), uint32(0)
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

func inForeground(*os.File) bool { return true }
