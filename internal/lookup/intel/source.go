package intel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// errShape marks a reply that decodes but is not what the service documents.
// It must never pass for "no record".
var errShape = errors.New("unexpected reply")

// quotaWait lets a call wait for the minute after next, where a service counts by the minute.
const quotaWait = 130 * time.Second

// A source is the part of a [Source] that all have in common.
type source struct {
	name     string
	endpoint string
	missing  string
	hasKey   bool
	types    []indicator.Type
	lookup   func(context.Context, indicator.Indicator) (Answer, error)
}

func (s *source) Name() string                  { return s.name }
func (s *source) Endpoint() string              { return s.endpoint }
func (s *source) Missing() string               { return s.missing }
func (s *source) HasKey() bool                  { return s.hasKey }
func (s *source) Accepts(t indicator.Type) bool { return slices.Contains(s.types, t) }

func (s *source) Lookup(ctx context.Context, subject indicator.Indicator) (Answer, error) {
	if s.missing != "" {
		return Answer{}, fmt.Errorf("%s: %s", s.name, s.missing)
	}
	// A canonical value is also one that cannot break out of a path or a query.
	if parsed, err := indicator.Parse(subject.Value); err != nil || parsed != subject || !s.Accepts(subject.Type) {
		return Answer{}, fmt.Errorf("%s: cannot look up the %s %q", s.name, subject.Type, clean(subject.Value))
	}
	answer, err := s.lookup(ctx, subject)
	if err != nil {
		return Answer{}, err
	}
	answer.Risk = cmp.Or(answer.Risk, None)
	answer.Asked = cmp.Or(answer.Asked, subject.Value)
	return answer, nil
}

// An asker looks an indicator up in one service.
type asker func(context.Context, *fetch.Service, indicator.Indicator) (Answer, error)

// ask makes one call, and has read fill in the answer from the reply.
func ask(ctx context.Context, service *fetch.Service, req fetch.Request, read func(fetch.Reply, *Answer) error) (Answer, error) {
	var answer Answer
	err := service.Do(ctx, req, func(r fetch.Reply) error {
		answer = Answer{Source: r.URL}
		return read(r, &answer)
	})
	return answer, err
}

type env struct {
	getenv func(string) string
	client *fetch.Client
}

func (e env) get(name string) string { return strings.TrimSpace(e.getenv(name)) }

// Service gives another package's service the same settings as those here: its
// base URL, rate and key from the environment, and an hour's cache.
func Service(getenv func(string) string, client *fetch.Client, config fetch.Config) *fetch.Service {
	return env{getenv, client}.service(config)
}

// service applies the user's settings to a service's defaults.
func (e env) service(config fetch.Config) *fetch.Service {
	prefix := "CASEBOOK_" + strings.ToUpper(config.Name)
	if config.URLVar == "" {
		config.URLVar = prefix + "_URL"
		config.BaseURL = cmp.Or(e.get(config.URLVar), config.BaseURL)
	}
	if config.KeyVar != "" {
		config.Key = e.get(config.KeyVar)
	}
	if fetch.IsLoopback(config.BaseURL) {
		config.Every = 0 // the published limits are the public service's
	}
	if perMinute, err := strconv.ParseUint(e.get(prefix+"_RATE"), 10, 16); err == nil && perMinute > 0 {
		config.Every, config.Burst = time.Minute/time.Duration(perMinute), int(perMinute)
	}
	config.TTL = cmp.Or(config.TTL, time.Hour)
	return e.client.Service(config)
}

// open makes the source for a service that works without a key.
func (e env) open(config fetch.Config, lookup asker, types ...indicator.Type) *source {
	service := e.service(config)
	return &source{
		name: config.Name, endpoint: service.Endpoint(), types: types, hasKey: e.get(config.KeyVar) != "",
		lookup: func(ctx context.Context, subject indicator.Indicator) (Answer, error) {
			return lookup(ctx, service, subject)
		},
	}
}

// keyed makes the source for a service that needs one.
func (e env) keyed(config fetch.Config, lookup asker, types ...indicator.Type) *source {
	s := e.open(config, lookup, types...)
	if !s.hasKey {
		s.missing = config.KeyVar + " is not set"
	}
	return s
}
