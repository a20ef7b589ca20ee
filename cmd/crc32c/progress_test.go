package main

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestProgressLineIsTheFullestThatFits(t *testing.T) {
	state := progressState{done: 1 << 30, total: 4 << 30, rate: 1.5 * (1 << 30), elapsed: time.Second}
	for columns, want := range map[int]string{
		9:   " 25%",
		29:  " 25% 1.5 GiB/s [3s left]",
		59:  " 25% 1.0 GiB of 4.0 GiB, 1.5 GiB/s [3s left]",
		79:  " 25% |====               | 1.0 GiB of 4.0 GiB, 1.5 GiB/s [3s left]",
		199: " 25% |==========" + strings.Repeat(" ", 30) + "| 1.0 GiB of 4.0 GiB, 1.5 GiB/s [3s left]",
	} {
		if got := state.line(columns); got != want {
			t.Errorf("%d columns: got %q", columns, got)
		}
	}
	state.growing = true
	if got := state.line(79); got != "1.0 GiB of over 4.0 GiB, 1.5 GiB/s [over 3s left]" {
		t.Errorf("while the total grows: got %q", got)
	}
}

func TestProgressLineFitsAnyTerminal(t *testing.T) {
	for columns := range 100 {
		for _, total := range []int64{0, 999 << 20, math.MaxInt64} {
			for _, rate := range []float64{0, 1, 1e12} {
				got := progressState{done: 999 << 20, total: total, rate: rate, elapsed: 100 * time.Hour}.line(columns)
				needlesslyEmpty := got == "" && columns >= 10
				if len(got) > columns || needlesslyEmpty {
					t.Fatalf("%d columns: got %q", columns, got)
				}
			}
		}
	}
}

// On a slow disk, finding the last file of a tree takes about as long as summing the tree.
func TestASurveyGivesATotalBeforeItHasFoundEveryFile(t *testing.T) {
	p := newProgress(true)
	totalBeforeLast := make(chan int64, 2) // for both of its passes
	sizes := func(yield func(int64) bool) {
		for range 1000 {
			yield(100)
		}
		totalBeforeLast <- p.total.Load()
		yield(1 << 30)
	}
	survey(p, sizes, func(size int64) int64 { return size })
	if got := <-totalBeforeLast; got != 100_000 {
		t.Errorf("the total is %d before the last file", got)
	}
	deadline := time.Now().Add(time.Minute)
	for p.total.Load() != 100_000+1<<30 {
		if time.Now().After(deadline) {
			t.Fatalf("the total ends as %d", p.total.Load())
		}
		time.Sleep(time.Millisecond)
	}
}
