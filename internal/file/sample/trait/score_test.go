package trait_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/casebook/casebook/internal/file/sample/trait"
)

func ExampleScore() {
	score, counted := trait.Score([]trait.Trait{
		{Signal: "writable_code", Family: "packing", Weight: 0.3},
		{Signal: "packed_code", Family: "packing", Weight: 0.6},
		{Signal: "key_logging", Family: "capture", Weight: 0.3},
	})
	fmt.Println(score, counted[0].Signal, counted[1].Signal, len(counted))
	// Output: 0.72 packed_code key_logging 2
}

func TestScoreKeepsToItsBand(t *testing.T) {
	weak := slices.Repeat([]float64{0.45}, 40)
	for _, c := range []struct {
		weights []float64
		want    float64
	}{
		{nil, 0}, {[]float64{0, math.NaN()}, 0}, {weak, 0.49}, {[]float64{0.5}, 0.5},
		{append([]float64{0.5}, weak...), 0.89}, {[]float64{0.8, 0.8}, 0.89},
		{append([]float64{0.5, 0.5, 0.5}, weak...), 0.89}, {[]float64{0.6, 0.6, 0.6}, 0.94},
		{[]float64{0.9}, 0.9}, {[]float64{0.6, 1}, 1},
	} {
		var traits []trait.Trait
		for i, w := range c.weights {
			traits = append(traits, trait.Trait{Family: fmt.Sprint(i), Weight: w})
		}
		if got, _ := trait.Score(traits); got != c.want {
			t.Errorf("Score(%v) = %v, want %v", c.weights, got, c.want)
		}
	}
}
