package osint

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// Target returns the domain that a person meant, in lower-case punycode. It may
// be typed in any case or script, defanged, with a trailing dot or a leading
// "*.", or as part of a URL or a mail address.
func Target(typed string) (domain string, err error) {
	bare := strings.TrimPrefix(strings.TrimSpace(typed), "*.")
	if bare == "" {
		return "", errors.New("the target is empty: give a domain, such as example.com")
	}
	found, err := indicator.Parse(bare)
	if _, ok := found.Addr(); ok {
		return "", fmt.Errorf("%s is an address: give a domain, or look the address up with casebook alert --text", found.Host())
	}
	host := found.Host()
	if err != nil {
		host = strings.ToLower(strings.Trim(bare, "."))
	}
	if suffix, icann := publicsuffix.PublicSuffix(host); suffix == host && (icann || strings.Contains(host, ".")) {
		return "", fmt.Errorf("%s is a public suffix, which many owners share: give a domain below it", quoted(host))
	}
	if err != nil || host == "" {
		return "", fmt.Errorf("%s is not a domain: give one name under a top-level domain that exists, such as example.com", quoted(typed))
	}
	return host, nil
}

// quoted shows a rejected value, which may be a URL with a password.
func quoted(s string) string { return strconv.Quote(text.Clip(secrets.Mask(s), 80)) }

// below returns the canonical spelling of a host name, if it lies below domain.
// A wildcard counts as the name that it hangs from.
func below(domain, name string) (string, bool) {
	name = strings.TrimPrefix(strings.TrimSpace(name), "*.")
	found, err := indicator.Parse(name)
	return found.Value, err == nil && found.Type == indicator.Domain && strings.HasSuffix(found.Value, "."+domain)
}

func parent(name string) string {
	_, rest, _ := strings.Cut(name, ".")
	return rest
}
