package groups

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAHomeCannotResolveWhileAGroupJoinsIt(t *testing.T) {
	s := Open(t.TempDir())
	must(t, s.Update("home", func(g *Group) error {
		g.Episodes = []*Episode{{Session: "case", Home: "home"}}
		return nil
	}))
	locks, err := filepath.Glob(filepath.Join(s.dir, "*.lock"))
	must(t, err)
	must(t, s.Merge("other", "home", "case", func(_ *Group, firing bool) error {
		probe := flock.New(locks[0])
		defer probe.Close()
		free, err := probe.TryLock()
		if home, _ := s.Read("home"); free || !firing || len(home.Episodes[0].Merged) != 1 {
			t.Errorf("the home is unlocked: %t, firing: %t, and has %+v", free, firing, home.Episodes[0])
		}
		return err
	}))

	must(t, s.Update("home", func(g *Group) error {
		g.Episodes[0].Resolved = time.Now()
		return nil
	}))
	must(t, s.Merge("late", "home", "case", func(_ *Group, firing bool) error {
		if firing {
			t.Error("a group may join a case that has ended")
		}
		return nil
	}))
}

func TestWhatIsLeftOfADeletedCaseExpires(t *testing.T) {
	s, now := Open(t.TempDir()), time.Now()
	must(t, s.Update("a", func(g *Group) error {
		g.Episodes = []*Episode{
			{Session: "over", Resolved: now, Alerts: []*Alert{{Key: "0", Resolved: true}}},
			{Session: "open", Alerts: []*Alert{{Key: "1", Resolved: true}, {Key: "2"}}},
		}
		return nil
	}))
	must(t, s.UpdateEach(func(g *Group) bool { return g.Delete([]string{"over", "open"}, now) }))
	for i, after := range []time.Duration{0, resolvedMemory, firingMemory} {
		must(t, s.UpdateEach(func(g *Group) bool { return g.Expire(now.Add(after + time.Second)) }))
		if g, err := s.Read("a"); err != nil || len(g.Episodes) > 0 || len(g.Strays) != 2-i {
			t.Errorf("after %v there is %+v, %v", after, g, err)
		}
	}
	if _, err := os.Stat(s.path("a")); err == nil {
		t.Error("an empty group has a file")
	}
}
