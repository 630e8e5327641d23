package sample_test

import (
	"encoding/json"
	"maps"
	"runtime"
	"slices"
	"testing"

	. "github.com/casebook/casebook/internal/dev/sampletest" //nolint:revive // the builders read as prose
	"github.com/casebook/casebook/internal/file/sample"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// fuzz fails on any parser that panics or hangs.
func fuzz(f *testing.F, outcomes map[string]outcome, seeds ...File) {
	for _, name := range slices.Sorted(maps.Keys(outcomes)) {
		seeds = append(seeds, outcomes[name].File)
	}
	for _, seed := range seeds {
		f.Add(seed.Name, seed.Data)
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		found := sample.Inspect(t.Context(), name, file(name, data).Reader())
		if _, err := json.Marshal(found); err != nil || slices.ContainsFunc(found.Gaps, faulty) {
			t.Fatalf("%v, gaps %+v", err, found.Gaps)
		}
	})
}

// A count in a header is a claim. Running out of memory over one would end the
// whole process, and not only the parser.
func TestNoCountInAHeaderIsBelieved(t *testing.T) {
	note := Text("a.txt", "Hello.")
	for _, f := range []File{
		Compound("a.doc", file("Book", note.Data)), Program("a.exe", nil), Zip("a.zip", note), rar(note),
		Shortcut("a.lnk", "a", "b", "c"), made(t, "7z a -mhc=off out.7z a.txt", note),
	} {
		step := 1
		if len(f.Data) > 1024 { // those formats align their fields
			step = 4
		}
		for at := 0; at+4 <= len(f.Data); at += step {
			for _, count := range []uint32{0x7ffffff0, 0x00fffff0} {
				changed := file(f.Name, f.Data[:at], packed(count), f.Data[at+4:])
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				found := sample.Inspect(t.Context(), f.Name, changed.Reader())
				runtime.ReadMemStats(&after)
				if used := after.TotalAlloc - before.TotalAlloc; used > 2*sample.MaxHeld || slices.ContainsFunc(found.Gaps, faulty) {
					t.Errorf("%s with %#x at %#x: %d MiB, gaps %v", f.Name, count, at, used>>20, found.Gaps)
				}
			}
		}
	}
}

func faulty(g trait.Gap) bool { return g.Fault }

func FuzzMail(f *testing.F) {
	fuzz(f, outlookMessages(), PhishingMail(), MailedEICAR(), attaching(headed(results+"dmarc=fail", "Reply-To: =?utf-8?q?a?= <a@desk.example>")),
		linking("https://urldefense.com/v3/__https://other.example/a?b=c*d**Ae__;KyM!!x$", "www.bank.example"))
}

func FuzzOffice(f *testing.F) { fuzz(f, officeDocuments()) }

func FuzzPDF(f *testing.F) {
	fuzz(f, pdfDocuments(),
		encrypted(f, carrying(EICAR()), "128 --use-aes=y", "", "disable"))
}

func FuzzScript(f *testing.F) { fuzz(f, scripts(), EncodedScript()) }

func FuzzProgram(f *testing.F) {
	fuzz(f, nil, PlainProgram(), file("a", packed("\x7fELF\x02\x01\x01", [13]byte{}, "\x01", [200]byte{})),
		file("a", packed("\xcf\xfa\xed\xfe", [8]uint32{3: 1, 4: 72, 7: 0x19}, uint32(72), [64]byte{})))
}

func FuzzArchive(f *testing.F) {
	note := Text("a.txt", "see http://a.example/ and 203.0.113.9")
	fuzz(f, nil, Zip("", note), LockedZip("", "infected", note), gzipped(tarred(note)), rar(note), made(f, "ar rc out.a a.txt", note),
		made(f, "7z a out.7z a.txt", note), made(f, "7z a -mhc=off -mf=BCJ out.7z a.txt b c", note, file("b"), file("c", note.Data)),
		made(f, "7z a -pinfected -mem=AES128 out.zip a.txt", note), made(f, "genisoimage -J -no-pad -o out.iso a.txt", note))
}
