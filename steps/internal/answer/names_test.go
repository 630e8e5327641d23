package answer

import (
	"slices"
	"strings"
	"testing"
)

func TestAServiceIsKnownByItsShortName(t *testing.T) {
	known := []string{"billingservice", "mail-service", "stock", "stockservice"}
	for asked, want := range map[string][]string{
		"why not billing?":  {"billingservice"},
		"and mail?":         {"mail-service"},
		"was it stock?":     {"stock"},
		"who got the bill?": nil,
	} {
		if got := parse(asked, known).names; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", asked, got, want)
		}
	}
}

func TestEvidenceThatWasNotSearchedIsNotCalledMissing(t *testing.T) {
	if said := (caseFile{}).lacking([]string{"billing"}, true); strings.Contains(said, "no evidence") || !strings.Contains(said, "casebook fork") {
		t.Errorf("it says: %s", said)
	}
}
