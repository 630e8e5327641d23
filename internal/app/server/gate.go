package server

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

const (
	cookieName = "casebook"
	signInFor  = 7 * 24 * time.Hour
)

// gate knows who is calling, and how fast each may call.
type gate struct {
	tokens   Tokens
	operator caller
	// key signs cookies. It dies with the process, and every sign-in with it.
	key []byte
	// Each name has its own allowances. Strangers share those of the empty name.
	calls, webhooks map[string]*rate.Limiter
}

func newGate(tokens Tokens, operator string) *gate {
	g := &gate{
		tokens: tokens, operator: caller{Name: operator, Role: approver}, key: []byte(rand.Text()),
		calls: map[string]*rate.Limiter{}, webhooks: map[string]*rate.Limiter{},
	}
	allow := func(name string) {
		g.calls[name], g.webhooks[name] = rate.NewLimiter(100, 500), rate.NewLimiter(1000, 2000)
	}
	allow("")
	allow(operator)
	for _, holder := range tokens {
		allow(holder.Name)
	}
	return g
}

// identify returns the zero caller for a stranger.
func (g *gate) identify(r *http.Request) caller {
	if len(g.tokens) == 0 {
		return g.operator
	}
	if holder := g.bearer(r); holder.Name != "" {
		return holder
	}
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return caller{}
	}
	digits, _, _ := strings.Cut(cookie.Value, ".")
	until, _ := strconv.ParseInt(digits, 10, 64)
	for sum, holder := range g.tokens {
		if time.Now().Unix() < until && hmac.Equal([]byte(cookie.Value), []byte(g.pass(sum, until))) {
			return holder
		}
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
	if token = strings.TrimSpace(token); token == "" {
		return caller{}
	}
	return g.tokens[sha256.Sum256([]byte(token))]
}

// pass is the value of a cookie that stands for a token until a time.
func (g *gate) pass(sum [sha256.Size]byte, until int64) string {
	mac := hmac.New(sha256.New, g.key)
	fmt.Fprintf(mac, "%x %d", sum, until)
	return fmt.Sprintf("%d.%x", until, mac.Sum(nil))
}

type identity struct {
	caller
	// SignIn is whether the server requires tokens.
	SignIn  bool   `json:"sign_in"`
	Version string `json:"version"`
	// Folders are those in which a request may name paths.
	Folders []string `json:"folders"`
}

func (s *server) me(c *call) (identity, error) {
	return identity{caller: c.caller, SignIn: len(s.Tokens) > 0, Version: s.Version, Folders: append([]string{}, s.Desk.Folders...)}, nil
}

type credentials struct {
	Token string `json:"token"`
}

func (s *server) signIn(c *call, in credentials) (identity, error) {
	sum := sha256.Sum256([]byte(strings.TrimSpace(in.Token)))
	if c.caller = s.Tokens[sum]; !c.caller.Role.may(reader) {
		return identity{}, refuse(http.StatusUnauthorized, "that is no token that may read cases")
	}
	s.setCookie(c, s.gate.pass(sum, time.Now().Add(signInFor).Unix()), int(signInFor.Seconds()))
	return s.me(c)
}

func (s *server) signOut(c *call) (struct{}, error) {
	s.setCookie(c, "", -1)
	return struct{}{}, nil
}

func (s *server) setCookie(c *call, value string, seconds int) {
	http.SetCookie(c.w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: s.base.Scheme == "https" || c.TLS != nil,
	})
}
