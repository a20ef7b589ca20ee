// Package stopwatch times a checksum function on one core, with its input in cache.
package stopwatch

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// A Workload is calls whose lengths are drawn evenly from a range.
type Workload struct {
	Name        string
	least, most int
}

// Workloads stand for records, chunks, pages and buffers.
var Workloads = [...]Workload{{"1-300 B", 1, 300}, {"512 B", 512, 512}, {"4 KiB", 4 << 10, 4 << 10}, {"64 KiB", 64 << 10, 64 << 10}}

// Rates are gigabytes a second, for each of the [Workloads].
type Rates [len(Workloads)]float64

// Best returns the higher of each pair. Other programs can only slow a measurement.
func (r Rates) Best(other Rates) Rates {
	for i := range r {
		r[i] = max(r[i], other[i])
	}
	return r
}

// Times returns how many times as fast as other r is, as a geometric mean.
func (r Rates) Times(other Rates) float64 {
	product := 1.0
	for i := range r {
		product *= r[i] / other[i]
	}
	return math.Pow(product, 1/float64(len(r)))
}

const (
	perWorkload = 10 * time.Millisecond
	leastSample = 200 * time.Microsecond // unless the clock is coarser
	calls       = 100_000                // too many for a branch predictor to learn
	alignments  = 64
)

// Measure times sum on each workload, in about 50 ms.
func Measure(sum func([]byte) uint32) (rates Rates) {
	for i, w := range Workloads {
		rates[i] = w.measure(sum)
	}
	return rates
}

// measure returns the median rate of short samples, so that a pause spoils only one.
func (w Workload) measure(sum func([]byte) uint32) float64 {
	data, lengths := make([]byte, w.most+alignments), make([]int32, calls)
	source := rand.NewChaCha8([32]byte{})
	_, _ = source.Read(data) // never fails
	random := rand.New(source)
	for i := range lengths {
		lengths[i] = int32(w.least + random.IntN(w.most-w.least+1))
	}

	var samples []float64
	next, callsPerLook := 0, 1+(1<<20)/w.most // a look at the clock costs as much as ten short calls
	for began := time.Now(); time.Since(began) < perWorkload || len(samples) == 0; {
		start := time.Now()
		bytes := 0
		took := time.Duration(0)
		for ; took < leastSample; took = time.Since(start) {
			if next+callsPerLook > calls {
				next = 0
			}
			for i, n := range lengths[next : next+callsPerLook] {
				sum(data[i%alignments:][:n])
				bytes += int(n)
			}
			next += callsPerLook
		}
		samples = append(samples, float64(bytes)/float64(took))
	}
	slices.Sort(samples)
	return samples[len(samples)/2]
}
