package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

const (
	sideBySide = 130 // the columns that calls and evidence need to share rows
	maxColumns = 180
	maxBar     = 48
	// readIsStale ends the bar of a reading that stopped short of the end.
	readIsStale = 2 * time.Second
)

// frame draws the board in at most that many columns and rows.
func (b *board) frame(now time.Time, columns, rows int) []row {
	columns = min(columns, maxColumns)
	head := slices.Concat([]row{
		justify(spaced(gap(2), cyan.of(b.kind), bold.of(b.title)), dim.of(clock(now.Sub(b.began))), columns),
		b.stepsRow(spinner(now)),
	}, b.bars(now, columns))
	model := b.modelPanel(columns)

	var frame []row
	for listed := remembered; listed >= 0; listed-- {
		if frame = slices.Concat(head, b.lists(now, columns, listed), model); len(frame) <= rows {
			break
		}
	}
	frame = frame[:min(len(frame), rows)]
	for i := range frame {
		frame[i] = frame[i].clip(columns)
	}
	return frame
}

// lists draws the calls and the evidence, in up to n rows each.
func (b *board) lists(now time.Time, columns, n int) []row {
	switch {
	case n == 0:
		return nil
	case b.items > 0: // a batch's evidence is its items over again
		return b.callsPanel(now, columns, n)
	case columns < sideBySide || len(b.evidence) == 0:
		return slices.Concat(b.callsPanel(now, columns, n), b.evidencePanel(columns, (n+1)/2))
	}
	const between = 4
	half := (columns - between) / 2
	left, right := b.callsPanel(now, half, n), b.evidencePanel(columns-half-between, n)
	both := make([]row, max(len(left), len(right)))
	copy(both, left)
	for i := range right {
		both[i] = slices.Concat(both[i].fit(half), gap(between), right[i])
	}
	return both
}

// summary is the row that stays when the dashboard has gone.
func (b *board) summary(now time.Time, columns int) row {
	count := text.Count(b.endedCalls(), "call")
	if b.items > 0 {
		count = fmt.Sprintf("%d of %s", b.endedCalls(), text.Count(b.items, "item"))
	}
	steps, tally := b.stepsRow(yellow.of("■")), dim.of(count+" · "+clock(now.Sub(b.began)))
	if whole := spaced(gap(3), steps, tally); whole.width() <= columns {
		return whole
	}
	return steps.clip(columns)
}

func (b *board) stepsRow(active row) row {
	var parts []row
	for _, s := range b.steps {
		name := plain.of(s.name)
		switch {
		case s.state == pending:
			name = dim.of(s.name)
		case s.state == running && b.round > 1:
			name = spaced(gap(1), bold.of(s.name), dim.of(fmt.Sprintf("#%d", b.round)))
		case s.state == running:
			name = bold.of(s.name)
		}
		parts = append(parts, spaced(gap(1), s.state.sign(active), name))
	}
	return spaced(gap(2), parts...)
}

// sign differs in shape as well as in colour.
func (s state) sign(active row) row {
	return [states]row{pending: dim.of("○"), running: active, done: green.of("✓"), partial: yellow.of("!"), skipped: dim.of("–"), failed: red.of("✗")}[s]
}

func spinner(now time.Time) row {
	phases := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return cyan.of(string(phases[uint64(now.UnixMilli()/frameEvery.Milliseconds())%uint64(len(phases))]))
}

// bars draws a batch's progress, long readings, and a pause between polls.
func (b *board) bars(now time.Time, columns int) (rows []row) {
	if ended := b.endedCalls(); b.items > 0 {
		count := fmt.Sprintf("%d of %d", ended, b.items)
		rows = append(rows, bar(float64(ended)/float64(b.items), columns, plain.of(count), timeLeft(now.Sub(b.began), int64(ended-b.inherited), int64(b.items-ended))))
	}
	for _, name := range slices.Sorted(maps.Keys(b.reads)) {
		if r := b.reads[name]; now.Sub(r.latest) < readIsStale && len(rows) < 3 {
			count := fmt.Sprintf("%d of %d MB", r.done/1e6, r.size/1e6)
			rows = append(rows, bar(float64(r.done)/float64(r.size), columns, plain.of(count), timeLeft(now.Sub(r.began), r.done, r.size-r.done), dim.of(name)))
		}
	}
	if now.Before(b.waitsUntil) {
		rows = append(rows, dim.of("asking again in "+clock(b.waitsUntil.Sub(now))))
	}
	if len(rows) == 0 {
		return nil
	}
	return append([]row{nil}, rows...)
}

func bar(share float64, columns int, notes ...row) row {
	share = min(1, max(0, share))
	length := max(0, min(maxBar, columns/3))
	full := int(share * float64(length))
	track := slices.Concat(cyan.of(strings.Repeat("━", full)), dim.of(strings.Repeat("─", length-full)))
	return spaced(gap(2), track, bold.of(fmt.Sprintf("%d%%", int(100*share))), spaced(gap(2), notes...))
}

// timeLeft assumes the pace so far, once there is a second of it.
func timeLeft(spent time.Duration, done, left int64) row {
	if spent < time.Second || done <= 0 || left <= 0 {
		return nil
	}
	estimate := time.Duration(float64(spent) * float64(left) / float64(done))
	return dim.of(fmt.Sprint(max(time.Second, estimate.Round(time.Second)), " left"))
}

func clock(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", max(0, d).Seconds())
	}
	return d.Round(time.Second).String()
}
