package alert_test

import (
	"crypto/md5"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/sessions/artifacts"
	filetools "github.com/casebook/casebook/steps/file/tools"
	"github.com/casebook/casebook/steps/kit"
)

const (
	harmless = "#!/bin/sh\necho rotating reports\n"
	listed   = "#!/bin/sh\necho this one is on the blocklist\n"
	opaque   = "\x00\x01\x02\xfe\x93\x00\x17\x88 of no known type \x00\x99\xab"
	phishing = "From: \"Payroll\" <payroll@example.com>\nReply-To: <desk@payslips.example>\nTo: <ana@example.com>\nSubject: Your payslip\n" +
		"Authentication-Results: mx.example.com; spf=fail; dkim=none; dmarc=fail header.from=example.com\nDate: Tue, 3 Mar 2026 09:00:00 +0000\n" +
		"MIME-Version: 1.0\nContent-Type: text/html\n\n<a href=\"https://login.payslips.example/a\">https://hr.example.com/login</a>\n"
)

// triageWith gives an alert a quiet log that ends with a message, and some files: a name, then a content.
func triageWith(t *testing.T, message string, files ...string) (*bench, handoff.Handoff) {
	b := newBench(t)
	b.Investigations = append(b.Investigations, filetools.Investigation(&kit.Kit{Env: b.services.Getenv}))
	b.settings.Offline = true
	b.options.Blocklists = []string{b.write("hashes.txt", fmt.Sprintf("%x\n", sha256.Sum256([]byte(listed))))}
	b.options.Paths = []string{b.write("host.log", login(1, "10.0.0.7")+syslog(2, "web-1", "backup[31]: "+message))}
	for file := range slices.Chunk(files, 2) {
		b.options.Paths = append(b.options.Paths, b.write(file[0], file[1]))
	}
	return b, b.conclude(b.Start(t.Context(), b.request()))
}

func TestAChildsVerdictCounts(t *testing.T) {
	for name, test := range map[string]struct {
		message        string
		files          []string
		want, children string
		says           string
	}{
		"by path":           {"copied /tmp/.x/Tool.sh", []string{"tool.sh", listed}, "high", "malicious", "whose name is in the logs"},
		"by hash":           {fmt.Sprintf("copied MD5=%X", md5.Sum([]byte(listed))), []string{"tool.sh", listed}, "high", "malicious", "whose hash is in the logs"},
		"by a longer name":  {"copied mytool.sh and tool.sh.bak", []string{"tool.sh", listed}, "high", "malicious", "which was given with the logs"},
		"a mail":            {"done", []string{"payslip.eml", phishing}, "medium", "suspicious", "payslip.eml"},
		"harmless":          {"copied tool.sh", []string{"tool.sh", harmless}, "low", "benign", "Nothing suggests an attack."},
		"named, and opaque": {"copied stage.bin", []string{"stage.bin", opaque, "b.log", login(3, "10.0.0.8")}, "inconclusive", "inconclusive", "could not be cleared"},
		"unnamed, opaque":   {"done", []string{"stage.bin", opaque, "b.log", login(3, "10.0.0.8")}, "low", "", "leaves out stage.bin"},
		"a rotated log":     {"rotated app.log.1", []string{"app.log.1", "lorem\nipsum\ndolor\n"}, "inconclusive", "", "app.log.1 was not understood"},
		"harmless files do not outvote an unknown log": {
			"done", []string{"a.sh", harmless, "b.sh", harmless + "#\n", "app.log", "lorem\nipsum\ndolor\n"}, "inconclusive", "benign benign", "app.log"},
	} {
		t.Run(name, func(t *testing.T) {
			_, h := triageWith(t, test.message, test.files...)
			var labels []string
			for _, child := range h.Children {
				labels = append(labels, child.Label)
			}
			if h.Verdict.Label != test.want || strings.Join(labels, " ") != test.children || !strings.Contains(h.Verdict.Summary, test.says) || h.Items != nil {
				t.Errorf("got %s with the children %v: %s", h.Verdict.Label, labels, h.Verdict.Summary)
			}
		})
	}
}

func TestAnAlertCitesTheLogAndItsChildAndOffersASurvey(t *testing.T) {
	b, h := triageWith(t, "quarantined payslip.eml", "payslip.eml", phishing)
	var sources []string
	for _, e := range h.Evidence {
		if slices.Contains(h.Verdict.Evidence, e.ID) {
			sources = append(sources, e.Source)
		}
	}
	if len(sources) < 2 || sources[0] != "host.log:2" || !strings.HasPrefix(sources[1], "payslip.eml") {
		t.Errorf("the verdict cites %q", sources)
	}
	expect(t, strings.Join(h.Recommendation.Commands, "\n"), `casebook osint 'payslips.example' --authority "$AUTHORITY"`)
	ids, _ := b.Store.IDs()
	expect(t, len(ids), 2)
	expect(t, h.Lines.Read, 2)
}

func TestCopiesShareAChildAndChildrenAreBounded(t *testing.T) {
	files := []string{"a.sh", listed, "copy.sh", listed}
	for i := range 21 {
		files = append(files, fmt.Sprint("job", i, ".sh"), fmt.Sprint(harmless, "# ", i))
	}
	b, h := triageWith(t, "ran job20.sh", files...)
	ids, _ := b.Store.IDs()
	expect(t, len(ids), 1+20)
	expect(t, outline(h), "high: malicious_file critical 1")
	expect(t, h.Children[0].Name, "job20.sh")
	var skipped []string
	for _, check := range h.Coverage {
		if check.State == artifacts.Skipped && strings.HasPrefix(check.Name, "triage of") {
			skipped = append(skipped, check.Name)
		}
	}
	expect(t, strings.Join(skipped, ", "), "triage of job18.sh, triage of job19.sh")
}
