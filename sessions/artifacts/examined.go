package artifacts

// Examined says how much of one input was understood, and how many checks applied
// to it. An all-clear rests on these.
type Examined struct {
	// Input names a file, a stream or a source, as coverage does.
	Input string `json:"input"`
	// Records counts what it holds: lines, events, series, or 1 for a whole file.
	Records int `json:"records"`
	// Understood counts the records whose meaning is known. To parse is not enough.
	Understood int `json:"understood"`
	// Checks counts the rules or analysers that apply to what was understood.
	Checks int `json:"checks"`
}

// Checked reports whether at least half of the input was understood, and some
// check applied to it.
func (e Examined) Checked() bool {
	return e.Checks > 0 && e.Understood > 0 && 2*e.Understood >= e.Records
}

// Unchecked returns the inputs that hold something and were not checked. Each is a
// gap that the report should name.
func (r Report) Unchecked() []Examined {
	var unchecked []Examined
	for _, e := range r.Examined {
		if e.Records > 0 && !e.Checked() {
			unchecked = append(unchecked, e)
		}
	}
	return unchecked
}

// SupportsAllClear reports whether enough was examined to say that nothing is
// wrong: more inputs were checked than were not.
func (r Report) SupportsAllClear() bool {
	checked := 0
	for _, e := range r.Examined {
		if e.Checked() {
			checked++
		}
	}
	return checked > len(r.Unchecked())
}
