package activity

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/logs"
)

// Products name the same events in much the same words. So the audit log of a product
// that has no table is read by the words of its events' names, which words.txt lists.

// The fields in which such logs say what was done, to what, and by whom.
var (
	nameFields = []string{
		"action", "event", "event_type", "eventType", "event_name", "eventName", "eventTypeName", "activity", "operation", "operationType", "type",
		"event.action", "action.type", "attributes.action", "auditType.action", "event_type..tag", "details.event_name",
	}
	objectFields = []string{"object_type", "resourceType", "resource_type", "resource.type", "target_type", "target.type", "details.change"}
	valueFields  = []string{"new_value", "newValue", "new_role", "details.new_value", "details.new_role", "details.to", "details.as"}
	ratingFields = []string{"severity", "alert.severity", "event.severity", "rule.level", "urgency"}
	actorFields  = []string{"$user", "actor", "actor.name", "actor.id", "actor_name", "actor_id", "actor_uuid", "author_name", "operator", "authDetails.userId"}
	targetFields = []string{"target", "target.email", "target.name", "target_user.email", "target_details", "entity.user.email", "source.login", "object", "resourcePath"}
)

// maxPartBytes tells a name from a message.
const maxPartBytes = 80

// classifyByWords needs an actor or a client, which an application's own chatter lacks.
func (c *Classifier) classifyByWords(r *logs.Record) Activity {
	name := c.first(r, nameFields)
	if name == nil || len(name) > maxPartBytes {
		return Activity{}
	}
	object, value := c.first(r, objectFields), c.first(r, valueFields)
	if c.folded = append(append(c.folded[:0], name...), '\n'); len(object) <= maxPartBytes {
		c.folded = append(c.folded, object...)
	}
	if value != nil && len(value) <= maxPartBytes {
		c.folded = append(append(c.folded, "\nto "...), value...)
	}
	kind, ok := c.byWords[string(c.folded)]
	if !ok {
		if c.byWords == nil || len(c.byWords) == maxNames {
			c.byWords = make(map[string]Kind)
		}
		kind = kindOfWords(string(c.folded))
		c.byWords[string(c.folded)] = kind
	}
	if kind == "" || kind == RiskDetected && c.first(r, ratingFields) != nil { // a product's own rating stands
		return Activity{}
	}
	actor := c.first(r, actorFields)
	if actor == nil && !r.SrcIP.IsValid() {
		return Activity{}
	}
	return Activity{Kind: kind, Event: name, Actor: actor, Target: c.first(r, targetFields)}
}

// kindOfWords takes a name's parts, one on each line.
func kindOfWords(parts string) Kind {
	words := splitWords(parts)
	for _, line := range wordLines() {
		if !slices.ContainsFunc(line.lists, func(l wordList) bool { return l.phrases.matches(words) == l.negated }) {
			if line.kind == routine {
				break
			}
			return line.kind
		}
	}
	return ""
}

// splitWords turns "newAPIKey\n" into " new api key . ".
func splitWords(parts string) string {
	var words []string
	for part := range strings.Lines(strings.ToLower(text.SplitCamel(parts, ' '))) {
		words = append(words, strings.FieldsFunc(part, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })...)
		words = append(words, ".")
	}
	return " " + strings.Join(words, " ") + " "
}

// A wordLine gives a kind to the names that fit all its lists.
type wordLine struct {
	kind  Kind
	lists []wordList
}

type wordList struct {
	phrases patterns
	negated bool
}

var wordLines = sync.OnceValue(func() []wordLine {
	content, _ := files.ReadFile("words.txt")
	lines, err := parseWords(string(content))
	if err != nil { // a test parses it
		panic(fmt.Sprintf("activity: words.txt: %v", err))
	}
	return lines
})

func parseWords(content string) (lines []wordLine, err error) {
	lists := make(map[string]patterns)
	for line := range strings.Lines(content) {
		columns := strings.Fields(line)
		if len(columns) == 0 || line[0] == '#' {
			continue
		}
		if name, phrases, ok := strings.Cut(strings.TrimSpace(line), ": "); ok {
			lists[name] = parsePatterns("* " + strings.ReplaceAll(phrases, ", ", " *|* ") + " *")
			continue
		}
		l := wordLine{kind: Kind(columns[0])}
		if l.kind != routine && !slices.Contains(Kinds(), l.kind) {
			return nil, fmt.Errorf("%q is not a kind of activity", l.kind)
		}
		for _, column := range columns[1:] {
			name, negated := strings.CutPrefix(column, "!")
			if lists[name] == nil {
				return nil, fmt.Errorf("there is no list %q", name)
			}
			l.lists = append(l.lists, wordList{lists[name], negated})
		}
		lines = append(lines, l)
	}
	return lines, nil
}
