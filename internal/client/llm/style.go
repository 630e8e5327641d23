package llm

// format is a way to ask for JSON.
type format int

const (
	strictSchema    format = iota // OpenAI's enforced subset of JSON Schema
	looseSchema                   // a schema that may have optional properties
	guidedJSON                    // the same, where NIM 1.x looks for it
	nvextGuidedJSON               // the same, where its early releases do
	anyObject
	plainText
)

// parameter is a part of a request that some servers reject.
type parameter int

const (
	formatParameter parameter = iota + 1
	tokenCapParameter
	temperatureParameter
	thinkParameter
	unnamedParameter // OpenRouter does not say which
)

// style is what a client has learned about the requests that its server takes.
// The zero value is the preset's best case.
type style struct {
	formatsRejected int
	otherTokenCap   bool
	noTemperature   bool
	noThink         bool
}

// without returns the next style to try once p is rejected, or s if there is none.
func (s style) without(p parameter, formats []format) style {
	switch p {
	case unnamedParameter:
		// The schema matters more than the temperature, so it goes last. If it was at
		// fault, the next format gets the temperature back.
		if s.noTemperature = !s.noTemperature; !s.noTemperature {
			if s.formatsRejected == len(formats)-1 {
				s.noTemperature = true
			}
			return s.without(formatParameter, formats)
		}
	case formatParameter:
		s.formatsRejected = min(s.formatsRejected+1, len(formats)-1)
	case tokenCapParameter:
		s.otherTokenCap = true
	case temperatureParameter:
		s.noTemperature = true
	case thinkParameter:
		s.noThink = true
	}
	return s
}
