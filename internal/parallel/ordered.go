package parallel

import (
	"cmp"
	"context"
	"iter"
	"sync"
	"time"
)

// A Queue says how [Ordered] shares out its jobs.
type Queue struct {
	// Workers is the most goroutines.
	Workers int

	// Waiting is how many batches of results may wait for an earlier one. It bounds
	// the memory of results. Zero means one for each worker.
	Waiting int

	// Batch is the most jobs that a worker takes at once, which it does only while
	// they are quick. Zero means one. Taken singly, 20,000 files of 4 KiB took 1.1
	// times as long as in batches of 32, and 10,000 small Kafka segments 1.6 times.
	Batch int
}

const (
	// A worker doubles its batch for as long as one is done in under quick.
	quick = 500 * time.Microsecond

	// The first jobs go singly, so that in a short list none waits behind a slow one.
	singly = 100
)

// Ordered calls work for every job in parallel. It passes the results to deliver,
// one at a time and in the order of the jobs. After an error from deliver, or once
// ctx has ended, it takes and delivers nothing more, and returns that error.
//
// The workers take turns to fetch jobs and to deliver, so there is no goroutine
// in between to wake. Each starts the next only when it has found work.
func Ordered[J, R any](ctx context.Context, q Queue, jobs iter.Seq[J], work func(J) R, deliver func(R) error) error {
	next, stop := iter.Pull(jobs)
	defer stop()
	in := source[J]{next: next}
	out := sorter[R]{waiting: map[int][]R{}, most: cmp.Or(q.Waiting, q.Workers), deliver: func(result R) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return deliver(result)
	}}
	out.moved.L = &out.mu

	var group Group
	var worker func() error
	worker = func() error {
		finished := false
		defer func() {
			if !finished {
				out.abandon() // or the others would wait for this worker's turn
			}
		}()
		for size := 1; !group.Failed(); {
			if err := ctx.Err(); err != nil {
				return err
			}
			start := time.Now()
			turn, batch := in.take(size)
			if len(batch) == 0 {
				finished = true
				break
			}
			if turn+1 < q.Workers {
				group.Go(worker)
			}
			results := make([]R, len(batch))
			for i, job := range batch {
				results[i] = work(job)
			}
			size = min(2*size, max(q.Batch, 1))
			if turn < singly || time.Since(start) > quick {
				size = 1
			}
			if err := out.put(turn, results); err != nil {
				return err
			}
		}
		return nil
	}
	group.Go(worker)
	return group.Wait()
}

// A source hands out jobs in numbered batches.
type source[J any] struct {
	mu   sync.Mutex
	next func() (J, bool)
	turn int
}

func (s *source[J]) take(n int) (turn int, batch []J) {
	s.mu.Lock()
	defer s.mu.Unlock()
	batch = make([]J, 0, n)
	for len(batch) < n {
		job, ok := s.next()
		if !ok {
			break
		}
		batch = append(batch, job)
	}
	s.turn++
	return s.turn - 1, batch
}

// A sorter holds batches of results until their turn.
type sorter[R any] struct {
	mu        sync.Mutex
	moved     sync.Cond
	turn      int
	waiting   map[int][]R
	most      int // batches that may wait
	abandoned bool
	deliver   func(R) error
}

// put adds a batch of results, and delivers all whose turn has come.
func (s *sorter[R]) put(turn int, results []R) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.moved.Broadcast()
	for turn > s.turn+s.most && !s.abandoned {
		s.moved.Wait()
	}
	if s.abandoned {
		return nil
	}
	s.waiting[turn] = results
	for ; s.waiting[s.turn] != nil; s.turn++ {
		batch := s.waiting[s.turn]
		delete(s.waiting, s.turn) // first, so that a failed delivery is never repeated
		for _, result := range batch {
			if err := s.deliver(result); err != nil {
				return err
			}
		}
	}
	return nil
}

// abandon drops all results that are still to come.
func (s *sorter[R]) abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandoned = true
	s.moved.Broadcast()
}
