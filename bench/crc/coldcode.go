package crc

import (
	"fmt"
	"slices"
	"time"

	"github.com/crc32c/crc32c/bench/internal/isal"
	"github.com/crc32c/crc32c/bench/report"
)

// coldCode times single calls whose code and tables have left the core's own caches,
// as in a program that takes a checksum now and then. The input is in cache.
func (s suite) coldCode() {
	for _, size := range []int{51, 200, 1000, 4 * kib} {
		s.Group(fmt.Sprint("crc/cold-code/size=", size), func(g *report.Group) error {
			g.On(report.OneCore, func() error {
				w := hot(smallArena(), size, 13)
				noSum := func([]byte, []isal.Buffer, int, int) uint32 { return 0 }
				ns := coldCalls(w, ourSum, stdSum, noSum)
				job := fmt.Sprintf("A call of %s with cold code and tables", bytesInWords(size))
				g.Inform(job, ns[0]-ns[2], "ns")
				g.Inform(job+", by "+Std, ns[1]-ns[2], "ns")
				return report.Equal(ourSum(w.arena, w.buffers, 0, 1), stdSum(w.arena, w.buffers, 0, 1))
			})
			return nil
		})
	}
}

// coldCalls returns the nanoseconds of one cold call of each sum, with those of the clock.
func coldCalls(w *workload, sums ...isal.Sum) []float64 {
	const rounds = 400
	samples := make([][]time.Duration, len(sums))
	for range rounds {
		for i, sum := range sums {
			touch(w.arena[4*mib:]) // twice the largest L2, which holds code too
			touch(at(w.arena, w.buffers, 0))
			sum(w.arena, w.buffers, 0, 0) // warms the loop, but not what it calls
			time.Since(time.Now())
			start := time.Now()
			sink = sum(w.arena, w.buffers, 0, 1)
			samples[i] = append(samples[i], time.Since(start))
		}
	}
	// The mean of the middle half, as the clock ticks too coarsely for a median.
	means := make([]float64, len(sums))
	for i, times := range samples {
		slices.Sort(times)
		for _, took := range times[rounds/4 : 3*rounds/4] {
			means[i] += float64(took) / (rounds / 2)
		}
	}
	return means
}

// touch reads each cache line of p.
func touch(p []byte) {
	total := p[len(p)-1]
	for i := 0; i < len(p); i += 64 {
		total += p[i]
	}
	sink += uint32(total)
}
