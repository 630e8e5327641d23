//go:build linux

package lab

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

//go:embed repo.txtar
var repoFiles string

// A Change is a commit that edits one file of a service.
type Change struct {
	Service, File string
	Old, New      string // a regular expression, and the text that replaces what it matches
	Subject       string
}

// Docs adds a sentence to a service's README.
func Docs(service string) Change {
	return Change{service, "README.md", `\z`, "\nA timeout or a connection error here pages the on-call engineer.\n", "Say who is paged for " + service}
}

// Code adds lines to the start of a service's handler. It changes nothing in how the service behaves.
func Code(service, subject, lines string) Change {
	return Change{service, "handler.go", `error\) \{\n`, "error) {\n\t" + lines + "\n", subject}
}

// Setting gives a key of a service's configuration a new value.
func Setting(service, subject, key, value string) Change {
	return Change{service, "config.yaml", `(?m)\b` + key + `: .*$`, key + ": " + value, subject}
}

// createRepo writes the repository, with a backdated history of the last weeks.
func (s *System) createRepo() error {
	if err := s.lab.render(s.Repo, repoFiles, s.addrs); err != nil {
		return err
	}
	daysAgo := func(n int) time.Time { return time.Now().Add(-time.Duration(n) * 23 * time.Hour) }
	if _, err := s.git(time.Now(), "init", "--quiet", "--initial-branch=main"); err != nil {
		return err
	}
	if err := s.commitAll(daysAgo(30), "Import the services"); err != nil {
		return err
	}
	for i, change := range []Change{
		Setting("portal", "Give portal more workers", "workers", "96"),
		Code("quotes", "Round weights up to the next 100 g", "r.Parcel.Grams = (r.Parcel.Grams + 99) / 100 * 100"),
		Docs("dispatcher"),
	} {
		if err := s.commit(daysAgo(9-4*i), change); err != nil {
			return err
		}
	}
	return nil
}

func (s *System) commit(at time.Time, c Change) error {
	file := filepath.Join(s.Repo, "services", c.Service, c.File)
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := os.WriteFile(file, regexp.MustCompile(c.Old).ReplaceAllLiteral(text, []byte(c.New)), 0o600); err != nil {
		return err
	}
	return s.commitAll(at, c.Subject)
}

func (s *System) commitAll(at time.Time, subject string) error {
	if _, err := s.git(at, "add", "."); err != nil {
		return err
	}
	if _, err := s.git(at, "commit", "--quiet", "--message", subject); err != nil {
		return err
	}
	hash, err := s.git(at, "rev-parse", "--short", "HEAD")
	s.version.Store(strings.TrimSpace(string(hash)))
	return err
}

// deploy restarts a service's replicas, one by one, at the last commit.
func (s *System) deploy(service string) error {
	return s.each(service, func(_ string, p *process) error {
		p.stop(syscall.SIGTERM)
		return p.start(s.lab.ctx)
	})
}

func (s *System) git(at time.Time, args ...string) ([]byte, error) {
	env := []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, role+"_NAME=Parcel team", role+"_EMAIL=team@example.com", fmt.Sprintf("%s_DATE=%d +0000", role, at.Unix()))
	}
	return run(s.lab.ctx, s.Repo, env, append([]string{"git"}, args...)...)
}
