package server

import (
	"net/http"
	"strings"

	"golang.org/x/time/rate"
)

// gate knows who is calling, and how fast each may call.
type gate struct {
	tokens  Tokens
	signIns signIns
	// Each name has its own rate limits. Anonymous callers share those of the empty name.
	calls, webhooks map[string]*rate.Limiter
}

func newGate(tokens Tokens) *gate {
	g := &gate{
		tokens: tokens, signIns: signIns{byName: map[string][]signIn{}},
		calls: map[string]*rate.Limiter{}, webhooks: map[string]*rate.Limiter{},
	}
	allow := func(name string) {
		g.calls[name], g.webhooks[name] = rate.NewLimiter(100, 500), rate.NewLimiter(1000, 2000)
	}
	allow("")
	for _, holder := range tokens {
		allow(holder.Name)
	}
	return g
}

// identify returns the zero caller for a request with no valid token or cookie.
func (g *gate) identify(r *http.Request) caller {
	if holder := g.bearer(r); holder.Name != "" {
		return holder
	}
	if cookie, err := r.Cookie(cookieName); err == nil {
		return g.signIns.find(cookie.Value)
	}
	return caller{}
}

// bearer returns the holder of the token in the Authorization header. For senders
// that know only basic authentication, it may be the password.
func (g *gate) bearer(r *http.Request) caller {
	_, token, basic := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); !basic && strings.EqualFold(scheme, "Bearer") {
		token = rest
	}
	return g.tokens.holder(strings.TrimSpace(token))
}
