package main

import (
	"math"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/cause"
)

const (
	// Every weight has the same Gaussian prior, with this mean and precision, beside data in
	// which each set counts as setSize cases. So a feature that no case puts to the test still counts.
	priorMean  = 3
	shrinkage  = 0.02
	setSize    = 20
	iterations = 1000
)

// fit maximises the likelihood of the true causes. Each set counts alike, however many
// cases it has, and each weight keeps the sign that its feature is defined with.
func fit(examples []example) (w cause.Weights) {
	examples = slices.DeleteFunc(slices.Clone(examples), func(e example) bool { return e.set.heldOut })
	size := map[string]float64{}
	for _, e := range examples {
		size[e.set.name]++
	}
	var first, second cause.Weights // Adam's moments
	for step := 1.0; step <= iterations; step++ {
		var gradient cause.Weights
		for _, e := range examples {
			e.addGradient(&gradient, w, setSize/size[e.set.name])
		}
		for f := range cause.FeatureCount {
			sign := 1.0
			if f >= cause.Victim {
				sign = -1
			}
			g := gradient[f] - shrinkage*(w[f]-sign*priorMean)
			first[f], second[f] = 0.9*first[f]+0.1*g, 0.99*second[f]+0.01*g*g
			w[f] += 0.2 * (1 - step/iterations) * first[f] / (1 - math.Pow(0.9, step)) / (math.Sqrt(second[f]/(1-math.Pow(0.99, step))) + 1e-9)
			w[f] = sign * max(sign*w[f], 0)
		}
	}
	return w
}

// addGradient adds the features of the true cause, less those that the weights expect.
// Where no hypothesis is of the true cause, the right outcome is that it is not in view.
func (e example) addGradient(gradient *cause.Weights, w cause.Weights, weight float64) {
	ranked, _ := w.Choose(e.candidates)
	right := 0.0
	for _, h := range ranked {
		if e.accepts(h.Subject) {
			right += h.Probability
		}
	}
	for _, h := range ranked {
		pull := -h.Probability
		if e.accepts(h.Subject) {
			pull += h.Probability / right
		}
		for f, value := range h.Features {
			gradient[f] += weight * pull * value
		}
	}
}

func (e example) accepts(name string) bool {
	return slices.ContainsFunc(e.Causes, func(cause string) bool { return strings.EqualFold(cause, name) })
}
