package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// setting is a flag that the environment or the config file can also set. In the
// file its key is the flag's name.
type setting struct {
	flag, variable string
	// provider names the flag of the provider that this setting belongs with.
	provider string
}

var settings = []setting{
	{"sessions", "CASEBOOK_SESSIONS", ""},
	{"skills", "CASEBOOK_SKILLS", ""},
	{"offline", "CASEBOOK_OFFLINE", ""},
	{"no-third-party", "CASEBOOK_NO_THIRD_PARTY", ""},
	{"own", "CASEBOOK_OWN", ""},
	{"approval-ttl", "CASEBOOK_APPROVAL_TTL", ""},
	{"suppress", "CASEBOOK_SUPPRESS", ""},
	{"rules", "CASEBOOK_RULES", ""},
	{"rules-dir", "CASEBOOK_RULES_DIR", ""},
	{"no-installed-rules", "CASEBOOK_NO_INSTALLED_RULES", ""},
	{"blocklist", "CASEBOOK_BLOCKLIST", ""},
	{"allowlist", "CASEBOOK_ALLOWLIST", ""},
	{"tz", "CASEBOOK_TZ", ""},
	{"trusted-proxies", "CASEBOOK_TRUSTED_PROXIES", ""},
	{"yara", "CASEBOOK_YARA", ""},
	{"output-dir", "REPORTS_DIR", ""},
	{"resolver", "CASEBOOK_RESOLVER", ""},
	{"lookups", "CASEBOOK_LOOKUPS", ""},
	{"lookup-services", "CASEBOOK_LOOKUP_SERVICES", ""},
	{"listen", "CASEBOOK_LISTEN", ""},
	{"url", "CASEBOOK_URL", ""},
	{"tokens", "CASEBOOK_TOKENS", ""},
	{"allow", "CASEBOOK_ALLOW", ""},
	{"temporal", "CASEBOOK_TEMPORAL", ""},
	{"temporal-namespace", "CASEBOOK_TEMPORAL_NAMESPACE", ""},
	{"temporal-queue", "CASEBOOK_TEMPORAL_QUEUE", ""},
	{"temporal-tls", "CASEBOOK_TEMPORAL_TLS", ""},
	{"rate-share", "CASEBOOK_RATE_SHARE", ""},
	{"provider", "LLM_PROVIDER", ""},
	{"model", "LLM_MODEL", "provider"},
	{"model-url", "LLM_BASE_URL", "provider"},
	{"model-timeout", "LLM_TIMEOUT", ""},
	{"model-context", "LLM_CONTEXT", ""},
	{"fallback-provider", "LLM_FALLBACK_PROVIDER", ""},
	{"fallback-model", "LLM_FALLBACK_MODEL", "fallback-provider"},
	{"fallback-model-url", "LLM_FALLBACK_BASE_URL", "fallback-provider"},
	{"max-steps", "LLM_MAX_STEPS", ""},
	{"max-tool-calls", "LLM_MAX_TOOL_CALLS", ""},
	{"max-tokens", "LLM_MAX_TOKENS", ""},
	{"max-time", "LLM_MAX_TIME", ""},
}

// namesPath reports whether a setting's values are files or folders.
func namesPath(flag string) bool {
	return slices.Contains([]string{"sessions", "skills", "suppress", "rules", "rules-dir", "blocklist", "allowlist", "yara", "output-dir", "tokens", "allow"}, flag)
}

// layer is one source of settings, by flag.
type layer map[string]entry

type entry struct {
	values []string
	origin string
}

// layers returns the sources of settings below the flags, the strongest first.
func (a *app) layers() ([]layer, error) {
	ours, ollamas := layer{}, layer{}
	for _, s := range settings {
		ours.read(s.flag, s.variable)
		// Ollama's own variables say nothing of which provider to use.
		switch {
		case s.provider == "":
		case strings.HasSuffix(s.flag, "-url"):
			ollamas.read(s.flag, "OLLAMA_HOST")
		default:
			ollamas.read(s.flag, "OLLAMA_MODEL")
		}
		if s.provider != "" {
			ollamas[s.provider] = entry{values: []string{"ollama"}}
		}
	}
	file, err := a.readConfig()
	return []layer{ours, ollamas, file}, err
}

func (l layer) read(flag, variable string) {
	if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
		l[flag] = entry{values: []string{value}, origin: variable}
	}
}

// find returns the first layer's entry. A layer's model and address belong with
// its own provider, so that choosing another never sends that one's key there.
func (s setting) find(flags *pflag.FlagSet, layers []layer) entry {
	for _, l := range layers {
		e, theirs := l[s.flag], l[s.provider].values
		if e.origin == "" || len(theirs) > 0 && !strings.EqualFold(theirs[0], flags.Lookup(s.provider).Value.String()) {
			continue
		}
		if f := flags.Lookup(s.flag); e.origin == s.variable && namesPath(s.flag) && (f == nil || isList(f)) {
			e.values = slices.DeleteFunc(filepath.SplitList(e.values[0]), func(path string) bool { return path == "" })
		}
		return e
	}
	return entry{}
}

func isList(f *pflag.Flag) bool {
	_, list := f.Value.(pflag.SliceValue)
	return list
}

// configure fills in the flags that were not given from the environment, and then
// from the config file.
func (a *app) configure(flags *pflag.FlagSet) error {
	layers, err := a.layers()
	if err != nil {
		return err
	}
	a.origins = map[string]string{}
	for _, s := range settings {
		switch f := flags.Lookup(s.flag); {
		case f == nil:
		case f.Changed:
			a.origins[s.flag] = "--" + s.flag
		default:
			e := s.find(flags, layers)
			if err := e.set(f); err != nil {
				return usage(err)
			}
			a.origins[s.flag] = e.origin
		}
	}
	for _, s := range settings {
		needs := s.provider
		if s.flag == "fallback-provider" {
			needs = "provider"
		}
		if needs != "" && flags.Changed(s.flag) && a.origins[needs] == "" {
			return usage(fmt.Errorf("--%s does nothing without --%s", s.flag, needs))
		}
	}
	return nil
}

// set gives a flag the entry's values. Its errors never quote one, which may be a key.
func (e entry) set(f *pflag.Flag) error {
	if len(e.values) > 1 && !isList(f) {
		return fmt.Errorf("%s: %s takes one value, not a list", e.origin, f.Name)
	}
	for _, value := range e.values {
		if f.Value.Type() == "bool" {
			value = cmp.Or(map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}[strings.ToLower(value)], value)
		}
		if err := f.Value.Set(value); err != nil {
			wanted := map[string]string{"bool": "true or false", "int": "a whole number", "duration": "a duration with its unit, such as 90s or 2h"}
			return fmt.Errorf("%s: %s takes %s", e.origin, f.Name, cmp.Or(wanted[f.Value.Type()], "what --"+f.Name+" does, and this is not that"))
		}
	}
	return nil
}
