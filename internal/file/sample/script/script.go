// Package script reads scripts and web pages as text, and never runs them:
// PowerShell, batch, shell, JScript, VBScript, HTA, Python, PHP and HTML.
//
// What installers and administrators also do weighs little, and shares one
// family. What weighs is doing it in hiding. Encoded layers are decoded four
// deep, and the first 16 MiB of a file are read.
package script

import (
	"bytes"
	"context"
	"path"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/read/unpack"
)

const (
	maxSize = 16 << 20

	extensions = " .ps1 .psm1 .bat .cmd .sh .bash .zsh .command .js .jse .mjs .vbs .vbe .wsf .hta .sct .py .pyw .html .htm .shtml .xhtml .svg" +
		" .cjs .pl .rb" + served
	// A page that a server runs has code outside its script elements.
	served = " .php .phtml .asp .aspx .jsp "
	// Prose quotes commands, so only its very start can make it a script.
	prose = " .md .markdown .rst .adoc "
)

var (
	markup  = match.Lazy(`(?is)^\s*(<\?xml.*?\?>\s*|<!--.*?-->\s*)*<(!doctype (html|svg)|html|head|body|script|svg|hta:|job|package|scriptlet|form|meta|iframe)\b`)
	opening = match.Lazy(`(?i)^\s*(#! ?/|<\?php|@echo off|#@~\^|(cmd(\.exe)? /c )?(powershell|pwsh)(\.exe)? +[-/]|(bash|sh) -[ci] |(curl|wget) +(-|http)|mshta |certutil |iex\b|invoke-expression|param ?\(|\$\w+ ?= ?|on error resume next)`)
	command = match.Lazy(`(?im)^(echo +\S+ *\| *base64 +(-d|--decode) *\| *(ba)?sh\b|exec\(base64\.|set \w+ ?= ?(wscript\.)?createobject\(|(var )?\w+ ?= ?new activexobject\(|\(?new-object |(iex|invoke-expression) ?\(|powershell(\.exe)? +-)`)
)

// Recognise reports whether a file that starts with head is a script or a page.
func Recognise(name string, head []byte) bool {
	source, ext := notebook.Text(head), " "+strings.ToLower(path.Ext(name))+" "
	named := strings.Contains(extensions, ext)
	if strings.Contains(source[:min(len(source), 64)], "\x00") {
		return named // interpreters pass over zeros
	}
	if strings.Contains(prose, ext) {
		return strings.HasPrefix(source, "#!")
	}
	return named || opening().MatchString(source) || markup().MatchString(source) || command().MatchString(source)
}

// IsPage reports whether a file is markup, of which only the code is judged as a script.
func IsPage(name string, head []byte) bool {
	ext := strings.ToLower(path.Ext(name))
	return strings.HasSuffix(ext, "html") || ext == ".htm" || markup().MatchString(notebook.Text(head))
}

// Analyse says what the script or page in p would do.
func Analyse(ctx context.Context, p trait.Part) trait.Notes {
	book := notebook.New(p)
	source := notebook.Text(book.Content(maxSize))
	if strings.HasPrefix(source, "#@~^") {
		book.Trait(scriptEncoder, ":1", source[:min(len(source), 40)])
		book.Gap("", "it is scrambled with Microsoft's Script Encoder")
	}
	ext := strings.ToLower(path.Ext(p.Name))
	s := scanner{book: book, budget: maxDecoded}
	if IsPage(p.Name, []byte(source[:min(len(source), 8<<10)])) {
		if code := s.page("", source); !strings.Contains(served, " "+ext+" ") {
			source = code
		}
	}
	s.scan(ctx, "", source, 0)
	return book.Notes()
}

// Conduct is what a piece of code was seen to do, in any of its layers.
type Conduct struct{ Downloads, Runs bool }

// Inspect notes the traits of code that another format carries at spot, such as
// a macro or a shortcut's command line.
func Inspect(ctx context.Context, book *notebook.Book, spot, code string) Conduct {
	s := scanner{book: book, budget: maxDecoded}
	s.scan(ctx, spot, code, 0)
	return s.conduct
}

// packaged reports whether data starts as a program, an archive or a document.
func packaged(data []byte) bool {
	compression, codec := unpack.Detect(data)
	return program(data) || bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("%PDF-")) ||
		bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) || bytes.HasPrefix(data, []byte("Rar!\x1a")) ||
		bytes.HasPrefix(data, []byte("7z\xbc\xaf")) || bytes.HasPrefix(data, []byte("MSCF\x00")) ||
		bytes.HasPrefix(data, []byte("L\x00\x00\x00\x01\x14\x02\x00")) || len(data) > 262 && string(data[257:262]) == "ustar" ||
		codec != nil && compression != "gzip" || // whose mark is too short to go by, and which inflate tries
		len(data) > 0x8006 && string(data[0x8001:0x8006]) == "CD001"
}

func program(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\x7fELF")) ||
		bytes.HasPrefix(data, []byte("MZ")) && bytes.Contains(data[:min(len(data), 1024)], []byte("PE\x00\x00"))
}
