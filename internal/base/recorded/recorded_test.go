package recorded_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/base/recorded"
)

type sample struct {
	Name   string          `json:"name"`
	Took   time.Duration   `json:"took"`
	At     time.Time       `json:"at"`
	Raw    json.RawMessage `json:"raw"`
	Number json.Number     `json:"number"`
	Bytes  []byte          `json:"bytes"`
	Any    any             `json:"any"`
	Counts map[int][]int   `json:"counts"`
	Next   *sample         `json:"next"`
}

func TestItDecodesAsEncodingJSONDoes(t *testing.T) {
	for _, document := range []string{
		`{"name":"a\ud800","took":5,"at":"2026-03-09T14:00:00.5+01:00","bytes":"aGk=","any":[1,{"b":null}]}`,
		`{"raw": {"kept" : [1.0]},"counts":{"1":[],"2":null},"next":{"raw":null,"next":null}}`,
		`{"NAME":"a","name":"b","name":"` + "\xff" + `"}`,
		`{"counts":{"1":[1,2]},"number":1.50}`, `{"took":"1s","name":"a"}`, `{"unknown":1}`, `{"name":`, `null`,
	} {
		var got, want sample
		err, wantErr := recorded.Decode([]byte(document), &got), json.Unmarshal([]byte(document), &want)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v, %v\nwant %+v, %v", document, got, err, want, wantErr)
		}
	}
	if err := recorded.DecodeExactly([]byte(`{"next":{"unknown":1}}`), new(sample)); fmt.Sprint(err) != `json: unknown field "unknown"` {
		t.Errorf("got %v", err)
	}
}
