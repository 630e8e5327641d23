package sigma

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// The types of correlation.
const (
	eventCount      = "event_count"
	valueCount      = "value_count"
	valueSum        = "value_sum"
	valueAvg        = "value_avg"
	valuePercentile = "value_percentile"
	temporal        = "temporal"
	temporalOrdered = "temporal_ordered"
)

// A correlation is the body of a correlation rule.
type correlation struct {
	kind       string
	names      []string // of its members, as written
	groupBy    []string
	aliases    []alias
	span       time.Duration
	bounds     []bound
	fields     []string // those measured
	percentile float64  // 0 if not given
	generate   bool

	// Linking sets the rest.
	members      []*Rule
	depth, paths int
}

// An alias stands for a field of one member.
type alias struct{ name, member, field string }

// parseCorrelation also takes "generate" from the top of the rule, where some
// tools put it.
func parseCorrelation(n, generate *yaml.Node) (*correlation, error) {
	parts, err := entries(n)
	if err != nil {
		return nil, err
	}
	if generate != nil {
		parts = append([]entry{{"generate", generate}}, parts...)
	}
	c := new(correlation)
	for _, part := range parts {
		if err := c.set(part); err != nil {
			return nil, fmt.Errorf("%s: %w", part.key, err)
		}
	}
	if fault := c.fault(); fault != "" {
		return nil, faultAt(n, "%s", fault)
	}
	if len(c.bounds) == 0 {
		c.bounds = []bound{{greater | equal, float64(len(c.names))}}
	}
	return c, nil
}

func (c *correlation) set(e entry) (err error) {
	switch e.key {
	case "type":
		c.kind, err = scalar(e.value)
	case "rules":
		c.names, err = scalars(e.value)
	case "group-by":
		c.groupBy, err = scalars(e.value)
	case "aliases":
		c.aliases, err = parseAliases(e.value)
	case "timespan":
		c.span, err = parseSpan(e.value)
	case "generate":
		c.generate, err = boolean(e.value)
	case "condition":
		err = c.setCondition(e.value)
	default:
		err = faultAt(e.value, `expected type, rules, group-by, aliases, timespan, condition or generate ("field" goes inside the condition)`)
	}
	return err
}

func (c *correlation) setCondition(n *yaml.Node) error {
	parts, err := entries(n)
	if err != nil {
		return err
	}
	for _, part := range parts {
		number, isNumber := parseNumber(part.value.Value)
		switch accepts, isBound := parseComparison(part.key); {
		case part.key == "field":
			if c.fields, err = scalars(part.value); err != nil {
				return err
			}
		case !isBound && part.key != "percentile":
			return faultAt(part.value, "%q is not gt, gte, lt, lte, eq, neq, field or percentile", part.key)
		case !isNumber:
			return faultAt(part.value, "%q is not a number", part.value.Value)
		case isBound:
			c.bounds = append(c.bounds, bound{accepts, number})
		case number <= 0 || number > 100:
			return faultAt(part.value, "a percentile is above 0 and at most 100")
		default:
			c.percentile = number
		}
	}
	return nil
}

// fault says what is wrong with the parts taken together, if anything.
func (c *correlation) fault() string {
	kinds := []string{eventCount, valueCount, valueSum, valueAvg, valuePercentile, temporal, temporalOrdered}
	measuresField := strings.HasPrefix(c.kind, "value_")
	switch {
	case !slices.Contains(kinds, c.kind):
		return fmt.Sprintf("the type %q is not one of %s", c.kind, strings.Join(kinds, ", "))
	case len(c.names) == 0 || len(c.names) > maxMembers:
		return fmt.Sprintf(`"rules" must name from 1 to %d rules`, maxMembers)
	case len(c.groupBy)+len(c.fields) > maxGroupFields:
		return fmt.Sprintf("it reads more than %d fields", maxGroupFields)
	case c.span == 0:
		return "the timespan is missing"
	case len(c.bounds) == 0 && !c.isTemporal():
		return `the condition is missing a limit, such as "gte: 10"`
	case measuresField && len(c.fields) == 0:
		return c.kind + ` needs a "field" in its condition`
	case !measuresField && len(c.fields) > 0:
		return c.kind + ` takes no "field"; value_count counts a field's values`
	case len(c.fields) > 1 && c.kind != valueCount:
		return c.kind + " takes one field"
	case c.percentile != 0 && c.kind != valuePercentile:
		return c.kind + " takes no percentile"
	}
	return ""
}

func (c *correlation) isTemporal() bool { return c.kind == temporal || c.kind == temporalOrdered }

func parseAliases(n *yaml.Node) ([]alias, error) {
	names, err := entries(n)
	if err != nil {
		return nil, err
	}
	var aliases []alias
	for _, name := range names {
		members, err := entries(name.value)
		for _, member := range members {
			field, fieldErr := scalar(member.value)
			err = cmp.Or(err, fieldErr)
			if field == "" {
				err = cmp.Or(err, faultAt(member.value, "%q needs a field's name", member.key))
			}
			aliases = append(aliases, alias{name.key, member.key, field})
		}
		if err != nil {
			return nil, err
		}
		if len(aliases) > maxMembers*maxGroupFields {
			return nil, faultAt(n, "more than %d entries", maxMembers*maxGroupFields)
		}
	}
	return aliases, nil
}

func parseSpan(n *yaml.Node) (time.Duration, error) {
	const day = 24 * time.Hour
	if s := strings.TrimSpace(n.Value); s != "" {
		unit := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': day}[s[len(s)-1]]
		count, err := strconv.ParseInt(s[:len(s)-1], 10, 64)
		if err == nil && unit != 0 && count > 0 && count <= int64(maxSpanDays*day/unit) {
			return time.Duration(count) * unit, nil
		}
	}
	return 0, faultAt(n, "%q is not a whole number and s, m, h or d, such as 90m, of at most %dd", n.Value, maxSpanDays)
}
