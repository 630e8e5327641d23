package analysers

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// Kinds of process, by name.
const (
	documentReaders = "winword excel powerpnt msaccess mspub onenote acrord32 eqnedt32"
	interpreters    = "cmd powershell pwsh wscript cscript mshta regsvr32 certutil bitsadmin"
	// compilers write executable memory as a matter of course.
	compilers = "msmpeng chrome msedge msedgewebview2 firefox iexplore java javaw node powershell pwsh searchapp searchui searchhost smartscreen"
	services  = "system svchost lsass msmpeng searchapp searchui searchhost smartscreen onedrive"
)

// is reports whether a process is one of kinds. The kernel keeps only the first
// 14 characters of a name.
func is(process, kinds string) bool {
	return slices.ContainsFunc(strings.Fields(kinds), func(kind string) bool {
		return strings.EqualFold(process, kind) || strings.EqualFold(fmt.Sprintf("%.14s", process), fmt.Sprintf("%.14s", kind+".exe"))
	})
}

func noteParents(book *notebook.Book, processes []row) {
	byID := map[int64]row{}
	for _, p := range processes {
		byID[p.PID] = p
	}
	for _, p := range processes {
		parent, ok := byID[p.PPID]
		if !ok || parent.CreateTime > p.CreateTime { // the id has been reused
			continue
		}
		child, starter := p.ImageFileName, parent.ImageFileName
		t := trait.Trait{Family: "process_tree", Observation: trait.Observation{Quote: fmt.Sprintf("%s (%d) started %s (%d)", starter, parent.PID, child, p.PID)}}
		switch {
		case is(starter, documentReaders) && is(child, interpreters):
			t.Signal, t.Weight, t.Attack = "document_starts_shell", 0.6, []string{"T1204.002"}
			t.Summary = "A document reader started " + child + ", as a macro or an exploit does."
		case is(child, "svchost") && !is(starter, "services svchost msmpeng"), is(child, "lsass services") && !is(starter, "wininit winlogon"):
			t.Signal, t.Weight, t.Attack = "false_system_process", 0.6, []string{"T1036.005"}
			t.Summary = "A process named " + child + " was not started by the part of Windows that starts the real one."
		default:
			continue
		}
		book.Add(t)
	}
}

type commandRule struct {
	pattern                    *regexp.Regexp
	signal, technique, summary string
	weight                     float64
}

var commandRules = sync.OnceValue(func() []commandRule {
	re := func(pattern string) *regexp.Regexp { return regexp.MustCompile("(?i)" + pattern) }
	return []commandRule{
		{re(`(powershell|pwsh).*\s[-/]e(c|n\w*)?\s+"?[a-z0-9+/]{20}`), "encoded_command", "T1027.010", "PowerShell was given an encoded command, which hides what it runs.", 0.4},
		{re(`(downloadstring|downloadfile|certutil.*urlcache|bitsadmin.*/transfer|mshta|regsvr32.*/i:).*https?://`), "download_command", "T1105", "A command uses a part of Windows to fetch content from the network.", 0.5},
		{re(`vssadmin.*delete\s+shadows|shadowcopy\s+delete|wbadmin.*delete\s+catalog|recoveryenabled\s+no`), "deletes_backups", "T1490", "A command removes the means of recovery, as ransomware does.", 0.7},
	}
})

func noteCommand(book *notebook.Book, r row) {
	seen := trait.Observation{Quote: fmt.Sprintf("%s (%d): %s", r.Process, r.PID, r.Args)}
	for _, rule := range commandRules() {
		if !rule.pattern.MatchString(r.Args) {
			continue
		}
		book.Add(trait.Trait{Signal: rule.signal, Family: "commands", Weight: rule.weight, Summary: rule.summary, Attack: []string{rule.technique}, Observation: seen})
		for _, found := range indicator.Find(r.Args) {
			book.Indicator(found.Value, found.Type == indicator.URL, seen)
		}
	}
}

func noteConnection(book *notebook.Book, r row) {
	if peer, err := netip.ParseAddr(r.ForeignAddr); err == nil && peer.IsGlobalUnicast() && !peer.IsPrivate() {
		quote := fmt.Sprintf("%s (%d): %s to %s port %d", r.Owner, r.PID, r.Proto, peer, r.ForeignPort)
		book.Indicator(r.ForeignAddr, !is(r.Owner, services), trait.Observation{Quote: quote})
	}
}

func noteRegion(book *notebook.Book, r row) {
	start, _ := strconv.ParseUint(r.Start.String(), 10, 64) // an unreadable address shows as 0
	t := trait.Trait{
		Signal: "executable_memory", Family: "injection",
		Summary:     r.Process + " has writable, executable memory that no file backs: injected code, or code compiled at run time.",
		Observation: trait.Observation{Quote: fmt.Sprintf("%s (%d) at %#x", r.Process, r.PID, start)},
	}
	switch {
	case strings.Contains(r.Notes, "MZ header") || strings.HasPrefix(strings.TrimLeft(r.Hexdump, "\"\n "), "4d 5a"):
		t.Signal, t.Weight, t.Attack = "injected_program", 0.7, []string{"T1055"}
		t.Summary = r.Process + " holds a program that was not loaded from a file, as after injection or unpacking."
	case !is(r.Process, compilers):
		t.Weight = 0.2
	}
	book.Add(t)
}
