// Package rulestore keeps the Sigma rules that a user has installed: each release as
// a pack that loads quickly, which of them is in use, and which rules are switched off.
//
// A pack is named by its SHA-256 and is never changed or removed, so a session can be
// resumed with the rules that it began with. Changes take a lock; reading takes none.
package rulestore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/alert"
	"github.com/casebook/casebook/steps/alert/tools"
)

const stateFile = "installed.json"

// ErrNothingInstalled is the error of a command that needs installed rules.
var ErrNothingInstalled = errors.New("no rules are installed; install SigmaHQ's with: casebook rules update")

// A Store is a folder of installed rules. One without a folder has none.
type Store struct{ Dir string }

// A Release is one installed set of rules.
type Release struct {
	// Name is SigmaHQ's tag, or is made from the digest for an archive.
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
	// Published is, for an archive, the date of its newest rule.
	Published time.Time `json:"published,omitzero"`
	Installed time.Time `json:"installed"`
	Rules     int       `json:"rules"`
	// Unusable says why each rule that was left out cannot be run.
	Unusable []string `json:"unusable,omitempty"`
}

// State is what is installed, and what the user has chosen.
type State struct {
	// Releases are in the order installed.
	Releases []Release `json:"releases"`
	// InUse is the name of one of them, or "".
	InUse string `json:"in_use"`
	// Pinned says that an update leaves InUse as it is.
	Pinned bool `json:"pinned"`
	// Disabled are the rules that are switched off, in every release.
	Disabled []Rule `json:"disabled"`
}

// A Rule names an installed rule.
type Rule struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

func (s State) find(name string) int {
	return slices.IndexFunc(s.Releases, func(r Release) bool { return r.Name == name })
}

// Current returns the release in use, if there is one.
func (s State) Current() (Release, bool) {
	if i := s.find(s.InUse); i >= 0 {
		return s.Releases[i], true
	}
	return Release{}, false
}

func (s State) disabledIDs() (ids []string) {
	for _, r := range s.Disabled {
		ids = append(ids, r.ID)
	}
	return ids
}

// State reads the store. A folder that does not exist holds nothing.
func (s Store) State() (State, error) {
	state, path := State{Releases: []Release{}, Disabled: []Rule{}}, filepath.Join(s.Dir, stateFile)
	if s.Dir == "" {
		return state, nil
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return state, nil
	} else if err != nil {
		return state, fmt.Errorf("read the installed rules: %w", err)
	}
	if err := json.Unmarshal(content, &state); err != nil {
		return state, fmt.Errorf("%s is damaged (%w); mend or delete it, and run: casebook rules update", path, err)
	}
	return state, nil
}

// Installed returns what a new session should be given, which is zero if nothing is installed.
func (s Store) Installed() (alert.InstalledRules, error) {
	state, err := s.State()
	release, ok := state.Current()
	if !ok {
		return alert.InstalledRules{}, err
	}
	path, err := filepath.Abs(s.packPath(release))
	if _, absent := os.Stat(path); absent != nil {
		err = fmt.Errorf("the installed rules cannot be read (%w); install them again with: casebook rules update", absent)
	}
	return alert.InstalledRules{Release: release.Name, Path: path, SHA256: release.SHA256, Disabled: state.disabledIDs()}, err
}

// Request starts a triage that uses the installed rules.
func (s Store) Request(ctx context.Context, o tools.Options) (_ runtime.Request, err error) {
	if o.Installed, err = s.Installed(); err != nil {
		return runtime.Request{}, err
	}
	return tools.NewRequest(ctx, o)
}

func (s Store) packPath(r Release) string { return filepath.Join(s.Dir, r.SHA256+".pack") }

func (s Store) readPack(r Release) (string, error) {
	pack, err := os.ReadFile(s.packPath(r))
	if err == nil && digest(pack) != r.SHA256 {
		err = errors.New("its file has changed")
	}
	if err != nil {
		return "", fmt.Errorf("release %s cannot be read (%w); install it again with: casebook rules update", r.Name, err)
	}
	return string(pack), nil
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// change edits the state under the lock, and saves it unless edit fails.
func (s Store) change(edit func(*State) error) (State, error) {
	if s.Dir == "" {
		return State{}, errors.New("there is no folder for rules; name one with --rules-dir or CASEBOOK_RULES_DIR")
	}
	if err := disk.MkdirAll(disk.OS{}, s.Dir); err != nil {
		return State{}, err
	}
	lock := flock.New(filepath.Join(s.Dir, "lock"))
	if err := lock.Lock(); err != nil {
		return State{}, err
	}
	defer lock.Close()
	state, err := s.State()
	if err == nil {
		err = edit(&state)
	}
	if err != nil {
		return state, err
	}
	encoded, err := json.MarshalIndent(state, "", "  ")
	if err != nil {
		return state, err
	}
	return state, disk.Keep(disk.OS{}, filepath.Join(s.Dir, stateFile), bytes.NewReader(append(encoded, '\n')))
}

// Pin puts an installed release in use, or with "" keeps the one that is, until [Store.Unpin].
func (s Store) Pin(name string) (State, error) {
	return s.change(func(state *State) error {
		if name = cmp.Or(name, state.InUse); name == "" {
			return ErrNothingInstalled
		}
		return s.pin(state, name)
	})
}

func (s Store) pin(state *State, name string) error {
	i := state.find(name)
	if i < 0 {
		return fmt.Errorf("release %s is not installed; casebook rules list shows those that are", name)
	}
	state.InUse, state.Pinned = name, true
	_, err := s.readPack(state.Releases[i])
	return err
}

// Unpin lets the next update change the release in use.
func (s Store) Unpin() (State, error) {
	return s.change(func(state *State) error {
		if state.Pinned = false; state.InUse == "" {
			return ErrNothingInstalled
		}
		return nil
	})
}

// RollBack pins the release that was installed before the one in use. Without the
// pin, a scheduled update would undo it.
func (s Store) RollBack() (State, error) {
	return s.change(func(state *State) error {
		switch i := state.find(state.InUse); i {
		case -1:
			return ErrNothingInstalled
		case 0:
			return fmt.Errorf("no release was installed before %s; to fetch an older one, give its tag to casebook rules pin", state.InUse)
		default:
			return s.pin(state, state.Releases[i-1].Name)
		}
	})
}

// Disable switches rules off, each named by its id, title or signal. It returns them.
func (s Store) Disable(names ...string) (changed []Rule, err error) {
	_, err = s.change(func(state *State) error {
		rules, err := s.load(*state, nil)
		if err != nil {
			return err
		}
		var all []Rule
		for _, r := range rules {
			all = append(all, Rule{r.Key(), r.Title})
		}
		changed, err = choose(all, names, "installed rule")
		for _, r := range changed {
			if !slices.Contains(state.disabledIDs(), r.ID) {
				state.Disabled = append(state.Disabled, r)
			}
		}
		return err
	})
	return changed, err
}

// Enable undoes [Store.Disable].
func (s Store) Enable(names ...string) (changed []Rule, err error) {
	_, err = s.change(func(state *State) (err error) {
		changed, err = choose(state.Disabled, names, "disabled rule")
		state.Disabled = slices.DeleteFunc(state.Disabled, func(r Rule) bool { return slices.Contains(changed, r) })
		return err
	})
	return changed, err
}

// choose finds the one rule that each name stands for.
func choose(rules []Rule, names []string, what string) (chosen []Rule, err error) {
	for _, name := range names {
		name = strings.TrimSpace(name)
		var ids []string
		for _, r := range rules {
			if strings.EqualFold(r.ID, name) || strings.EqualFold(r.Title, name) || detect.Signal(r.Title) == name {
				chosen, ids = append(chosen, r), append(ids, r.ID)
			}
		}
		switch {
		case len(ids) == 0:
			return nil, fmt.Errorf("no %s has the id, title or signal %q", what, name)
		case len(ids) > 1:
			return nil, fmt.Errorf("%q names several rules; give one of their ids: %s", name, strings.Join(ids, ", "))
		}
	}
	return chosen, nil
}
