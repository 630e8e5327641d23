package script

import (
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// OutsideShare returns the host of a UNC path or file URL, if that host could
// be on the internet. It is "" for a local path and for a private name or address.
func OutsideShare(target string) string {
	target = strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(target, `\`, "/")), "file:")
	if !strings.HasPrefix(target, "//") || strings.HasPrefix(target, "///") && !strings.HasPrefix(target, "////") {
		return ""
	}
	host, _, _ := strings.Cut(strings.TrimLeft(target, "/"), "/")
	host, _, _ = strings.Cut(host, "@") // a WebDAV port follows
	return outside(host)
}

// OutsideSite is [OutsideShare] for a web or FTP address.
func OutsideSite(target string) string {
	u, err := url.Parse(strings.TrimSpace(target))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "ftp" {
		return ""
	}
	return outside(strings.ToLower(u.Hostname()))
}

func outside(host string) string {
	if addr, err := netip.ParseAddr(host); err == nil {
		if addr.IsPrivate() || !addr.IsGlobalUnicast() {
			return ""
		}
		return host
	}
	suffix, public := publicsuffix.PublicSuffix(host)
	reserved := suffix == "example" || suffix == "test" || suffix == "invalid" // these stand for public names
	if strings.Contains(host, ".") && (public || reserved || strings.Contains(suffix, ".")) {
		return host
	}
	return ""
}
