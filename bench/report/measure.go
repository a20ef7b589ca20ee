package report

import (
	"context"
	"fmt"
	"runtime/pprof"
	"slices"
	"time"
)

// A Method is a way to time a row. Its sides take turns, so that both meet the same noise.
type Method struct {
	Rounds    int           // each takes one sample of each side
	sample    time.Duration // the least that a sample lasts
	takeLeast bool          // a side's time is its least sample, and not its median
}

var (
	// MedianOfFew suits any job. Its samples hide the clock, and reach the speed of a steady loop.
	MedianOfFew = Method{Rounds: 9, sample: 3 * time.Millisecond}

	// LeastOfMany suits short jobs in memory. Some of its samples fall between all
	// interruptions, so it repeats even on a busy machine.
	LeastOfMany = Method{Rounds: 200, sample: 25 * time.Microsecond, takeLeast: true}
)

// measure checks a row and times it. It returns the nanoseconds for a job of each side,
// and how many times as fast ours is.
func (m Method) measure(row Row) (ours, theirs, ratio float64, err error) {
	if err := row.Check(); err != nil {
		return 0, 0, 0, fmt.Errorf("against %s: %w", row.Peer, err)
	}
	sides := [2]side{{name: "ours", job: row.Ours, repeats: 1}, {name: "theirs", job: row.Theirs, repeats: 1}}
	ratios := make([]float64, m.Rounds)
	for round := range m.Rounds {
		for i := range sides {
			if err := sides[i].sample(m.sample, row.Reset); err != nil {
				return 0, 0, 0, err
			}
		}
		ratios[round] = sides[1].samples[round] / sides[0].samples[round]
	}
	if m.takeLeast {
		ours, theirs = slices.Min(sides[0].samples), slices.Min(sides[1].samples)
		return ours, theirs, theirs / ours, nil
	}
	return median(sides[0].samples), median(sides[1].samples), median(ratios), nil
}

// A side is one contestant of a row.
type side struct {
	name    string // its label in a CPU profile
	job     func(n int) error
	repeats int       // the jobs in a sample
	samples []float64 // nanoseconds for a job
}

// sample times enough jobs to last for the given time.
func (s *side) sample(least time.Duration, reset func() error) error {
	for ; ; s.repeats *= 2 {
		if reset != nil {
			if err := reset(); err != nil {
				return err
			}
		}
		took, err := s.time()
		if err != nil {
			return err
		}
		if took >= least {
			s.samples = append(s.samples, float64(took)/float64(s.repeats))
			return nil
		}
	}
}

func (s *side) time() (took time.Duration, err error) {
	pprof.Do(context.Background(), pprof.Labels("side", s.name), func(context.Context) {
		start := time.Now()
		err = s.job(s.repeats)
		took = time.Since(start)
	})
	return took, err
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// Repeat makes a side of a Row from a job that is long enough to hide a call.
func Repeat(job func() error) func(n int) error {
	return func(n int) error {
		for range n {
			if err := job(); err != nil {
				return err
			}
		}
		return nil
	}
}

// Equal is for a Row's Check: it returns an error unless the two results are the same.
func Equal[T comparable](ours, theirs T) error {
	if ours != theirs {
		return fmt.Errorf("results differ: ours %v, theirs %v", ours, theirs)
	}
	return nil
}
