package report

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// A Result is a measured row.
type Result struct {
	Name, Peer   string
	Bytes        int64
	Ours, Theirs float64 // median nanoseconds per job
	Ratio        float64 // the median over the rounds of their time divided by ours
	Missed       bool
}

const (
	leastSample = time.Millisecond
	leastRounds = 3
)

// measure times the two sides in turn, so that both meet the same noise. A row
// that misses its target gets three times the rounds, all of which count.
func measure(row Row, budget time.Duration) (Result, error) {
	if err := row.Check(); err != nil {
		return Result{}, fmt.Errorf("against %s: %w", row.Peer, err)
	}
	ours, theirs := side{job: row.Ours, reset: row.Reset}, side{job: row.Theirs, reset: row.Reset}
	result := Result{Peer: row.Peer, Bytes: row.Bytes}
	var ratios []float64
	for range 3 {
		deadline := time.Now().Add(budget)
		for round := 0; round < leastRounds || time.Now().Before(deadline); round++ {
			a, errOurs := ours.sample()
			b, errTheirs := theirs.sample()
			if err := errors.Join(errOurs, errTheirs); err != nil {
				return Result{}, err
			}
			ratios = append(ratios, b/a)
		}
		result.Ours, result.Theirs, result.Ratio = median(ours.samples), median(theirs.samples), median(ratios)
		if row.Target.met(result) {
			break
		}
	}
	return result, nil
}

// A side is one contestant of a row.
type side struct {
	job     func(n int) error
	reset   func() error
	repeats int
	samples []float64
}

// sample returns the nanoseconds per job, over enough jobs to fill leastSample.
func (s *side) sample() (float64, error) {
	for s.repeats = max(s.repeats, 1); ; s.repeats *= 2 {
		if s.reset != nil {
			if err := s.reset(); err != nil {
				return 0, err
			}
		}
		start := time.Now()
		err := s.job(s.repeats)
		if took := time.Since(start); took >= leastSample || err != nil {
			ns := float64(took) / float64(s.repeats)
			s.samples = append(s.samples, ns)
			return ns, err
		}
	}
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
