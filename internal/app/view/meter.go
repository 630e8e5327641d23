package view

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

// meterEvery is how long reading goes on between two lines about it.
const meterEvery = 2 * time.Second

// Meter returns a function that tells w how far the reading of an input has come.
// It is silent about one that is read quickly.
func Meter(w io.Writer) func(name string, done, size int64) {
	var mu sync.Mutex
	var reading string
	var last time.Time
	return func(name string, done, size int64) {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case name != reading:
			reading, last = name, time.Now()
		case size >= 1e6 && time.Since(last) >= meterEvery:
			last = time.Now()
			fmt.Fprintf(w, "    %s: %d%% of %d MB\n", text.Line(name), 100*done/size, size/1e6)
		}
	}
}
