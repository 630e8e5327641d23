package sample_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"testing"

	. "github.com/casebook/casebook/internal/dev/sampletest" //nolint:revive // the builders read as prose
	"github.com/casebook/casebook/internal/dev/testenv"
)

func related(kind, target string) File {
	return Document("a.docx", "", Text("word/_rels/settings.xml.rels",
		`<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r1" `+
			`Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/`+kind+`" Target="`+target+`" TargetMode="External"/></Relationships>`))
}

func withMacros(lines ...string) File { return Compound("a.doc", Macros("Macros/VBA", lines...)...) }

func deflated(data []byte) []byte {
	var out bytes.Buffer
	z := zlib.NewWriter(&out)
	_, _ = z.Write(data)
	z.Close()
	return out.Bytes()
}

func counted(data string) []byte { return packed(uint32(len(data)), data) }

// wrapped is a file as the Object Packager keeps it.
func wrapped(f File) string {
	return string(packed(uint16(2), "Report\x00C:\\a\x00", uint32(3<<16), counted(`C:\Temp\`+f.Name+"\x00"), counted(string(f.Data))))
}

func richText(body string) File { return Text("a.rtf", `{\rtf1\ansi `+body+`}`) }

func officeDocuments() map[string]outcome {
	const template, opens, end = "https://files.example/t.dotm", "Private Sub Document_Open()", "End Sub"
	project := Compound("", Macros("VBA", opens, end)...).Data
	workbook := func(records ...any) File { return Compound("a.xls", file("Workbook", packed(records...))) }
	macroSheet := packed(uint16(0x85), uint16(9), "\x00\x00\x00\x00\x02\x01\x01\x00M")
	object := hex.EncodeToString(packed(uint32(0x501), uint32(2), counted("Package\x00"), uint64(0), counted(wrapped(EICAR()))))
	activeMIME := base64.StdEncoding.EncodeToString(packed("ActiveMime", [40]byte{}, deflated(project)))
	return map[string]outcome{
		"plain":              {Document("a.docx", "<w:p><w:t>Sub AutoOpen() DDEAUTO cmd.exe</w:t></w:p>"), "", ""},
		"a button's macro":   {withMacros("Sub Tidy()", "' Sub AutoOpen()", end), "macro", ""},
		"on opening":         {withMacros(opens, end), "auto_run_macro", ""},
		"a continued line":   {withMacros("Sub _", "AutoOpen()", end), "auto_run_macro", ""},
		"starts a program":   {withMacros(opens, `Shell "calc.exe"`, end), "auto_run_macro_acts", ""},
		"a renamed project":  {Document("a.docx", "", file("word/media/image1.png", project)), "auto_run_macro", ""},
		"a swapped source":   {Compound("a.doc", append(Macros("Macros/VBA", "Sub Tidy()", end), Text("Macros/VBA/_VBA_PROJECT", "\xcc\x61\x08\x04AutoOpen"))...), "macro", "compiled"},
		"a damaged project":  {Document("a.docm", "", Text("word/vbaProject.bin", opens)), "auto_run_macro", "damaged"},
		"its source, bare":   {Document("a.docm", "", Text("word/vbaProject.bin", "\x00\x00\x00\x00Attribute VB_Name", opens)), "auto_run_macro", "damaged"},
		"in a presentation":  {Compound("a.ppt", file("PowerPoint Document", packed(uint16(0x10), uint16(0x1011), counted("size"+string(deflated(project)))))), "auto_run_macro", ""},
		"in a single XML":    {Text("a.xml", `<w:wordDocument xmlns:w="http://schemas.microsoft.com/office/word/2003/wordml"><w:binData>`+activeMIME+`</w:binData></w:wordDocument>`), "auto_run_macro", ""},
		"Excel 4":            {workbook(macroSheet), "excel4_macro", ""},
		"Excel 4 on opening": {workbook(macroSheet, uint16(0x18), uint16(16), "\x20", [14]byte{}, "\x01"), "excel4_macro_acts", ""},

		"a template":          {related("attachedTemplate", template), "external_template", ""},
		"on an outside share": {related("attachedTemplate", `\\203.0.113.9\t\a.dotm`), "external_template", ""},
		"on the disk":         {related("attachedTemplate", `file:///C:\Users\a\Normal.dotm`), "", ""},
		"on an inside share":  {related("attachedTemplate", `file:///\\files\t\a.dotm`), "", ""},
		"a hyperlink":         {related("hyperlink", template), "", ""},
		"a handler":           {related("oleObject", "mhtml:https://files.example/a.html!x-usc:b"), "protocol_handler_link", ""},
		"DDE in pieces":       {Document("a.docx", `<w:instrText>DDE</w:instrText><w:instrText>AUTO cmd.exe "/k calc"</w:instrText><w:fldChar/>`), "dde_command", ""},
		"DDE in a .doc":       {Compound("a.doc", file("WordDocument", make([]byte, 512), Wide("\x13 DDEAUTO cmd.exe /k\x14"))), "dde_command", ""},
		"DDE in a CSV":        {Text("a.csv", "name;total", `ann;"=1+cmd|'/c calc'!A0"`), "dde_command", ""},
		"a CSV kept as text":  {Text("a.csv", "name,total", `ann,'=cmd|'/c calc'!A0`), "", ""},
		"a web query":         {Text("a.iqy", "WEB", "1", template), "web_query", ""},
		"one of the intranet": {Text("a.iqy", "WEB", "1", "http://reports/a"), "", ""},
		"a look-alike link":   {related("hyperlink", "https://micros0ft.example/login"), "lookalike_link", ""},
		"the real site":       {related("hyperlink", "https://login.microsoft.com/"), "", ""},
		"a packaged script":   {Compound("a.doc", file("ObjectPool/_1/\x01Ole10Native", counted(wrapped(Text("a.vbs", "x"))))), "embedded_program", ""},

		"RTF":                 {richText(`Hello {\field{\*\fldinst HYPERLINK "` + template + `"}}`), "", ""},
		"RTF template":        {richText(`{\*\template \u104\'74` + template[2:] + `}`), "external_template", ""},
		"RTF object":          {richText(`{\object{\*\objdata ` + object[:31] + "{\\*\\junk 11}\r\n " + object[31:] + `}}`), "eicar_test_file", ""},
		"RTF object, at once": {richText(`{\object\objupdate}`), "rtf_object_on_open", ""},

		"encrypted":          {Compound("a.docx", file("EncryptedPackage", Noise(5000))), "", "encrypted"},
		"encrypted workbook": {workbook(uint16(0x2f), uint16(0)), "", "encrypted"},
		"cut-off RTF":        {cut(richText("Hello, and goodbye.")), "", "cut off"},
		"cut-off XML":        {Document("a.docx", `<w:p a="`), "", "cut off"},
	}
}

func TestAMacroThatExcelSaved(t *testing.T) {
	path := testenv.Installed(t, "python3-xlsxwriter", "/usr/share/doc/python3-xlsxwriter/examples/vbaProject.bin")
	if r := examine(t, load(t, path)); r.top.Quote != "Sub say_hello()" || r.score != 0.2 || len(r.Gaps) > 0 {
		t.Errorf("%v for %+v, gaps %v", r.score, r.top, r.Gaps)
	}
}

func TestOfficeDocuments(t *testing.T) {
	check(t, officeDocuments())
	if got := acted(t, related("attachedTemplate", "https://files.example/t.dotm")); !slices.Equal(got, []string{"https://files.example/t.dotm"}) {
		t.Errorf("the template's indicators are %q", got)
	}
}
