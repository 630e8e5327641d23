package literal_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/alert/sigma/literal"
)

func Example() {
	set := literal.NewSet([]literal.Literal{{Text: "whoami"}, {Text: ".exe", AtEnd: true}, {Text: "cmd", AtStart: true}})
	fmt.Println(set.Find(literal.AppendFold(nil, []byte(`CMD.EXE /c WhoAmI`)), new(literal.Found)))
	// Output: [0 2]
}

func word(rng *rand.Rand, alphabet string, size int) string {
	b := make([]byte, size)
	for i := range b {
		b[i] = alphabet[rng.IntN(len(alphabet))]
	}
	return string(b)
}

func TestFindAgreesWithPlainSearch(t *testing.T) {
	const alphabet = "ab\x00\xff"
	rng := rand.New(rand.NewPCG(1, 2))
	var found literal.Found
	for range 300 {
		literals := make([]literal.Literal, rng.IntN(80))
		for i := range literals {
			literals[i] = literal.Literal{Text: word(rng, alphabet, rng.IntN(7)), AtStart: rng.IntN(4) == 0, AtEnd: rng.IntN(4) == 0}
		}
		set := literal.NewSet(literals)
		for size := range 40 {
			text := word(rng, alphabet, size)
			var want []int32
			for i, l := range literals {
				if strings.Contains(text, l.Text) &&
					(!l.AtStart || strings.HasPrefix(text, l.Text)) && (!l.AtEnd || strings.HasSuffix(text, l.Text)) &&
					(!l.AtStart || !l.AtEnd || text == l.Text) {
					want = append(want, int32(i))
				}
			}
			if got := slices.Sorted(slices.Values(set.Find([]byte(text), &found))); !slices.Equal(got, want) {
				t.Fatalf("in %q found %v, want %v, of %#v", text, got, want, literals)
			}
		}
	}
}

func TestFoldAgreesWithEqualFold(t *testing.T) {
	for r := range rune(0x1f000) {
		if !utf8.ValidRune(r) {
			continue
		}
		// Nine runes take both the wide and the narrow path.
		s, other := strings.Repeat(string(r), 9), strings.Repeat(string(unicode.SimpleFold(r)), 9)
		if got := literal.Fold(s); got != literal.Fold(other) || !strings.EqualFold(got, s) {
			t.Fatalf("%q folds to %q, and %q to %q", s, got, other, literal.Fold(other))
		}
	}
	if got := literal.Fold("A\xffB\xe2\x84"); got != "a\xffb\xe2\x84" {
		t.Errorf("broken UTF-8 became %q", got)
	}
}

func BenchmarkFind(b *testing.B) {
	text := []byte(`203.0.113.9 - - [12/mar/2026:10:15:32 +0000] "get /shop/items?page=2 http/1.1" 200 5120 "-" "mozilla/5.0 (x11; linux x86_64)"`)
	for _, count := range []int{40, 400, 4000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			rng := rand.New(rand.NewPCG(1, 2))
			literals := make([]literal.Literal, count)
			for i := range literals {
				literals[i].Text = word(rng, "abcdefghijklmnopqrstuvwxyz /.", 4+rng.IntN(12))
			}
			set, found := literal.NewSet(literals), new(literal.Found)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				set.Find(text, found)
			}
		})
	}
}
