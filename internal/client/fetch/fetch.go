// Package fetch is the one way out to look-up services. It gives every call a
// time-out, a size cap, a rate limit, bounded retries and a cache.
//
// Make one [Client], a [Service] for each provider, and call [Service.Do]. All
// are safe for concurrent use. A call fails with an [*Error], or with the
// context's own error if the caller gave up. A key is sent only to its
// service's base URL, and is in no error, [Reply] or cache file.
package fetch

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	defaultTimeout  = 10 * time.Second
	defaultMaxBytes = 4 << 20
)

// Options are the settings that all services share. The zero value works.
type Options struct {
	Version  string        // casebook's version, for the User-Agent
	CacheDir string        // where replies outlive the process; "" keeps them in memory only
	Timeout  time.Duration // if set, replaces the time-out of every service
	// Share, unless 0, is this process's part of every rate limit, up to 1.
	Share float64
}

// A Client holds the connections and the cache.
type Client struct {
	options Options
	cache   *cache
	direct  *http.Transport // for the hosts that the user chose
	guarded *http.Transport // for the hosts that a service named
}

// New returns a client. It does no I/O.
func New(options Options) *Client {
	options.Share = cmp.Or(options.Share, 1)
	return &Client{
		options: options,
		cache:   newCache(options.CacheDir),
		direct:  &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10},
		guarded: &http.Transport{DialContext: guardedDialer().DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
	}
}

// Config describes a service. Only Name and BaseURL are required.
type Config struct {
	Name    string
	BaseURL string // http, https, or whois for a WHOIS server
	URLVar  string // the variable that sets BaseURL, for messages

	Key       string
	KeyVar    string // the variable that sets Key, for messages
	KeyHeader string // the header that carries Key; "Authorization" makes it a bearer token
	KeyParam  string // or the query parameter that does

	Every    time.Duration // the average time between requests; 0 is no limit
	Burst    int           // the most requests in any span of Burst times Every
	MaxWait  time.Duration // for a turn; 30 s if 0
	Timeout  time.Duration // for a call with its retries; 10 s if 0
	MaxBytes int64         // for a reply after decompression; 4 MiB if 0
	TTL      time.Duration // how long a reply is reused; 0 is never

	// Answers lists the statuses besides 200 that carry an answer, such as a
	// 404 that means "no record".
	Answers []int
	// Roams lets redirects and [Request.URL] leave the base URL's host. From
	// loopback they reach only loopback, and from elsewhere only public hosts.
	Roams bool
	// Throttled recognises a rate limit that the service does not report with
	// 429, and says how long it lasts, or 0 if that is unknown.
	Throttled func(Reply) (wait time.Duration, ok bool)
}

// A Service is one provider. Its calls share its rate limit.
type Service struct {
	client *Client
	config Config
	base   *url.URL // nil if BaseURL is unusable

	mu      sync.Mutex
	gates   map[string]*gate   // by host
	flights map[string]*flight // by cache key
}

// Service adds a provider. An unusable base URL fails each of its calls.
func (c *Client) Service(config Config) *Service {
	config.Key = strings.TrimSpace(config.Key)
	config.Timeout = cmp.Or(c.options.Timeout, config.Timeout, defaultTimeout)
	config.MaxBytes = cmp.Or(config.MaxBytes, defaultMaxBytes)
	config.Every = time.Duration(float64(config.Every) / c.options.Share)
	config.Burst = int(float64(config.Burst) * c.options.Share)
	s := &Service{client: c, config: config, gates: map[string]*gate{}, flights: map[string]*flight{}}
	if base, err := url.Parse(strings.TrimSpace(config.BaseURL)); err == nil && usable(base) && base.RawQuery == "" {
		s.base = base
	}
	return s
}

// Endpoint returns the base URL. If that is unusable it returns a name that is
// no one's, since the setting may hold a password.
func (s *Service) Endpoint() string {
	if s.base == nil {
		return "https://unusable.invalid"
	}
	return s.base.String()
}

// A Request is a look-up, which must be safe to repeat.
type Request struct {
	// URL is a path below the base URL, already escaped, or an absolute URL.
	URL    string
	Query  url.Values
	Header http.Header
	// Body makes the request a POST. For a WHOIS server it is the query.
	Body string
	// Subject is the address or domain under investigation. No host at or
	// below it is contacted, but for the base URL's own.
	Subject string
	// Sensitive keeps the reply, which may name people or secrets, off the disk.
	Sensitive bool
	// Directory marks a reply that only says whom to ask, which [Fresh] may reuse.
	Directory bool
}

// A Reply is a whole response. It is shared with the cache: do not change it.
type Reply struct {
	URL    string      `json:"url"` // the one that answered, without any key
	Status int         `json:"status"`
	Header http.Header `json:"header"`
	Body   []byte      `json:"body"`
}

// JSON decodes the body into v.
func (r Reply) JSON(v any) error { return json.Unmarshal(r.Body, v) }
