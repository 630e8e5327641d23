package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/lookup/lists"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/lookup"
)

// PinLists names the user's lists by absolute path and by content, for a session's input.
func PinLists(ctx context.Context, block, allow []string) (artifacts.Lists, error) {
	paths := slices.Concat(block, allow)
	if len(paths) == 0 {
		return artifacts.Lists{}, nil
	}
	for i, path := range paths {
		var err error
		if paths[i], err = filepath.Abs(path); err != nil {
			return artifacts.Lists{}, err
		}
	}
	sum, err := inputs.Fingerprint(ctx, paths)
	return artifacts.Lists{Block: paths[:len(block):len(block)], Allow: paths[len(block):], SHA256: sum}, err
}

// shelf keeps the last lists read, since every item of a batch has the same.
type shelf struct {
	mu           sync.Mutex
	key          string
	block, allow lists.Set
}

// load refuses lists that have changed since the session began, unless asTheyAre.
func (sh *shelf) load(ctx context.Context, pinned artifacts.Lists, asTheyAre bool) (block, allow lists.Set, err error) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	key := func() string { return fmt.Sprintf("%q", pinned) }
	if key() == sh.key && !asTheyAre {
		return sh.block, sh.allow, nil
	}
	sum, err := inputs.Fingerprint(ctx, slices.Concat(pinned.Block, pinned.Allow))
	if err != nil {
		return nil, nil, err
	}
	if sum != pinned.SHA256 && !asTheyAre {
		return nil, nil, errors.New("the lists have changed since the session began")
	}
	if block, err = lists.Load(pinned.Block...); err != nil {
		return nil, nil, err
	}
	if allow, err = lists.Load(pinned.Allow...); err != nil {
		return nil, nil, err
	}
	pinned.SHA256 = sum
	sh.key, sh.block, sh.allow = key(), block, allow
	return block, allow, nil
}

func (sh *shelf) screen(ctx context.Context, call *runtime.Call, q lookup.Screening) (lookup.Screened, error) {
	var known lookup.Screened
	blocked, allowed, err := sh.load(ctx, q.Lists, call.Retry)
	if err != nil {
		return known, err
	}
	for _, subject := range q.Indicators {
		find := func(signal string, severity artifacts.Severity, kind, said, source string) {
			id := call.Cite(artifacts.Evidence{Kind: kind, Value: said, Source: source})
			known.Findings = append(known.Findings, lookup.About(subject, signal, severity, artifacts.Cited(said+".", id)))
		}
		parsed := indicator.Indicator{Type: indicator.Type(subject.Type), Value: subject.Value}
		if _, ok := allowed.Match(parsed); ok {
			known.Allowed = append(known.Allowed, subject.Value)
			continue
		}
		if hit, ok := blocked.Match(parsed); ok && !hostSpeaks(blocked, hit, parsed, q.Indicators) {
			list := filepath.Base(hit.List)
			said := strings.TrimSuffix(fmt.Sprintf("%s is on the blocklist %s (%s)", subject.Value, list, hit.Comment), " ()")
			find(digest.BlocklistedContact, artifacts.High, "list_entry", said, fmt.Sprintf("%s:%d", list, hit.Line))
		}
		if parsed.Type != indicator.Domain {
			continue
		}
		for _, suspicion := range indicator.Suspicions(subject.Value, q.Own) {
			find(suspicion.Kind, artifacts.Medium, "name_check", subject.Value+" is suspect: "+suspicion.Reason, "the name "+subject.Value)
		}
	}
	return known, nil
}

// hostSpeaks reports whether a URL is listed only for its host, which is asked about too.
func hostSpeaks(blocked lists.Set, hit lists.Hit, subject indicator.Indicator, asked []artifacts.Indicator) bool {
	host, err := indicator.Parse(subject.Host())
	if subject.Type != indicator.URL || err != nil {
		return false
	}
	same, _ := blocked.Match(host)
	return same == hit && slices.Contains(asked, artifacts.Indicator{Type: string(host.Type), Value: host.Value})
}
