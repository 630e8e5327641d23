package standin

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// An object is part of a reply. The replies share no types with the code that
// reads them, so that a wrong name there fails a test.
type object = map[string]any

const pageSize = 100

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	inner, _ := url.Parse(s.registry.Getenv("CASEBOOK_RDAP_URL")) // a listener's own URL
	registry := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: inner.Scheme, Host: inner.Host})
	registry.Transport, registry.ErrorLog = &http.Transport{}, log.New(io.Discard, "", 0)
	mux.Handle("GET /rdap/", registry)
	mux.Handle("GET /registry/", s.scripted("registration", "registration", registry))
	mux.Handle("GET /passive_dns/", s.scripted("passive_dns", "passive_dns", registry))
	mux.Handle("GET /internetdb/{ip}", s.scripted("internetdb", "internetdb", s.replying(internetDB)))
	mux.Handle("GET /github/search/code", s.scripted("github", "github", s.replying(gitHub)))
	mux.Handle("GET /wayback/cdx/search/cdx", s.scripted("wayback", "wayback", s.replying(wayback)))
	mux.Handle("GET /crtsh/{$}", s.scripted("certificates", "crtsh", s.replying(crtsh)))
	mux.Handle("GET /certspotter/issuances", s.scripted("certificates", "certspotter", s.replying(certSpotter)))
	return mux
}

// scripted puts a source's delay and fault before its handler.
func (s *Server) scripted(source, service string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		page := fmt.Sprintf("<html>\n%s %v</html>", r.URL, r.Header)
		switch s.receive(r.Context(), Request{source, r.URL.RequestURI()}, service) {
		case RateLimited:
			w.Header().Set("Retry-After", "3600")
			http.Error(w, page, http.StatusTooManyRequests)
		case Unavailable:
			http.Error(w, page, http.StatusServiceUnavailable)
		case Hangs:
			<-r.Context().Done()
		case Malformed:
			fmt.Fprint(w, page)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func (s *Server) replying(reply func(World, *http.Request, http.Header) (status int, body any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		world, _ := s.current()
		status, body := reply(world, r, w.Header())
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body) // only a client that has left can fail this
	}
}

func within(name, domain string) bool { return strings.HasSuffix("."+name, "."+domain) }

// number reads a parameter that is 0 by default.
func number(r *http.Request, name string) int {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 24)
	return int(n)
}

func internetDB(world World, r *http.Request, _ http.Header) (int, any) {
	ip := r.PathValue("ip")
	h, ok := world.Hosts[ip]
	if !ok {
		return http.StatusNotFound, object{"detail": "No information available"}
	}
	return http.StatusOK, object{"ip": ip, "ports": h.Ports, "cpes": h.CPEs, "vulns": h.Vulns, "tags": h.Tags, "hostnames": h.Hostnames}
}

func gitHub(world World, r *http.Request, header http.Header) (int, any) {
	if r.Header.Get("Authorization") != "Bearer "+Key {
		return http.StatusUnauthorized, object{"message": "Requires authentication"}
	}
	words := func(s string) string { // the search ignores punctuation
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), " ") + " "
	}
	items := []object{}
	for _, f := range world.Files {
		if !strings.Contains(words(f.Fragment), words(r.FormValue("q"))) {
			continue
		}
		item := object{"path": f.Path, "html_url": "https://github.example/" + f.Repository + "/blob/main/" + f.Path, "repository": object{"full_name": f.Repository, "private": f.Private}}
		if strings.Contains(r.Header.Get("Accept"), "text-match") {
			item["text_matches"] = []object{{"fragment": f.Fragment}}
		}
		items = append(items, item)
	}
	page := max(1, number(r, "page"))
	if page*pageSize < len(items) {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(page+1))
		header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
	}
	return http.StatusOK, object{"total_count": len(items), "incomplete_results": false, "items": items[min((page-1)*pageSize, len(items)):min(page*pageSize, len(items))]}
}

func (c Certificate) covers(domain string) bool {
	return slices.ContainsFunc(c.Names, func(name string) bool { return within(strings.ToLower(name), domain) })
}

func crtsh(world World, r *http.Request, _ http.Header) (int, any) {
	entries := []object{}
	for id, c := range world.Certificates {
		if c.covers(strings.TrimPrefix(r.FormValue("q"), "%.")) {
			entries = append(entries, object{"id": id + 1, "common_name": c.Names[0], "name_value": strings.Join(c.Names, "\n"), "not_before": c.Issued.UTC().Format("2006-01-02T15:04:05")})
		}
	}
	return http.StatusOK, entries
}

func certSpotter(world World, r *http.Request, _ http.Header) (int, any) {
	entries := []object{}
	for id, c := range world.Certificates {
		if id >= number(r, "after") && len(entries) < pageSize && !c.Expired && c.covers(r.FormValue("domain")) {
			entries = append(entries, object{"id": strconv.Itoa(id + 1), "dns_names": c.Names, "not_before": c.Issued})
		}
	}
	return http.StatusOK, entries
}
