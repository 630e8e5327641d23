package analysers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// ClamAV scans with clamscan, using the signatures that CASEBOOK_CLAMAV_DB
// names or else those that freshclam has fetched.
func ClamAV(getenv func(string) string) Analyser {
	p := find(getenv, 5*time.Minute, "clamscan")
	database, missing := signatures(getenv("CASEBOOK_CLAMAV_DB"), p.path)
	if p.path == "" {
		missing = "clamscan is not on the PATH; install ClamAV (apt install clamav, brew install clamav) and run freshclam"
	}
	return analyser{"clamav", missing, func(ctx context.Context, target Target, book *notebook.Book) error {
		// Without the two alerts, what was not scanned is reported as OK.
		out, err := p.run(ctx, "--no-summary", "--allmatch", "--alert-exceeds-max=yes", "--alert-encrypted=yes", "--database="+database, target.Path)
		if err != nil {
			return err
		}
		answered := false
		for _, answer := range strings.Split(out.stdout, target.Path+": ")[1:] {
			answer, _, _ = strings.Cut(answer, "\n")
			name, found := strings.CutSuffix(strings.TrimSpace(answer), " FOUND")
			if found {
				noteSignature(book, name)
			}
			answered = answered || found || out.exit == 0 && (name == "OK" || name == "Empty file")
		}
		if !answered {
			return out.failure()
		}
		return nil
	}}
}

func noteSignature(book *notebook.Book, name string) {
	t := trait.Trait{Family: "antivirus", Observation: trait.Observation{Quote: name}}
	switch {
	case strings.HasPrefix(name, "Heuristics.Limits.Exceeded"):
		book.Gap("", "ClamAV stopped at one of its limits (%s)", name)
		return
	case strings.HasPrefix(name, "Heuristics.Encrypted"):
		// No gap: the reader of that format may know the password, and says so if not.
		t.Signal, t.Summary = "antivirus_encrypted", "ClamAV did not scan the encrypted content."
	case strings.HasPrefix(name, "Heuristics."):
		t.Signal, t.Weight, t.Summary = "antivirus_heuristic", 0.4, "A ClamAV heuristic, which ordinary files can trip, reports "+name+"."
	case strings.HasPrefix(name, "PUA."):
		t.Signal, t.Weight, t.Summary = "unwanted_program", 0.3, "ClamAV calls it potentially unwanted: "+name+"."
	default:
		t.Signal, t.Weight, t.Summary = "antivirus_signature", 0.95, "The ClamAV signature "+name+" matches."
	}
	book.Add(t)
}

// signatures returns the database to use, or why there is none.
func signatures(chosen, clamscan string) (database, missing string) {
	if chosen != "" {
		if info, err := os.Stat(chosen); err != nil || info.IsDir() && !holdsSignatures(chosen) {
			return "", fmt.Sprintf("CASEBOOK_CLAMAV_DB names %q, where there are no signatures; name a database file or a folder of them", chosen)
		}
		return chosen, ""
	}
	for _, dir := range [...]string{
		"/var/lib/clamav", "/var/db/clamav", "/usr/local/share/clamav", "/usr/local/var/lib/clamav",
		"/usr/local/clamav/share/clamav", "/opt/homebrew/var/lib/clamav", filepath.Join(filepath.Dir(clamscan), "database"),
	} {
		if filepath.IsAbs(dir) && holdsSignatures(dir) {
			return dir, ""
		}
	}
	return "", "ClamAV has no signatures; run freshclam, or name a database in CASEBOOK_CLAMAV_DB"
}

func holdsSignatures(dir string) bool {
	entries, _ := os.ReadDir(dir) // what cannot be read holds nothing of use
	kinds := strings.Fields(".cvd .cld .cud .hdb .hsb .mdb .msb .ndb .ldb .cdb .yar .yara")
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return slices.Contains(kinds, filepath.Ext(e.Name())) })
}
