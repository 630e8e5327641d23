package sample

import (
	"io"
	"path"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/mail"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/script"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// fewMembers is the most that an archive holds when it is only a wrapper: what
// is to be run, and perhaps a decoy or a library.
const fewMembers = 3

// An attachment is content that a mail brings.
type attachment struct{ io.Reader }

// An attachmentScan follows the members of one attachment, at any depth.
type attachmentScan struct {
	members int
	// runnable is the first that a double click would run.
	runnable *trait.Observation
	// bare is set if that is the attachment itself.
	bare bool
	// redirect is the first page that only leads to a site.
	redirect *trait.Observation
}

// add counts the attachment itself, or something inside it.
func (c *attachmentScan) add(p part) {
	const harmless match.Words = " .img .jar .reg " // as often sent for honest reasons
	c.members++
	ext := path.Ext(strings.ToLower(strings.TrimRight(p.name, ". ")))
	// A forwarded message is often named for its subject, which may end in a domain.
	if c.runnable == nil && runnable.Has(ext) && !harmless.Has(ext) && (ext != ".com" || p.kind.program) {
		c.runnable, c.bare = &trait.Observation{Place: p.place, Quote: label(p.name)}, c.members == 1
	}
}

// saw takes in what an analyser said of one of its members.
func (c *attachmentScan) saw(traits []trait.Trait) {
	for _, t := range traits {
		if t.Signal == script.Redirect && c.redirect == nil {
			c.redirect = &t.Observation
		}
	}
}

func (c *attachmentScan) traits() (traits []trait.Trait) {
	wrapper := c.members <= 1+fewMembers
	if c.runnable != nil && (c.bare || wrapper) {
		traits = append(traits, trait.Trait{
			Signal: "runnable_attachment", Family: "name", Weight: 0.5, Attack: []string{"T1566.001", "T1204.002"},
			Summary:     "The mail brings a file that runs when it is opened, bare or in a wrapper that holds little else.",
			Observation: *c.runnable,
		})
	}
	if c.redirect != nil && wrapper {
		traits = append(traits, trait.Trait{
			Signal: "redirecting_attachment", Family: mail.Lures, Weight: 0.5, Attack: []string{"T1566.001", "T1204.001"},
			Summary:     "The mail brings a page that only sends its reader to a site, which keeps the link from a gateway.",
			Observation: *c.redirect,
		})
	}
	return traits
}
