// Package ordered works on a sequence in parallel, and delivers the results in order.
package ordered

import (
	"context"
	"iter"
	"sync"
	"time"
)

const (
	// window is how many handfuls of results may wait for an earlier one.
	window = 256

	// A worker takes twice as many jobs at once, up to mostAtOnce, for as long as a
	// handful is done in under quick. Taken one by one, 20,000 files of 4 KiB took
	// 1.1 times as long, and 10,000 small Kafka segments 1.6 times.
	mostAtOnce = 32
	quick      = 500 * time.Microsecond

	// The first jobs go singly, so that in a short list none waits behind a slow one.
	singly = 100
)

// Each calls work for every job, on up to workers goroutines. It passes the
// results to deliver, one at a time and in the order of the jobs.
// Once ctx ends it takes and delivers nothing more.
//
// The workers take turns to fetch jobs and to deliver, so there is no goroutine
// in between to wake.
func Each[J, R any](ctx context.Context, workers int, jobs iter.Seq[J], work func(J) R, deliver func(R)) {
	next, stop := iter.Pull(jobs)
	defer stop()
	in := source[J]{next: next}
	out := queue[R]{waiting: map[int][]R{}, deliver: func(result R) {
		if ctx.Err() == nil {
			deliver(result)
		}
	}}
	out.moved.L = &out.mu

	var crew sync.WaitGroup
	var worker func()
	worker = func() {
		for atOnce := 1; ctx.Err() == nil; {
			start := time.Now()
			turn, handful := in.take(atOnce)
			if len(handful) == 0 {
				return
			}
			if turn+1 < workers {
				crew.Go(worker)
			}
			results := make([]R, len(handful))
			for i, job := range handful {
				results[i] = work(job)
			}
			if atOnce = min(2*atOnce, mostAtOnce); turn < singly || time.Since(start) > quick {
				atOnce = 1
			}
			out.put(turn, results)
		}
	}
	worker()
	crew.Wait()
}

// A source hands out jobs in numbered handfuls.
type source[J any] struct {
	mu   sync.Mutex
	next func() (J, bool)
	turn int
}

func (s *source[J]) take(n int) (turn int, handful []J) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for handful = make([]J, 0, n); len(handful) < n; {
		job, ok := s.next()
		if !ok {
			break
		}
		handful = append(handful, job)
	}
	s.turn++
	return s.turn - 1, handful
}

// A queue holds results until their turn.
type queue[R any] struct {
	mu      sync.Mutex
	moved   sync.Cond
	turn    int
	waiting map[int][]R
	deliver func(R)
}

// put adds a handful of results, and delivers all whose turn has come.
func (q *queue[R]) put(turn int, results []R) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for turn >= q.turn+window {
		q.moved.Wait()
	}
	for q.waiting[turn] = results; q.waiting[q.turn] != nil; q.turn++ {
		for _, result := range q.waiting[q.turn] {
			q.deliver(result)
		}
		delete(q.waiting, q.turn)
	}
	q.moved.Broadcast()
}
