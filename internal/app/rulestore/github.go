package rulestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
)

const (
	// urlVariable names another address for GitHub's API, such as a mirror's.
	urlVariable = "CASEBOOK_GITHUB_URL"

	releasesPath = "/repos/SigmaHQ/sigma/releases/"
	assetName    = "sigma_all_rules.zip"
	maxAsset     = 64 << 20
)

// GitHub fetches SigmaHQ's releases.
type GitHub struct{ api, files *fetch.Service }

// NewGitHub reads the API's address, and a token that raises its rate limit, from the environment.
func NewGitHub(version string, getenv func(string) string) GitHub {
	client := fetch.New(fetch.Options{Version: version})
	base := fetch.Config{Name: "GitHub", BaseURL: cmp.Or(getenv(urlVariable), "https://api.github.com"), URLVar: urlVariable}
	api, files := base, base
	api.Key, api.KeyVar, api.KeyHeader, api.Answers = getenv("GITHUB_TOKEN"), "GITHUB_TOKEN", "Authorization", []int{http.StatusNotFound}
	api.Timeout, api.Throttled = 30*time.Second, func(r fetch.Reply) (time.Duration, bool) {
		wait, _ := fetch.RetryAfter(r.Header.Get("X-RateLimit-Reset"), time.Now())
		return wait, r.Status == http.StatusForbidden && r.Header.Get("X-RateLimit-Remaining") == "0"
	}
	files.Roams, files.Timeout, files.MaxBytes = true, 5*time.Minute, maxAsset
	return GitHub{client.Service(api), client.Service(files)}
}

// published is a release as GitHub's REST API gives it.
type published struct {
	Tag    string    `json:"tag_name"`
	At     time.Time `json:"published_at"`
	Assets []asset   `json:"assets"`
}

type asset struct {
	Name string `json:"name"`
	URL  string `json:"browser_download_url"`
	Size int    `json:"size"`
	// Digest is "sha256:" and the hash. Older assets have none.
	Digest string `json:"digest"`
}

// find returns the release with a tag, or with "" the latest.
func (g GitHub) find(ctx context.Context, tag string) (p published, err error) {
	path := releasesPath + "latest"
	if tag != "" {
		path = releasesPath + "tags/" + url.PathEscape(tag)
	}
	err = g.api.Do(ctx, fetch.Request{URL: path, Header: http.Header{"Accept": {"application/vnd.github+json"}}}, func(r fetch.Reply) error {
		if r.Status == http.StatusNotFound {
			return nil
		}
		return r.JSON(&p)
	})
	if err == nil && p.Tag == "" {
		err = fmt.Errorf("GitHub knows no release %q of SigmaHQ/sigma", cmp.Or(tag, "latest"))
	}
	return p, err
}

func (g GitHub) download(ctx context.Context, p published) (archive []byte, err error) {
	i := slices.IndexFunc(p.Assets, func(a asset) bool { return a.Name == assetName })
	if i < 0 {
		return nil, fmt.Errorf("release %s has no %s", p.Tag, assetName)
	}
	a := p.Assets[i]
	err = g.files.Do(ctx, fetch.Request{URL: a.URL, Header: http.Header{"Accept": {"application/octet-stream"}}}, func(r fetch.Reply) error {
		archive = r.Body
		return nil
	})
	if sum, stated := strings.CutPrefix(a.Digest, "sha256:"); err == nil && (len(archive) != a.Size || stated && sum != digest(archive)) {
		err = fmt.Errorf("the download of %s does not have the size and SHA-256 that GitHub states, so it was not installed", p.Tag)
	}
	return archive, err
}

// Update puts SigmaHQ's latest release in use. It leaves a pinned release alone, and
// downloads nothing that is installed and whole.
func (s Store) Update(ctx context.Context, from GitHub) (State, error) {
	state, err := s.State()
	switch {
	case err != nil:
		return state, err
	case !state.Pinned:
		return s.Fetch(ctx, from, "")
	case s.holds(state, state.InUse):
		return state, nil
	}
	return s.Fetch(ctx, from, state.InUse)
}

// Has reports whether a release is installed and whole.
func (s Store) Has(name string) bool {
	state, _ := s.State() // one that cannot be read has nothing
	return s.holds(state, name)
}

func (s Store) holds(state State, name string) bool {
	i := state.find(name)
	if i < 0 {
		return false
	}
	_, err := s.readPack(state.Releases[i])
	return err == nil
}

// Fetch installs the latest release, or installs and pins the one with a tag.
func (s Store) Fetch(ctx context.Context, from GitHub, tag string) (State, error) {
	p, err := from.find(ctx, tag)
	if err != nil {
		return State{}, err
	}
	if state, err := s.State(); err != nil || tag == "" && state.InUse == p.Tag && s.holds(state, p.Tag) {
		return state, err
	}
	archive, err := from.download(ctx, p)
	if err != nil {
		return State{}, err
	}
	f, err := os.CreateTemp("", "sigmahq-*.zip")
	if err != nil {
		return State{}, err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(archive)
	if err := errors.Join(err, f.Close()); err != nil {
		return State{}, err
	}
	return s.install(f.Name(), Release{Name: p.Tag, Published: p.At}, tag != "")
}
