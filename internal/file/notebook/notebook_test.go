package notebook_test

import (
	"fmt"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

func Example() {
	book := notebook.For("a.exe")
	for i := range 1000 {
		seen := trait.Observation{Quote: fmt.Sprint("line\n", i)}
		book.Add(trait.Trait{Signal: "noise", Weight: float64(i) / 1000, Observation: seen})
		book.Indicator(fmt.Sprintf("h%d.example.com", i), true, seen)
	}
	notes := book.Notes()
	fmt.Println(len(notes.Traits), notes.Traits[0].Quote)
	fmt.Println(len(notes.Indicators), len(notes.Gaps))
	// Output:
	// 100 line 999
	// 500 0
}
