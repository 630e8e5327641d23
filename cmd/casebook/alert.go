package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // --tz must work where the system has no zone files

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/lookup/lists"
	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/alert"
	"github.com/casebook/casebook/steps/alert/tools"
	filetools "github.com/casebook/casebook/steps/file/tools"
)

func (a *app) alertCommand() *cobra.Command {
	var o tools.Options
	var pasted, since, until, timeline string
	command := &cobra.Command{
		Use:   "alert PATH... | - | --text TEXT",
		Short: "Say whether a log, an alert or an indicator shows an attack",
		Long: `Say who did what, when, and whether it worked. PATH is a log, a folder or an
archive, compressed or not, and - is standard input. Formats are recognised by
their content; a line that fits none is still searched as text. A mail or a
program is triaged as a file.

No outside service hears of what a log holds until you set its key or name it with
--lookup-services. Private addresses and internal names are never looked up.`,
		Example: `  casebook alert /var/log/auth.log* --offline
  casebook alert --text '203.0.113.9' --blocklist drop.txt
  journalctl -o json --since today | casebook alert - --timeline matches.csv`,
		Args: func(command *cobra.Command, args []string) error {
			streams := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !isStream(arg) })
			switch text := command.Flags().Changed("text"); {
			case !text && len(args) == 0:
				return errors.New("give logs to read, - for standard input, or --text")
			case text && len(streams) > 0 || len(streams) > 1:
				return errors.New("give only one of -, a pipe and --text")
			case o.Reading.Year != 0 && (o.Reading.Year < 1970 || o.Reading.Year > 9999):
				return errors.New("--year takes all four digits")
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&pasted, "text", "", "a log line, an alert or an indicator")
	a.rulesFlags(flags, &o.Rules)
	flags.StringArrayVar(&o.Blocklists, "blocklist", nil, "a `file` of hostile addresses, ranges, names or hashes; may be repeated")
	flags.StringArrayVar(&o.Allowlists, "allowlist", nil, "a `file` of addresses, ranges, names or hashes that no list or look-up should accuse; may be repeated")
	flags.StringVar(&o.Reading.Zone, "tz", "", "the `zone` of times that have none, such as Europe/Paris or +02:00 (default UTC)")
	flags.IntVar(&o.Reading.Year, "year", 0, "the `year` in which logs that have none begin (default from each file's own date)")
	flags.BoolVar(&o.Reading.DayFirst, "day-first", false, "read 03/04/2026 as the third of April")
	flags.StringVar(&since, "since", "", "search only from this `time`, or from this long ago, such as 36h or 7d")
	flags.StringVar(&until, "until", "", "search only up to this `time`, or to the end of this day")
	flags.StringSliceVar(&o.Reading.TrustedProxies, "trusted-proxies", nil, "your load balancers' `addresses and ranges`, whose forwarding header names the actor")
	flags.IntVar(&o.Lookups, "lookups", tools.DefaultLookups, "the most indicators to look up at outside services")
	flags.StringVar(&timeline, "timeline", "", "write every match to this .csv or .jsonl `file`, for Timesketch")

	prepare := func(ctx context.Context, rt *runtime.Runtime, args []string) (runtime.Request, error) {
		if err := cmp.Or(setPeriod(&o.Reading, since, until), checkTimeline(timeline)); err != nil {
			return runtime.Request{}, usage(err)
		}
		o.Store, o.Paths = rt.Store, slices.DeleteFunc(slices.Clone(args), isStream)
		switch i := slices.IndexFunc(args, isStream); {
		case flags.Changed("text"):
			o.Pasted = strings.NewReader(pasted)
		case i < 0:
		case args[i] == "-":
			o.Pasted = a.stdin
		default:
			pipe, err := os.Open(args[i])
			if err != nil {
				return runtime.Request{}, err
			}
			defer pipe.Close()
			o.Pasted = pipe
		}
		if o.OnlySamples() {
			a.say("this is no log, so it is triaged as a file")
			sample := filetools.DefaultOptions(o.Paths...)
			sample.Blocklists, sample.Allowlists, sample.Lookups, sample.Getenv = o.Blocklists, o.Allowlists, o.Lookups, os.Getenv
			if err := checkLists(o.Blocklists, o.Allowlists); err != nil {
				return runtime.Request{}, err
			}
			return filetools.NewRequest(ctx, sample)
		}
		request, err := a.ruleStore().Request(ctx, o)
		if errors.Is(err, fs.ErrNotExist) && slices.ContainsFunc(o.Paths, isIndicator) {
			err = withHint(err, "to ask about an address, a name or a hash, give it with --text")
		}
		if err != nil {
			return request, err
		}
		return request, checkLists(o.Blocklists, o.Allowlists)
	}
	return a.investigates(command, prepare, a.writeTimeline(&timeline))
}

// writeTimeline writes the file that --timeline names, if it names one.
func (a *app) writeTimeline(path *string) sequel {
	return func(ctx context.Context, store *sessions.Store, state *sessions.SessionArtifactContext) error {
		if *path == "" || state.Start.Kind != alert.Kind {
			return nil
		}
		f, err := os.OpenFile(*path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			err = errors.Join(tools.WriteTimeline(ctx, store, state.ID, f, strings.Contains(strings.ToLower(filepath.Ext(*path)), "json")), f.Close())
		}
		if err != nil {
			return fmt.Errorf("the timeline is not whole: %w", err)
		}
		a.say("wrote %s", *path)
		return nil
	}
}

// setPeriod reads --since and --until, in the zone of the logs.
func setPeriod(r *alert.Reading, since, until string) error {
	zone, err := timestamp.Locale{Zone: r.Zone}.Location()
	if err = cmp.Or(err, tools.CheckReading(*r)); err != nil {
		return err
	}
	if r.Since, err = moment("--since", since, zone); err != nil {
		return err
	}
	if r.Until, err = moment("--until", until, zone); err == nil && !r.Until.IsZero() && r.Until.Before(r.Since) {
		return errors.New("--until is before --since")
	}
	return err
}

// checkTimeline finds before the scan what would stop the file being written after it.
func checkTimeline(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("--timeline: %s already exists, and casebook overwrites nothing", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("--timeline: there is no folder %s", filepath.Dir(path))
	}
	return nil
}

// checkLists refuses an unusable list before a session starts, in which it would
// take the other lists and the user's rules with it.
func checkLists(block, allow []string) error {
	_, err := lists.Load(slices.Concat(block, allow)...)
	return err
}

// isStream reports standard input, and a pipe such as a shell makes of <(command).
func isStream(arg string) bool {
	info, err := os.Stat(arg)
	return arg == "-" || err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// isIndicator reports an argument that is no file, and can be looked up.
func isIndicator(arg string) bool {
	_, absent := os.Stat(arg)
	_, err := indicator.Parse(arg)
	return absent != nil && err == nil
}

// moment reads a time in the logs' zone, or a duration before now.
func moment(flag, value string, zone *time.Location) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(value, "d"), 10, 15); err == nil && strings.HasSuffix(value, "d") {
		value = fmt.Sprint(days*24, "h")
	}
	if ago, err := time.ParseDuration(value); err == nil {
		return time.Now().Add(-ago.Abs()).UTC().Truncate(time.Second), nil
	}
	t, err := timestamp.Parse(value)
	if err != nil {
		return t, fmt.Errorf("%s: %w", flag, err)
	}
	if _, notDay := time.Parse(time.DateOnly, value); notDay == nil && flag == "--until" {
		t = t.Add(24*time.Hour - time.Nanosecond)
	}
	if zone != nil && !timestamp.HasZone(value) {
		t = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UTC()
	}
	return t, nil
}
