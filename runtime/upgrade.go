package runtime

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// RefusedError says that this build must not run a session. The session is
// unchanged, and asking the same build again is of no use.
type RefusedError struct{ transcripts.Failure }

func (e *RefusedError) Error() string { return e.Message + " [" + e.Code + "]" }

// incompatibility stops a step that cannot safely go on from what was recorded.
type incompatibility struct{ error }

func incompatible(format string, args ...any) error {
	return incompatibility{fmt.Errorf(format+"; start a new investigation", args...)}
}

// SchemaDigest covers the list of steps and every one of [Investigation.Schemas].
// Hold it to the Revision in a test, so that one cannot change without the other.
func (inv Investigation) SchemaDigest() string {
	parts := inv.stepNames()
	schemas := inv.Schemas()
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		parts = append(parts, name, schemas[name].Digest())
	}
	return digest(parts...)
}

func (rt *Runtime) build(inv Investigation) transcripts.Build {
	build := transcripts.Build{Release: rt.Release, Revision: max(inv.Revision, 1), Schemas: inv.SchemaDigest()}
	for _, tool := range inv.Tools {
		if tool.Rules != nil {
			build.Rules = digest(build.Rules, tool.Rules())
		}
	}
	return build
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:8])
}

// buildChange says in what way this build may reason differently from a recorded
// one, or "". The schemas are left to the caller.
func buildChange(recorded, now transcripts.Build) string {
	switch revision := max(recorded.Revision, 1); {
	case revision != now.Revision:
		return fmt.Sprintf("it was run by revision %d of the investigation, and this is revision %d", revision, now.Revision)
	case recorded.Rules != now.Rules:
		return "the built-in rules have changed"
	}
	return ""
}

// refusal is why this build must leave the session alone, or nil.
func (r *run) refusal() error {
	failure := r.state.UnknownSetting()
	if recorded, now := r.state.Start.Build, r.thisBuild(); recorded.Revision > now.Revision {
		failure = &transcripts.Failure{Code: transcripts.CodeNewerRevision, Message: buildChange(recorded, now) + "; upgrade casebook to resume it"}
	}
	if failure == nil && r.state.Status == sessions.Complete { // a retry must not spoil it
		if err := r.readableInput(); err != nil {
			failure = &transcripts.Failure{Code: transcripts.CodeIncompatible, Message: err.Error()}
		}
	}
	if failure == nil {
		return nil
	}
	return fmt.Errorf("session %s: %w", r.state.ID, &RefusedError{*failure})
}

func (r *run) readableInput() error {
	if err := fits(verifiers.SchemaOf(reflect.TypeOf(r.investigation.Input)), r.state.Start.Input); err != nil {
		return incompatible("this build cannot read the session's input (%v)", err)
	}
	return nil
}

// upgrade returns nil if this build can go on from where the session stands.
func (r *run) upgrade() (*transcripts.Upgrade, error) {
	reason := r.outdated()
	if reason == "" {
		return nil, nil
	}
	current, err := r.skillsFor(r.investigation)
	skills := slices.Clone(r.state.Start.Skills)
	for i, old := range skills {
		if j := slices.IndexFunc(current, func(s transcripts.Skill) bool { return s.Name == old.Name && s.BuiltIn && old.BuiltIn }); j >= 0 {
			skills[i] = current[j]
		}
	}
	return &transcripts.Upgrade{Reason: reason, Steps: r.investigation.stepNames(), Skills: skills}, err
}

// outdated says why the steps must be run again, or "". It trusts no digest: all
// that the next step could read is held against this build's schemas too.
func (r *run) outdated() string {
	recorded, now := r.state.Start.Build, r.thisBuild()
	if change := buildChange(recorded, now); change != "" {
		return change
	}
	if recorded.Schemas != now.Schemas || !slices.Equal(r.state.Start.Steps, r.investigation.stepNames()) {
		return "the investigation's steps or schemas have changed"
	}
	for _, step := range r.investigation.Steps {
		if artifact, ok := r.state.Artifact(step.name); ok && !artifact.Stale && fits(verifiers.SchemaOf(step.artifact), artifact.Data) != nil {
			return "this build cannot read the artifact of step " + step.name
		}
	}
	for _, call := range r.state.Calls() {
		if tool, known := r.tools[call.Asked.Tool]; known && call.Result != nil && !call.Carried && fits(tool.result, call.Result.Result) != nil {
			return "this build cannot read a result of " + tool.Name
		}
	}
	return ""
}

// stamp is a digest of all that gives a tool's results their meaning.
func (b Binding) stamp() string {
	rules := ""
	if b.Rules != nil {
		rules = b.Rules()
	}
	return digest(fmt.Sprint(b.revision), b.result.Digest(), rules)[:8]
}

// accepts reports whether a recorded result, which may be nil, means to this build
// what it meant to the one that recorded it.
func (b Binding) accepts(recorded *transcripts.ToolResult) bool {
	if recorded == nil || b.result == nil {
		return false
	}
	unchanged := recorded.Stamp == b.stamp() || recorded.Stamp == "" && b.revision == 1 && b.Rules == nil
	return unchanged && fits(b.result, recorded.Result) == nil
}
