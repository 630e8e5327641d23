// Package remote talks HTTP to a server that the user runs, such as Prometheus
// or a sandbox, and streams its replies.
//
// Credentials come from the environment alone. They go to that server and no
// other, since no redirect is followed, and they are in no error. A server that
// goes quiet, before its reply or in the middle of it, fails the call. A
// [Server] is safe for concurrent use.
package remote

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
)

// Config describes a server.
type Config struct {
	// URL is the base, with any path prefix, and Setting is what the user
	// changes it with.
	URL, Setting string
	// Prefix starts the name of each variable, as in PREFIX_TOKEN.
	Prefix string
	// Scheme comes before the token in the Authorization header.
	Scheme string
	// Patience is how long the server may stay quiet.
	Patience time.Duration
}

// A Server is one base URL with its credentials.
type Server struct {
	Config
	base   *url.URL
	header http.Header
	keys   []string
	// transport fails if any setting is unusable.
	transport func() (*http.Transport, error)
}

// New does no I/O. An unusable setting fails each call.
func New(config Config, getenv func(string) string) *Server {
	s := &Server{Config: config, header: http.Header{"User-Agent": {"casebook"}}}
	setting := func(suffix string) string { return strings.TrimSpace(getenv(config.Prefix + suffix)) }
	err := errors.Join(s.parseURL(), s.parseCredentials(setting))
	s.transport = sync.OnceValues(func() (*http.Transport, error) {
		if err != nil {
			return nil, err
		}
		secure, err := TLS(s.Prefix, setting)
		return &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, IdleConnTimeout: 30 * time.Second}, err
	})
	return s
}

// parseURL never quotes the URL, which may hold a password.
func (s *Server) parseURL() error {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(s.URL), "/"))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return fmt.Errorf("%s is not a URL; write it as http://HOST:PORT or https://HOST", s.Setting)
	case u.User != nil:
		return fmt.Errorf("%s holds a user name; give it in %[2]s_USERNAME and %[2]s_PASSWORD instead", s.Setting, s.Prefix)
	case u.RawQuery != "" || u.Fragment != "":
		return fmt.Errorf("%s holds a query; give the server's base URL alone", s.Setting)
	}
	s.base = u
	return nil
}

// Check reports a setting that would fail every call. It sends nothing.
func (s *Server) Check() error {
	_, err := s.transport()
	return err
}

// Endpoint returns the base URL, or "" if that is unusable.
func (s *Server) Endpoint() string {
	if s.base == nil {
		return ""
	}
	return s.base.String()
}

// Scrub removes the credentials from what the server said.
func (s *Server) Scrub(said string) string { return secrets.Without(said, s.keys...) }

// Quote makes what the server said fit for an error.
func (s *Server) Quote(said string) string { return text.Clip(text.Line(s.Scrub(said)), 300) }
