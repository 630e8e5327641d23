package server

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// contentPolicy lets a page load only this server's own files, run no inline code,
// and make no markup of a string.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guard keeps other sites' pages from using or reading the server.
func (s *server) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	_ = origins.AddTrustedOrigin(s.base.String()) // newServer has checked its form
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		switch {
		case !s.knownHost(r.Host) && s.gate.bearer(r).Name == "" && r.URL.Path != "/healthz":
			s.fail(w, refuse(http.StatusMisdirectedRequest, "this host name is not the server's; its operator sets the name with --url"))
		case origins.Check(r) != nil:
			s.fail(w, refuse(http.StatusForbidden, "cross-origin requests are not allowed"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// knownHost defeats a page whose own name is made to resolve to this server. An
// address cannot be rebound, so any will do.
func (s *server) knownHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	_, notAddress := netip.ParseAddr(host)
	return notAddress == nil || strings.EqualFold(host, "localhost") || strings.EqualFold(host, s.base.Hostname())
}

// admit decides whether a call may go on, and bounds its body.
func (s *server) admit(c *call, r route) error {
	c.caller = s.gate.identify(c.Request)
	limiter, tooFast := s.gate.calls[c.caller.Name], refuse(http.StatusTooManyRequests, "too many requests; slow down")
	if r.role == sender {
		limiter, tooFast = s.gate.webhooks[c.caller.Name], errBusy // Alertmanager does not retry a 429
	}
	switch signed := r.secret != "" && s.Getenv(r.secret) != ""; {
	case r.path != "/healthz" && !limiter.Allow():
		return tooFast
	case signed || c.caller.Role.may(r.role): // the handler checks a signature
	case c.caller.Name == "":
		c.w.Header().Set("WWW-Authenticate", `Bearer realm="casebook"`)
		return refuse(http.StatusUnauthorized, "give a token, as Authorization: Bearer TOKEN")
	default:
		return refuse(http.StatusForbidden, "this token's role, %s, does not allow that", c.caller.Role)
	}
	if c.Method == http.MethodPost {
		limit, timeout := int64(maxBody), time.Minute
		if r.uploads && c.isMultipart() {
			limit, timeout = maxUpload, 30*time.Minute
		}
		if c.ContentLength > limit {
			return &http.MaxBytesError{Limit: limit}
		}
		c.Body = http.MaxBytesReader(c.w, c.Body, limit)
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(timeout)) // every real connection can
	}
	return nil
}
