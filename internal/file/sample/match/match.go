// Package match holds what the analysers' rules are written in.
package match

import (
	"regexp"
	"strings"
	"sync"
)

// Words is a list with a space on either side of each.
type Words string

// Has reports whether word is one of them.
func (list Words) Has(word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(string(list), " "+word+" ")
}

// Lazy compiles a pattern when it is first used, so that other commands start fast.
func Lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
