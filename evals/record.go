package evals

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// pinnedFile matches the start of an encoded artifacts.File.
var pinnedFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"name":"((?:[^"\\]|\\.)*)","path":"(?:[^"\\]|\\.)*"`)
})

// Record turns a complete session into a fixture: the same events in a new
// chain, with credentials masked and the folders of its inputs left out. Other
// text of the case stays, so read a fixture before you share it.
func Record(ctx context.Context, rt *runtime.Runtime, id string) ([]byte, error) {
	var fixture buffer
	writer := transcripts.NewWriter(&fixture, transcripts.Position{Session: id})
	s := &scrubber{secrets: rt.Secrets, keys: map[string]string{}}
	state, err := rt.Store.Scan(id, func(_ *sessions.SessionArtifactContext, event transcripts.Event, data transcripts.Data) error {
		if start, ok := data.(transcripts.SessionStarted); ok {
			s.paths = withoutFolders(start.Input)
		}
		data, err := s.scrub(event)
		if err == nil {
			_, err = writer.Append(event.Time, event.Step, data)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if state.Status != sessions.Complete {
		return nil, fmt.Errorf("session %s is %s, and only a complete one makes a fixture", id, state.Status)
	}
	if _, err := rt.Compare(ctx, bytes.NewReader(fixture.Bytes())); err != nil {
		return nil, fmt.Errorf("with its secrets removed, session %s does not replay: %w", id, err)
	}
	return fixture.Bytes(), nil
}

type scrubber struct {
	secrets []string
	paths   *strings.Replacer
	keys    map[string]string // the new key of each call, by its old one
}

func (s *scrubber) scrub(event transcripts.Event) (transcripts.Data, error) {
	clean := pinnedFile().ReplaceAllString(secrets.Without(string(event.Data), s.secrets...), `"name":"$1","path":"/evidence/$1"`)
	var err error
	if event.Data, err = secrets.MaskJSON([]byte(s.paths.Replace(clean))); err != nil {
		return nil, fmt.Errorf("line %d: %w", event.Seq, err)
	}
	data, err := event.Decode()
	if err != nil {
		return nil, err
	}
	// A call is known by its arguments, which may have changed. The key of a
	// search for an action's result is longer, and is not made from its own.
	if asked, ok := data.(transcripts.PermissionDecision); ok {
		if key := transcripts.CallKey(asked.Tool, asked.Args, asked.Poll); len(key) == len(asked.Key) {
			s.keys[asked.Key] = key
		}
	}
	rekeyed := reflect.New(reflect.TypeOf(data))
	rekeyed.Elem().Set(reflect.ValueOf(data))
	walk.Replace(rekeyed.Interface(), func(call transcripts.Call) transcripts.Call {
		call.Key = cmp.Or(s.keys[call.Key], call.Key)
		return call
	})
	return rekeyed.Elem().Interface().(transcripts.Data), nil
}

// withoutFolders rewrites, in encoded JSON, each path that a session's input
// names, such as that of a list or a folder of rules.
func withoutFolders(input json.RawMessage) *strings.Replacer {
	var decoded any
	_ = json.Unmarshal(input, &decoded) // it was decoded with its event
	var paths []string
	walk.Each(decoded, func(value string) {
		if isPath(value) {
			paths = append(paths, value)
		}
	})
	slices.SortFunc(paths, func(a, b string) int { return len(b) - len(a) }) // a file before its folder
	encode := func(path string) string {
		quoted, _ := transcripts.Marshal(path) // a string always encodes
		return string(quoted[1 : len(quoted)-1])
	}
	var pairs []string
	for _, path := range paths {
		pairs = append(pairs, encode(path), encode("/evidence/"+filepath.Base(path)))
	}
	return strings.NewReplacer(pairs...)
}

// isPath tells a file in a folder from text such as "/api/orders is slow".
func isPath(value string) bool {
	folder := filepath.Dir(value)
	if !filepath.IsAbs(value) || folder == filepath.Dir(folder) {
		return false
	}
	_, err := os.Stat(folder)
	return err == nil || !strings.ContainsAny(value, " \n")
}

// buffer is a transcripts.File in memory.
type buffer struct{ bytes.Buffer }

func (*buffer) Sync() error { return nil }
