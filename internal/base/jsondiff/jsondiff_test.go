package jsondiff_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/casebook/casebook/internal/base/jsondiff"
)

func ExampleFirst() {
	change, _ := jsondiff.First([]byte(`{"findings":[{"count":3}]}`), []byte(`{"findings":[{"count":4}]}`))
	fmt.Println(change.Path, change.Old, change.New)
	// Output: findings[0].count 3 4
}

func TestFirst(t *testing.T) {
	for _, test := range []struct {
		before, after string
		want          *jsondiff.Difference
	}{
		{`{"a":1,"b":2}`, `{"b":2, "a":1}`, nil},
		{`{"a":1}`, `{"a":"1"}`, &jsondiff.Difference{Path: "a", Old: "1", New: `"1"`}},
		{`{"a":[]}`, `{"a":null}`, &jsondiff.Difference{Path: "a", Old: "[]", New: "null"}},
		{`[1]`, `[1,2]`, &jsondiff.Difference{Path: "[1]", Old: jsondiff.Absent, New: "2"}},
		{`{"gone":1,"a":1}`, `{"a":2}`, &jsondiff.Difference{Path: "a", Old: "1", New: "2", Others: 1}},
		{`9007199254740992`, `9007199254740993`, &jsondiff.Difference{Old: "9007199254740992", New: "9007199254740993"}},
	} {
		if got, err := jsondiff.First([]byte(test.before), []byte(test.after)); err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s to %s: got %+v, %v", test.before, test.after, got, err)
		}
	}
	if _, err := jsondiff.First([]byte(`{`), []byte(`{}`)); err == nil {
		t.Error("a broken document gave no error")
	}
}

func TestExtends(t *testing.T) {
	const before = `{"a":[{"b":1}],"c":"x"}`
	for after, want := range map[string]bool{
		before: true,
		`{"c":"x","a":[{"b":1,"new":2}],"new":[3]}`: true,
		`{"a":[{"b":1},{"b":2}],"c":"x"}`:           false,
		`{"a":[{"b":2}],"c":"x"}`:                   false,
		`{"a":[{"b":1}]}`:                           false,
		`{"a":{"b":1},"c":["x"]}`:                   false,
		`{`:                                         false,
	} {
		if got := jsondiff.Extends([]byte(before), []byte(after)); got != want {
			t.Errorf("%s: got %v", after, got)
		}
	}
}
