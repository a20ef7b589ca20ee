package crc

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/internal/testutil/fenced"
)

// otherCalls times the rest of the package, and checks that no length or place is slow.
func (s suite) otherCalls() {
	for _, n := range []int64{1000, 1<<63 - 12345678} {
		s.Group(fmt.Sprint("crc/combine/len=", n), func(g *report.Group) error {
			g.Compare(combineRow(n))
			return nil
		})
	}
	s.Group("crc/patch", func(g *report.Group) error {
		g.Compare(patchRow())
		return nil
	})
	for _, size := range []int{100, 64 * kib, 4 * mib, 512 * mib} {
		s.Group(fmt.Sprint("crc/at/size=", size), func(g *report.Group) error {
			row := atRow(s.large()[:size])
			g.Compare(row)
			if size >= 4*mib {
				g.Compare(row.On(report.TwoCores))
			}
			return nil
		})
	}
	for _, size := range []int{100, kib, 16 * kib} {
		s.Group(fmt.Sprint("crc/page-edge/size=", size), func(g *report.Group) error {
			arena, free, err := fenced.Alloc(16 * kib)
			if err != nil {
				return err
			}
			// The prefetches of this input fall on an unreadable page.
			w := hot(arena, size, len(arena)-size)
			w.job = bytesInWords(size) + " before an unreadable page"
			g.Compare(w.row(ourSum, Std, stdSum))
			return free()
		})
	}
	s.Group("crc/steps", func(g *report.Group) error {
		g.On(report.OneCore, func() error {
			size, ratio := worstStep()
			g.Limit(fmt.Sprintf("Time of a length to that of any longer one, at worst (%d B)", size), ratio, 1.5, "x")
			return nil
		})
		return nil
	})
	s.Group("crc/stop-the-world", func(g *report.Group) error {
		g.Limit("Stopping the world while 1 GiB is summed, 9 times in 10", stopTheWorld(s.large()).Seconds()*1000, 1, "ms")
		return nil
	})
}

// worstStep times every length up to where the paths stop changing. It returns the
// one that takes longest against a longer one, and by what ratio.
func worstStep() (size int, ratio float64) {
	const longest, calls = 6 * kib, 200
	times := make([]time.Duration, longest+1)
	for pass := range 15 {
		for n := 1; n <= longest; n++ {
			w := hot(smallArena(), n, 0)
			start := time.Now()
			sink = ourSum(w.arena, w.buffers, 0, calls)
			if took := time.Since(start); pass == 0 || took < times[n] {
				times[n] = took
			}
		}
	}
	fastest := times[longest]
	for n := longest; n > 0; n-- {
		fastest = min(fastest, times[n])
		if r := float64(times[n]) / float64(fastest); r > ratio {
			size, ratio = n, r
		}
	}
	return size, ratio
}

func combineRow(n int64) report.Row {
	p := smallArena()[:kib]
	return report.Row{
		Job: fmt.Sprintf("`Combine` with a length of %.2g", float64(n)), Peer: Std + " of 1 KiB",
		Check: func() error {
			whole := crc32c.Combine(crc32c.Checksum(p[:24]), crc32c.Checksum(p[24:]), kib-24)
			return report.Equal(whole, crc32.Checksum(p, castagnoli))
		},
		Ours: func(calls int) error {
			for range calls {
				sink = crc32c.Combine(sink, 1, n)
			}
			return nil
		},
		Theirs: hot(p, kib, 0).side(stdSum),
	}
}

// patchRow sets Patch beside taking the checksum of the whole page again.
func patchRow() report.Row {
	const at, size = 100, 16
	before := smallArena()[:page]
	after := slices.Clone(smallArena()[:page])
	clear(after[at : at+size])
	crc := crc32.Checksum(before, castagnoli)
	patch := func() uint32 { return crc32c.Patch(crc, before[at:at+size], after[at:at+size], page-at-size) }
	return report.Row{
		Job: "`Patch` of 16 B in 4 KiB", Peer: Std + " of 4 KiB",
		Check: func() error { return report.Equal(patch(), crc32.Checksum(after, castagnoli)) },
		Ours: func(n int) error {
			for range n {
				sink = patch()
			}
			return nil
		},
		Theirs: hot(after, page, 0).side(stdSum),
	}
}

// atRow sets ChecksumAt beside one goroutine that reads into a buffer for hash/crc32.
func atRow(p []byte) report.Row {
	source := bytes.NewReader(p)
	buf := make([]byte, min(len(p), 256*kib))
	var got, want uint32
	ours := func() (err error) {
		got, err = crc32c.ChecksumAt(context.Background(), source, 0, source.Size())
		return err
	}
	theirs := func() error {
		want = 0
		for off := 0; off < len(p); off += len(buf) {
			if _, err := source.ReadAt(buf, int64(off)); err != nil {
				return err
			}
			want = crc32.Update(want, castagnoli, buf)
		}
		return nil
	}
	return report.Row{
		Job: "`ChecksumAt` of " + bytesInWords(len(p)) + " in memory", Peer: "ReadAt, " + Std, Bytes: source.Size(),
		Ours: report.Repeat(ours), Theirs: report.Repeat(theirs),
		Check: func() error { return cmp.Or(ours(), theirs(), report.Equal(got, want)) },
	}
}

// stopTheWorld returns the ninth decile of the pauses while p is being summed.
// The longest ones measure the machine's other users.
func stopTheWorld(p []byte) time.Duration {
	var done atomic.Bool
	var summing sync.WaitGroup
	summing.Go(func() {
		for !done.Load() {
			sink = crc32c.Checksum(p)
		}
	})
	pauses := make([]time.Duration, 100)
	for i := range pauses {
		time.Sleep(time.Millisecond)
		start := time.Now()
		runtime.ReadMemStats(new(runtime.MemStats)) // stops the world
		pauses[i] = time.Since(start)
	}
	done.Store(true)
	summing.Wait()
	slices.Sort(pauses)
	return pauses[len(pauses)*9/10]
}
