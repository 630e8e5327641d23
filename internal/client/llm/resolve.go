package llm

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

const (
	hostedTimeout = 2 * time.Minute
	// A model on the user's own machine may take minutes just to load.
	selfHostedTimeout = 5 * time.Minute
	// Ollama's own default can be 4,096, which an investigation outgrows.
	ollamaContextTokens = 16384
)

// Resolve checks c and fills in its defaults, from the provider's preset and
// from OLLAMA_HOST and OLLAMA_MODEL. Resolving the result again changes nothing.
func Resolve(c Config, getenv func(string) string) (Config, error) {
	keys := knownKeys(getenv)
	p, ok := findPreset(c.Provider)
	if !ok {
		var names []string
		for _, p := range presets() {
			names = append(names, p.Name)
		}
		return Config{}, fmt.Errorf("unknown model provider %q: the providers are %s", keys.quote(c.Provider), text.List(names))
	}
	c.Provider, c.Model, c.BaseURL = p.Name, setting(c.Model), setting(c.BaseURL)

	modelFrom, urlFrom := "--model or LLM_MODEL", "the model's URL"
	if p.Name == ollamaName {
		modelFrom = "--model or OLLAMA_MODEL (`ollama list` shows what is installed)"
		c.Model = cmp.Or(c.Model, setting(getenv("OLLAMA_MODEL")))
		c.ContextTokens = cmp.Or(c.ContextTokens, ollamaContextTokens)
		if c.BaseURL == "" {
			c.BaseURL, urlFrom = setting(getenv("OLLAMA_HOST")), "OLLAMA_HOST"
		}
	}
	c.BaseURL = cmp.Or(c.BaseURL, p.BaseURL)
	if p.Hosted {
		c.Timeout = cmp.Or(c.Timeout, hostedTimeout)
	}
	c.Timeout = cmp.Or(c.Timeout, selfHostedTimeout)

	switch {
	case c.Model == "":
		return Config{}, fmt.Errorf("no model is named for %s: set %s", p.Name, modelFrom)
	case c.BaseURL == "":
		return Config{}, fmt.Errorf("%s needs the server's address: set --model-url or LLM_BASE_URL", p.Name)
	case c.Timeout < 0:
		return Config{}, fmt.Errorf("the model's time-out is %s: give a positive one, such as 2m", c.Timeout)
	case c.ContextTokens < 0:
		return Config{}, fmt.Errorf("the model's context is %d tokens: give a positive number", c.ContextTokens)
	case keys.mask(c.Model+" "+c.BaseURL, shortestSecret) != c.Model+" "+c.BaseURL:
		return Config{}, errors.New("the model's name or URL holds a key, and would be stored: keep the key in its variable alone")
	}
	var err error
	if c.BaseURL, err = baseURL(c.BaseURL, p.Name == ollamaName); err != nil {
		return Config{}, fmt.Errorf("%s %w", urlFrom, err)
	}
	return c, nil
}

// baseURL turns an address as users type it into the root of an API. Its errors
// never quote the address, which may hold a password.
func baseURL(raw string, isOllama bool) (string, error) {
	if strings.ContainsAny(raw, "@?#") {
		return "", errors.New("holds credentials or a query, and would be stored: remove them, and put any key in the provider's variable")
	}
	bare := !strings.Contains(raw, "://")
	if ip, err := netip.ParseAddr(raw); err == nil && ip.Is6() {
		raw = "[" + raw + "]"
	}
	if bare {
		raw = "http://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("is not an HTTP address: write it as http://HOST:PORT or https://HOST/PATH")
	}

	host, port := dialable(u.Hostname()), u.Port()
	if _, err := strconv.ParseUint(port, 10, 16); port != "" && err != nil {
		return "", errors.New("has a port above 65535: correct it")
	}
	switch {
	case bare && isOllama && host == "ollama.com":
		u.Scheme = "https"
	case bare && isOllama:
		port = cmp.Or(port, "11434")
	case bare && !isLoopback(host):
		return "", errors.New("has no scheme: start it with https://, or http:// to send in the clear")
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, port), ":")

	path := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	if isOllama {
		for _, endpoint := range []string{"/api/chat", "/api", "/v1"} {
			path = strings.TrimSuffix(path, endpoint)
		}
	} else if path == "" {
		path = "/v1"
	}
	u.Path, u.RawPath = path, ""
	return u.String(), nil
}

// dialable turns a listening address, which OLLAMA_HOST often is, into one
// that every system can connect to.
func dialable(host string) string {
	switch host {
	case "", "0.0.0.0":
		return "127.0.0.1"
	case "::":
		return "::1"
	}
	return strings.ToLower(host)
}

// isLoopback looks nothing up, so a name other than localhost is not loopback.
func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
