package sample

import (
	"bytes"
	"cmp"
	"io"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/casebook/casebook/internal/file/sample/archive"
	"github.com/casebook/casebook/internal/file/sample/mail"
	"github.com/casebook/casebook/internal/file/sample/program"
	"github.com/casebook/casebook/internal/file/sample/script"
)

const (
	headSize    = 8 << 10
	unknownMIME = "application/octet-stream"
	discMIME    = "application/x-iso9660-image"
	mailMIME    = "message/rfc822"
)

// A kind is the real type of some content.
type kind struct {
	mime, description   string
	head                []byte
	program, disc, text bool
	// closed is set for a container that no analyser here opens.
	closed bool
}

// closedKinds are containers, known by a magic at an offset. One that is
// negative counts from the end.
var closedKinds = [...]struct {
	offset                   int64
	magic, mime, description string
}{
	{0, "MSCF\x00\x00\x00\x00", "application/vnd.ms-cab-compressed", "cabinet archive"},
	{0, "ITSF\x03\x00", "application/vnd.ms-htmlhelp", "compiled HTML help"},
	{0, "\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d", "application/onenote", "OneNote section"},
	{0, "MSWIM\x00", "application/x-ms-wim", "Windows image"},
	{0, "vhdxfile", "application/x-vhdx", "virtual disk"},
	{0, "hsqs", "application/x-squashfs", "SquashFS image"},
	{0, "xar!\x00", "application/x-xar", "XAR archive"},
	{0, "\xed\xab\xee\xdb", "application/x-rpm", "RPM package"},
	{0, "LZIP\x01", "application/lzip", "lzip stream"},
	{0, "\x04\x22\x4d\x18", "application/x-lz4", "LZ4 stream"},
	{0, "\x1f\x9d", "application/x-compress", "compress stream"},
	{0, "\x78\x9f\x3e\x22", "application/vnd.ms-tnef", "TNEF mail attachment"},
	{2, "-lh5-", "application/x-lzh-compressed", "LHA archive"},
	{7, "**ACE**", "application/x-ace-compressed", "ACE archive"},
	{4, "\xef\xbe\xad\xdeNullsoft", "application/x-nsis", "NSIS installer's payload"},
	{54, "FAT12   ", "application/x-raw-disk-image", "disk image"},
	{54, "FAT16   ", "application/x-raw-disk-image", "disk image"},
	{82, "FAT32   ", "application/x-raw-disk-image", "disk image"},
	{0x8001, "BEA01\x01", "application/x-udf-image", "UDF disc image"},
	{-512, "conectix", "application/x-vhd", "virtual disk"},
	{-512, "koly\x00", "application/x-apple-diskimage", "Apple disk image"},
}

// inertKinds are common types that package mimetype does not know.
var inertKinds = [...]struct {
	magic, mime, description string
}{
	{"\xde\x12\x04\x95", "application/x-gettext-translation", "message catalogue"},
	{"\x00\x00\x00\x01Bud1", "application/x-apple-ds-store", "Finder settings"},
	{"\x00\x05\x16\x07\x00\x02", "application/applefile", "AppleDouble attributes"},
	{"\x00\x01\x00\x00\x00", "font/ttf", "TTF file"},
	{"\x76\x2f\x31\x01", "image/x-exr", "OpenEXR image"},
}

func kindOf(content *io.SectionReader) kind {
	k := kind{head: bytesAt(content, 0, headSize)}
	if len(k.head) == 0 {
		return kind{mime: "application/x-empty", description: "empty file"}
	}
	detected := mimetype.Detect(k.head)
	k.mime, _, _ = strings.Cut(detected.String(), ";")
	for t := detected; t != nil; t = t.Parent() {
		k.text = k.text || t.Is("text/plain")
	}
	k.program, k.disc = program.Recognise("", k.head), archive.IsDisc(content)
	if k.disc && !k.program {
		k.mime = discMIME
	}
	if strings.HasPrefix(k.mime, "text/") && mail.Recognise("", k.head) {
		k.mime = mailMIME // whichever field its header starts with
	}
	k.description = cmp.Or(describe(k.mime), strings.ToUpper(strings.TrimPrefix(detected.Extension(), ".")), "binary")
	if describe(k.mime) == "" {
		k.description += " file"
	}
	if k.mime == "text/plain" && script.Recognise("", k.head) {
		k.description = "script"
	}
	for _, inert := range inertKinds {
		if k.mime == unknownMIME && bytes.HasPrefix(k.head, []byte(inert.magic)) {
			k.mime, k.description = inert.mime, inert.description
		}
	}
	k.closed = k.mime == "application/x-cpio"
	for _, c := range closedKinds {
		found := k.head[min(max(c.offset, 0), int64(len(k.head))):]
		if c.offset < 0 {
			found = bytesAt(content, content.Size()+c.offset, len(c.magic))
		} else if c.offset >= headSize {
			found = bytesAt(content, c.offset, len(c.magic))
		}
		if bytes.HasPrefix(found, []byte(c.magic)) {
			k.closed = true
			if !k.program {
				k.mime, k.description = c.mime, c.description
			}
			break
		}
	}
	return k
}

// bytesAt returns up to n bytes. A failed read is left for the pass over the
// whole content to report.
func bytesAt(content *io.SectionReader, offset int64, n int) []byte {
	b := make([]byte, min(int64(n), content.Size()))
	n, _ = content.ReadAt(b, offset)
	return b[:n]
}

// describe words the types whose usual extension says too little.
func describe(mime string) string {
	switch mime {
	case unknownMIME:
		return "data of unknown type"
	case "application/vnd.microsoft.portable-executable":
		return "Windows PE program or library"
	case "application/x-elf", "application/x-executable", "application/x-sharedlib", "application/x-object":
		return "ELF program or library"
	case "application/x-mach-binary":
		return "Mach-O program or library"
	case "application/x-ole-storage":
		return "OLE compound file"
	case "application/x-ms-shortcut":
		return "Windows shortcut"
	case "application/pdf":
		return "PDF document"
	case "application/zip":
		return "zip archive"
	case "application/x-7z-compressed":
		return "7-Zip archive"
	case "application/vnd.rar", "application/x-rar-compressed":
		return "RAR archive"
	case discMIME:
		return "ISO disc image"
	case "application/x-tar":
		return "tar archive"
	case "application/gzip":
		return "gzip stream"
	case mailMIME, "application/vnd.ms-outlook":
		return "mail message"
	case "text/plain":
		return "plain text"
	case "text/x-shellscript":
		return "shell script"
	case "text/x-python":
		return "Python script"
	}
	return ""
}
