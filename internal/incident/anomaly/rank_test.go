package anomaly

import (
	"slices"
	"testing"
)

func TestStrongest(t *testing.T) {
	found := []Anomaly{
		{Service: "web", Kind: Errors, Strength: 2},
		{Service: "web", Kind: Errors, Strength: 4.001},
		{Service: "cart", Kind: Errors, Strength: 4},
		{Service: "cart", Kind: SlowSelf, Strength: 12},
		{Service: "stock", Kind: SlowSelf, Strength: 0.2},
	}
	want := []Anomaly{
		{Service: "cart", Kind: SlowSelf, Strength: MaxStrength},
		{Service: "cart", Kind: Errors, Strength: 4},
		{Service: "web", Kind: Errors, Strength: 4},
	}
	for range 2 {
		if got := Strongest(found); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		slices.Reverse(found)
	}
}
