package patterns

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

func TestAFullMinerRefusesMore(t *testing.T) {
	m := Miner{entries: make([]entry, MaxEntries)}
	if err := m.Read(t.Context(), "cart.log", "cart", strings.NewReader("hello\n")); !errors.Is(err, errManyEntries) {
		t.Errorf("got %v", err)
	}
}

func TestRunningOutOfShapesIsNoIncident(t *testing.T) {
	var m Miner
	start := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for i := range 2*maxShapes + 1000 {
		who := []byte{'a' + byte(i%26), 'a' + byte(i/26%26), 'a' + byte(i/676%26), 'a' + byte(i/17576)}
		m.Add("cart", start.Add(time.Duration(i)*10*time.Millisecond), "ERROR lost x"+string(who), "loki")
	}
	if found := m.Compare(time.Time{}); len(m.shapes) != 2*maxShapes+1 || found[0].Strength >= anomaly.Convincing {
		t.Errorf("%d shapes, and %+v", len(m.shapes), found)
	}
}
