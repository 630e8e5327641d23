package sample_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "github.com/casebook/casebook/internal/dev/sampletest" //nolint:revive // the builders read as prose
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/file/sample"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

func Example() {
	f := LockedZip("report.zip", "infected", EICAR())
	found := sample.Inspect(context.Background(), f.Name, f.Reader())
	score, counted := trait.Score(found.Traits)
	fmt.Println(score, counted[0].Signal, counted[0].Place)
	// Output: 1 eicar_test_file report.zip!eicar.com
}

type triage struct {
	trait.Inspection
	id    trait.Identity
	score float64
	top   trait.Trait
}

func examine(tb testing.TB, f File) (r triage) {
	tb.Helper()
	var err error
	if r.id, err = sample.Identify(tb.Context(), f.Name, f.Reader()); err != nil {
		tb.Fatal(err)
	}
	r.Inspection = sample.Inspect(tb.Context(), f.Name, f.Reader())
	var counted []trait.Trait
	if r.score, counted = trait.Score(slices.Concat(r.id.Traits, r.Traits)); len(counted) > 0 {
		r.top = counted[0]
	}
	return r
}

func file(name string, data ...[]byte) File { return File{Name: name, Data: slices.Concat(data...)} }

// An outcome is the heaviest signal that a file should show, and part of the
// reason for its only gap. Either is empty for none.
type outcome struct {
	File
	signal, gap string
}

func check(t *testing.T, outcomes map[string]outcome) {
	t.Helper()
	for name, want := range outcomes {
		r := examine(t, want.File)
		if r.top.Signal != want.signal {
			t.Errorf("%s: want %q, got %q at %s (%s)", name, want.signal, r.top.Signal, r.top.Place, r.top.Quote)
		}
		if len(r.Gaps) != min(len(want.gap), 1) || want.gap != "" && (r.Gaps[0].Fault || !strings.Contains(r.Gaps[0].Reason, want.gap)) {
			t.Errorf("%s: want the gap %q, got %+v", name, want.gap, r.Gaps)
		}
	}
}

// acted returns the indicators that a file would use.
func acted(t *testing.T, f File) (values []string) {
	for _, i := range examine(t, f).Indicators {
		if i.Acted {
			values = append(values, i.Value)
		}
	}
	return values
}

// packed lays out numbers and bytes, little-endian.
func packed(values ...any) (out []byte) {
	for _, v := range values {
		if s, ok := v.(string); ok {
			v = []byte(s)
		}
		var err error
		if out, err = binary.Append(out, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
	return out
}

func cut(f File) File { return file(f.Name, f.Data[:len(f.Data)*2/3]) }

// made runs a command in a folder that holds some files, and returns the
// file that it names out.*.
func made(tb testing.TB, command string, files ...File) File {
	tb.Helper()
	dir, words := tb.TempDir(), strings.Fields(command)
	for _, f := range files {
		path := filepath.Join(dir, f.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, f.Data, 0o600)); err != nil {
			tb.Fatal(err)
		}
	}
	run(tb, dir, words[0], words[1:]...)
	return load(tb, dir, words[slices.IndexFunc(words, func(w string) bool { return strings.HasPrefix(w, "out.") })])
}

func gzipped(f File) File {
	var out bytes.Buffer
	z, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = z.Write(f.Data)
	z.Close()
	return file(f.Name+".gz", out.Bytes())
}

func tarred(f File) File {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	_ = w.WriteHeader(&tar.Header{Name: f.Name, Size: int64(len(f.Data))})
	_, _ = w.Write(f.Data)
	w.Close()
	return file("a.tar", out.Bytes())
}

func TestVerdicts(t *testing.T) {
	plain, eicar := PlainProgram().Data, EICAR().Data
	for _, c := range []struct {
		File
		signal string
		score  float64
	}{
		{PlainProgram(), "", 0},
		{file("empty"), "", 0},
		{file("logo.png.js", []byte("export default 1")), "", 0},
		{file("about.txt", []byte("The test string is "), eicar), "", 0},
		{EICAR(), "eicar_test_file", 1},
		{file("crlf.txt", eicar, []byte("\r\n")), "eicar_test_file", 1},
		{file("notepad.txt", []byte("\ufeff"), eicar), "eicar_test_file", 1},
		{file("powershell.txt", Wide("\ufeff"+string(eicar)+"\r\n")), "eicar_test_file", 1},
		{Text("body.eml", "From: a@supplier.example", "", "", string(eicar), ""), "eicar_test_file", 1},
		{file("more.txt", eicar, []byte("and more")), "eicar_prefix", 0.5},
		{Zip("nested.zip", gzipped(tarred(EICAR()))), "eicar_test_file", 1},
		{Zip("renamed.docx", file("[Content_Types].xml", []byte("<Types/>")), file("word/a.xml", eicar)), "eicar_test_file", 1},
		{file("sfx.exe", plain, Zip("", EICAR()).Data), "eicar_test_file", 1},
		{file("tail.exe", plain, gzipped(EICAR()).Data), "eicar_test_file", 1},
		{file("a.gif", []byte("GIF89a"), Zip("", EICAR()).Data), "eicar_test_file", 1},
		{PackedProgram(), "packed_code", 0.6},
		{DisguisedProgram(), "double_extension", 0.7},
		{Zip("mail.zip", DisguisedProgram()), "double_extension", 0.7},
		{file("INVOICE.PDF.EXE. ", plain), "double_extension", 0.7},
		{file("invoice\u202efdp.exe", plain), "reversed_name", 0.8},
		{file("invoice         .exe", plain), "padded_name", 0.7},
		{file("invoice.pdf", plain), "disguised_program", 0.7},
		{Zip("slip.zip", file("a/../../b", []byte("x"))), "path_traversal", 0.5},
		{Program("i.exe", []string{"VirtualAllocEx", "WriteProcessMemory", "CreateRemoteThread"}), "process_injection", 0.5},
		{Program("d.exe", []string{"URLDownloadToFileW", "WinExec"}), "download_and_run", 0.5},
		{Program("w.exe", nil, Section{Name: ".text", Flags: WritableCode, Data: []byte{0xc3}}), "writable_code", 0.3},
		{Program("r.exe", nil, Section{Name: ".data", Flags: Data, Data: []byte("vssadmin delete shadows /?")}), "recovery_command", 0.6},
	} {
		if r := examine(t, c.File); r.top.Signal != c.signal || r.score != c.score {
			t.Errorf("%q: %v for %q, want %v for %q", c.Name, r.score, r.top.Signal, c.score, c.signal)
		}
	}
}

// nestedBomb returns zips within zips, 16 wide and 6 deep, around 1 MiB.
func nestedBomb() File {
	bomb := Zip("", file("zeros", make([]byte, 1<<20)))
	for range 6 {
		var copies []File
		for i := range 16 {
			copies = append(copies, file(fmt.Sprint(i, ".zip"), bomb.Data))
		}
		bomb = Zip("nested.zip", copies...)
	}
	return bomb
}

func TestWhatIsNotSeenIsAGap(t *testing.T) {
	deep := file("core", []byte("x"))
	for range sample.MaxDepth + 1 {
		deep = Zip("deep.zip", deep)
	}
	noise := file("noise", Noise(4096))
	many := slices.Repeat([]File{file("a", []byte("x"))}, sample.MaxMembers+1)
	for want, f := range map[string]File{
		"not with the password":   LockedZip("a.zip", "other", EICAR()),
		"no known type":           noise,
		"looks encrypted":         file("overlay.exe", PlainProgram().Data, noise.Data),
		"program is cut off":      file("cut.exe", PlainProgram().Data[:1200]),
		"headers are cut off":     file("cut.exe", PlainProgram().Data[:100]),
		"cut off, damaged":        file("cut.zip", Zip("", noise).Data[:2000]),
		"damaged after":           file("cut.gz", gzipped(noise).Data[:200]),
		"cabinet archive":         file("a.cab", []byte("MSCF\x00\x00\x00\x00")),
		"no root directory":       file("a.iso", make([]byte, 0x8001), []byte("CD001\x01")),
		"as an archive bomb does": nestedBomb(),
		"nested more than":        deep,
		"10000 members":           Zip("many.zip", many...),
		"decompression bomb":      file("bomb.gz", bytes.Repeat(gzipped(file("", make([]byte, 1<<20))).Data, 4096)),
	} {
		r := examine(t, f)
		if len(r.Gaps) != 1 || !strings.Contains(r.Gaps[0].Reason, want) || r.Gaps[0].Fault {
			t.Errorf("%s: gaps %+v, want one with %q", f.Name, r.Gaps, want)
		}
	}
}

func TestABigOverlayIsReadWhereItLies(t *testing.T) {
	program := PlainProgram().Data
	r := examine(t, file("a.exe", program, tarred(EICAR()).Data, make([]byte, sample.MaxHeld)))
	if r.top.Place != "a.exe!overlay!eicar.com" || len(r.Gaps) > 0 {
		t.Errorf("seen at %q, gaps %v", r.top.Place, r.Gaps)
	}
}

func TestTypesGoByContent(t *testing.T) {
	for want, f := range map[string]File{
		"mail message":                  Text("a.txt", "X-Gateway: 7", "Received: by mx.company.example", "Subject: Hello", "", "Hello."),
		"plain text":                    Text("a.eml", "Note: this is no mail."),
		"script":                        EncodedScript(),
		"Windows PE program or library": file("a.pdf", PlainProgram().Data),
	} {
		if got := examine(t, f).id.Description; got != want {
			t.Errorf("%s is %q, want %q", f.Name, got, want)
		}
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sample.Identify(ctx, "a", PlainProgram().Reader()); err == nil {
		t.Error("Identify gave no error")
	}
	if len(sample.Inspect(ctx, "a", PlainProgram().Reader()).Gaps) == 0 {
		t.Error("Inspect left no gap")
	}
}

func TestIndicatorsInStrings(t *testing.T) {
	wide := strings.Join(strings.Split("http://wide.example/b", ""), "\x00")
	r := examine(t, file("a.bin", []byte("\x00\x01https://c2.example/a\x00\x00"+wide+"\x00\x00\x00203.0.113.9\x00"+
		"http://www.w3.org/2000/svg\x00http://ca.example/root.crl0\x006.0.0.0\x002.5.29.15\x00setup.py\x00relay.example")))
	var got []string
	for _, i := range r.Indicators {
		got = append(got, i.Place+" "+i.Value)
	}
	want := []string{"a.bin@0x2 https://c2.example/a", "a.bin@0x44 203.0.113.9", "a.bin@0xa2 relay.example", "a.bin@0x18 http://wide.example/b"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStringIsFoundOnceWhereverItLies(t *testing.T) {
	const url, window = "https://c2.example/a", 256 << 10
	for _, encoded := range [][]byte{[]byte(url), Wide(url)} {
		for at := window - 45; at < window+5; at++ {
			r := examine(t, file("a.bin", make([]byte, at), encoded))
			if r.Facts.Strings != 1 || len(r.Indicators) != 1 || r.Indicators[0].Value != url || r.Indicators[0].Place != fmt.Sprintf("a.bin@%#x", at) {
				t.Fatalf("at %#x: %d strings, and %v", at, r.Facts.Strings, r.Indicators)
			}
		}
	}
}

func TestAnInspectionIsSmallAndRepeatable(t *testing.T) {
	var members []File
	for i := range 300 {
		members = append(members, file(fmt.Sprint(i, ".pdf.exe"), PackedProgram().Data, fmt.Appendf(nil, "http://h%d.example/", i)))
	}
	f := Zip("a.zip", append(members, EICAR())...)
	r := examine(t, f)
	stored, err := json.Marshal(r.Inspection)
	if err != nil || len(stored) > 16<<10 || r.score != 1 || r.Omitted.Indicators != 284 || r.Omitted.Traits == 0 {
		t.Errorf("%d bytes, score %v, omitted %+v, error %v", len(stored), r.score, r.Omitted, err)
	}
	if !reflect.DeepEqual(r, examine(t, f)) {
		t.Error("two inspections differ")
	}
}

func run(tb testing.TB, dir, program string, args ...string) string {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), testenv.Program(tb, program), args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", program, err, out)
	}
	return string(out)
}

func load(tb testing.TB, elem ...string) File {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		tb.Fatal(err)
	}
	return file(filepath.Base(elem[len(elem)-1]), data)
}

func TestHashesAndSignerAgreeWithRealPrograms(t *testing.T) {
	dir := t.TempDir()
	launcher := testenv.Installed(t, "python3-distlib", distlib+"/t64.exe")
	run(t, dir, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "cert", "-subj", "/CN=Example Signer")
	run(t, dir, "osslsigncode", "sign", "-certs", "cert", "-key", "key", "-in", launcher, "-out", "a.exe")
	r := examine(t, load(t, dir, "a.exe"))
	if p := r.Facts.Program; p.Signer != "Example Signer" || p.Overlay != 0 || len(r.Gaps) > 0 {
		t.Errorf("%+v, gaps %v", p, r.Gaps)
	}
	for program, got := range map[string]string{"sha256sum": r.id.SHA256, "sha1sum": r.id.SHA1, "md5sum": r.id.MD5, "ssdeep": r.id.SSDeep} {
		if want := run(t, dir, program, "a.exe"); got == "" || !strings.Contains(want, got) {
			t.Errorf("%s says %s, and we say %s", program, want, got)
		}
	}
}

func TestImportHashAgreesWithPefile(t *testing.T) {
	testenv.Installed(t, "python3-pefile", "/usr/lib/python3/dist-packages/pefile.py")
	paths, _ := filepath.Glob(testenv.Installed(t, "nsis-common", "/usr/share/nsis") + "/Plugins/*-unicode/*.dll")
	const script = "import pefile,sys\nfor p in sys.argv[1:]: f=pefile.PE(p,fast_load=True); f.parse_data_directories([1]); print(f.get_imphash())"
	want := strings.Split(run(t, "", "/usr/bin/python3", append([]string{"-c", script}, paths...)...), "\n")
	for i, path := range paths {
		if got := examine(t, load(t, path)).Facts.Program.ImportHash; got != want[i] {
			t.Errorf("%s: %s, want %s", path, got, want[i])
		}
	}
}
