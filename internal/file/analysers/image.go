package analysers

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
)

// IsMemoryImage reports whether a file is a dump of a machine's memory, given
// its first 4 KiB. A raw dump has no header and is known by its name, unless it
// starts as a format that shares the extension, or as a program in disguise.
func IsMemoryImage(name string, head []byte) bool {
	starts := func(magics ...string) bool {
		return slices.ContainsFunc(magics, func(m string) bool { return bytes.HasPrefix(head, []byte(m)) })
	}
	named := slices.Contains([]string{".dmp", ".mem", ".vmem", ".raw", ".lime"}, strings.ToLower(filepath.Ext(name)))
	switch {
	// Windows crash dumps, LiME, QEMU, and three versions of VMware's saved state.
	case starts("PAGEDUMP", "PAGEDU64", "EMiL\x01\x00\x00\x00", "QEVM\x00", "\xd0\xbe\xd2\xbe", "\xd2\xbe\xd2\xbe", "\xd3\xbe\xd3\xbe"):
		return true
	case starts("\x7fELF"):
		isCore := len(head) > 17 && head[16] == 4 && head[17] == 0
		return isCore && (named || hasHypervisorNote(head))
	}
	return named && bytes.IndexByte(head, 0) >= 0 &&
		!starts("MDMP", "MZ", "PK", "%PDF", "II", "MM", "\xd0\xcf\x11\xe0", "\xd4\xc3\xb2\xa1", "\x1f\x8b")
}

// hasHypervisorNote tells the core file of a machine from that of a process.
func hasHypervisorNote(head []byte) bool {
	return slices.ContainsFunc([]string{"VBCORE", "QEMU", "VMCOREINFO", "Xen"}, func(owner string) bool {
		return bytes.Contains(head, []byte("\x00"+owner+"\x00"))
	})
}
