package script

import (
	"context"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

var armour = match.Lazy(`(?m)^(?:begin [0-7]{3} \S.*\r?\n[ -\x60]{2}|-----BEGIN PGP MESSAGE-----)`)

// Search looks through text that is not a script, for files that are encoded in it
// and for code. It hands on the files. A manual or a log may quote harmful code and
// never run it, so that is a doubt and not a trait.
func Search(ctx context.Context, book *notebook.Book, spot, source string) {
	scratch := notebook.New(trait.Part{Nested: book.Nested})
	s := scanner{book: scratch, budget: maxDecoded}
	s.scan(ctx, "", source, 0)
	notes := scratch.Notes()
	if i := slices.IndexFunc(notes.Traits, func(t trait.Trait) bool { return t.Weight >= trait.Suspicious }); i >= 0 {
		book.Doubt(spot, "it is not a script, but holds code that would be suspicious in one (%s); triage a script under its own name, or a log with casebook alert",
			notes.Traits[i].Signal)
	}
	for _, gap := range notes.Gaps {
		book.Gap(spot, "%s", gap.Reason)
	}
	if (strings.Contains(source, "begin ") || strings.Contains(source, "-----BEGIN PGP")) && armour().MatchString(source) {
		book.Gap(spot, "the text holds a uuencoded file or an encrypted message; decode it and triage that")
	}
}
