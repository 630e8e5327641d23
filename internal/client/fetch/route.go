package fetch

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"github.com/casebook/casebook/internal/base/text"
)

// target returns where req goes first.
func (s *Service) target(req Request) (*url.URL, *Error) {
	if s.base == nil {
		return nil, s.fail(Refused, "the base URL is unusable", "set "+s.urlSetting()+" to a URL with a scheme and a host, and no password or query")
	}
	raw := req.URL
	if !strings.Contains(raw, "://") {
		raw = strings.TrimSuffix(s.base.String(), "/") + "/" + raw
	}
	target, err := url.Parse(raw)
	if err != nil {
		return nil, s.fail(MalformedReply, "the service named an unusable URL", tryLater)
	}
	if req.Query != nil {
		target.RawQuery = req.Query.Encode()
	}
	return target, s.permit(target, req.Subject)
}

func usable(u *url.URL) bool {
	return (u.Scheme == "https" || u.Scheme == "http" || u.Scheme == "whois") && u.Hostname() != "" && u.User == nil
}

// home reports whether u is on the server that the user chose.
func (s *Service) home(u *url.URL) bool {
	return u.Scheme == s.base.Scheme && strings.EqualFold(u.Host, s.base.Host)
}

// permit judges a destination by its name. The addresses behind a name are
// judged when it is dialled.
func (s *Service) permit(u *url.URL, subject string) *Error {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	addr, err := netip.ParseAddr(host)
	var why string
	switch {
	case !usable(u) || (u.Scheme == "whois") != (s.base.Scheme == "whois"):
		why = "its URL is unusable"
	case s.home(u):
	case !s.config.Roams:
		why = "it is not the service's own server"
	case subject != "" && (host == subject || strings.HasSuffix(host, "."+subject)):
		why = "it belongs to the subject of the look-up"
	case IsLoopback(s.base.String()):
		if !IsLoopback(u.String()) {
			why = s.urlSetting() + " keeps this service on loopback"
		}
	case host == "localhost" || err == nil && !public(addr):
		why = "it is a private address"
	}
	if why == "" {
		return nil
	}
	return s.offLimits(text.Clip(text.Line(s.scrub(u.Hostname())), 80), why)
}

// IsLoopback reports whether a URL names this machine.
func IsLoopback(rawURL string) bool {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil {
		return false
	}
	addr, _ := netip.ParseAddr(u.Hostname())
	return addr.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}

func public(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(addr) { // NAT64
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	for _, reserved := range [...]string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "64:ff9b:1::/48", "fec0::/10"} {
		if netip.MustParsePrefix(reserved).Contains(addr) {
			return false
		}
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate()
}

// guards reports whether a connection for u needs the guarded dialer.
func (s *Service) guards(u *url.URL) bool {
	return !s.home(u) && !IsLoopback(s.base.String())
}

var errOffLimits = errors.New("address is off limits")

// subjectKey carries [Request.Subject] to the dialer.
type subjectKey struct{}

// guardedDialer checks the very address that it is about to connect to, so a
// name cannot resolve to one thing for the check and another for the call.
func guardedDialer() *net.Dialer {
	return &net.Dialer{ControlContext: func(ctx context.Context, _, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil || !public(to.Addr()) || to.Addr().Unmap().String() == ctx.Value(subjectKey{}) {
			return errOffLimits
		}
		return nil
	}}
}
