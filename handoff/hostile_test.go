package handoff_test

import (
	"encoding/csv"
	"encoding/json"
	"html"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/sessions/artifacts"
)

const (
	markup = `<img src=x onerror=f()> [a](b) ) Tj {nb}`
	// trap would be a formula, markup, a terminal's command, a new heading or the end of a PDF's string.
	trap = `=1+1;@SUM(A1), "` + markup + "\x1b[2J\x00\u202e\u0085\r\n# Heading | `x` 文😀"
)

// hostile is a case whose log line, file name and model reply are traps, each followed by its name.
func hostile(t *testing.T) handoff.Handoff {
	h := recorded(t, "ssh-brute-force")
	logLine, fileName, reply := trap+" LOGLINE", trap+" FILENAME", trap+" REPLY"
	h.Evidence[0].Value, h.Findings[0].Summary, h.Findings[0].Entities["user"], h.Timeline[0].Text = logLine, logLine, logLine, logLine
	h.Title, h.Evidence[0].Source, h.Coverage[0].Name = fileName, fileName, fileName
	h.Items = []artifacts.Item{{Name: fileName, Label: "error", Error: fileName}}
	h.Facts = []artifacts.Fact{{Name: "name", Value: fileName}}
	h.Path = []artifacts.Hop{{Service: fileName, Claim: artifacts.Cited(logLine, "e1")}}
	h.Stories = []artifacts.Story{{Summary: logLine, Steps: []artifacts.StoryStep{{Stage: "entry", From: fileName, At: logLine, Claim: artifacts.Cited(logLine, "e1")}}}}
	h.Hosts = []artifacts.Host{{Name: logLine}, {Name: fileName}, {Signal: reply}}
	h.Verdict.Summary, h.Narrative = reply, &artifacts.Narrative{Model: "toy", Claims: []artifacts.Claim{artifacts.Cited(reply, "e1")}}
	return h
}

func TestInvestigatedTextStaysText(t *testing.T) {
	for _, format := range handoff.Formats() {
		t.Run(string(format), func(t *testing.T) {
			raw := render(t, hostile(t), format)
			shown := readAs(t, format, raw)
			if format != handoff.PDF {
				if at := strings.IndexFunc(raw, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf) }); at >= 0 {
					t.Errorf("a control character is left: %.20q", raw[at:])
				}
			}
			shown = strings.Join(strings.Fields(shown), " ")
			for _, want := range []string{markup, "LOGLINE", "FILENAME", "REPLY"} {
				if !strings.Contains(shown, want) {
					t.Errorf("a reader does not see %q in:\n%s", want, shown)
				}
			}
		})
	}
}

// readAs returns what a reader of the format sees, and fails if any of the trap is live.
func readAs(t *testing.T, format handoff.Format, raw string) string {
	refuse := func(in, pattern string) {
		if live := regexp.MustCompile(pattern).FindString(in); live != "" {
			t.Errorf("%q is live", live)
		}
	}
	switch format {
	case handoff.Text, handoff.Brief:
		refuse(raw, `(?m)^# Heading`)
		return raw
	case handoff.Markdown:
		prose := regexp.MustCompile("`` .* ``").ReplaceAllString(raw, "")
		refuse(prose, "(?m)^# Heading|[^\\\\](<img|\\]\\(|`x|\\| .?`x)")
		return strings.ReplaceAll(prose, `\`, "")
	case handoff.HTML:
		refuse(raw, `<img|<script| style=`) // the last two would break under a strict content policy
		return html.UnescapeString(raw)
	case handoff.PDF:
		testenv.Installed(t, "poppler-data", "/usr/share/poppler/cMap")
		refuse(raw, `/URI|/JavaScript|/Launch`)
		shown := poppler(t, raw, "-raw")
		if !strings.Contains(shown, `文`) || !strings.Contains(shown, `\U0001f600`) || !strings.Contains(shown, `\u001b[2J\u0000\u202e`) {
			t.Errorf("what the font cannot show is not spelled out:\n%s", shown)
		}
		return shown
	case handoff.CSV:
		rows, err := csv.NewReader(strings.NewReader(raw)).ReadAll()
		must(t, err)
		for _, row := range rows {
			for _, cell := range row {
				refuse(cell, `(^|;)[ "]*[-=+@]|\n`)
			}
		}
		return raw
	}
	var strs []string
	for tokens := json.NewDecoder(strings.NewReader(raw)); ; {
		token, err := tokens.Token()
		if err != nil {
			return strings.Join(strs, " ")
		}
		if s, ok := token.(string); ok {
			strs = append(strs, s)
		}
	}
}

func poppler(t *testing.T, pdf, mode string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), testenv.Program(t, "pdftotext"), mode, "-", "-")
	command.Stdin, command.Stderr = strings.NewReader(pdf), &complaints
	out, err := command.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("pdftotext: %v: %s", err, &complaints)
	}
	return string(out)
}

func TestAPDFLosesNothingOverAnEdge(t *testing.T) {
	h, long := recorded(t, "deployment-regression"), strings.Repeat("Ж", 7000)
	h.Verdict.Summary, h.Evidence[1].Value, h.Path[0].Text, h.Action.Command = long, long, long, long
	h.Items = []artifacts.Item{{Name: long, Label: "error"}}
	words := poppler(t, render(t, h, handoff.PDF), "-bbox")
	if got := strings.Count(words, "Ж"); got != 5*7000 {
		t.Errorf("%d letters are on the pages, want %d", got, 5*7000)
	}
	for _, word := range regexp.MustCompile(`xMax="([\d.]+)" yMax="([\d.]+)">Ж`).FindAllStringSubmatch(words, -1) {
		x, _ := strconv.ParseFloat(word[1], 64)
		y, _ := strconv.ParseFloat(word[2], 64)
		if x > 552 || y > 788 {
			t.Fatalf("a word ends in the margin, at %.0f, %.0f", x, y)
		}
	}
}

func TestAPDFShowsEastAsianText(t *testing.T) {
	testenv.Installed(t, "poppler-data", "/usr/share/poppler/cMap")
	// 尨 and 屜 are coded with the bytes of a backslash and a bracket.
	for _, said := range []string{"請求書のお支払い、至急です。ｶﾅ", "请尽快付款尨屜", "송금 요청", "これは发票です"} {
		h := handoff.Handoff{Title: "A mail", Verdict: artifacts.Verdict{Label: "suspicious", Summary: "It says " + said + " twice."}}
		pdf, err := h.Render(handoff.PDF)
		if err != nil {
			t.Fatal(err)
		}
		squeeze := strings.NewReplacer(" ", "", "\n", "").Replace
		if shown := poppler(t, string(pdf), "-raw"); !strings.Contains(squeeze(shown), squeeze("It says "+said+" twice.")) {
			t.Errorf("%s is not in:\n%s", said, shown)
		}
	}
}

func TestAChartHasAValueAxis(t *testing.T) {
	for want, values := range map[string][]float64{
		"<span>2.5M</span><span>1.25M</span><span>0</span>":          {0, 2.5e6},
		"<span>99.98</span><span>99.97</span><span>99.96</span>":     {99.98, 99.96},
		`<div class="axis"><span></span><span></span><span>7</span>`: {7, 7},
	} {
		h := handoff.Handoff{Evidence: []handoff.Evidence{{Evidence: artifacts.Evidence{ID: "e1", Chart: &artifacts.Chart{Values: values}}}}}
		if page, err := h.Render(handoff.HTML); err != nil || !strings.Contains(string(page), want) {
			t.Errorf("%v: no %s (%v)", values, want, err)
		}
	}
}
