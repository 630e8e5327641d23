package office

import (
	"cmp"
	"context"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/script"
)

const maxFields = 20_000

var (
	handler     = match.Lazy(`(?i)^\s*(?:mhtml:|ms-msdt:|search-ms:|ms-officecmd:|script:|javascript:|https?://.*!(?:x-usc:.*)?$)`)
	interpreter = match.Lazy(`(?i)\b(?:cmd|powershell|pwsh|mshta|[wc]script|rundll32|regsvr32|certutil|bitsadmin|msiexec|wmic|forfiles|conhost|schtasks)\b|\.(?:exe|bat|scr|hta|vbs)\b| /[ck] `)
	autoName    = match.Lazy(`(?i)^(?:_xlnm\.)?auto_(?:open|close|activate)`)
)

// external judges something that is loaded without a click.
func (d document) external(signal notebook.Signal, spot, target string) {
	if handler().MatchString(target) {
		d.Trait(handlerLink, spot, target)
		d.Indicators(spot, target, true)
		return
	}
	site := script.OutsideSite(target)
	host := cmp.Or(site, script.OutsideShare(target))
	if host == "" {
		return
	}
	if strings.HasSuffix(host, ".sharepoint.com") || host == "d.docs.live.net" {
		signal = sharedContent
	}
	d.Trait(signal, spot, target)
	if site == "" {
		target = host
	}
	d.Target(spot, target)
}

func (d document) hyperlink(spot, target string) {
	if script.OutsideSite(target) != "" {
		d.Target(spot, target)
	} else if handler().MatchString(target) && !strings.HasPrefix(strings.ToLower(target), "javascript:") { // pasted from a web page
		d.Trait(handlerLink, spot, target)
	}
}

// exchange judges a DDE link, which is a program and its arguments.
func (d document) exchange(ctx context.Context, spot, command string) {
	if !interpreter().MatchString(command) {
		d.Trait(ddeLink, spot, command)
		return
	}
	d.Trait(dde, spot, command)
	d.Indicators(spot, command, true)
	script.Inspect(ctx, d.Book, spot+"!command", command)
}
