package crc

import (
	"fmt"
	"hash"
	"hash/crc32"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/internal/isal"
	"github.com/crc32c/crc32c/bench/report"
	dropin "github.com/crc32c/crc32c/crc32"
)

// dropIn times what package crc32 adds to the code that it calls.
func (s suite) dropIn() {
	for _, size := range []int{16, 100, 4 * kib} {
		s.Group(fmt.Sprint("crc32/size=", size), func(g *report.Group) error {
			w := hot(smallArena(), size, 0)
			compare := func(call string, ours isal.Sum, peer string, theirs isal.Sum) {
				w.job = fmt.Sprintf("Package `crc32`, %s, %s", call, bytesInWords(size))
				g.Compare(w.row(ours, peer, theirs))
			}
			compare("Castagnoli", dropInSum(castagnoli), "crc32c.Checksum", ourSum)
			compare("Castagnoli through `hash.Hash32`", chainThrough(dropin.New(castagnoli)), "crc32c.New", chainThrough(crc32c.New()))
			compare("IEEE", dropInSum(crc32.IEEETable), Std, stdSumIEEE)
			return nil
		})
	}
}

// dropInSum is not inlined, as the calls in the copy of its loop would then not be.
//
//go:noinline
func dropInSum(table *crc32.Table) isal.Sum {
	return func(arena []byte, buffers []isal.Buffer, first, n int) (total uint32) {
		for i := first; i < first+n; i++ {
			total += dropin.Checksum(at(arena, buffers, i), table)
		}
		return total
	}
}

func stdSumIEEE(arena []byte, buffers []isal.Buffer, first, n int) (total uint32) {
	for i := first; i < first+n; i++ {
		total += crc32.Checksum(at(arena, buffers, i), crc32.IEEETable)
	}
	return total
}

// chainThrough is not inlined, so that the compiler cannot see through the interface.
//
//go:noinline
func chainThrough(digest hash.Hash32) isal.Sum {
	return func(arena []byte, buffers []isal.Buffer, first, n int) uint32 {
		digest.Reset()
		for i := first; i < first+n; i++ {
			_, _ = digest.Write(at(arena, buffers, i)) // never fails
		}
		return digest.Sum32()
	}
}
