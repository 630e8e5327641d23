package analysers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// Capa lists what a program is able to do. A capa that does not carry its rules
// finds them through CASEBOOK_CAPA_RULES and CASEBOOK_CAPA_SIGNATURES.
func Capa(getenv func(string) string) Analyser {
	p := find(getenv, 5*time.Minute, "capa")
	args := []string{"-j", "-q"}
	if rules := getenv("CASEBOOK_CAPA_RULES"); rules != "" {
		args = append(args, "--rules="+rules)
	}
	if signatures := getenv("CASEBOOK_CAPA_SIGNATURES"); signatures != "" {
		args = append(args, "--signatures="+signatures)
	}
	missing := p.missing("capa is not on the PATH; install the standalone build from github.com/mandiant/capa/releases")
	return analyser{"capa", missing, func(ctx context.Context, target Target, book *notebook.Book) error {
		out, err := p.run(ctx, slices.Concat(args, []string{target.Path})...)
		switch {
		case err != nil:
			return err
		case out.exit == 14:
			return fmt.Errorf("%w: the file is packed or an installer", ErrNotApplicable)
		case out.exit >= 16 && out.exit <= 18:
			return fmt.Errorf("%w: the file's format, processor or system is not supported", ErrNotApplicable)
		case out.exit != 0:
			return out.failure()
		}
		var report struct {
			Rules map[string]struct{ Meta capability }
		}
		if err := json.Unmarshal([]byte(out.stdout), &report); err != nil || report.Rules == nil {
			return unreadable(cmp.Or(err, errors.New("it lists no rules")))
		}
		for _, name := range slices.Sorted(maps.Keys(report.Rules)) {
			report.Rules[name].Meta.note(book, name)
		}
		return nil
	}}
}

// A capability is the metadata of a capa rule.
type capability struct {
	Namespace string
	Lib       bool
	Subscope  bool `json:"is_subscope_rule"`
	MAEC      map[string]string
	Attack    []struct{ ID string }
}

func (c capability) note(book *notebook.Book, name string) {
	under := func(namespaces ...string) bool {
		return slices.ContainsFunc(namespaces, func(n string) bool { return strings.HasPrefix(c.Namespace+"/", n+"/") })
	}
	t := trait.Trait{Signal: "capability", Family: "capabilities", Summary: "capa finds the capability: " + name + ".", Observation: trait.Observation{Quote: name}}
	switch {
	case under("internal/limitation"):
		t.Signal, t.Summary = "capabilities_hidden", "capa sees only part of the program: "+name+"."
	case c.Lib || c.Subscope || len(c.MAEC) > 0 || under("internal"):
		return
	case under("impact", "host-interaction/process/inject", "collection/keylog", "collection/browser", "anti-analysis/anti-av", "c2"):
		t.Weight = 0.2 // debuggers and backup tools match these too
	}
	for _, technique := range c.Attack {
		t.Attack = append(t.Attack, technique.ID)
	}
	book.Add(t)
}
