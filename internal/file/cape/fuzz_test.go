package cape

import (
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/capetest"
	"github.com/casebook/casebook/internal/file/notebook"
)

func FuzzReport(f *testing.F) {
	f.Add(capetest.Malicious)
	f.Add(`{"CAPE":{"configs":[{"a":[{"b":"c"}]}]},"network":{"dns":[{"answers":[{"data":""}]}],"dead_hosts":[[]]}}`)
	f.Fuzz(func(t *testing.T, document string) {
		r, err := readReport(strings.NewReader(document))
		if err != nil {
			return
		}
		book := notebook.For("a")
		r.note(book)
		for _, found := range book.Notes().Traits {
			if !(found.Weight >= 0 && found.Weight <= 1) {
				t.Fatalf("weight out of range: %+v", found)
			}
		}
	})
}
