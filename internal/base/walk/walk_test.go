package walk_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/base/walk"
)

type node struct {
	Name   string
	Next   *node
	List   []string
	ByKey  map[string]node
	hidden string
}

func ExampleEach() {
	walk.Each(node{Name: "a", Next: &node{Name: "b"}, List: []string{"c"}, hidden: "d"}, func(s string) { fmt.Print(s) })
	// Output: abc
}

func TestReplace(t *testing.T) {
	got := node{Name: "a", Next: &node{Name: "b"}, List: []string{"c"}, ByKey: map[string]node{"k": {Name: "d"}}, hidden: "e"}
	want := node{Name: "A", Next: &node{Name: "B"}, List: []string{"C"}, ByKey: map[string]node{"k": {Name: "D"}}, hidden: "e"}
	if walk.Replace(&got, strings.ToUpper); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
