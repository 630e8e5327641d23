//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/llmtest"
)

// configured writes a config file, and returns the variable that names it.
func (b bench) configured(content string) string {
	path := filepath.Join(b.home, "config.yaml")
	b.check(os.WriteFile(path, []byte(content), 0o600))
	return "CASEBOOK_CONFIG=" + path
}

// diagnoses returns doctor's lines as "state: detail", by item.
func (b bench) diagnoses(code int, env []string, args ...string) map[string]string {
	b.Helper()
	var all []diagnosis
	b.check(json.Unmarshal([]byte(b.exits(code, env, append([]string{"doctor", "--json"}, args...)...).stdout), &all))
	lines := map[string]string{}
	for _, d := range all {
		lines[d.Item] = d.State + ": " + strings.ReplaceAll(d.Detail, b.home, "HOME")
	}
	return lines
}

func TestFlagsOutrankTheEnvironmentWhichOutranksTheFile(t *testing.T) {
	for _, test := range []struct{ env, flags, want string }{
		{"", "", "file"},
		{"OLLAMA_MODEL=ollamas", "", "ollamas"},
		{"OLLAMA_MODEL=ollamas LLM_MODEL=ours", "", "ours"},
		{"OLLAMA_MODEL=ollamas LLM_MODEL=ours", "--model flag", "flag"},
		{"LLM_PROVIDER=groq LLM_MODEL=groqs", "--provider ollama", "file"},
		{"LLM_PROVIDER=groq LLM_MODEL=groqs OLLAMA_MODEL=ollamas", "--provider ollama", "ollamas"},
		{"LLM_PROVIDER=none", "", ""},
		{"", "--provider none", ""},
	} {
		t.Run(test.env+" "+test.flags, func(t *testing.T) {
			b := newBench(t)
			server := llmtest.New(t, honest)
			env := append(strings.Fields(test.env), b.configured("provider: ollama\nmodel: file\nmodel-url: "+server.URL))
			b.exits(0, env, append(b.incident, strings.Fields(test.flags)...)...)
			var got string
			if prompts := server.Prompts(); len(prompts) > 0 {
				got = prompts[0].Model
			}
			if got != test.want {
				t.Errorf("the model asked for was %q, want %q", got, test.want)
			}
		})
	}
}

func TestAnotherProvidersKeyDoesNotGoToTheFilesAddress(t *testing.T) {
	b := newBench(t)
	env := append(planted(), b.configured("provider: vllm\nmodel: m\nmodel-url: "+hangsUp(t)))
	lines := b.diagnoses(0, env, "--provider", "groq", "--model", "m", "--offline")
	if url, set := lines["model-url"]; set {
		t.Errorf("the address is %s", url)
	}
}

func TestTheConfigFileAsPeopleWriteIt(t *testing.T) {
	for _, test := range []struct{ content, item, want string }{
		{"\ufeff# ours\r\nMax_Steps: 3\r\n", "max-steps", "set: 3 (from HOME/config.yaml:2)"},
		{"---\n---\noffline: yes\n", "offline", "set: yes (from HOME/config.yaml:3)"},
		{"own: [example.com, 192.0.2.0/24]", "own", "set: example.com, 192.0.2.0/24 (from HOME/config.yaml:1)"},
		{"blocklist: &it config.yaml\nallowlist:\n  - *it\n", "allowlist", "set: HOME/config.yaml (from HOME/config.yaml:2)"},
		{"rules: ~/config.yaml", "rules", "set: HOME/config.yaml (from HOME/config.yaml:1)"},
		{"provider:\n", "provider", ""},
		{"# nothing yet", "config file", "ok: HOME/config.yaml"},
	} {
		t.Run(test.item, func(t *testing.T) {
			b := newBench(t)
			if got := b.diagnoses(0, []string{b.configured(test.content)})[test.item]; got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAWrongSettingIsNamedWithItsPlace(t *testing.T) {
	for _, test := range []struct {
		content, env, flags string
		code                int
		want                string
	}{
		{content: "ofline: true", code: 1, want: `config.yaml:1: "ofline" is no setting`},
		{content: "api_key: " + plantedKey, code: 1, want: "keys belong in the environment"},
		{content: "GROQ_API_KEY=" + plantedKey, code: 1, want: "must hold lines such as"},
		{content: "offline: true\noffline: false", code: 1, want: "config.yaml:2: offline is set twice"},
		{content: "own:\n  - a: b", code: 1, want: "own takes a value or a list"},
		{content: "provider: [ollama, groq]", code: 2, want: "provider takes one value"},
		{content: "model-timeout: 30", code: 2, want: "config.yaml:1: model-timeout takes a duration with its unit"},
		{env: "CASEBOOK_OFFLINE=maybe", code: 2, want: "CASEBOOK_OFFLINE: offline takes true or false"},
		{env: "LLM_PROVIDER=olama", code: 2, want: `unknown model provider "olama"`},
		{env: "LLM_PROVIDER=ollama OLLAMA_MODEL=m OLLAMA_HOST=ftp://localhost", code: 2, want: "OLLAMA_HOST is not an HTTP address"},
		{flags: "--config absent.yaml", code: 1, want: "cannot read absent.yaml"},
		{flags: "--provider ollama", code: 2, want: "no model is named"},
		{flags: "--model m", code: 2, want: "--model does nothing without --provider"},
		{flags: "--fallback-provider ollama", code: 2, want: "--fallback-provider does nothing without --provider"},
		{flags: "--max-steps 0", code: 2, want: "must be more than zero"},
	} {
		t.Run(test.want, func(t *testing.T) {
			b := newBench(t)
			r := b.exits(test.code, append(strings.Fields(test.env), b.configured(test.content)), append(b.incident, strings.Fields(test.flags)...)...)
			if !strings.Contains(r.stderr, test.want) || strings.Contains(r.stderr, plantedKey) {
				t.Errorf("got %q", r.stderr)
			}
		})
	}
}

func TestDoctor(t *testing.T) {
	healthy, bare := llmtest.New(t, honest), llmtest.New(t, honest)
	bare.SetShow(llmtest.Answer{Status: 404, Body: `{"error":"model 'tiny' not found"}`})
	for name, test := range map[string]struct {
		env        []string
		code       int
		item, want string
	}{
		"no model":          {nil, 0, "model", "missing: none is needed"},
		"a tool's key":      {nil, 0, "abuseipdb", "missing: ABUSEIPDB_API_KEY is not set"},
		"a key":             {planted(), 0, "GROQ_API_KEY", "set: in the environment"},
		"local":             {choosing(healthy.Config("ollama")), 0, "ollama/tiny", "runs on this machine"},
		"hosted":            {slices.Concat(choosing(healthy.Config("groq")), planted()), 0, "groq/tiny", "prompts leave this machine"},
		"hosted, offline":   {append(choosing(healthy.Config("groq")), "CASEBOOK_OFFLINE=1"), 0, "groq/tiny", "will not be used"},
		"hosted, no key":    {choosing(healthy.Config("groq")), 3, "groq/tiny", "failed: GROQ_API_KEY is not set"},
		"not pulled":        {choosing(bare.Config("ollama")), 3, "ollama/tiny", "ollama pull tiny"},
		"no name":           {[]string{"LLM_PROVIDER=ollama"}, 3, "model", "failed: no model is named"},
		"Ollama's variable": {[]string{"LLM_PROVIDER=ollama", "OLLAMA_MODEL=m", "OLLAMA_HOST=" + healthy.URL}, 0, "model-url", "(from OLLAMA_HOST)"},
		"a URL with a key":  {[]string{"LLM_BASE_URL=" + healthy.URL + "?k=abc"}, 0, "model-url", "may hold a credential"},
		"a missing list":    {[]string{"CASEBOOK_BLOCKLIST=absent.txt:" + os.DevNull}, 3, "blocklist", "failed: cannot read absent.txt"},
		"a wrong range":     {[]string{"CASEBOOK_OWN=example.com,192.0.2.300"}, 3, "own", "correct it in CASEBOOK_OWN"},
		"a store in a file": {[]string{"CASEBOOK_SESSIONS=" + os.DevNull + "/store"}, 3, "store", "name another folder"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := newBench(t).diagnoses(test.code, test.env)[test.item]; !strings.Contains(got, test.want) {
				t.Errorf("%s is %q, want %q in it", test.item, got, test.want)
			}
		})
	}
}
