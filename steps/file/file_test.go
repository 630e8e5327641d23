package file_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/capturetest"
	"github.com/casebook/casebook/internal/dev/inteltest"
	"github.com/casebook/casebook/internal/dev/llmtest"
	. "github.com/casebook/casebook/internal/dev/sampletest" //nolint:revive // the builders read as prose
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/transcripts"
)

func TestLookAlikesAreJudgedForTheRightReason(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		File
		label, signal, source, place, attack string
	}{
		{EICAR(), "malicious", "eicar_test_file", "inspect_file", "eicar.com", ""},
		{MailedEICAR(), "malicious", "eicar_test_file", "inspect_file", "delivery.eml!documents.zip!eicar.com", ""},
		{LockedZip("a.zip", "infected", EICAR()), "malicious", "eicar_test_file", "inspect_file", "a.zip!eicar.com", ""},
		{PackedProgram(), "suspicious", "packed_code", "inspect_file", "packed.exe@0x400", "T1027.002"},
		{ScriptedPDF(), "suspicious", "pdf_javascript_on_open", "inspect_file", "statement.pdf!object 1", "T1059.007"},
		{MacroDocument(), "suspicious", "auto_run_macro", "inspect_file", "order.docm!word/vbaProject.bin!VBA!Module1:2", "T1059.005"},
		{EncodedScript(), "suspicious", "encoded_download_and_run", "inspect_file", "update.bat!base64-1:1", "T1105"},
		{DisguisedProgram(), "suspicious", "double_extension", "identify_file", "invoice.pdf.exe", "T1036.007"},
		{PhishingMail(), "suspicious", "disguised_sign_in_link", "inspect_file", "notice.eml!part-2", "T1566.002"},
		{File{Name: "run.pcap", Data: capturetest.Beacon().Pcap()}, "suspicious", "beaconing", "read_capture", "run.pcap#5", "T1071"},
	} {
		h := b.triage(c.File)
		b.expect(h, c.label, c.signal)
		v, top := h.Verdict, h.Findings[0]
		if top.Source != c.source || h.Evidence[0].Source != c.place || v.KeyEvidence[0].Evidence[0] != h.Evidence[0].ID {
			t.Errorf("%s: %s saw it at %s, and the key evidence is %v", c.Name, top.Source, h.Evidence[0].Source, v.KeyEvidence)
		}
		if c.attack != "" && !slices.Contains(v.Attack, c.attack) || v.IOCs[0].Value != fact(h, "sha256") {
			t.Errorf("%s: techniques %v, IOCs %v", c.Name, v.Attack, v.IOCs)
		}
		if strings.Contains(c.place, "!") {
			b.holds(v.Summary, c.place)
		}
	}
}

func TestTheIOCsNameWhatAMailBrought(t *testing.T) {
	b := newBench(t)
	wrapper := Zip("a.zip", Text("eicar", "Hello."), EICAR())
	mail := Mail("a.eml", nil, "<p>Attached.</p>", Text("note.txt", "Hello again."), wrapper)
	var got, want []string
	for _, f := range []File{mail, wrapper, EICAR()} {
		want = append(want, fmt.Sprintf("%x", sha256.Sum256(f.Data)))
	}
	v := b.triage(mail).Verdict
	for _, i := range v.IOCs {
		got = append(got, i.Value)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	b.holds(v.Summary, "Seen: EICAR-STANDARD")
}

func TestABenignVerdictSaysWhatItRestsOn(t *testing.T) {
	b := newBench(t)
	h := b.triage(PlainProgram())
	b.expect(h, "benign", "")
	b.holds(h.Verdict.Basis, "static analysis alone")
	b.ended(h, "sandbox", "skipped", "under the threshold of 0.50")
	b.ended(h, "capa", "skipped", "install")
	if h.Verdict.Confidence != 0.7 || len(h.Verdict.IOCs) > 0 {
		t.Errorf("verdict %+v", h.Verdict)
	}
}

func TestWhatWasNotSeenIsInconclusive(t *testing.T) {
	b := newBench(t)
	beacon := capturetest.Idle().Pcap()
	for why, f := range map[string]File{
		"encrypted":     LockedZip("a.zip", "other", EICAR()),
		"cut off":       {Name: "a.exe", Data: PlainProgram().Data[:1200]},
		"read through":  {Name: "a.pcap", Data: beacon[:len(beacon)-9]},
		"the recording": {Name: "a.dmp", Data: []byte("PAGEDU64")},
	} {
		h := b.triage(f)
		if h.Verdict.Label != "inconclusive" || !h.Verdict.Abstained {
			t.Errorf("%s: %+v", f.Name, h.Verdict)
		}
		b.holds(h.Verdict.Summary, why)
	}
}

func TestPollingIsNeitherAccusedNorCleared(t *testing.T) {
	b, c := newBench(t), capturetest.Idle()
	for range 9 {
		c.TCP("192.0.2.1:443", capturetest.Hello("chat.example.com"))
		c.Wait(time.Minute)
	}
	v := b.triage(File{Name: "desk.pcap", Data: c.Pcap()}).Verdict
	if v.Label != "inconclusive" || len(v.IOCs)+len(v.Attack) > 0 {
		t.Errorf("%+v", v)
	}
	b.holds(v.Summary, "chat.example.com")
}

func TestACapturesIOCsLeaveOutItsOtherTraffic(t *testing.T) {
	c := capturetest.Beacon()
	c.TCP("192.0.2.1:443", capturetest.Hello("news.example.org"))
	var got []string
	for _, i := range newBench(t).triage(File{Name: "desk.pcap", Data: c.Pcap()}).Verdict.IOCs[1:] {
		got = append(got, i.Value)
	}
	if want := []string{"c2.example.com", "203.0.113.9", "http://c2.example.com/gate"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFileThatChangedIsNotJudged(t *testing.T) {
	b := newBench(t)
	path := b.write(EICAR())
	request := b.request(path)
	b.check(os.WriteFile(path, []byte("Nothing to see."), 0o600))
	h := b.conclude(b.Start(t.Context(), request))
	b.expect(h, "inconclusive", "")
	b.ended(h, "identify_file", "failed", "changed")
}

func TestAMailIsDescribed(t *testing.T) {
	b := newBench(t)
	h := b.triage(Mail("a.eml", []string{
		"Authentication-Results: mx.company.example; dkim=pass; spf=softfail", "Reply-To: desk@supplier.example", "Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=",
	}, "<p>Hello.</p>"))
	for name, want := range map[string]string{
		"type": "mail message (message/rfc822)", "from": "Sender <sender@supplier.example>", "reply_to": "desk@supplier.example",
		"subject": "Grüße", "sender_checks": "spf=softfail, dkim=pass",
	} {
		if got := fact(h, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestRealScanners(t *testing.T) {
	b := newBench(t)
	testenv.Program(t, "yara")
	testenv.Program(t, "clamscan")
	b.env["PATH"] = os.Getenv("PATH")
	b.env["CASEBOOK_CLAMAV_DB"] = b.write(Text("own.ndb", fmt.Sprintf("Demo.Marker:0:*:%x", "marker-one")))
	b.options.YARA = []string{b.write(Text("own.yar", `rule Demo { strings: $a = "marker-two" condition: $a }`))}

	b.expect(b.triage(Text("--help", "a marker-one")), "malicious", "antivirus_signature")
	h := b.triage(Text("1", "a marker-two"))
	b.expect(h, "suspicious", "yara_match")
	b.ended(h, "clamav", "clean", "")
	b.ended(b.triage(LockedZip("a.zip", "infected", Text("a", "a marker-two"))), "yara", "skipped", "does not unpack")

	b.options.YARA = []string{b.write(Text("bad.yar", "rule {"))}
	b.ended(b.triage(PlainProgram()), "yara", "failed", "bad.yar(1)")
}

func TestReputation(t *testing.T) {
	b := newBench(t)
	services := inteltest.Start()
	defer services.Close()
	sum := fact(b.triage(PlainProgram()), "sha256")
	const link = "https://portal.example.com/a"
	services.Set(sum, inteltest.Record{Malicious: 50, Malware: "Demo"})
	services.Set(link, inteltest.Record{Malicious: 50, Malware: "Demo"})
	maps.Copy(b.env, services.Env())
	b.settings.Offline = false // which would refuse even these stand-ins, and every service now has one

	b.expect(b.triage(PlainProgram()), "malicious", "known_hash")
	b.expect(b.triage(Zip("a.zip", PlainProgram())), "malicious", "known_hash")
	h := b.triage(Mail("a.eml", nil, `<a href="https://eur01.safelinks.protection.outlook.com/?url=`+url.QueryEscape(link)+`">Read it</a>`))
	if h.Verdict.Label != "suspicious" {
		t.Errorf("a mail with a listed link is %s", h.Verdict.Label)
	}
	for _, r := range services.Requests() {
		if strings.Contains(r.Value, "outlook.com") || strings.Contains(r.Value, "@") {
			t.Errorf("%s was sent %s", r.Service, r.Value)
		}
	}
}

func TestAModelIsBoundByTheEvidence(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		File
		risk, want string
	}{
		{EICAR(), "benign", "malicious"},
		{LockedZip("a.zip", "other", EICAR()), "benign", "inconclusive"},
		{PlainProgram(), "suspicious", "benign"},
		{PlainProgram(), "malicious", "benign"},
	} {
		model := llmtest.New(t, func(p llmtest.Prompt) llmtest.Answer {
			cited := regexp.MustCompile(`ev-[0-9a-f]{12}`).FindAllString(p.User, 1)
			reply, _ := json.Marshal(map[string]any{"risk": c.risk, "claims": []any{map[string]any{"text": "The file was read.", "evidence": cited}}})
			return llmtest.Answer{Content: string(reply)}
		})
		b.settings.Models = []transcripts.Model{{Provider: "openai-compatible", Model: llmtest.Model, BaseURL: model.URL}}
		if v := b.triage(c.File).Verdict; v.Label != c.want || v.Classification != c.want || len(model.Prompts()) == 0 {
			t.Errorf("%s, which the model calls %s: %+v", c.Name, c.risk, v)
		}
	}
}

func TestBenignIsEarned(t *testing.T) {
	b := newBench(t)
	unknown := File{Name: "blob.dat", Data: bytes.Repeat([]byte{1, 0, 2, 7}, 300)}
	h := b.triage(unknown)
	b.expect(h, "inconclusive", "")
	b.holds(h.Verdict.Summary, "blob.dat is of no type that casebook knows; find out what made it")
	b.expect(b.triage(Zip("a.zip", unknown)), "inconclusive", "")

	h = b.triage(Zip("a.zip", unknown, Text("a.txt", "Hello."), PlainProgram()))
	b.expect(h, "benign", "")
	b.ended(h, "unknown types", "skipped", "a.zip!blob.dat")
	for _, ordinary := range []File{Text("a.txt", "Hello."), {Name: "empty"}, Zip("empty.zip")} {
		b.expect(b.triage(ordinary), "benign", "")
	}
}
