package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// Each line of the file gives a kind, a revision and the digest of that revision's
// steps and schemas. -update only adds lines, so a digest cannot change alone.
func TestRevisionsFollowTheSchemas(t *testing.T) {
	const file = "testdata/promises/revisions.txt"
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	for _, inv := range wired(t).Investigations {
		revision := fmt.Sprintf("%s %d ", inv.Kind, inv.Revision)
		switch line := revision + inv.SchemaDigest(); {
		case slices.Contains(recorded, line):
		case slices.ContainsFunc(recorded, func(other string) bool { return strings.HasPrefix(other, revision) }):
			t.Errorf("the steps or schemas of the %s investigation have changed, so raise its Revision above %d", inv.Kind, inv.Revision)
		case *update:
			recorded = append(recorded, line)
		default:
			t.Errorf("%s lacks %q; run: go test ./cmd/casebook -run Revisions -update", file, line)
		}
	}
	if slices.Sort(recorded); *update {
		if err := os.WriteFile(file, []byte(strings.Join(recorded, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
