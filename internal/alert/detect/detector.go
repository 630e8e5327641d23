package detect

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/sigma"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/lookup/lists"
	"github.com/casebook/casebook/internal/threat/attack"
	"github.com/casebook/casebook/sessions/artifacts"
)

//go:embed rules
var builtInRules embed.FS

// The folders that the embedded rules and the installed ones are reported under.
const (
	builtIn   = "<built-in>"
	installed = "<installed>"
)

// signInRules is how many rules package digest evaluates.
const signInRules = 4

// Config names the user's own rules and lists. The zero value has none.
type Config struct {
	RulePaths []string // files, folders and archives
	// Installed is a pack of rules, of which those with a key in Disabled are left out.
	Installed  string
	Disabled   []string
	Blocklists []string
	Allowlists []string // what these cover is on no blocklist
}

// A Detector holds compiled rules and lists. It is safe for concurrent use.
type Detector struct {
	engine       *sigma.Engine
	rules        []rule // as in the engine, then one for each of directions
	rejected     []sigma.Rejection
	signIns      digest.SignInRules
	block, allow lists.Set
}

// A rule is a detection as a digest names it.
type rule struct {
	digest.Rule
	literals  func() []string // what a quote should show, longest first
	kinds     func() []activity.Kind
	direction digest.Direction // for contact with a blocklisted value
}

// Compile loads the rules and lists. A path that cannot be read is an error; a
// rule that cannot be run is not, and is listed by [Detector.Rejected].
func Compile(cfg Config) (*Detector, error) {
	var loader sigma.Loader
	if err := loadBuiltIn(&loader, "rules/events"); err != nil {
		return nil, err
	}
	for _, path := range cfg.RulePaths {
		if err := loader.Path(path); err != nil {
			return nil, err
		}
	}
	if cfg.Installed != "" {
		if err := loader.Packed(installed, cfg.Installed, cfg.Disabled); err != nil {
			return nil, err
		}
	}
	d := new(Detector)
	d.engine, d.rejected = loader.Compile()
	for _, r := range d.engine.Rules() {
		d.rules = append(d.rules, rule{
			Rule:     describe(r),
			literals: sync.OnceValue(func() []string { return quoteLiterals(r) }),
			kinds:    sync.OnceValue(func() []activity.Kind { return kindsOf(r) }),
		})
	}
	d.rules = append(d.rules, contactRules()...)

	var err error
	if d.signIns, err = loadSignInRules(); err != nil {
		return nil, err
	}
	if d.block, err = lists.Load(cfg.Blocklists...); err != nil {
		return nil, fmt.Errorf("load blocklists: %w", err)
	}
	if d.allow, err = lists.Load(cfg.Allowlists...); err != nil {
		return nil, fmt.Errorf("load allowlists: %w", err)
	}
	return d, nil
}

// Rules returns the number of Sigma rules that can raise a finding.
func (d *Detector) Rules() int {
	return signInRules + len(slices.DeleteFunc(d.engine.Rules(), func(r *sigma.Rule) bool { return !r.Alerts }))
}

// Rejected returns the rules that cannot be run, each with its file and reason.
func (d *Detector) Rejected() []sigma.Rejection { return slices.Clone(d.rejected) }

// Warnings returns a line for each list of which some lines were skipped.
func (d *Detector) Warnings() []string {
	var warnings []string
	for _, l := range slices.Concat(d.block, d.allow) {
		if w := l.Warning(); w != "" {
			warnings = append(warnings, w)
		}
	}
	return warnings
}

func loadBuiltIn(loader *sigma.Loader, dir string) error {
	files, err := fs.Sub(builtInRules, dir)
	if err == nil {
		err = loader.FS(builtIn, files)
	}
	if err != nil {
		return fmt.Errorf("load the built-in rules: %w", err)
	}
	return nil
}

// loadSignInRules reads the correlations that package digest evaluates, so that
// they hold across files and for any number of addresses.
func loadSignInRules() (rules digest.SignInRules, err error) {
	var loader sigma.Loader
	if err := loadBuiltIn(&loader, "rules/sign-ins"); err != nil {
		return rules, err
	}
	engine, _ := loader.Compile()
	wanted := map[string]*digest.Threshold{
		"casebook_brute_force": &rules.Burst, "casebook_slow_brute_force": &rules.Slow,
		"casebook_password_spraying": &rules.Spray, "casebook_login_after_brute_force": &rules.Login,
	}
	for _, r := range engine.Rules() {
		if t := wanted[r.Name]; t != nil {
			limit, span := r.Threshold()
			*t = digest.Threshold{Rule: describe(r), AtLeast: int(limit), Seconds: int(span.Seconds())}
		}
	}
	return rules, nil
}

func describe(r *sigma.Rule) digest.Rule {
	const maxText, maxTechniques = 200, 16
	d := digest.Rule{
		ID:      text.Clip(cmp.Or(r.ID, r.Name, fmt.Sprintf("%s:%d", r.File, r.Line)), 5*maxText),
		Title:   text.Clip(r.Title, maxText),
		Author:  text.Clip(r.Author, maxText),
		Status:  strings.ToLower(text.Clip(r.Status, maxText)),
		Level:   artifacts.Severity(cmp.Or(r.Level, "medium")),
		BuiltIn: strings.HasPrefix(r.File, builtIn),
	}
	if r.Level == "informational" {
		d.Level = artifacts.Info
	}
	var signal string
	_ = r.Attribute("signal", &signal) // one that is not text leaves the title
	d.Signal = cmp.Or(snakeCase(signal), Signal(r.Title))
	if fixed := []string{digest.BruteForce, digest.LoginAfterBruteForce, digest.BlocklistedContact}; !d.BuiltIn && slices.Contains(fixed, d.Signal) {
		d.Signal += "_rule"
	}
	for _, id := range r.Techniques[:min(len(r.Techniques), maxTechniques)] {
		if t, ok := attack.Lookup(id); ok {
			id = t.ID
		}
		if !slices.Contains(d.Attack, id) {
			d.Attack = append(d.Attack, id)
		}
	}
	return d
}

// Signal returns the signal of a rule that has a title and names no signal itself.
func Signal(title string) string { return cmp.Or(snakeCase(title), "sigma_rule") }

// snakeCase keeps the ASCII letters and digits of s, and starts with a letter.
func snakeCase(s string) string {
	words := strings.FieldsFunc(strings.ToLower(text.Clip(s, 200)), func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	if len(words) > 0 && words[0][0] <= '9' {
		words = slices.Insert(words, 0, "rule")
	}
	return strings.Join(words, "_")
}
