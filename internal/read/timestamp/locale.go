package timestamp

import (
	"cmp"
	"fmt"
	"time"
)

// A Locale supplies what times leave unsaid. The zero value is UTC, and no order of day and month.
type Locale struct {
	// Zone is a name such as Europe/Paris, or an offset.
	Zone     string `json:"zone,omitempty"`
	DayFirst bool   `json:"day_first,omitempty"`
}

// Location returns the zone, which is nil if none is given.
func (l Locale) Location() (*time.Location, error) {
	if l.Zone == "" {
		return nil, nil
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, l.Zone); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(l.Zone, offset), nil
		}
	}
	zone, err := time.LoadLocation(l.Zone)
	if err != nil || l.Zone == "Local" { // which would mean another zone on another machine
		return nil, fmt.Errorf("the time zone %q is neither a name such as Europe/Paris nor an offset such as +02:00", l.Zone)
	}
	return zone, nil
}

// Parse is [Parse] in this locale, whose Location must have been checked.
func (l Locale) Parse(s string) (time.Time, error) { return l.column().Parse(s) }

func (l Locale) column() Column {
	zone, _ := l.Location()
	c := Column{zone: cmp.Or(zone, time.UTC)}
	if l.DayFirst {
		c.order = DayFirst
	}
	return c
}
