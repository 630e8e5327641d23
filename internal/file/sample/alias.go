package sample

import "io"

// NameSignals lists the ways in which a name misleads about some content.
func NameSignals(name string, content *io.SectionReader) (signals []string) {
	for _, t := range nameTraits(name, "", kindOf(content)) {
		signals = append(signals, t.Signal)
	}
	return signals
}
