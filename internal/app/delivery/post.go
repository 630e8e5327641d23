package delivery

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// The destinations.
const (
	toSlack   = "slack"
	toSummary = "summary"
	toAction  = "action"
)

const signingKey = "CASEBOOK_SIGNING_KEY"

func variable(to string) string { return "CASEBOOK_" + strings.ToUpper(to) + "_URL" }

// KeyVariables names the variables whose values are secret. A webhook's URL is one.
func KeyVariables() []string {
	return []string{variable(toSlack), variable(toSummary), variable(toAction), signingKey}
}

// Destinations lists those that the environment sets up.
func Destinations(getenv func(string) string) (set []string, err error) {
	r := receivers{getenv: getenv}
	for _, to := range []string{toSlack, toSummary, toAction} {
		if r.setting(variable(to)) == "" {
			continue
		}
		if _, err := r.url(to); err != nil {
			return nil, err
		}
		set = append(set, to)
	}
	return set, nil
}

// Investigation returns the session that delivers. getenv supplies the URLs and
// the signing key, at the time of sending.
func Investigation(store *sessions.Store, getenv func(string) string) runtime.Investigation {
	r := receivers{store: store, getenv: getenv, pace: new(pace)}
	tool := post(r)
	return runtime.Investigation{
		Kind: Kind, Revision: 2, Input: parcel{}, Steps: []runtime.Step{send(tool)}, Tools: []runtime.Binding{tool.Bind(r.post)},
	}
}

type receivers struct {
	store  *sessions.Store
	getenv func(string) string
	pace   *pace
}

func (r receivers) setting(name string) string { return strings.TrimSpace(r.getenv(name)) }

// url never quotes the URL in an error.
func (r receivers) url(to string) (*url.URL, error) {
	u, err := url.Parse(r.setting(variable(to)))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, fmt.Errorf("%s must be an http or https URL", variable(to))
	case to == toAction && len(r.setting(signingKey)) < 16:
		return nil, fmt.Errorf("%s needs %s, of 16 characters or more, so that the receiver can trust an action", variable(to), signingKey)
	}
	return u, nil
}

// origin is as much of a URL as may be recorded.
func (r receivers) origin(to string) string {
	u, err := r.url(to)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// post returns a Failure only where the receiver surely did not act.
func (r receivers) post(ctx context.Context, call *runtime.Call, p parcel) (receipt, error) {
	if err := r.pace.await(ctx, p.To); err != nil {
		return receipt{}, err
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := r.request(ctx, p)
	if failure, ok := errors.AsType[*transcripts.Failure](err); ok {
		return receipt{}, failure
	} else if err != nil {
		return receipt{}, &transcripts.Failure{Code: transcripts.CodeToolError, Message: err.Error()}
	}
	// A bare transport follows no redirect, and on a fresh connection it repeats nothing.
	resp, err := (&http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		err = fmt.Errorf("%s: %w", r.origin(p.To), err)
		if !connected.Load() {
			err = &transcripts.Failure{Code: codeBusy, Message: err.Error()}
		}
		return receipt{}, err
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 4096)) // the status is the answer
	said := secrets.Without(string(body), r.setting(signingKey), strings.Trim(req.URL.Path, "/"), req.URL.RawQuery)
	answer := strings.TrimSpace(fmt.Sprintf("it answered %d %s", resp.StatusCode, text.Clip(text.Line(said), 200)))
	switch code := resp.StatusCode; {
	case code/100 == 2:
		return receipt{Evidence: call.Cite(artifacts.Evidence{Kind: "reply", Value: answer, Source: r.origin(p.To)})}, nil
	case code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable:
		asked, _ := fetch.RetryAfter(resp.Header.Get("Retry-After"), time.Now())
		return receipt{}, &transcripts.Failure{Code: codeBusy, Message: answer, RetryAfter: r.pace.holdOff(p.To, asked)}
	case code/100 == 4:
		return receipt{}, &transcripts.Failure{Code: transcripts.CodeToolError, Message: answer}
	}
	return receipt{}, errors.New(answer)
}

func (r receivers) request(ctx context.Context, p parcel) (*http.Request, error) {
	u, err := r.url(p.To)
	if err != nil {
		return nil, err
	}
	if p.Digest != "" {
		state, err := r.store.Read(p.Case)
		if sessions.Passing(err) {
			return nil, &transcripts.Failure{Code: codeUnreadable, Message: "the approval could not be read: " + err.Error()}
		} else if err != nil {
			return nil, err
		}
		if d, _ := state.Decision(p.Digest); state.Status == sessions.Incomplete && !state.Concluded() && d.Approved && time.Now().Before(d.Expires) {
			return nil, &transcripts.Failure{Code: codeUnreadable, Message: "the case is being revised, so it is not yet known whether the approval stands"}
		}
		if approval, ok := standing(state, time.Now()); !ok || approval.Digest != p.Digest {
			return nil, errors.New("the approval has expired or was withdrawn")
		}
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(p.Body))
	if err != nil {
		return nil, fmt.Errorf("%s is unusable", variable(p.To))
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "casebook")
	if password, ok := u.User.Password(); ok {
		req.SetBasicAuth(u.User.Username(), password)
	}
	if key := r.setting(signingKey); key != "" && p.To != toSlack {
		stamp := strconv.FormatInt(time.Now().Unix(), 10)
		mac := hmac.New(sha256.New, []byte(key))
		fmt.Fprintf(mac, "%s.%s", stamp, p.Body)
		req.Header.Set("X-Casebook-Timestamp", stamp)
		req.Header.Set("X-Casebook-Signature", fmt.Sprintf("v1=%x", mac.Sum(nil)))
	}
	return req, nil
}
