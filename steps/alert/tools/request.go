package tools

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert"
	lookuptools "github.com/casebook/casebook/steps/internal/lookup/tools"
)

// DefaultLookups is how many indicators are looked up unless the user says otherwise.
const DefaultLookups = 10

// Options say what to investigate, and how to read it.
type Options struct {
	// Paths are files and folders.
	Paths []string
	// Pasted, unless nil, is text or a stream, such as standard input. One that is
	// long, is not text or holds a credential is kept in Store.
	Pasted io.Reader
	Store  *sessions.Store

	// Rules are the user's Sigma rules: files, folders, and .zip and .tar.gz archives.
	Rules                  []string
	Blocklists, Allowlists []string
	// Installed is zero for no installed rules.
	Installed alert.InstalledRules

	Reading alert.Reading
	Lookups int
}

// NewRequest checks the options, and pins the logs, rules and lists.
func NewRequest(ctx context.Context, o Options) (runtime.Request, error) {
	input := alert.Input{Reading: o.Reading, Lookups: max(o.Lookups, 0)}
	if err := CheckReading(o.Reading); err != nil {
		return runtime.Request{}, err
	}
	var err error
	if input.Ruleset, err = pinRuleset(ctx, o.Rules, o.Blocklists, o.Allowlists); err != nil {
		return runtime.Request{}, err
	}
	input.Ruleset.Installed = o.Installed
	files, err := inputs.Pin(ctx, o.Paths, nil)
	if err != nil {
		return runtime.Request{}, err
	}
	var names []string
	for _, file := range files {
		input.Sources, names = append(input.Sources, sourceOf(file)), append(names, file.Name)
	}
	if o.Pasted != nil {
		source, err := paste(ctx, o.Pasted, o.Store)
		if err != nil {
			return runtime.Request{}, fmt.Errorf("the pasted input: %w", err)
		}
		first, _, _ := strings.Cut(strings.TrimSpace(source.Text), "\n")
		input.Sources, names = append(input.Sources, source), append(names, strings.TrimSuffix(source.File.Name+": "+text.Clip(first, 70), ": "))
	}
	if len(input.Sources) == 0 {
		return runtime.Request{}, fmt.Errorf("there is no file to read in %s", text.List(o.Paths))
	}
	if o.Reading.Year != 0 {
		input.Reading.FirstMonth = firstMonth(input.Sources)
	}
	return runtime.Request{Kind: alert.Kind, Title: "Triage of " + text.Some(names, 3), Input: input}, nil
}

func sourceOf(file artifacts.File) alert.Source {
	source := alert.Source{File: file, Sample: isSample(file.Path)}
	if info, err := os.Stat(file.Path); err == nil {
		source.Modified = info.ModTime().UTC().Truncate(time.Second)
	}
	return source
}

// firstMonth finds where a rotated set begins, since one year cannot serve all
// its files if it runs over New Year.
func firstMonth(sources []alert.Source) int {
	var months detect.Months
	for _, source := range sources {
		if source.File.Path == "" {
			months.Add(strings.NewReader(source.Text), int64(len(source.Text)), source.File.Name)
		} else if f, info, err := inputs.OpenRegular(source.File.Path); err == nil { // the scan reports one that fails
			months.Add(f, info.Size(), source.File.Name)
			f.Close()
		}
	}
	return int(months.First())
}

func pinRuleset(ctx context.Context, rules, block, allow []string) (pinned alert.Ruleset, err error) {
	for _, path := range rules {
		if path, err = filepath.Abs(path); err != nil {
			return pinned, err
		}
		pinned.Rules = append(pinned.Rules, path)
	}
	if pinned.SHA256, err = inputs.Fingerprint(ctx, pinned.Rules); err == nil {
		pinned.Lists, err = lookuptools.PinLists(ctx, block, allow)
	}
	return pinned, err
}

// CheckReading reports a zone or a proxy that cannot be understood.
func CheckReading(r alert.Reading) error {
	_, err := reading(r, alert.Source{})
	return err
}

// reading turns what a session records into what a search takes.
func reading(r alert.Reading, source alert.Source) (detect.Options, error) {
	zone, err := timestamp.Locale{Zone: r.Zone}.Location()
	if err != nil {
		return detect.Options{}, err
	}
	options := detect.Options{
		Path: source.File.Path, Reference: source.Modified,
		Location: zone, Year: r.Year, FirstMonth: time.Month(r.FirstMonth), DayFirst: r.DayFirst, Since: r.Since, Until: r.Until,
	}
	for _, proxy := range r.TrustedProxies {
		prefix, err := netip.ParsePrefix(strings.TrimSpace(proxy))
		if addr, notAddr := netip.ParseAddr(strings.TrimSpace(proxy)); notAddr == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return options, fmt.Errorf("the trusted proxy %q is no address or CIDR range", proxy)
		}
		options.TrustedProxies = append(options.TrustedProxies, prefix)
	}
	return options, nil
}
