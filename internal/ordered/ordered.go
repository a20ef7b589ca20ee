// Package ordered works on a sequence in parallel, and delivers the results in order.
package ordered

import (
	"context"
	"iter"
	"sync"
)

// window is how many results may wait for an earlier one.
const window = 1024

// Each calls work for every job, on up to workers goroutines. It passes the
// results to deliver, one at a time and in the order of the jobs.
// Once ctx ends it starts and delivers nothing more.
//
// The workers take turns to fetch jobs and to deliver. With no goroutine in
// between to wake, jobs of a few microseconds still gain from every core.
func Each[J, R any](ctx context.Context, workers int, jobs iter.Seq[J], work func(J) R, deliver func(R)) {
	next, stop := iter.Pull(jobs)
	defer stop()
	q := queue[R]{waiting: map[int]R{}}
	q.moved.L = &q.mu

	var (
		fetching sync.Mutex
		fetched  int
		crew     sync.WaitGroup
		worker   func()
	)
	worker = func() {
		for ctx.Err() == nil {
			fetching.Lock()
			job, ok := next()
			turn := fetched
			fetched++
			fetching.Unlock()
			if !ok {
				return
			}
			if turn+1 < workers {
				crew.Go(worker)
			}
			q.put(turn, work(job), func(result R) {
				if ctx.Err() == nil {
					deliver(result)
				}
			})
		}
	}
	worker()
	crew.Wait()
}

// A queue holds results until their turn.
type queue[R any] struct {
	mu      sync.Mutex
	moved   sync.Cond
	turn    int
	waiting map[int]R
}

// put adds a result, and delivers all whose turn has come.
func (q *queue[R]) put(turn int, result R, deliver func(R)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for turn >= q.turn+window {
		q.moved.Wait()
	}
	if turn != q.turn {
		q.waiting[turn] = result
		return
	}
	for ready := true; ready; {
		deliver(result)
		q.turn++
		result, ready = q.waiting[q.turn]
		delete(q.waiting, q.turn)
	}
	q.moved.Broadcast()
}
