package tools

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/casebook/casebook/internal/file/sample/mail"
	"github.com/casebook/casebook/internal/store/inputs"
)

// OnlySamples reports whether there is no log to read, because every path is a mail,
// a program or a document. Those are for the triage of a file.
func (o Options) OnlySamples() bool {
	return o.Pasted == nil && len(o.Paths) > 0 && !slices.ContainsFunc(o.Paths, func(path string) bool { return !isSample(path) })
}

// runnable has the extensions of the scripts and documents that their first bytes do not give away.
var runnable = strings.Fields(".bat .cmd .docm .hta .iso .js .jse .one .ps1 .psm1 .vbe .vbs .wsf .xlsm")

// isSample leaves out archives and spreadsheets, which are more often logs.
func isSample(path string) bool {
	f, _, err := inputs.OpenRegular(path)
	if err != nil {
		return false // a folder, or an error that NewRequest or the scan will report
	}
	defer f.Close()
	if slices.Contains(runnable, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	head, _ := io.ReadAll(io.LimitReader(f, 8<<10))
	detected := mimetype.Detect(head)
	for kind := detected; kind != nil; kind = kind.Parent() {
		switch name, _, _ := strings.Cut(kind.String(), ";"); name {
		case "application/vnd.microsoft.portable-executable", "application/x-elf", "application/x-mach-binary", "application/x-ms-shortcut",
			"application/x-ms-installer", "application/java-archive", "application/vnd.android.package-archive", "text/x-shellscript",
			"text/x-python", "text/x-perl", "text/x-php", "application/vnd.ms-outlook", "message/rfc822", "application/pdf", "text/rtf", "application/msword",
			"application/vnd.openxmlformats-officedocument.wordprocessingml.document":
			return true
		case "text/plain":
			return mail.Recognise("", head)
		}
	}
	return false
}
