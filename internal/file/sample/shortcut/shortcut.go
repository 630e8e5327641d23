// Package shortcut reads Windows shortcuts, .lnk and .url, and says what a
// double click would start. A shortcut to a program is nothing; one that hands
// an interpreter a command, and hides it, is not. The first 16 MiB are read.
package shortcut

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/script"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const (
	maxSize = 16 << 20
	// padding is the run of blanks that pushes a command out of the Properties box.
	padding = 64
	// slack is what honest writers may leave after the last block.
	slack = 1024

	interpreters = "powershell pwsh cmd mshta wscript cscript rundll32 regsvr32 certutil bitsadmin msiexec forfiles conhost wmic curl"
	documents    = ".pdf .doc .docx .xls .xlsx .txt .jpg .png .rtf"
	viewers      = "winword excel acrord32 acrobat msedge wordpad notepad wordicon xlicons"
	runnable     = ".exe .scr .bat .cmd .js .vbs .wsf .hta .lnk .msi .cpl .ps1 .dll .zip"
)

var (
	runsCommand = notebook.Signal{Name: "shortcut_command", Family: "shortcut", Weight: 0.2, Attack: "T1204.002", Summary: "The shortcut hands a command to an interpreter."}
	fetches     = notebook.Signal{Name: "shortcut_download", Family: "shortcut", Weight: 0.65, Attack: "T1204.002 T1105", Summary: "The shortcut's command downloads something."}
	disguised   = notebook.Signal{Name: "shortcut_disguise", Family: "shortcut", Weight: 0.65, Attack: "T1027.012", Summary: "The shortcut looks like a document but starts an interpreter."}
	padded      = notebook.Signal{Name: "shortcut_padding", Family: "shortcut", Weight: 0.65, Attack: "T1027.010", Summary: "Blanks push the shortcut's command out of sight."}
	appended    = notebook.Signal{Name: "shortcut_payload", Family: "shortcut", Weight: 0.5, Attack: "T1027.009", Summary: "Data follows the end of the shortcut."}
	remoteFile  = notebook.Signal{Name: "shortcut_remote_file", Family: "shortcut", Weight: 0.6, Attack: "T1204.002", Summary: "The shortcut starts a file from a server outside the local network."}
	remoteIcon  = notebook.Signal{Name: "shortcut_remote_icon", Family: "shortcut", Weight: 0.5, Attack: "T1187", Summary: "The icon is on an outside share, to which Windows offers the user's credentials."}
)

// Recognise reports whether a file that starts with head is a shortcut.
func Recognise(name string, head []byte) bool {
	if bytes.HasPrefix(head, []byte(linkMagic)) {
		return true
	}
	lower := strings.TrimSpace(strings.ToLower(notebook.Text(head)))
	return strings.Contains(lower, "[internetshortcut]") && (lower[0] == '[' || strings.EqualFold(path.Ext(name), ".url"))
}

// Analyse says what the shortcut in p would start.
func Analyse(ctx context.Context, p trait.Part) trait.Notes {
	book := notebook.New(p)
	data := book.Content(maxSize)
	if !bytes.HasPrefix(data, []byte(linkMagic)) {
		internetShortcut(book, notebook.Text(data))
		return book.Notes()
	}
	l, whole := parseLink(data)
	if !whole {
		book.Gap("", "the shortcut is cut off")
	}
	command := l.target + " " + strings.TrimSpace(l.arguments)
	conduct := script.Inspect(ctx, book, "!command", command)
	if l.arguments != "" && among(interpreters, stem(l.target)) {
		book.Trait(runsCommand, "", command)
		book.Indicators("", l.arguments, true)
		if conduct.Downloads {
			book.Trait(fetches, "", command)
		}
		if among(documents, extension(l.icon)) || among(viewers, stem(l.icon)) || among(documents, extension(stem(p.Name))) {
			book.Trait(disguised, "", fmt.Sprintf("%s, with the icon %q, runs %s", p.Name, l.icon, command))
		}
	}
	if blanks := len(l.arguments) - len(strings.Join(strings.Fields(l.arguments), " ")); blanks >= padding {
		book.Trait(padded, "", fmt.Sprintf("%d blanks in %s", blanks, command))
	}
	if len(bytes.Trim(l.rest, "\x00")) > slack {
		book.Trait(appended, "", fmt.Sprintf("%d bytes", len(l.rest)))
		book.Nested("appended", bytes.NewReader(l.rest))
	}
	remote(book, "", l.target, l.icon)
	return book.Notes()
}

func internetShortcut(book *notebook.Book, source string) {
	n := 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)) {
		n++
		key, value, _ := strings.Cut(line, "=")
		spot, value := fmt.Sprintf(":%d", n), strings.TrimSpace(value)
		switch strings.ToLower(strings.TrimSpace(key)) {
		case "url":
			book.Target(spot, value)
			remote(book, spot, value, "")
		case "iconfile":
			remote(book, spot, "", value)
		}
	}
}

func remote(book *notebook.Book, spot, target, icon string) {
	if host := script.OutsideShare(target); host != "" && among(runnable, extension(target)) {
		book.Trait(remoteFile, spot, target)
		book.Target(spot, host)
	}
	if host := script.OutsideShare(icon); host != "" {
		book.Trait(remoteIcon, spot, icon)
		book.Target(spot, host)
	}
}

func among(words, word string) bool { return slices.Contains(strings.Fields(words), word) }

func base(file string) string { return path.Base(strings.ToLower(strings.ReplaceAll(file, `\`, "/"))) }

func extension(file string) string { return path.Ext(base(file)) }

func stem(file string) string { return strings.TrimSuffix(base(file), extension(file)) }
