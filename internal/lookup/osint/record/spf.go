package record

import "strings"

// An SPF is what a policy says of the servers that it does not list itself.
type SPF struct {
	// Includes are the names whose policies can let a server pass.
	Includes []string
	// All is the term that decides on the rest, such as "-all". If there is none,
	// the policy of the name Redirect may.
	All, Redirect string
}

// IsSPF reports whether a TXT record is an SPF policy.
func IsSPF(txt string) bool {
	version, _, _ := strings.Cut(txt, " ")
	return strings.EqualFold(version, "v=spf1")
}

// ParseSPF reads a policy. Any other text gives the zero value.
func ParseSPF(txt string) (s SPF) {
	if !IsSPF(txt) {
		return s
	}
	for term := range strings.FieldsSeq(strings.ToLower(txt)) {
		term = strings.TrimSuffix(term, ".")
		if name, ok := strings.CutPrefix(strings.TrimPrefix(term, "+"), "include:"); ok {
			s.Includes = append(s.Includes, name)
		} else if name, ok := strings.CutPrefix(term, "redirect="); ok {
			s.Redirect = name
		} else if strings.TrimLeft(term, "+-~?") == "all" {
			s.All, s.Redirect = term, ""
			break
		}
	}
	return s
}

// Delegates returns the names whose policies count. One with a macro is left out,
// since it depends on the sender.
func (s SPF) Delegates() (names []string) {
	for _, name := range append([]string{s.Redirect}, s.Includes...) {
		if name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") == "" {
			names = append(names, name)
		}
	}
	return names
}
