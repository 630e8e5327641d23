//go:build unix

package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/internal/dev/sampletest"
)

// commands returns the command line's root and all below it.
func commands() []*cobra.Command {
	all := []*cobra.Command{(&app{stdout: io.Discard, stderr: io.Discard}).root()}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Commands()...)
	}
	return all
}

// manual returns the text of each page, by its path.
func (b bench) manual() map[string]string {
	paths, err := filepath.Glob("../../docs/*.md")
	b.check(err)
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		pages[filepath.Clean(path)] = string(b.read(path))
	}
	return pages
}

// examples returns each casebook command in the help and in the manual's sh blocks.
func (b bench) examples() (lines []string) {
	var blocks []string
	for _, command := range commands() {
		if blocks = append(blocks, command.Example); command.Example == "" {
			b.Errorf("%s has no example", command.CommandPath())
		}
	}
	for _, page := range b.manual() {
		for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
			blocks = append(blocks, strings.ReplaceAll(block[1], "\\\n", ""))
		}
	}
	// What feeds a command, and what it feeds, are other programs.
	ours := regexp.MustCompile(`(?m)(?:^\s*(?:\w+=\S+ )*|\| )(casebook .*?)(?: +#.*| \|.*)?$`)
	for _, match := range ours.FindAllStringSubmatch(strings.Join(blocks, "\n"), -1) {
		lines = append(lines, match[1])
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}

// furnish puts in the home folder the files that the examples name.
func (b bench) furnish() {
	incident := filepath.Dir(b.incident[1])
	for name, from := range map[string]string{
		"exports": b.incident[3], "src/shop": b.incident[3], "ours/checkout": incident, "cases/checkout": incident,
	} {
		b.check(os.CopyFS(filepath.Join(b.home, name), os.DirFS(from)))
	}
	mail, err := demos.Extract("phishing-mail", b.TempDir())
	b.check(err)
	letter, log := string(b.read(filepath.Join(mail, "mailbox-full.eml"))), failedLogin+"\n"
	for name, content := range map[string]string{
		"page.yaml": string(b.read(b.incident[1])), "auth.log": log, "logs/auth.log": log, "drop.txt": "203.0.113.0/24\n", "domains.txt": "example.com\n",
		"auth.log.1": log, "metrics/a.csv": "time,latency\n2026-03-09T14:00:00Z,1\n", "noise.yaml": "- {signal: latency_shift, entity: search, reason: known, expires: 2099-01-01}\n",
		"invoice.eml": letter, "quarantine/a.eml": letter, "quarantine/b.txt": "Minutes", "build/tool.exe": string(sampletest.PlainProgram().Data),
		"after-rollback/metrics.csv": strings.ReplaceAll(string(b.read(filepath.Join(b.incident[3], "metrics.csv"))), "2026-03-09", "2026-03-10"),
		"rules/lure.yar":             `rule lure { strings: $a = "mailbox" condition: $a }`, "team-skills/incident/SKILL.md": string(b.read("../../skills/incident/SKILL.md")),
	} {
		b.check(os.MkdirAll(filepath.Dir(filepath.Join(b.home, name)), 0o700))
		b.check(os.WriteFile(filepath.Join(b.home, name), []byte(content), 0o600))
	}
}

func TestExamplesWork(t *testing.T) {
	b := newBench(t)
	b.furnish()
	incident, again := b.decode(b.run(b.incident...)), b.decode(b.run(b.incident...))
	alert := b.decode(b.run("alert", filepath.Join(b.home, "auth.log"), "--offline", "--json"))
	b.run("export", alert.Session, "--output", filepath.Join(b.home, "sent.zip"))
	placeholders := strings.NewReplacer(
		"pivot 7Q3ZK", "pivot "+alert.Session, "7Q3ZK", incident.Session, "9XW2M", again.Session, "9f2c41d07a3e", incident.Approval.Digest,
		"$(jq -r .head handoff.json)", incident.Head, "/var/log/", "logs/", "import case.zip", "import sent.zip",
	)
	noModel := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(noModel.Close)
	// These need a server or are one, or need a download, a data set or an expiry. So only their flags are checked.
	served := regexp.MustCompile(`^casebook (serve|worker|mcp|renew|rules [^l]|eval ./attacks)|--(prometheus|loki|jaeger|kube|temporal)\b|recheck \w+$`)

	for _, example := range b.examples() {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			copied := bench{TB: t, home: t.TempDir()}
			copied.check(os.CopyFS(copied.home, os.DirFS(b.home)))
			line := placeholders.Replace(example)
			if served.MatchString(example) {
				line += " --help"
			}
			cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
			cmd.Dir, cmd.Stdin = copied.home, strings.NewReader(failedLogin)
			cmd.Env = append(copied.command().Env, "PATH="+os.Getenv("PATH"), "USER=ann", "CASEBOOK_OFFLINE=1", "OLLAMA_HOST="+noModel.URL)
			said, _ := cmd.CombinedOutput()
			code := cmd.ProcessState.ExitCode()
			if code != 0 && (code != 4 || !strings.Contains(line, "--fail-on")) && (code != 3 || !strings.Contains(line, "--provider")) {
				t.Errorf("exit code %d:\n%s", code, said[max(0, len(said)-1000):])
			}
		})
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	pages := newBench(t).manual()
	link, heading, punctuation := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	for path, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			to, anchor := path, match[2]
			if match[1] != "" {
				to = filepath.Join(filepath.Dir(path), match[1])
			}
			_, err := os.Stat(to)
			if err != nil || anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(pages[to], -1), func(h []string) bool {
				return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == anchor
			}) {
				t.Errorf("%s: %s leads nowhere", path, match[0])
			}
		}
	}
}

func TestEverySettingIsInTheManual(t *testing.T) {
	page := newBench(t).read("../../docs/configuration.md")
	for _, s := range settings {
		if !bytes.Contains(page, []byte(s.variable)) {
			t.Errorf("%s is not in docs/configuration.md", s.variable)
		}
	}
}
