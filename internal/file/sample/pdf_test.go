package sample_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/casebook/casebook/internal/dev/sampletest" //nolint:revive // the builders read as prose
)

func stream(entries string, data []byte) string {
	data = deflated(data)
	return fmt.Sprintf("<< %s /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream", entries, len(data), data)
}

func carrying(f File) File {
	return PDF("a.pdf", "/Names << /EmbeddedFiles << /Names [(a) << /Type /Filespec /F ("+f.Name+") /EF << /F 4 0 R >> >>] >> >>",
		stream("/Type /EmbeddedFile", f.Data))
}

func pdfDocuments() map[string]outcome {
	opening := func(action string) File { return PDF("a.pdf", "/OpenAction "+action) }
	return map[string]outcome{
		"a first page":     {opening("[3 0 R /Fit]"), "", ""},
		"words":            {PDF("a.pdf", "/Title (/OpenAction << /JS \\(x\\) >>)"), "", ""},
		"a form's sums":    {PDF("a.pdf", "", "<< /AA << /K << /S /JavaScript /JS (AFNumber_Keystroke) >> >> >>"), "pdf_javascript", ""},
		"down a chain":     {opening("<< /S /GoTo /Next << /S /JavaScript /JS <31> >> >>"), "pdf_javascript_on_open", ""},
		"an object stream": {PDF("a.pdf", "/OpenAction 9 0 R", stream("/Type /ObjStm /N 1 /First 4", []byte("9 0 << /JS (1) >>"))), "pdf_javascript_on_open", ""},
		"an escaped name":  {PDF("a.pdf", "", "<< /J#53 (1) >>"), "pdf_obfuscated_name", ""},
		"XFA":              {PDF("a.pdf", "/AcroForm << /XFA [(template) 4 0 R] >>", stream("", []byte("<script>unescape('%u9090')</script>"))), "pdf_dangerous_javascript", ""},
		"a program":        {opening("<< /S /Launch /F (calc.exe) >>"), "pdf_launch", ""},
		"a sister manual":  {opening("<< /S /Launch /F (part2.pdf) >>"), "", ""},
		"an outside share": {opening(`<< /S /GoToR /F (\\\\203.0.113.9\\a) >>`), "pdf_remote_share", ""},
		"an attachment":    {carrying(EICAR()), "eicar_test_file", ""},
		"cut off":          {cut(PDF("a.pdf", "")), "", "cut off"},
	}
}

func TestPDFs(t *testing.T) { check(t, pdfDocuments()) }

func encrypted(tb testing.TB, f File, cipher, password, streams string) File {
	return made(tb, "qpdf --allow-weak-crypto --object-streams="+streams+" @options a.pdf out.pdf", f,
		file("options", []byte("--encrypt\n"+password+"\nowner\n"+strings.ReplaceAll(cipher, " ", "\n")+"\n--\n")))
}

func TestEncryptedPDFs(t *testing.T) {
	outcomes := map[string]outcome{}
	for _, cipher := range []string{"40", "128", "128 --force-V4", "128 --use-aes=y --cleartext-metadata", "256 --force-R5", "256"} {
		outcomes[cipher] = outcome{encrypted(t, carrying(DisguisedProgram()), cipher, "", "disable"), "double_extension", ""}
		outcomes[cipher+", in object streams"] = outcome{encrypted(t, carrying(DisguisedProgram()), cipher, "", "generate"), "double_extension", ""}
		outcomes[cipher+", with a password"] = outcome{encrypted(t, carrying(DisguisedProgram()), cipher, "secret", "generate"), "pdf_embedded_file", "encrypted"}
	}
	check(t, outcomes)
}
