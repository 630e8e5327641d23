package purge

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

// ParseAge reads a whole number of hours, days or weeks, such as 90d. It takes no
// minutes, since whoever writes 6m is likely to mean months.
func ParseAge(age string) (time.Duration, error) {
	units := map[byte]time.Duration{'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour}
	if last := len(age) - 1; last > 0 {
		n, err := strconv.ParseInt(age[:last], 10, 32)
		if unit := units[age[last]]; err == nil && n > 0 && unit > 0 && time.Duration(n) <= math.MaxInt64/unit {
			return time.Duration(n) * unit, nil
		}
	}
	return 0, fmt.Errorf("%q is no age: give a number of hours, days or weeks, such as 36h, 90d or 12w", text.Clip(age, 40))
}
