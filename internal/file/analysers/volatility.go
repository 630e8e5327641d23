package analysers

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/casebook/casebook/internal/file/notebook"
)

// Volatility examines a Windows memory image with Volatility 3.
// CASEBOOK_VOLATILITY_SYMBOLS names a folder of symbol files.
func Volatility(getenv func(string) string) Analyser {
	v := volatility{find(getenv, 15*time.Minute, "vol", "vol3", "volatility3"), getenv("CASEBOOK_VOLATILITY_SYMBOLS")}
	return analyser{"volatility", v.missing("vol is not on the PATH; install Volatility 3 (pipx install volatility3)"), v.scan}
}

type volatility struct {
	program
	symbols string
}

// A row has the columns that matter of every plugin that is run.
type row struct {
	PID, PPID                 int64
	ImageFileName, CreateTime string // pslist
	Process, Args             string // cmdline
	Owner, ForeignAddr, Proto string // netscan
	ForeignPort               int
	Notes, Hexdump            string      // malfind
	Start                     json.Number `json:"Start VPN"`
}

func (v volatility) scan(ctx context.Context, target Target, book *notebook.Book) error {
	processes, err := v.rows(ctx, target, "windows.pslist")
	if err != nil {
		return fmt.Errorf("%w; check that this is an image of Windows and that its symbols are available", err)
	}
	if len(processes) == 0 {
		book.Gap("", "no process was found in the image, which may be damaged or cut off")
	}
	noteParents(book, processes)
	for _, plugin := range []struct {
		names []string
		note  func(*notebook.Book, row)
	}{
		{[]string{"windows.cmdline"}, noteCommand},
		{[]string{"windows.netscan"}, noteConnection},
		{[]string{"windows.malware.malfind", "windows.malfind"}, noteRegion},
	} {
		rows, err := v.rows(ctx, target, plugin.names...)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			book.Fault(plugin.names[0] + ": " + err.Error())
		}
		for _, r := range rows {
			plugin.note(book, r)
		}
	}
	return nil
}

// rows runs a plugin, by the first of its names that this version knows.
func (v volatility) rows(ctx context.Context, target Target, names ...string) ([]row, error) {
	const unknownPlugin = 2
	args := []string{"-q", "-r", "json", "-f", target.Path}
	if target.Offline {
		args = append(args, "--offline")
	}
	if v.symbols != "" {
		args = append(args, "--symbol-dirs="+v.symbols)
	}
	out, err := v.run(ctx, append(args, names[0])...)
	switch {
	case err != nil:
		return nil, err
	case out.exit == unknownPlugin && len(names) > 1:
		return v.rows(ctx, target, names[1:]...)
	case out.exit != 0:
		return nil, out.failure()
	}
	var rows []row
	if err := json.Unmarshal([]byte(out.stdout), &rows); err != nil {
		return nil, unreadable(err)
	}
	return rows, nil
}
