package intel

import (
	"net/http"
	"net/url"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
)

// abuseCH configures one of the services of abuse.ch, which share a key.
func abuseCH(name, baseURL string) fetch.Config {
	return fetch.Config{
		Name: name, BaseURL: baseURL,
		KeyVar: "ABUSECH_AUTH_KEY", KeyHeader: "Auth-Key",
		Every: time.Second, Burst: 10,
	}
}

func postForm(path string, form url.Values) fetch.Request {
	return fetch.Request{URL: path, Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, Body: form.Encode()}
}

// readAbuseCH decodes a reply into hit, unless its status is the service's word
// for a miss. The status comes first, because a miss has another shape.
func readAbuseCH(r fetch.Reply, service, miss string, hit any) (found bool, err error) {
	var reply struct {
		Status string `json:"query_status"`
	}
	if err := r.JSON(&reply); err != nil {
		return false, err
	}
	switch reply.Status {
	case "ok":
		return true, r.JSON(hit)
	case miss:
		return false, nil
	case "":
		return false, errShape
	}
	return false, &fetch.Error{Service: service, Code: fetch.Refused, Problem: "the query was rejected as " + clean(reply.Status), Fix: "check the value"}
}
