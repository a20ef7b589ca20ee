package ordered

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func count(n int) func(func(int) bool) {
	return func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
			continue
		}
	}
}

func TestResultsComeInOrderFromAllWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, next := time.Now(), 0
		Each(t.Context(), 4, count(4), func(i int) int {
			time.Sleep(time.Duration(4-i) * time.Second)
			return i
		}, func(i int) {
			if next++; i != next-1 {
				t.Errorf("got %d in place %d", i, next-1)
			}
		})
		if took := time.Since(start); next != 4 || took != 4*time.Second {
			t.Errorf("%d results in %v of the fake clock", next, took)
		}
	})
}

func TestASlowJobHoldsTheOthersToAWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const jobs = 2 * window * mostAtOnce
		var started atomic.Int64
		delivered := 0
		Each(t.Context(), 3, count(jobs), func(i int) int {
			if started.Add(1); i == 0 {
				time.Sleep(time.Second)
				if n := started.Load(); n < window || n > (window+2)*mostAtOnce {
					t.Errorf("%d jobs started", n)
				}
			}
			return i
		}, func(i int) {
			if delivered++; i != delivered-1 {
				t.Errorf("got %d in place %d", i, delivered-1)
			}
		})
		if delivered != jobs {
			t.Errorf("%d results", delivered)
		}
	})
}

func TestNothingIsDeliveredOnceTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	last := -1
	Each(ctx, 3, count(1<<30), func(i int) int { return i }, func(i int) {
		if last = i; i == 10 {
			cancel()
		}
	})
	if last != 10 {
		t.Errorf("last result %d", last)
	}
}
