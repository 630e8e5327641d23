package runtime

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// The bounds of a narrative.
const (
	maxClaims      = 6
	maxClaimLength = 400
)

// Story is what a model is to put into prose.
type Story struct {
	Verdict artifacts.Verdict
	// Known is what the checks established, weightiest first, and Learned what
	// the model's own pivots showed.
	Known, Learned []artifacts.Claim
	// Names are the case's services, hosts and users. A claim that holds one must
	// cite evidence that does.
	Names []string
	// Scale lists the labels that a model may rate the case with, in rising order. If
	// it is empty, or lacks the verdict's label, the model gives no rating.
	Scale []string
}

// draft is a model's reply when it writes.
type draft struct {
	Claims []artifacts.Claim `json:"claims"`
	Risk   string            `json:"risk"`
}

// rejection is a claim that failed the check, as the model is shown it.
type rejection struct {
	artifacts.Claim
	Reasons []string `json:"reasons"`
}

// Narrate has the model write the story as claims, checks each against the
// evidence that it cites, and gives the model one chance to repair the rest.
// Those that pass go into [Advisor.Report].
//
// It returns the story's verdict unchanged, since investigated text can steer a
// model. A higher rating is kept as the narrative's opinion, if some claim passed
// and none was dropped.
func (a *Advisor) Narrate(story Story) artifacts.Verdict {
	if !a.Available() {
		return story.Verdict
	}
	b := a.brief(&story.Verdict, story.Known, story.Learned)
	if len(b.Evidence) == 0 {
		return story.Verdict // there is nothing that a claim could cite
	}
	first, ok := consult[draft](a, 1, a.writing(story, b, nil))
	if !ok {
		return story.Verdict
	}
	n := &artifacts.Narrative{Model: a.use.Model}
	var rejected []rejection
	n.Claims, rejected = a.sift(1, first.Claims, story)
	if n.Dropped = len(rejected); n.Dropped > 0 {
		a.repair(n, story, b, rejected[:min(len(rejected), maxClaims)])
	}
	n.Claims = n.Claims[:min(len(n.Claims), maxClaims)]
	a.narrative = n

	floor := slices.Index(story.Scale, story.Verdict.Label)
	if floor >= 0 && slices.Index(story.Scale, first.Risk) > floor && len(n.Claims) > 0 && n.Dropped == 0 {
		n.Rating = first.Risk
	}
	return story.Verdict
}

// repair gives the model its one chance. Each new claim that passes stands for one that did not.
func (a *Advisor) repair(n *artifacts.Narrative, story Story, b brief, rejected []rejection) {
	second, ok := consult[draft](a, 2, a.writing(story, b, rejected))
	if !ok {
		return
	}
	mended, _ := a.sift(2, second.Claims, story)
	mended = slices.DeleteFunc(mended, func(claim artifacts.Claim) bool { return said(n.Claims, claim) })
	mended = mended[:min(len(mended), len(rejected))]
	n.Claims, n.Dropped = append(n.Claims, mended...), n.Dropped-len(mended)
	if len(mended) > 0 && a.use.Model != n.Model {
		n.Model += " and " + a.use.Model
	}
}

func said(claims []artifacts.Claim, claim artifacts.Claim) bool {
	return slices.ContainsFunc(claims, func(c artifacts.Claim) bool { return c.Text == claim.Text })
}

// inlineCitation matches the ids that models like to repeat in their text.
var inlineCitation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s*[\[(](?:ev-[0-9a-f]{12},?\s*)+[\])]`) })

// sift parts the claims that their evidence bears out from the others.
func (a *Advisor) sift(turn int, claims []artifacts.Claim, story Story) (kept []artifacts.Claim, rejected []rejection) {
	for _, claim := range claims {
		claim = artifacts.Cited(strings.Join(strings.Fields(inlineCitation().ReplaceAllString(claim.Text, "")), " "), artifacts.Support(claim)...)
		reasons := verifiers.Unsupported(claim, a.scope.Evidence, story.Names)
		if claim.Text == "" || text.Clip(claim.Text, maxClaimLength) != claim.Text {
			reasons = append(reasons, fmt.Sprintf("it must have 1 to %d characters", maxClaimLength))
		}
		if label := story.underrates(claim.Text); label != "" {
			reasons = append(reasons, fmt.Sprintf("it says %q, but the checks give %s", label, story.Verdict.Label))
		}
		if len(reasons) == 0 {
			if !said(kept, claim) {
				kept = append(kept, claim)
			}
			continue
		}
		claim = artifacts.Cited(excerpt(claim.Text, maxClaimLength), claim.Evidence[:min(len(claim.Evidence), 5)]...)
		if rejected = append(rejected, rejection{Claim: claim, Reasons: reasons[:min(len(reasons), 5)]}); len(rejected) <= maxClaims {
			a.tell(turn, transcripts.Rejection, "%s: %s", text.Clip(claim.Text, promptQuote), strings.Join(reasons, "; "))
		}
	}
	return kept, rejected
}

// underrates returns a label below the verdict's that a sentence uses, or "". Prose
// that says "low" beside a verdict of high would undo the floor for its reader.
func (s Story) underrates(sentence string) string {
	lower := s.Scale[:max(slices.Index(s.Scale, s.Verdict.Label), 0)]
	for word := range strings.FieldsFuncSeq(strings.ToLower(sentence), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if slices.Contains(lower, word) {
			return word
		}
	}
	return ""
}

func (a *Advisor) writing(story Story, b brief, rejected []rejection) prompt {
	task := fmt.Sprintf("Tell a tired reader what happened, in at most %d claims of one short sentence each. Each claim lists the ids of "+
		"the evidence that shows it. Every name, address, time and number in a claim must stand, exactly as you write it, in the value of "+
		"evidence that the claim lists: do not round, count or calculate. A claim that breaks this is thrown away.", maxClaims)
	if len(rejected) > 0 {
		task += " The claims under \"rejected\" broke it. Reply with those alone, mended, and leave out any that the evidence does not show."
	}
	var ids []string
	for _, e := range b.Evidence {
		ids = append(ids, string(e.ID))
	}
	claim := object(property{"text", json.RawMessage(`{"type":"string"}`)}, property{"evidence", list(enum(ids), promptEvidence)})
	properties := []property{{"claims", list(claim, maxClaims)}}
	if len(story.Scale) > 0 {
		task += " Then rate the risk, under \"risk\" and not in a claim."
		properties = append(properties, property{"risk", enum(story.Scale)})
	}
	return prompt{
		System: a.system(task),
		User: message(struct {
			brief
			Rejected []rejection `json:"rejected,omitempty"`
		}{b, rejected}),
		SchemaName: draftSchema, Schema: object(properties...),
	}
}
