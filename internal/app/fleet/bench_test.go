package fleet_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/app/fleet"
	"github.com/casebook/casebook/internal/dev/fleettest"
)

// BenchmarkWorkers gives each worker two slots, and each session a tool that waits
// for a second. Sessions a second should grow in line with the workers.
func BenchmarkWorkers(b *testing.B) {
	const slots, rounds = 2, 10
	server := fleettest.New(b)
	for _, workers := range []int{1, 2, 4, 8} {
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			bed := newBed(b, server)
			for range workers {
				bed.worker(func(context.Context, string) error {
					time.Sleep(time.Second)
					return nil
				}, func(w *fleet.Worker) { w.Slots = slots })
			}
			done := 0
			for b.Loop() {
				var runs []<-chan error
				for range workers * slots * rounds {
					runs = append(runs, bed.run(bed.create("a")))
				}
				for _, ended := range runs {
					bed.must(<-ended)
				}
				done += len(runs)
			}
			b.ReportMetric(float64(done)/b.Elapsed().Seconds(), "sessions/s")
		})
	}
}
