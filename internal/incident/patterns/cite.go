package patterns

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
)

// The most characters in a quote, and in the words of it that a clause repeats.
const (
	maxQuote = 500
	maxWords = 140
)

// sampleAt returns the position of the first sample from at onwards.
func (t *template) sampleAt(at int64) int {
	i, _ := slices.BinarySearchFunc(t.samples, at, func(s sample, at int64) int { return cmp.Compare(s.at, at) })
	return i
}

// sampleFrom returns the first sample from at onwards, or else the last.
func (t *template) sampleFrom(at int64) sample {
	return t.samples[min(t.sampleAt(at), len(t.samples)-1)]
}

// sampleBefore returns the last sample before at, or else the first.
func (t *template) sampleBefore(at int64) sample {
	return t.samples[max(t.sampleAt(at)-1, 0)]
}

// cite starts an anomaly that s shows. It also returns what s says, in
// quotation marks and without its header.
func cite(s sample, began int64) (a anomaly.Anomaly, words string) {
	line := text.Line(secrets.Mask(strings.ToValidUTF8(s.text, "\uFFFD")))
	a = anomaly.Anomaly{File: s.file, Line: s.line, Quote: shorten(line, maxQuote)}
	if began != untimed {
		a.Onset = time.Unix(0, began).UTC()
	}
	var sc scanner
	sc.scan([]byte(line), unstated)
	// The first word of "panic: …" is part of the sentence.
	if sc.body > 0 && sc.wordsAfter(sc.body-1) && (sc.body > 1 || sc.mark(1) != ':') {
		header := line[:sc.tokens[sc.body-1].to]
		if rest, _, closed := strings.Cut(line[len(header):], "]"); closed && strings.Count(header, "[") > strings.Count(header, "]") && !strings.Contains(rest, " ") {
			header += rest // as in [12:00:01: ERROR/MainProcess]
		}
		line = strings.TrimLeft(line[len(header):], " :]-|")
	}
	return a, "“" + shorten(line, maxWords) + "”"
}

// shorten cuts the middle out of s, since an error's cause is at its end.
func shorten(s string, limit int) string {
	r := []rune(s)
	if len(r) <= limit {
		return s
	}
	return string(r[:limit/2]) + "…" + string(r[len(r)-(limit-limit/2-1):])
}

func howOften(n int) string {
	if n == 1 {
		return "once"
	}
	return text.Count(n, "time")
}
