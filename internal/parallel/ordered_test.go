package parallel

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"
)

func count(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
			continue
		}
	}
}

func same(i int) int { return i }

// inOrder returns a deliver function that counts in *next.
func inOrder(t *testing.T, next *int) func(int) error {
	return func(i int) error {
		if i != *next {
			t.Errorf("got %d in place %d", i, *next)
		}
		*next++
		return nil
	}
}

func TestResultsComeInOrderFromAllWorkers(t *testing.T) {
	// Each job waits for the next, so this ends only if all four run at once.
	done := [5]chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{}), make(chan struct{}), make(chan struct{})}
	close(done[4])
	next := 0
	err := Ordered(t.Context(), Queue{Workers: 4}, count(4), func(i int) int {
		<-done[i+1]
		close(done[i])
		return i
	}, inOrder(t, &next))
	if err != nil || next != 4 {
		t.Errorf("%d results, error %v", next, err)
	}
}

func TestASlowJobHoldsTheOthersBack(t *testing.T) {
	q := Queue{Workers: 3, Waiting: 256, Batch: 32}
	jobs := 2 * q.Waiting * q.Batch
	var started atomic.Int64
	next := 0
	err := Ordered(t.Context(), q, count(jobs), func(i int) int {
		started.Add(1)
		if i == 0 {
			for started.Load() < int64(q.Waiting) {
				time.Sleep(time.Millisecond)
			}
			time.Sleep(50 * time.Millisecond) // time enough for the others to overrun
			if n := int(started.Load()); n > (q.Waiting+q.Workers)*q.Batch {
				t.Errorf("%d jobs started", n)
			}
		}
		return i
	}, inOrder(t, &next))
	if err != nil || next != jobs {
		t.Errorf("%d results, error %v", next, err)
	}
}

func TestNothingIsDeliveredAfterAFailure(t *testing.T) {
	for _, want := range []error{context.Canceled, errors.ErrUnsupported} {
		ctx, cancel := context.WithCancel(t.Context())
		last := -1
		err := Ordered(ctx, Queue{Workers: 3, Batch: 8}, count(1<<30), same, func(i int) error {
			last = i
			if i != 1000 {
				return nil
			}
			if errors.Is(want, context.Canceled) {
				cancel()
				return nil
			}
			return want
		})
		cancel()
		if last != 1000 || !errors.Is(err, want) {
			t.Errorf("last result %d, error %v, want %v", last, err, want)
		}
	}
}
