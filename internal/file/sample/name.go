package sample

import (
	"path"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const (
	// runnable files run, or mount, when they are opened on Windows or macOS.
	runnable match.Words = " .exe .scr .com .pif .cpl .msi .bat .cmd .ps1 .vbs .vbe .js .jse .wsf .wsh .hta .lnk .jar .reg .chm .xll .iso .img .command "
	// documents are what a reader expects to be sent, and to be safe to open.
	documents match.Words = " .pdf .doc .docx .xls .xlsx .ppt .pptx .rtf .odt .ods .jpg .jpeg .mp3 .mp4 .avi .mov "
	// assets are as safe, but bundlers also wrap them in modules: logo.png.js.
	assets match.Words = " .txt .csv .png .gif .bmp .svg .wav .htm .html .zip .rar "
)

// minPadding is the run of blanks that pushes an extension out of sight.
const minPadding = 5

// nameTraits returns the ways in which a name misleads about its content.
func nameTraits(name, place string, k kind) (traits []trait.Trait) {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	note := func(signal string, weight float64, attack, summary string) {
		traits = append(traits, trait.Trait{
			Signal: signal, Family: "name", Weight: weight, Summary: summary, Attack: []string{attack},
			Observation: trait.Observation{Place: place, Quote: label(name)},
		})
	}
	// Windows drops the dots and spaces that end a name.
	lower := strings.ToLower(strings.TrimRight(name, ". "))
	ext := path.Ext(lower)
	stem := strings.TrimSuffix(lower, ext)
	unpadded := strings.TrimRightFunc(stem, blank)
	shown := path.Ext(strings.TrimRight(unpadded, "._"))

	if strings.ContainsRune(name, '\u202e') {
		note("reversed_name", 0.8, "T1036.002", "The name holds a right-to-left override, which makes its extension read as another.")
	}
	if runnable.Has(ext) && (documents.Has(shown) || assets.Has(shown) && ext != ".js") {
		note("double_extension", 0.7, "T1036.007", "The name poses as a "+shown+" file, but it is opened as "+ext+".")
	}
	if runnable.Has(ext) && len([]rune(stem[len(unpadded):])) >= minPadding {
		note("padded_name", 0.7, "T1036", "The name is padded with blanks, which push its "+ext+" extension out of sight.")
	}
	if k.program && (documents.Has(ext) || assets.Has(ext)) {
		note("disguised_program", 0.7, "T1036.008", "The file is a program, but it is named as a "+ext+" file.")
	}
	return traits
}

// blank includes the Braille and Hangul characters that are drawn as nothing.
func blank(r rune) bool {
	return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '\u2800' || r == '\u3164'
}

// label makes a name safe to show, and keeps the end of a long one.
func label(name string) string {
	const limit = 120
	runes := []rune(text.Line(name))
	switch {
	case len(runes) == 0:
		return "(unnamed)"
	case len(runes) > limit:
		return "…" + string(runes[len(runes)-limit+1:])
	}
	return string(runes)
}
