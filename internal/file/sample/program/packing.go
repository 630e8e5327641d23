package program

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/trait"
)

const (
	// Compiled code stays under about 6.9 bits a byte.
	packedEntropy = 7.2
	// A packer's stub imports little more than what loads the real imports.
	stubImports = 12
)

// packing returns the signs that the real code is hidden. They are one family,
// since a packer leaves several at once.
func (img *image) packing(place string, head []byte) (traits []trait.Trait) {
	note := func(signal string, weight float64, offset int64, quote, summary string) {
		traits = append(traits, trait.Trait{
			Signal: signal, Family: "packing", Weight: weight, Summary: summary, Attack: []string{"T1027.002"},
			Observation: trait.Observation{Place: fmt.Sprintf("%s@%#x", place, offset), Quote: quote},
		})
	}
	if at := bytes.Index(head, []byte("UPX!")); at >= 0 {
		note("known_packer", 0.5, int64(at), "UPX!", "The program bears the mark of the packer UPX, which hides its real code.")
	}
	for _, s := range img.sections {
		quote := fmt.Sprintf("%s: %s, %d bytes, entropy %.2f", s.name, s.access(), s.size, s.entropy)
		if name := packer(s.name); name != "" {
			note("known_packer", 0.5, s.offset, quote, "A section is named as the packer "+name+" names them, which hides the real code.")
		}
		random := s.executable && s.entropy >= packedEntropy
		switch starts := img.entry != 0 && img.entry >= s.address && img.entry-s.address < s.memory; {
		case random && (s.writable || img.unpacksItself()):
			note("packed_code", 0.6, s.offset, quote, "The code looks compressed or encrypted, and the program is laid out to unpack it when run.")
		case random:
			note("random_code", 0.3, s.offset, quote, "A section of code looks compressed or encrypted, though embedded data can look the same.")
		case s.executable && s.writable:
			note("writable_code", 0.3, s.offset, quote, "A section is both writable and executable, so the program can rewrite its own code.")
		case starts && !s.executable:
			note("entry_outside_code", 0.3, s.offset, quote, "The program starts in a section that is not marked as code.")
		}
	}
	return traits
}

// unpacksItself reports whether there is room to unpack into, or only a stub's
// imports. .NET and static programs import little, and keep data beside code.
func (img *image) unpacksItself() bool {
	return img.Format == "PE" && !img.DotNet && len(img.imports) < stubImports ||
		slices.ContainsFunc(img.sections, func(s section) bool { return s.executable && s.size == 0 && s.memory > 0 })
}

func packer(section string) string {
	switch strings.ToLower(strings.Trim(section, "._0123456789")) {
	case "upx":
		return "UPX"
	case "aspack":
		return "ASPack"
	case "mpress":
		return "MPRESS"
	case "themida", "winlice":
		return "Themida"
	case "vmp":
		return "VMProtect"
	case "enigma":
		return "Enigma"
	case "petite":
		return "Petite"
	case "nsp":
		return "NsPack"
	case "pec":
		return "PECompact"
	}
	return ""
}
