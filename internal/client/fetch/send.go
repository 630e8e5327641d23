package fetch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
)

const maxRedirects = 5

// follow makes one attempt, through the redirects that are safe.
func (s *Service) follow(ctx context.Context, target *url.URL, req Request) (Reply, *Error) {
	ctx = context.WithValue(ctx, subjectKey{}, req.Subject)
	if target.Scheme == "whois" {
		return s.whois(ctx, target, req.Body)
	}
	for range maxRedirects + 1 {
		reply, failure := s.send(ctx, target, req)
		location := reply.Header.Get("Location")
		if failure != nil || reply.Status/100 != 3 || location == "" {
			return reply, failure
		}
		next, err := target.Parse(location)
		if err != nil || target.Scheme == "https" && next.Scheme != "https" {
			return Reply{}, s.fail(Refused, "the service redirected to an unusable or unencrypted URL", "check "+s.urlSetting())
		}
		if failure := s.permit(next, req.Subject); failure != nil {
			return Reply{}, failure
		}
		target = next
	}
	return Reply{}, s.fail(MalformedReply, "the service redirects without end", "check "+s.urlSetting())
}

func (s *Service) send(ctx context.Context, target *url.URL, req Request) (Reply, *Error) {
	method := http.MethodGet
	if req.Body != "" {
		method = http.MethodPost
	}
	out, err := http.NewRequestWithContext(ctx, method, target.String(), strings.NewReader(req.Body))
	if err != nil {
		return Reply{}, s.fail(Refused, "the URL is unusable", "check "+s.urlSetting())
	}
	out.Header.Set("Accept", "application/json")
	out.Header.Set("User-Agent", "casebook/"+cmp.Or(s.client.options.Version, "devel")+" (+https://github.com/casebook/casebook)")
	maps.Copy(out.Header, req.Header)
	if failure := s.sign(out); failure != nil {
		return Reply{}, failure
	}
	transport := s.client.direct
	// A proxy resolves names itself, and is usually at a private address.
	if proxy, _ := transport.Proxy(out); proxy == nil && s.guards(target) {
		transport = s.client.guarded
	}
	in, err := transport.RoundTrip(out)
	if err != nil {
		return Reply{}, s.broken(ctx, target.Host, err)
	}
	defer in.Body.Close()
	in.Header.Del("Set-Cookie")
	for _, values := range in.Header {
		for i := range values {
			values[i] = s.scrub(values[i])
		}
	}
	body, failure := s.readBody(ctx, target.Host, in.Body)
	return Reply{URL: target.String(), Status: in.StatusCode, Header: in.Header, Body: body}, failure
}

// sign adds the key to a request for the service's own server.
func (s *Service) sign(out *http.Request) *Error {
	switch key := s.config.Key; {
	case key == "" || !s.home(out.URL):
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return s.fail(BadKey, "the key contains a space or an invalid character", "check "+cmp.Or(s.config.KeyVar, "the key"))
	case s.config.KeyParam != "":
		query := out.URL.Query()
		query.Set(s.config.KeyParam, key)
		out.URL.RawQuery = query.Encode()
	case s.config.KeyHeader == "Authorization":
		out.Header.Set("Authorization", "Bearer "+key)
	default:
		out.Header.Set(s.config.KeyHeader, key)
	}
	return nil
}

// whois sends one line and reads to the end, as RFC 3912 has it.
func (s *Service) whois(ctx context.Context, target *url.URL, query string) (Reply, *Error) {
	if strings.ContainsAny(query, "\r\n") {
		return Reply{}, s.fail(Refused, "the query is more than one line", "check the value")
	}
	dialer := new(net.Dialer)
	if s.guards(target) {
		dialer = guardedDialer()
	}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), "43")))
	if err != nil {
		return Reply{}, s.broken(ctx, target.Host, err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := io.WriteString(conn, query+"\r\n"); err != nil {
		return Reply{}, s.broken(ctx, target.Host, err)
	}
	body, failure := s.readBody(ctx, target.Host, conn)
	return Reply{URL: target.String(), Status: http.StatusOK, Body: body}, failure
}

func (s *Service) readBody(ctx context.Context, host string, r io.Reader) ([]byte, *Error) {
	body, err := io.ReadAll(io.LimitReader(r, s.config.MaxBytes+1))
	if err != nil {
		return nil, s.broken(ctx, host, err)
	}
	if int64(len(body)) > s.config.MaxBytes {
		return nil, s.fail(TooLarge, fmt.Sprintf("the reply is over the limit of %d KiB", s.config.MaxBytes>>10), "look the value up on the service's own site")
	}
	return []byte(s.scrub(string(body))), nil
}

// scrub removes the key from what a service sent back. A placeholder of a few
// letters is no secret, and removing it would garble ordinary words.
func (s *Service) scrub(echo string) string {
	key := s.config.Key
	if len(key) < 8 {
		return echo
	}
	for _, spelling := range [...]string{key, url.QueryEscape(key), strings.ReplaceAll(key, "/", `\/`)} {
		echo = strings.ReplaceAll(echo, spelling, "REDACTED")
	}
	return echo
}
