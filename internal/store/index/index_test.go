package index_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
)

type (
	named struct {
		Values []string `json:"values,omitempty"`
	}
	reported struct {
		Report artifacts.Report `json:"report"`
	}
)

// shelf is a store of sessions that only report the indicators they are given.
type shelf struct {
	*testing.T
	runtime.Runtime
}

func newShelf(t *testing.T) *shelf {
	step := runtime.NewStep("report", func(s *runtime.Scope) (r reported, _ error) {
		for _, value := range runtime.Input[named](s).Values {
			r.Report.Indicators = append(r.Report.Indicators, artifacts.Indicator{Type: "domain", Value: value})
		}
		return r, nil
	})
	toy := runtime.Investigation{Kind: "toy", Input: named{}, Steps: []runtime.Step{step}}
	return &shelf{t, runtime.Runtime{Store: sessions.NewStore(t.TempDir()), Investigations: []runtime.Investigation{toy}}}
}

func (s *shelf) must(err error) {
	s.Helper()
	if err != nil {
		s.Error(err)
	}
}

func (s *shelf) begin(title string, values ...string) string {
	id, err := s.Create(runtime.Request{Kind: "toy", Title: title, Input: named{values}})
	s.must(err)
	return id
}

func (s *shelf) finish(id string) string {
	_, err := s.Resume(s.Context(), id, runtime.Resumption{})
	s.must(err)
	return id
}

func (s *shelf) add(title string, values ...string) string {
	return s.finish(s.begin(title, values...))
}

func (s *shelf) path(elem ...string) string {
	return filepath.Join(append([]string{s.Store.Dir()}, elem...)...)
}

func (s *shelf) find(q index.Query) []index.Entry {
	s.Helper()
	found, err := index.Open(s.Store).Find(q)
	s.must(err)
	return found
}

func (s *shelf) want(q index.Query, titles string) {
	s.Helper()
	var got []string
	for _, e := range s.find(q) {
		got = append(got, e.Title)
	}
	if strings.Join(got, ", ") != titles {
		s.Errorf("%+v found %q, want %q", q, got, titles)
	}
}

func TestSearchMatchesWhatPeopleMean(t *testing.T) {
	s, hash := newShelf(t), strings.Repeat("9f2c", 16)
	s.add("Checkout is slow", "203.0.113.9", "mail.example.com")
	s.add("Störung im Café", "203.0.113.90", "notexample.com", hash)
	for text, want := range map[string]string{
		"203.0.113.9": "Checkout is slow", "203.0.113[.]9,": "Checkout is slow", "example.com": "Checkout is slow",
		"CHECK slow": "Checkout is slow", "checkout café": "", "eckout": "", "STÖRUNG": "Störung im Café",
		hash[:12]: "Störung im Café", "???": "", "": "Störung im Café, Checkout is slow",
	} {
		s.want(index.Query{Text: text}, want)
	}
}

func TestPagesNeitherSkipNorRepeat(t *testing.T) {
	s := newShelf(t)
	var want, got []string
	for range 7 {
		want = slices.Insert(want, 0, s.add("case"))
	}
	for page := s.find(index.Query{Limit: 3}); len(page) > 0; page = s.find(index.Query{Limit: 3, Before: got[len(got)-1]}) {
		for _, e := range page {
			got = append(got, e.Session)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheIndexFollowsTheTranscripts(t *testing.T) {
	s := newShelf(t)
	first, second := s.add("first"), s.begin("second")
	s.want(index.Query{Status: index.Interrupted, Limit: 9}, "second")
	s.finish(second)
	s.want(index.Query{Status: index.Interrupted, Limit: 9}, "")
	s.must(s.Store.PostNote(first, "ann", "a false alarm"))
	s.want(index.Query{Text: "alarm", Limit: 9}, "first")

	// No writer's mark tells of these.
	elsewhere := newShelf(t)
	copied := elsewhere.add("copied") + ".jsonl"
	s.must(os.Rename(elsewhere.path("transcripts", copied), s.path("transcripts", copied)))
	s.must(os.Remove(s.path("transcripts", second+".jsonl")))
	s.want(index.Query{Limit: 9}, "copied, first")
	s.must(os.WriteFile(s.path("transcripts", first+".jsonl"), []byte("damaged\n"), 0o600))
	if found := s.find(index.Query{Limit: 9}); len(found) != 2 || found[1].Status != index.Unreadable {
		t.Errorf("after damage it found %+v", found)
	}
}

// The index is never synced, so a power cut may leave any part of any of its files.
func TestADamagedIndexChangesNoAnswer(t *testing.T) {
	s, random := newShelf(t), rand.New(rand.NewPCG(1, 2))
	s.add("one", "a.example")
	s.add("two", "a.example", "b.example")
	for range 300 {
		s.want(index.Query{Text: "a.example", Limit: 5}, "two, one")
		s.want(index.Query{}, "two, one")
		seen, whole, err := index.Open(s.Store).Seen(t.Context(), "", []string{"b.example"}, 3)
		if err != nil || !whole || len(seen) != 1 || seen[0].Title != "two" {
			t.Fatalf("seen %+v, %v, %v", seen, whole, err)
		}
		files, _ := filepath.Glob(s.path("index", "v2", "*"))
		file := files[random.IntN(len(files))]
		content, err := os.ReadFile(file)
		s.must(err)
		switch at := random.IntN(len(content) + 1); random.IntN(3) {
		case 0:
			s.must(os.Remove(file))
		case 1:
			s.must(os.WriteFile(file, content[:at], 0o600))
		default:
			at -= at % 512 // a disk loses whole sectors
			s.must(os.WriteFile(file, append(content[:at], make([]byte, len(content)-at)...), 0o600))
		}
	}
}

func TestSeenGivesTheLatestOthers(t *testing.T) {
	s := newShelf(t)
	for i := range 4 {
		s.add(fmt.Sprint(i), "a.example", "sub.b.example")
	}
	self := s.add("self", "a.example")
	seen, whole, err := index.Open(s.Store).Seen(t.Context(), self, []string{"A.example", "b.example"}, 2)
	if err != nil || !whole || len(seen) != 2 || seen[0].Title != "3" || seen[1].Title != "2" || !slices.Equal(seen[0].Values, []string{"A.example"}) {
		t.Errorf("seen %+v, %v, %v", seen, whole, err)
	}
}

func TestWritersAndReadersAtOnce(t *testing.T) {
	s := newShelf(t)
	var all sync.WaitGroup
	for writer := range 4 {
		all.Go(func() {
			for n := range 10 {
				title := fmt.Sprintf("w%dn%d", writer, n)
				s.add(title, "a.example")
				s.want(index.Query{Text: title, Limit: 1}, title)
			}
		})
	}
	all.Wait()
	if found := s.find(index.Query{Text: "a.example", Limit: 99}); len(found) != 40 {
		t.Errorf("found %d of 40", len(found))
	}
}
