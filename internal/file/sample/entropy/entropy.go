// Package entropy measures how random bytes look.
package entropy

import "math"

// A Meter counts the bytes written to it. The zero value is ready to use.
type Meter struct {
	counts [256]int64
	total  int64
}

// Write never fails.
func (m *Meter) Write(p []byte) (int, error) {
	for _, b := range p {
		m.counts[b]++
	}
	m.total += int64(len(p))
	return len(p), nil
}

// Bits returns the Shannon entropy in bits a byte, from 0 to 8, in hundredths.
func (m *Meter) Bits() float64 {
	var bits float64
	for _, n := range m.counts {
		if n > 0 {
			bits += float64(n) * math.Log2(float64(m.total)/float64(n))
		}
	}
	return math.Round(100*bits/float64(max(m.total, 1))) / 100
}

// Random reports whether the bytes look compressed or encrypted. Under 256
// bytes there is no telling.
func (m *Meter) Random() bool {
	// A short run of random bytes falls short of 8 bits by about this much.
	shortfall := 255 / (2 * math.Ln2 * float64(m.total))
	return m.total >= 256 && m.Bits() >= 7.6-shortfall
}
