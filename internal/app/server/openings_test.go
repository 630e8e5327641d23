package server

import (
	"fmt"
	"slices"
	"testing"
)

func TestGroupsThatArriveAtOnceSeeThoseBeforeThem(t *testing.T) {
	var l openings
	var storm []*opening
	for i := range 30 {
		o := &opening{home: fmt.Sprint(i), namespace: "shop"}
		if seen := l.announce(o); !slices.Equal(seen, storm) {
			t.Fatalf("group %d sees %d others", i, len(seen))
		}
		storm = append(storm, o)
	}
	l.settle(storm[0], "the case")
	for _, joined := range storm[1:] {
		l.settle(joined, "")
	}
	if seen := l.announce(&opening{home: "late", namespace: "shop"}); len(seen) != 1 || seen[0].session != "the case" {
		t.Errorf("after the storm there are %d openings", len(seen))
	}
	if seen := l.announce(&opening{home: "other", namespace: "mail"}); len(seen) != 0 {
		t.Error("a group sees the cases of another namespace")
	}
}
