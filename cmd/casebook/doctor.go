package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/transcripts"
)

// probeTimeout keeps doctor quick when a server is silent, unless --model-timeout is set.
const probeTimeout = 20 * time.Second

// diagnosis is one line of doctor's report.
type diagnosis struct {
	Item string `json:"item"`
	// State is ok, set, missing or failed. Only failed is a fault.
	State  string `json:"state"`
	Detail string `json:"detail"`
}

func (a *app) doctorCommand() *cobra.Command {
	var inv investigation
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Show what is set, reachable and missing, and how to fix it",
		Long: `Show each setting and where it came from, which rules are installed, whether the
chosen models answer, and which keys and programs are missing. No key is printed,
and only the chosen models are contacted.
It exits with 3 if something that is set does not work.`,
		Example: "  casebook doctor\n  casebook doctor --provider ollama --model NAME",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			rt, err := a.runtime()
			if err != nil {
				return err
			}
			found := slices.Concat(a.diagnoseSettings(command.Flags()), []diagnosis{diagnoseStore(rt.Store.Dir()), a.diagnoseRules()},
				diagnoseModels(command.Context(), &inv), diagnoseTools(rt))
			rows := [][]string{{"ITEM", "STATE", "DETAIL"}}
			for i, d := range found {
				found[i].Detail = secrets.MaskKnown(d.Detail, rt.Secrets...)
				rows = append(rows, []string{d.Item, d.State, found[i].Detail})
			}
			if a.json {
				err = a.printJSON(found)
			} else {
				err = a.table(rows)
			}
			if err == nil && slices.ContainsFunc(found, func(d diagnosis) bool { return d.State == "failed" }) {
				return exitCheckFailed
			}
			return err
		},
	}
	a.skillsFlag(command)
	a.installedRulesFlags(command.Flags())
	inv.settingFlags(command.Flags())
	return command
}

func (a *app) diagnoseSettings(flags *pflag.FlagSet) []diagnosis {
	path, _ := a.configPath()
	found := []diagnosis{{"config file", "ok", path}}
	if _, err := os.Stat(path); err != nil {
		found[0] = diagnosis{"config file", "missing", "it is optional; to keep settings, write " + cmp.Or(path, "one and name it with --config")}
	}
	layers, _ := a.layers() // they were read without a fault before the command ran
	for _, s := range settings {
		e := s.find(flags, layers) // also for a setting whose flag only another command has
		if f := flags.Lookup(s.flag); f != nil && f.Changed {
			e = entry{values: []string{f.Value.String()}, origin: "--" + s.flag}
			if list, ok := f.Value.(pflag.SliceValue); ok {
				e.values = list.GetSlice()
			}
		}
		if len(e.values) > 0 {
			found = append(found, diagnoseSetting(s.flag, e))
		}
	}
	return found
}

func diagnoseSetting(flag string, e entry) diagnosis {
	value := strings.Join(e.values, ", ")
	if strings.HasSuffix(flag, "-url") && strings.ContainsAny(value, "@?#") {
		value = "an address that may hold a credential"
	}
	d := diagnosis{flag, "set", value + " (from " + e.origin + ")"}
	var err error
	switch {
	case flag == "own":
		_, err = netscope.ParseOwn(strings.Split(strings.Join(e.values, ","), ","))
	case namesPath(flag) && flag != "sessions" && flag != "output-dir" && flag != "rules-dir": // those are made when needed
		for _, path := range e.values {
			if _, fault := os.Stat(path); fault != nil {
				err = fmt.Errorf("cannot read %s: %w", path, inputs.Cause(fault))
			}
		}
	}
	if err != nil {
		d.State, d.Detail = "failed", fmt.Sprintf("%v; correct it in %s", err, e.origin)
	}
	return d
}

// diagnoseStore tries the store's folder, or the nearest above it that exists.
func diagnoseStore(dir string) diagnosis {
	existing := dir
	for _, err := os.Stat(existing); errors.Is(err, fs.ErrNotExist) && existing != filepath.Dir(existing); _, err = os.Stat(existing) {
		existing = filepath.Dir(existing)
	}
	probe, err := os.CreateTemp(existing, ".casebook-doctor-")
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return diagnosis{"store", "failed", err.Error() + "; name another folder with --sessions"}
	}
	return diagnosis{"store", "ok", dir + " can be written"}
}

// diagnoseRules loads the installed rules, as a triage would.
func (a *app) diagnoseRules() diagnosis {
	const item = "installed rules"
	if a.noInstalledRules {
		return diagnosis{item, "set", "left out, by --no-installed-rules"}
	}
	state, err := a.ruleStore().State()
	if _, installed := state.Current(); err == nil && !installed {
		return diagnosis{item, "missing", "only the built-in ones run; to add SigmaHQ's, run: casebook rules update"}
	} else if err == nil {
		_, err = a.ruleStore().Coverage(state)
	}
	if err != nil {
		return diagnosis{item, "failed", err.Error()}
	}
	return diagnosis{item, "ok", describeRelease(state)}
}

func diagnoseModels(ctx context.Context, inv *investigation) []diagnosis {
	var found []diagnosis
	if err := inv.models.apply(&inv.settings); err != nil {
		found = append(found, diagnosis{"model", "failed", err.Error()})
	} else if len(inv.settings.Models) == 0 {
		found = append(found, diagnosis{"model", "missing", "none is needed; to add pivots and prose, set --provider or LLM_PROVIDER"})
	}
	for _, model := range inv.settings.Models {
		if inv.models.first.Timeout == 0 {
			model.Timeout = probeTimeout
		}
		found = append(found, probe(ctx, model, inv.settings))
	}
	for _, name := range keyVariables() { // one that is missing is named by the model or tool that needs it
		if os.Getenv(name) != "" {
			found = append(found, diagnosis{name, "set", "in the environment"})
		}
	}
	return found
}

func probe(ctx context.Context, model transcripts.Model, settings transcripts.Settings) diagnosis {
	d := diagnosis{Item: model.Provider + "/" + model.Model, State: "ok", Detail: "answers at " + model.BaseURL}
	client := llm.New(llm.Config(model), os.Getenv)
	local, err := client.Local(ctx)
	switch {
	case err == nil && !local && settings.Offline:
		return diagnosis{d.Item, "set", "not contacted, and will not be used: --offline allows only a model that runs on this machine"}
	case err == nil && !local && settings.NoThirdParty:
		return diagnosis{d.Item, "set", "not contacted: under --no-third-party it is used only if it runs on your own network"}
	case err == nil:
		err = client.Probe(ctx)
	}
	switch {
	case err != nil:
		d.State, d.Detail = "failed", err.Error()
	case local:
		d.Detail += ", and runs on this machine"
	default:
		d.Detail += "; prompts leave this machine"
	}
	return d
}

func diagnoseTools(rt *runtime.Runtime) []diagnosis {
	found := []diagnosis{{"git", "missing", "install it to read a repository's log as evidence"}}
	if path, err := exec.LookPath("git"); err == nil {
		found[0] = diagnosis{"git", "ok", path}
	}
	for _, inv := range rt.Investigations {
		for _, tool := range inv.Tools {
			if d := (diagnosis{tool.Name, "missing", tool.Missing}); tool.Missing != "" && !slices.Contains(found, d) {
				found = append(found, d)
			}
		}
	}
	return found
}
