package file

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/file/internal/calls"
)

// identity says which file it is. Evidence is empty if it could not be read.
type identity struct {
	SHA256      string               `json:"sha256,omitempty"`
	Description string               `json:"description,omitempty"`
	Form        calls.Form           `json:"form,omitempty"`
	Evidence    artifacts.EvidenceID `json:"evidence,omitempty"`
	Seen        observations         `json:"seen"`
	Report      artifacts.Report     `json:"report"`
}

func intake(s *runtime.Scope) (identity, error) {
	input := runtime.Input[Input](s)
	known := identity{Report: artifacts.Report{Facts: []artifacts.Fact{{Name: "name", Value: input.Sample.Name}}}}
	found, err := calls.Identify.Call(s, calls.Query{Sample: input.Sample})
	known.Report.Coverage = known.Seen.add(calls.Identify.Name, calls.Observed{Notes: trait.Notes{Traits: found.Traits}}, err)
	if err != nil {
		return known, nil //nolint:nilerr // it is a failed check, and the verdict says so
	}
	known.SHA256, known.Description, known.Form, known.Evidence = found.SHA256, found.Description, found.Form, found.Evidence
	known.Report.Facts = append(known.Report.Facts, given(
		artifacts.Fact{Name: "type", Value: fmt.Sprintf("%s (%s)", found.Description, found.MIME)},
		artifacts.Fact{Name: "size", Value: text.Count(int(found.Size), "byte")},
		artifacts.Fact{Name: "sha256", Value: found.SHA256},
		artifacts.Fact{Name: "sha1", Value: found.SHA1},
		artifacts.Fact{Name: "md5", Value: found.MD5},
		artifacts.Fact{Name: "ssdeep", Value: found.SSDeep},
	)...)
	return known, nil
}

func (id identity) readable() bool { return id.Evidence != "" }

// hashes lists the SHA-256 first.
func (id identity) hashes() (hashes []artifacts.Indicator) {
	for _, kind := range []indicator.Type{indicator.SHA256, indicator.SHA1, indicator.MD5} {
		hashes = append(hashes, artifacts.Indicator{Type: string(kind), Value: id.Report.Fact(string(kind))})
	}
	return hashes
}

func given(facts ...artifacts.Fact) []artifacts.Fact {
	return slices.DeleteFunc(facts, func(f artifacts.Fact) bool { return f.Value == "" })
}
