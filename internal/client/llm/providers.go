package llm

import (
	"cmp"
	"slices"
	"strings"
)

const (
	ollamaName     = "ollama"
	compatibleName = "openai-compatible"
)

// Provider describes a service that a [Config] may name.
type Provider struct {
	Name        string
	BaseURL     string // the default; empty where the user must give one
	KeyVariable string // empty where there is no key
	Hosted      bool   // needs its key, and is never local
}

// KeyVariables names every environment variable that may hold a provider's key.
func KeyVariables() []string {
	var names []string
	for _, p := range presets() {
		names = append(names, strings.Fields(p.KeyVariable+" "+p.otherKeyVariable)...)
	}
	return names
}

// preset is a provider with its quirks.
type preset struct {
	Provider
	otherKeyVariable string
	formats          []format // best first
	completionTokens bool     // names the cap max_completion_tokens
	routes           bool     // picks among backends, some of which would ignore a format
}

func presets() []preset {
	strict := []format{strictSchema, looseSchema, anyObject, plainText}
	loose := strict[1:]
	return []preset{
		{Provider: Provider{ollamaName, "http://127.0.0.1:11434", "", false}, formats: loose},
		{Provider: Provider{"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", true}, formats: strict, completionTokens: true},
		{Provider: Provider{"groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", true}, formats: strict},
		{Provider: Provider{"together", "https://api.together.ai/v1", "TOGETHER_API_KEY", true}, formats: loose},
		{Provider: Provider{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", true}, formats: strict, routes: true},
		{
			Provider:         Provider{"nvidia", "https://integrate.api.nvidia.com/v1", "NVIDIA_API_KEY", true},
			otherKeyVariable: "NIM_API_KEY",
			// NIM may answer a request for any object with the empty one.
			formats: []format{looseSchema, guidedJSON, nvextGuidedJSON, plainText},
		},
		{Provider: Provider{compatibleName, "", "LLM_API_KEY", false}, formats: loose},
	}
}

// Providers lists the known providers, in a fixed order.
func Providers() []Provider {
	var all []Provider
	for _, p := range presets() {
		all = append(all, p.Provider)
	}
	return all
}

// findPreset ignores case and punctuation. The name of a server program stands
// for openai-compatible at that program's usual address.
func findPreset(name string) (preset, bool) {
	name, address := fold(name), ""
	switch name {
	case "nim", "nvidianim":
		name = "nvidia"
	case "togetherai":
		name = "together"
	case "llamacpp", "llamaserver":
		name, address = compatibleName, "http://127.0.0.1:8080/v1"
	case "vllm":
		name, address = compatibleName, "http://127.0.0.1:8000/v1"
	case "lmstudio":
		name, address = compatibleName, "http://127.0.0.1:1234/v1"
	case "compatible", "openaicompat":
		name = compatibleName
	}
	all := presets()
	i := slices.IndexFunc(all, func(p preset) bool { return fold(p.Name) == fold(name) })
	if i < 0 {
		return preset{}, false
	}
	all[i].BaseURL = cmp.Or(address, all[i].BaseURL)
	return all[i], true
}

func fold(name string) string {
	return strings.NewReplacer("-", "", "_", "", ".", "", " ", "").Replace(strings.ToLower(setting(name)))
}

func (p preset) key(getenv func(string) string) string {
	for _, variable := range []string{p.KeyVariable, p.otherKeyVariable} {
		if variable == "" {
			continue
		}
		if key := setting(getenv(variable)); key != "" {
			return key
		}
	}
	return ""
}

// setting drops the white space and quotes that environment files leave behind.
func setting(s string) string {
	return strings.Trim(s, " \t\r\n\"'")
}
