package rulestore

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/sigma"
	"github.com/casebook/casebook/internal/store/disk"
)

// Install puts the rules of an archive or a folder in use.
func (s Store) Install(path string) (State, error) { return s.install(path, Release{}, false) }

// install fills in what the release does not say of itself. An archive that is cut
// short changes nothing.
func (s Store) install(path string, release Release, pin bool) (State, error) {
	var newest time.Time
	pack, rejected, err := sigma.Pack(path, func(r *sigma.Rule) bool {
		if !forAlerting(r.File) || r.Status == "deprecated" || r.Status == "unsupported" {
			return false
		}
		if changed := lastChange(r); changed.After(newest) {
			newest = changed
		}
		return true
	})
	if err != nil {
		return State{}, err
	}
	for _, r := range rejected {
		if forAlerting(r.File) {
			release.Unusable = append(release.Unusable, r.String())
		}
	}
	rules, err := unpack(string(pack), nil)
	if err == nil && len(rules) == 0 {
		err = fmt.Errorf("%s holds no rule that can be run%s", path, strings.Join(append([]string{""}, release.Unusable[:min(len(release.Unusable), 1)]...), ": "))
	}
	if err != nil {
		return State{}, err
	}
	release.SHA256, release.Rules, release.Installed = digest(pack), len(rules), time.Now().UTC().Truncate(time.Second)
	return s.change(func(state *State) error {
		same := slices.IndexFunc(state.Releases, func(r Release) bool { return r.SHA256 == release.SHA256 })
		switch {
		case release.Name != "":
		case same >= 0:
			release = state.Releases[same]
		default:
			release.Name, release.Published = "archive-"+release.SHA256[:8], newest
		}
		if state.Pinned && !pin && release.Name != state.InUse {
			return fmt.Errorf("the rules are pinned to %s; first run: casebook rules unpin", state.InUse)
		}
		if i := state.find(release.Name); i >= 0 && release.Name == state.InUse {
			state.Releases[i] = release
		} else {
			state.Releases = append(slices.DeleteFunc(state.Releases, func(r Release) bool { return r.Name == release.Name }), release)
		}
		state.InUse, state.Pinned = release.Name, state.Pinned || pin
		return disk.Keep(disk.OS{}, s.packPath(release), bytes.NewReader(pack))
	})
}

// forAlerting leaves out the folders of SigmaHQ's repository that its releases leave
// out too, so that a clone or a source archive can be installed.
func forAlerting(file string) bool {
	return !slices.ContainsFunc(strings.Split(file, "/"), func(folder string) bool {
		return slices.Contains([]string{"rules-threat-hunting", "rules-placeholder", "rules-compliance", "rules-dfir", "deprecated", "unsupported", "regression_data", "tests"}, folder)
	})
}

// lastChange is zero for a rule without a date that can be read.
func lastChange(r *sigma.Rule) (changed time.Time) {
	for _, attribute := range []string{"date", "modified"} {
		var day string
		if r.Attribute(attribute, &day) == nil {
			if t, err := time.Parse(time.DateOnly, strings.ReplaceAll(day, "/", "-")); err == nil {
				changed = t
			}
		}
	}
	return changed
}

// load returns the rules of the release in use.
func (s Store) load(state State, skip []string) ([]*sigma.Rule, error) {
	release, ok := state.Current()
	if !ok {
		return nil, ErrNothingInstalled
	}
	pack, err := s.readPack(release)
	if err != nil {
		return nil, err
	}
	return unpack(pack, skip)
}

func unpack(pack string, skip []string) ([]*sigma.Rule, error) {
	var loader sigma.Loader
	err := loader.Packed("installed", pack, skip)
	engine, _ := loader.Compile()
	return engine.Rules(), err
}
