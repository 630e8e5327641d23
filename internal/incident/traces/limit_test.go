package traces

import (
	"errors"
	"strings"
	"testing"
)

func TestAFullSetRefusesMore(t *testing.T) {
	set := Set{spans: make([]span, MaxSpans)}
	err := set.Read(t.Context(), "traces.json", strings.NewReader(`{"spans":[{"spanID":"1","startTime":1772359200000000}]}`))
	if !errors.Is(err, errManySpans) || set.Len() != MaxSpans {
		t.Errorf("got %v and %d spans", err, set.Len())
	}
}
