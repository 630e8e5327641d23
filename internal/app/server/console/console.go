// Package console holds the pages of the web console. They are static, and get
// all that they show from the API.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/casebook/casebook/internal/report/typeset"
)

//go:embed static
var static embed.FS

// Handler serves the pages. They are one document, whose script looks at the path.
func Handler() http.Handler {
	page, _ := static.ReadFile("static/index.html") // the compiler has seen to it that it exists
	mux := http.NewServeMux()
	for _, pattern := range []string{"/{$}", "/new", "/cases/{id}"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { send(w, r, ".html", page) })
	}
	mux.HandleFunc("/static/report.css", func(w http.ResponseWriter, r *http.Request) {
		send(w, r, ".css", []byte(typeset.Stylesheet()))
	})
	mux.HandleFunc("/static/{name}", func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		if content, err := static.ReadFile("static/" + name); err == nil {
			send(w, r, path.Ext(name), content)
		} else {
			http.NotFound(w, r)
		}
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaTypes[".html"])
		w.WriteHeader(http.StatusNotFound)
		_, _ = w.Write(page) // a caller that has gone cannot be told
	})
	return mux
}

// mediaTypes are not left to the system, which on Windows may call a script plain text.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

// send lets a browser keep a file for as long as it is unchanged.
func send(w http.ResponseWriter, r *http.Request, extension string, content []byte) {
	w.Header().Set("Content-Type", mediaTypes[extension])
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
