// Package tools does the reading for an alert's triage. Start one with the result
// of [NewRequest].
package tools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert"
	"github.com/casebook/casebook/steps/alert/internal/calls"
	lookuptools "github.com/casebook/casebook/steps/internal/lookup/tools"
	"github.com/casebook/casebook/steps/kit"
)

// maxPack bounds a file of installed rules, as an archive of them is bounded.
const maxPack = 256 << 20

// Investigation returns the triage with its tools.
func Investigation(k *kit.Kit) runtime.Investigation {
	t := &toolbox{progress: k.Progress, rulesDir: k.RulesDir}
	load, match := calls.LoadRules.Bind(t.loadRules), calls.MatchLog.Bind(t.matchLog)
	trace := calls.FollowActors.Bind(followActors)
	load.Rules, match.Rules, trace.Rules = detect.BuiltInDigest, detect.BuiltInDigest, detect.BuiltInDigest
	return alert.Define(append([]runtime.Binding{load, match, trace, calls.FindMentions.Bind(findMentions)}, lookuptools.Bind(k)...)...)
}

// toolbox keeps the last ruleset compiled, since every call of a session has the same.
type toolbox struct {
	progress func(name string, done, size int64)
	rulesDir string

	mu   sync.Mutex
	key  string
	last *detect.Detector
}

// compile refuses rules and lists that have changed since the session began,
// unless asTheyAre.
func (t *toolbox) compile(ctx context.Context, set alert.Ruleset, asTheyAre bool) (*detect.Detector, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	key, err := json.Marshal(set)
	if err != nil || string(key) == t.key && !asTheyAre {
		return t.last, err
	}
	now, err := pinRuleset(ctx, set.Rules, set.Lists.Block, set.Lists.Allow)
	if err != nil {
		return nil, err
	}
	if (now.SHA256 != set.SHA256 || now.Lists.SHA256 != set.Lists.SHA256) && !asTheyAre {
		return nil, errors.New("the rules or lists have changed since the session began")
	}
	set.SHA256, set.Lists.SHA256 = now.SHA256, now.Lists.SHA256
	if key, err = json.Marshal(set); err != nil || string(key) == t.key {
		return t.last, err
	}
	pack, err := t.readInstalled(set.Installed)
	if err != nil {
		return nil, err
	}
	detector, err := detect.Compile(detect.Config{RulePaths: set.Rules, Installed: pack, Disabled: set.Installed.Disabled, Blocklists: set.Lists.Block, Allowlists: set.Lists.Allow})
	if err != nil {
		return nil, err
	}
	t.key, t.last = string(key), detector
	return t.last, nil
}

// readInstalled also looks among this program's own installed rules, since a worker's
// folder may not be that of the program that began the session.
func (t *toolbox) readInstalled(rules alert.InstalledRules) (string, error) {
	if rules.Path == "" {
		return "", nil
	}
	for _, dir := range []string{filepath.Dir(rules.Path), t.rulesDir} {
		f, info, err := inputs.OpenRegular(filepath.Join(dir, filepath.Base(rules.Path)))
		if err != nil {
			continue
		}
		var pack strings.Builder
		pack.Grow(int(min(info.Size(), maxPack)))
		sum := sha256.New()
		_, err = io.Copy(io.MultiWriter(&pack, sum), io.LimitReader(f, maxPack))
		if f.Close(); err == nil && hex.EncodeToString(sum.Sum(nil)) == rules.SHA256 {
			return pack.String(), nil
		}
	}
	return "", fmt.Errorf("release %s of the installed rules is missing or damaged here; install it with casebook rules update, or casebook rules pin %[1]s", rules.Release)
}

func (t *toolbox) loadRules(ctx context.Context, call *runtime.Call, set alert.Ruleset) (calls.Loaded, error) {
	detector, err := t.compile(ctx, set, call.Retry)
	if err != nil {
		return calls.Loaded{}, err
	}
	loaded := calls.Loaded{Rules: detector.Rules()}
	for _, rejected := range detector.Rejected() {
		loaded.Unusable = append(loaded.Unusable, artifacts.Check{
			Name: strings.TrimSuffix(fmt.Sprintf("rule %s:%d", shorten(rejected.File, set.Rules), rejected.Line), ":0"), State: artifacts.Skipped, Reason: text.Clip(fmt.Sprint("it cannot be run: ", rejected.Reason), 300),
		})
	}
	for _, warning := range detector.Warnings() {
		loaded.Unusable = append(loaded.Unusable, artifacts.Check{Name: "list entries", State: artifacts.Skipped, Reason: warning})
	}
	return loaded, nil
}

// shorten drops the folders above the path that the user gave.
func shorten(file string, given []string) string {
	for _, path := range given {
		if strings.HasPrefix(file, path) {
			return filepath.ToSlash(filepath.Base(path) + file[len(path):])
		}
	}
	return file
}
