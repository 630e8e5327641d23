package detect

import (
	"slices"
	"strings"
)

// fetchesFile reports the signals whose request, if it works, is answered with a file.
func fetchesFile(signal string) bool {
	return signal == "secret_file_request" || signal == "path_traversal"
}

// replies tells a site that answers every path with one page from one that gave files away.
type replies struct {
	size   string
	varied bool
	files  []string
}

const severalFiles = 3

var slashes = strings.NewReplacer("%2f", "/", "%5c", "/", `\`, "/")

// add takes a request that was answered with success. Its values are the request and, for a file, the reply's size.
func (r *replies) add(e *event) {
	if len(e.values) < 2 || e.values[1] == "" || r.size != "" && r.size != e.values[1] {
		r.varied = true
		return
	}
	path := slashes.Replace(strings.ToLower(e.values[0]))
	file, _, _ := strings.Cut(path[strings.LastIndexByte(path, '/')+1:], "%00")
	if file, _, _ = strings.Cut(file, "?"); len(r.files) < severalFiles && !slices.Contains(r.files, file) {
		r.files = append(r.files, file)
	}
	r.size = e.values[1]
}

// samePage reports whether several different files all came back with one size.
func (r *replies) samePage() bool { return !r.varied && len(r.files) == severalFiles }
