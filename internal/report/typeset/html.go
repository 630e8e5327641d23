package typeset

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // the page and its styles
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"sync"
)

var (
	//go:embed report.html
	markup string
	//go:embed report.css
	stylesheet string
)

// Stylesheet returns the styles of a report. They set the colours as custom
// properties of the root, whose data-theme may say "light" or "dark", and
// otherwise touch nothing outside the classes "report" and "report-page".
func Stylesheet() string { return stylesheet }

// Body cuts the report out of a page that [Report.HTML] made, to be shown inside
// another page. It needs [Stylesheet], and no script or inline style. A citation
// in it is <a class="cite" href="#e1" data-evidence="e1">, and leads to the
// element with that id.
func Body(page []byte) template.HTML {
	_, rest, _ := bytes.Cut(page, []byte("<body class=\"report-page\">\n"))
	body, _, _ := bytes.Cut(rest, []byte("</body>"))
	return template.HTML(body)
}

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"tone": toneOf, "verdictTone": Banner.tone, "plot": newPlot, "diagram": newDiagram, "points": points, "slug": slug,
		"percent": func(share float64) string { return fmt.Sprintf("%.0f", share*100) },
		"styles":  func() template.CSS { return template.CSS(stylesheet) },
		"policy":  policy,
	}).Parse(markup))
})

// HTML returns one page that loads nothing and runs nothing.
func (r Report) HTML() ([]byte, error) {
	var b bytes.Buffer
	if err := page().Execute(&b, r.clean()); err != nil {
		return nil, fmt.Errorf("write the page: %w", err)
	}
	return b.Bytes(), nil
}

// policy allows the page's own stylesheet and nothing else.
func policy() string {
	sum := sha256.Sum256([]byte(stylesheet))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; base-uri 'none'; form-action 'none'"
}

func points(line []point) string {
	pairs := make([]string, len(line))
	for i, p := range line {
		pairs[i] = fmt.Sprintf("%d,%d", p.X, p.Y)
	}
	return strings.Join(pairs, " ")
}

func slug(heading string) string { return strings.ToLower(strings.ReplaceAll(heading, " ", "-")) }
