package sigma

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A linker resolves the references between rules.
type linker struct {
	fields   *fieldTable
	byName   map[string]*Rule // by id and by name
	rejected []Rejection
	resolved map[*Rule]error // the outcome for each correlation visited
	ordered  []*Rule         // the correlations that resolved, members first
}

// link works on copies of the rules, so that a Loader can be compiled again.
func (k *linker) link(loaded []*Rule) (rules, correlations []*Rule) {
	k.byName, k.resolved = make(map[string]*Rule), make(map[*Rule]error)
	var filters []*Rule
	for _, original := range loaded {
		r := new(*original)
		r.Alerts = true
		if r.filter != nil {
			filters = append(filters, r)
		} else if k.accept(r, k.register(r)) {
			rules = append(rules, r)
		}
	}
	for _, f := range filters {
		k.accept(f, k.applyFilter(f, rules))
	}
	rules = slices.DeleteFunc(rules, func(r *Rule) bool {
		return r.correlation != nil && !k.accept(r, k.resolve(r))
	})
	k.connect()
	return rules, k.ordered
}

func (k *linker) accept(r *Rule, err error) bool {
	if err != nil {
		k.rejected = append(k.rejected, r.rejection(err))
	}
	return err == nil
}

func (k *linker) register(r *Rule) error {
	for _, name := range []string{r.ID, r.Name} {
		if other := k.byName[name]; other != nil {
			return fmt.Errorf("%q already names the rule at %s:%d; give this one its own id and name", name, other.File, other.Line)
		}
	}
	k.byName[r.ID], k.byName[r.Name] = r, r
	delete(k.byName, "")
	return nil
}

func (k *linker) find(name string) (*Rule, error) {
	if r := k.byName[name]; r != nil {
		return r, nil
	}
	return nil, fmt.Errorf("no rule that loaded has the id or name %q", name)
}

// applyFilter narrows every rule that f names. One filter often serves several sets
// of rules, so a name that is absent is passed over unless all are.
func (k *linker) applyFilter(f *Rule, rules []*Rule) error {
	fits := func(r *Rule) bool { return r.isDetection() && f.Source.covers(r.Source) }
	var targets []*Rule
	var absent error
	for _, name := range f.filter.rules {
		r, err := k.find(name)
		if err != nil {
			absent = err
			continue
		}
		if !fits(r) {
			return fmt.Errorf("%q is not a detection rule of the filter's log source", name)
		}
		targets = append(targets, r)
	}
	if f.filter.rules == nil {
		targets = slices.DeleteFunc(slices.Clone(rules), func(r *Rule) bool { return !fits(r) })
	}
	if len(targets) == 0 {
		return cmp.Or(absent, errors.New("no rule that loaded has the filter's log source"))
	}
	for _, r := range targets {
		if err := r.compile(k.fields); err != nil {
			return fmt.Errorf("applied to %q: %w", r.Title, err)
		}
		if r.detection.size+f.filter.condition.size > maxTerms {
			return fmt.Errorf("applied to %q: %w", r.Title, errTooLarge)
		}
	}
	for _, r := range targets {
		r.detection = allOf(r.detection, f.filter.condition)
	}
	return nil
}
