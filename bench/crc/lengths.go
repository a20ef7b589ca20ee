// Package crc has the report's rows for the root package.
package crc

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/internal/isal"
	"github.com/crc32c/crc32c/bench/report"
)

// The names of the peers.
const (
	Std  = "hash/crc32"
	ISAL = "ISA-L"
)

// sizes are the lengths of the crc/size rows: round ones, odd ones, and those at which a path ends.
var sizes = []int{
	8, 16, 23, 51, 64, 65, 100, 127, 128, 191, 255, 256, 383, 504, 512, 700, kib, 1400, 1434, 1512, 1536,
	2 * kib, 3001, 4095, 4 * kib, 6007, 8 * kib, 16*kib - 1, 16 * kib, 32 * kib, 50_021, 128 * kib, 512 * kib,
	mib, 3_000_017, 8 * mib,
}

// SetSizes replaces those lengths with a list such as 100,4096.
func SetSizes(list string) error {
	if err := json.Unmarshal([]byte("["+list+"]"), &sizes); err != nil {
		return err
	}
	for _, size := range sizes {
		if size < 1 || size > 8*mib {
			return fmt.Errorf("%d is not from 1 to %d", size, 8*mib)
		}
	}
	return nil
}

// A suite adds rows to a report.
type suite struct {
	*report.Report
	isal  isal.Sum      // nil if the library is not installed
	large func() []byte // an arena far larger than any cache
}

// Rows adds the rows whose names start with crc/, crc32/, program/, kernel/ and portable/.
func Rows(r *report.Report) {
	s := suite{r, isal.Load(), sync.OnceValue(func() []byte { return newArena(gib) })}
	if s.isal == nil {
		r.Group("crc/ISA-L", func(g *report.Group) error {
			g.Skip("it needs cgo and Debian's libisal-dev")
			return nil
		})
	}
	r.Table("The checksum of one buffer, over and over")
	s.fixedLengths()
	r.Table("The checksum of input that varies")
	s.randomLengths()
	s.coldInput()
	s.coldCode()
	r.Table("Chunks and copies")
	s.chunks()
	s.copies()
	r.Table("Other calls")
	s.chains()
	s.otherCalls()
	s.dropIn()
	r.Table("In a real program")
	s.programs()
	r.Table("Each kernel, forced on the same CPU")
	s.forced()
	r.Table("The portable kernel")
	s.portable()
}

// againstBoth adds a group that sets Checksum beside hash/crc32 and beside ISA-L.
func (s suite) againstBoth(name string, build func() *workload) {
	s.Group(name, func(g *report.Group) error {
		w := build()
		g.Compare(w.row(ourSum, Std, stdSum))
		if s.isal != nil {
			row := w.row(ourSum, ISAL, s.isal)
			row.Reset = settle
			g.Compare(row)
		}
		return nil
	})
}

// settle waits for Go's monitor thread, which polls for a few milliseconds after a long
// call into C. On one CPU, that would slow whatever is timed next by up to a fifth.
func settle() error {
	for start := time.Now(); time.Since(start) < 8*time.Millisecond; { //nolint:revive // a sleep would start it polling again
	}
	return nil
}

func (s suite) fixedLengths() {
	for _, size := range sizes {
		for _, align := range []int{0, 13} {
			name := fmt.Sprintf("crc/size=%d/align=%d", size, align)
			s.againstBoth(name, func() *workload { return hot(smallArena(), size, align) })
		}
	}
	name := fmt.Sprintf("crc/size=%d/align=0", 512*mib)
	s.againstBoth(name, func() *workload { return hot(s.large(), 512*mib, 0) })
}

func (s suite) randomLengths() {
	for _, r := range []struct{ shortest, longest int }{{1, 300}, {1, 512}, {200, 1400}, {2 * kib, 4 * kib}, {1, 8 * kib}} {
		name := fmt.Sprintf("crc/random/size=%d..%d", r.shortest, r.longest)
		s.againstBoth(name, func() *workload { return mixed(smallArena(), r.shortest, r.longest) })
	}
}

func (s suite) coldInput() {
	for _, size := range []int{4 * kib, 16 * kib, 64 * kib, 256 * kib} {
		s.againstBoth(fmt.Sprint("crc/cold/size=", size), func() *workload { return cold(s.large(), size) })
	}
}

// chains times calls that each wait for the one before, as writes to a stream do.
func (s suite) chains() {
	for _, size := range []int{1, 8, 15, 23, 30, 31, 32, 100, 500, 4 * kib} {
		s.Group(fmt.Sprint("crc/chain/size=", size), func(g *report.Group) error {
			w := hot(smallArena(), size, 0)
			w.job = "A chain of `Update`, " + bytesInWords(size)
			g.Compare(w.row(ourChain, Std, stdChain))
			w.job = "A chain through `hash.Hash32`, " + bytesInWords(size)
			g.Compare(w.row(chainThrough(crc32c.New()), "Update", ourChain))
			return nil
		})
	}
}
