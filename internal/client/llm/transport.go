package llm

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const maxReplyBytes = 4 << 20

// service is one configured endpoint. As the transport of both protocols, it
// gives them the same limits and turns every failed exchange into an *Error.
type service struct {
	Config
	preset  preset
	key     string
	keys    keyring
	base    *url.URL
	network http.RoundTripper
}

func (s *service) connect() {
	s.base, _ = url.Parse(s.BaseURL) // Resolve wrote it
	t := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     30 * time.Second,
		ForceAttemptHTTP2:   true,
	}
	if !isLoopback(s.base.Hostname()) {
		t.Proxy = http.ProxyFromEnvironment
	}
	s.network = t
}

// RoundTrip implements [http.RoundTripper] for Ollama's client.
func (s *service) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, e := s.roundTrip(req)
	if e != nil {
		return nil, e
	}
	return resp, nil
}

// roundTrip returns only whole, successful responses. So no redirect is ever
// followed, which would carry the key and the evidence somewhere else.
func (s *service) roundTrip(req *http.Request) (*http.Response, *Error) {
	if s.key != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+s.key)
	}
	resp, err := s.network.RoundTrip(req)
	if err != nil {
		e := s.fail(Unreachable, err.Error())
		// A connection that broke may hold next time; one never made will not.
		op, ok := errors.AsType[*net.OpError](err)
		e.transient = ok && (op.Op == "read" || op.Op == "write") || errors.Is(err, io.EOF)
		return nil, e
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1))

	switch status := resp.StatusCode; {
	case len(body) > maxReplyBytes:
		return nil, s.fail(ServerError, "the reply is over 4 MiB")
	case status >= http.StatusBadRequest:
		e := s.classify(status, resp.Header, readComplaint(body))
		e.answered = true
		return nil, e
	case status >= http.StatusMultipleChoices:
		e := s.fail(Unreachable, "it answers with a redirect, which is never followed")
		e.Fix = "set --model-url to the final address"
		return nil, e
	case err != nil:
		return nil, s.dropped()
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// dropped is the fault of a reply that ended early for the server's own reasons.
func (s *service) dropped() *Error {
	e := s.fail(CutOff, "the connection ended before the reply did")
	e.Fix, e.transient = "try again, and check the server's log", true
	return e
}

// foreign is the fault of a server that speaks some other protocol.
func (s *service) foreign() *Error {
	e := s.fail(ServerError, "the reply is not that of a model server")
	e.Fix, e.answered = "check --provider and --model-url", true
	return e
}
