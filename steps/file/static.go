package file

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/file/internal/calls"
	"github.com/casebook/casebook/steps/internal/lookup"
)

// staticResult is what can be learnt without running the file.
type staticResult struct {
	Seen observations `json:"seen"`
	// Inspected is the evidence that it was read, and Unseen the parts that could not be.
	Inspected artifacts.EvidenceID `json:"inspected,omitempty"`
	Unseen    []trait.Gap          `json:"unseen,omitempty"`
	// Unknown says which parts were not understood, if any.
	Unknown string `json:"unknown,omitempty"`
	// Members are the files inside it, those that show a sign first.
	Members []trait.Member   `json:"members,omitempty"`
	Report  artifacts.Report `json:"report"`
}

func examine(s *runtime.Scope) (staticResult, error) {
	input, id := runtime.Input[Input](s), runtime.Artifact[identity](s)
	var a staticResult
	if !id.readable() {
		return a, nil
	}

	var inspected calls.Inspection
	checks := []check{scan(calls.YARA, calls.Query{Sample: input.Sample, Rules: input.YARA}), scan(calls.ClamAV, calls.Query{Sample: input.Sample})}
	if len(input.YARA) == 0 { // then asking would only read the whole file again
		checks[0].look = func(*runtime.Scope) (calls.Observed, error) {
			return calls.Observed{Skipped: "no rules were given; name some with --yara, which needs yr or yara on the PATH"}, nil
		}
	}
	if id.Form != calls.MemoryImage { // which holds every string that a healthy system does
		checks = append(checks, scan(calls.Capa, calls.Query{Sample: input.Sample}), check{calls.Inspect.Name, func(s *runtime.Scope) (seen calls.Observed, err error) {
			inspected, err = calls.Inspect.Call(s, calls.Query{Sample: input.Sample})
			return calls.Observed{Notes: inspected.Notes}, err
		}})
	}
	a.Report.Coverage = a.Seen.run(s, checks)
	if yara := &a.Report.Coverage[0]; yara.State == artifacts.Clean && inspected.Facts.Members > 0 {
		yara.State, yara.Reason = artifacts.Skipped, "no rule matches the file's own bytes; YARA does not unpack what it holds, so give the members as files too"
	}
	a.Inspected, a.Unseen, a.Members = inspected.Evidence, inspected.Gaps, inspected.Members
	a.Report.Facts = measurements(inspected)
	if inspected.Evidence != "" && id.Form == "" {
		a.understand(input.Sample.Name, inspected.Inspection)
	}

	subjects := slices.Concat(id.hashes()[:1], worthAsking(a.Seen.acted()), carried(inspected.Members))
	desk := lookup.NewDesk(1 + input.Lookups).With(input.Lists)
	if len(input.Lists.Block) > 0 { // which may know a file by any of its hashes
		desk.Screen(s, id.hashes())
	}
	a.Report = a.Report.Merge(a.Seen.lookUp(s, desk, subjects))
	return a, nil
}

// understand records how many of the file's parts are of a type that is known. The
// rest were only searched for strings, and are named as a gap.
func (a *staticResult) understand(name string, i trait.Inspection) {
	parts := max(i.Parts, 1) // an empty archive is one, and is understood
	ran := a.Report.Checks(artifacts.Clean, artifacts.Found)
	a.Report.Examined = []artifacts.Examined{{Input: name, Records: parts, Understood: parts - i.Unknown, Checks: len(ran)}}
	if i.Unknown == 0 {
		return
	}
	if a.Unknown = text.Clip(i.FirstUnknown, 120) + " is"; i.Unknown > 1 {
		a.Unknown = fmt.Sprintf("%d of its %d parts, such as %s, are", i.Unknown, parts, text.Clip(i.FirstUnknown, 120))
	}
	a.Unknown += " of no type that casebook knows"
	a.Report.Coverage = append(a.Report.Coverage, artifacts.Check{Name: "unknown types", State: artifacts.Skipped, Reason: a.Unknown + ", and only strings were searched"})
}

// check is one look at the sample that depends on no other.
type check struct {
	name string
	look func(*runtime.Scope) (calls.Observed, error)
}

func scan[A any](tool runtime.Tool[A, calls.Observed], args A) check {
	return check{tool.Name, func(s *runtime.Scope) (calls.Observed, error) { return tool.Call(s, args) }}
}

// run makes the checks in parallel, and returns their coverage.
func (o *observations) run(s *runtime.Scope, checks []check) (coverage []artifacts.Check) {
	for i, end := range runtime.Each(s, checks, func(s *runtime.Scope, c check) (end runtime.Answer[calls.Observed]) {
		end.Value, end.Err = c.look(s)
		return end
	}) {
		coverage = append(coverage, o.add(checks[i].name, end.Value, end.Err)...)
	}
	return coverage
}

func measurements(i calls.Inspection) []artifacts.Fact {
	if i.Evidence == "" {
		return nil
	}
	facts := []artifacts.Fact{{Name: "entropy", Value: fmt.Sprintf("%.2f bits a byte", i.Facts.Entropy)}}
	var members []string
	for _, m := range i.Members {
		members = append(members, fmt.Sprintf("%s (%s)", m.Place, m.MIME))
	}
	facts = append(facts, artifacts.Fact{Name: "holds", Value: text.Some(members, 8)})
	if m := i.Facts.Mail; m != nil {
		facts = append(facts, artifacts.Fact{Name: "from", Value: m.From}, artifacts.Fact{Name: "reply_to", Value: m.ReplyTo},
			artifacts.Fact{Name: "subject", Value: m.Subject},
			artifacts.Fact{Name: "sender_checks", Value: cmp.Or(strings.Join(m.Checks, ", "), "none is recorded")})
	}
	if p := i.Facts.Program; p != nil {
		var sections []string
		for _, s := range p.Sections {
			sections = append(sections, fmt.Sprintf("%s (%s, entropy %.1f)", s.Name, s.Access, s.Entropy))
		}
		program := []string{p.Format, p.Machine, text.Count(p.Imports, "import")}
		if p.DotNet {
			program = append(program, ".NET")
		}
		if p.Overlay > 0 {
			program = append(program, "an overlay of "+text.Count(int(p.Overlay), "byte"))
		}
		if p.Signed {
			program = append(program, strings.TrimSuffix("a signature (not verified) by "+p.Signer, " by "))
		}
		facts = append(facts, artifacts.Fact{Name: "program", Value: strings.Join(program, ", ")},
			artifacts.Fact{Name: "sections", Value: text.Some(sections, 8)}, artifacts.Fact{Name: "import_hash", Value: p.ImportHash})
	}
	return given(facts...)
}
