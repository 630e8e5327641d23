package onset_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

var start = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// events makes one event of each character, step apart. An x is a hit.
func events(picture string, step time.Duration) (times []int64, hits []int) {
	for i, c := range picture {
		times = append(times, start.Add(time.Duration(i)*step).UnixNano())
		if c == 'x' {
			hits = append(hits, i)
		}
	}
	return times, hits
}

func TestTheSameMomentIsFoundWheneverThePageCame(t *testing.T) {
	times, hits := events("....x..........x....xxxx.xxxxxxx.xxxxxxx", 5*time.Second)
	for _, paged := range []time.Time{{}, start, start.Add(160 * time.Second), start.Add(20 * time.Minute)} {
		c, ok := onset.Around(paged).Find(times, hits)
		if !ok || c.Start != 20 || c.Earlier != 2 || len(c.Hits) != 18 || c.Events() != 20 {
			t.Errorf("paged %v: %+v, want 18 of 20 from event 20", paged, c)
		}
	}
}

func TestNoChange(t *testing.T) {
	for name, c := range map[string]struct {
		picture string
		paged   time.Time
	}{
		"no events":        {"", start},
		"always":           {"xxxxxxxxxx", start},
		"a recovery":       {"xxxxx.....", start},
		"long before":      {".....xxxxx", start.Add(time.Hour)},
		"well after paged": {".....xxxxx", start.Add(-10 * time.Minute)},
	} {
		if got, ok := onset.Around(c.paged).Find(events(c.picture, time.Second)); ok {
			t.Errorf("%s: found %+v", name, got)
		}
	}
}

func TestARecoveryDoesNotDiluteAChange(t *testing.T) {
	picture := strings.Repeat(".", 30) + strings.Repeat("x", 20) + strings.Repeat(".", 150)
	c, _ := onset.Around(start.Add(5 * time.Minute)).Find(events(picture, 10*time.Second))
	if c.Start != 30 || c.After() != 1 {
		t.Errorf("got %+v, want only hits from event 30", c)
	}
}

func TestOneStallIsDoubted(t *testing.T) {
	picture := strings.Repeat(".", 200) + strings.Repeat("x", 50)
	stall, _ := onset.Around(start).Find(events(picture, time.Millisecond))
	lasting, _ := onset.Around(start).Find(events(picture, 500*time.Millisecond))
	if stall.Confidence() > 0.25 || lasting.Confidence() < 0.9 {
		t.Errorf("confidence %.2f in a stall and %.2f in a lasting change", stall.Confidence(), lasting.Confidence())
	}
}

func TestChanceIsSeldomBelieved(t *testing.T) {
	random, believed := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		picture, rate := []byte(strings.Repeat(".", 300)), random.Float64()
		for i := range picture {
			if random.Float64() < rate {
				picture[i] = 'x'
			}
		}
		if c, ok := onset.Around(time.Time{}).Find(events(string(picture), time.Second)); ok && c.Confidence() > 0.4 {
			believed++
		}
	}
	if believed > 5 {
		t.Errorf("believed %d of 1000 steady series", believed)
	}
}
