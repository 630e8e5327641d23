package server

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	cookieName = "casebook"
	signInFor  = 7 * 24 * time.Hour
	// maxSignIns is how many browsers one name may be signed in on. The oldest gives way.
	maxSignIns = 32
)

// signIns are the browsers that are signed in, oldest first for each name. They
// end with the process.
type signIns struct {
	mu     sync.Mutex
	byName map[string][]signIn
}

type signIn struct {
	caller
	cookie [sha256.Size]byte // hashed, so that the time of a comparison tells nothing
	until  time.Time
}

// add returns the value of a new cookie.
func (all *signIns) add(who caller) string {
	all.mu.Lock()
	defer all.mu.Unlock()
	cookie := rand.Text()
	own := append(all.byName[who.Name], signIn{who, sha256.Sum256([]byte(cookie)), time.Now().Add(signInFor)})
	all.byName[who.Name] = own[max(0, len(own)-maxSignIns):]
	return cookie
}

// find returns the zero caller for a cookie that is unknown or has ended.
func (all *signIns) find(cookie string) caller {
	all.mu.Lock()
	defer all.mu.Unlock()
	sum := sha256.Sum256([]byte(cookie))
	for _, own := range all.byName {
		for _, s := range own {
			if s.cookie == sum && time.Now().Before(s.until) {
				return s.caller
			}
		}
	}
	return caller{}
}

func (all *signIns) end(cookie string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	sum := sha256.Sum256([]byte(cookie))
	for name, own := range all.byName {
		all.byName[name] = slices.DeleteFunc(own, func(s signIn) bool { return s.cookie == sum })
	}
}

type identity struct {
	caller
	// SignIn is always true: every caller has a token.
	SignIn  bool   `json:"sign_in"`
	Version string `json:"version"`
	// Folders are those in which a request may name paths.
	Folders []string `json:"folders"`
}

func (s *server) me(c *call) (identity, error) {
	return identity{caller: c.caller, SignIn: true, Version: s.Version, Folders: append([]string{}, s.Desk.Folders...)}, nil
}

type credentials struct {
	Token string `json:"token"`
}

func (s *server) signIn(c *call, in credentials) (identity, error) {
	switch c.caller = s.Tokens.holder(strings.TrimSpace(in.Token)); {
	case c.caller.Name == "":
		return identity{}, refuse(http.StatusUnauthorized, "this token is not valid")
	case !c.caller.Role.may(reader):
		return identity{}, refuse(http.StatusUnauthorized, "this token's role can't read cases")
	}
	s.setCookie(c, s.gate.signIns.add(c.caller), int(signInFor.Seconds()))
	return s.me(c)
}

// followLink signs in whoever opens /?token=…, and takes the token out of the
// address bar. With a wrong token, the console then asks for one.
func (s *server) followLink(c *call) {
	_, _ = s.signIn(c, credentials{Token: c.URL.Query().Get("token")})
	http.Redirect(c.w, c.Request, "/", http.StatusSeeOther)
}

func (s *server) signOut(c *call) (struct{}, error) {
	s.setCookie(c, "", -1)
	return struct{}{}, nil
}

// setCookie ends the cookie that the browser has, and gives it another.
func (s *server) setCookie(c *call, value string, seconds int) {
	if old, err := c.Cookie(cookieName); err == nil {
		s.gate.signIns.end(old.Value)
	}
	http.SetCookie(c.w, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: s.base.Scheme == "https" || c.TLS != nil,
	})
}
