package crc

import (
	"fmt"
	"hash/crc32"
	"math/bits"
	"math/rand/v2"
	"sync"
	"unsafe"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/internal/isal"
	"github.com/crc32c/crc32c/bench/report"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30

	page = 4 * kib
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// sink keeps results alive.
var sink uint32

// smallArena is for all input that fits in cache.
var smallArena = sync.OnceValue(func() []byte { return newArena(8*mib + page) })

// newArena returns random bytes that start at a page.
func newArena(size int) []byte {
	arena := make([]byte, size+page)
	arena = arena[-uintptr(unsafe.Pointer(&arena[0]))%page:][:size]
	_, _ = rand.NewChaCha8([32]byte{}).Read(arena[:min(size, 8*mib)]) // never fails
	for filled := 8 * mib; filled < size; filled *= 2 {
		copy(arena[filled:], arena[:filled])
	}
	return arena
}

// bytesInWords spells a length in the largest unit that divides it.
func bytesInWords(n int) string {
	switch {
	case n%mib == 0:
		return fmt.Sprint(n/mib, " MiB")
	case n%kib == 0:
		return fmt.Sprint(n/kib, " KiB")
	}
	return fmt.Sprint(n, " B")
}

// placed spells a length at an offset from a page.
func placed(size, align int) string {
	if align == 0 {
		return bytesInWords(size)
	}
	return bytesInWords(size) + ", unaligned"
}

// A workload is a list of buffers to checksum.
type workload struct {
	job     string // in plain words
	arena   []byte
	buffers []isal.Buffer
	next    int // shared by both sides, so that neither finds what the other left in cache
}

// hot is one buffer, over and over.
func hot(arena []byte, size, align int) *workload {
	return &workload{job: placed(size, align), arena: arena, buffers: []isal.Buffer{{Offset: int64(align), Length: int64(size)}}}
}

// cold is buffers from all over the arena, in random order and at random alignments.
func cold(arena []byte, size int) *workload {
	w := workload{job: bytesInWords(size) + ", not in cache", arena: arena}
	random := rand.New(rand.NewPCG(1, 2))
	slot := size + 64
	count := 1 << (bits.Len(uint(len(arena)/slot)) - 1)
	for _, i := range random.Perm(len(arena) / slot)[:count] {
		w.buffers = append(w.buffers, isal.Buffer{Offset: int64(i*slot + random.IntN(64)), Length: int64(size)})
	}
	return &w
}

// mixed is more random lengths and alignments than a branch predictor can learn.
func mixed(arena []byte, shortest, longest int) *workload {
	w := workload{job: fmt.Sprintf("Random lengths, %s to %s", bytesInWords(shortest), bytesInWords(longest)), arena: arena}
	random := rand.New(rand.NewPCG(3, 4))
	for range 1 << 17 {
		w.buffers = append(w.buffers, isal.Buffer{Offset: random.Int64N(page), Length: int64(shortest + random.IntN(longest-shortest+1))})
	}
	return &w
}

func (w *workload) side(sum isal.Sum) func(n int) error {
	depth := 0
	return func(n int) error {
		depth = (depth + 7) % 100
		atDepth(depth, func() { sink = sum(w.arena, w.buffers, w.next, n) })
		w.next += n
		return nil
	}
}

// atDepth calls f from n frames further down the stack. At a few addresses of the stack
// a short call takes a tenth longer, so each sample gets another.
//
//go:noinline
func atDepth(n int, f func()) {
	if n == 0 {
		f()
		return
	}
	atDepth(n-1, f)
}

// row sets two ways to checksum the workload side by side.
func (w *workload) row(ours isal.Sum, peer string, theirs isal.Sum) report.Row {
	var bytes int64
	for _, s := range w.buffers {
		bytes += s.Length
	}
	return report.Row{
		Job: w.job, Peer: peer, Bytes: bytes / int64(len(w.buffers)),
		Ours: w.side(ours), Theirs: w.side(theirs),
		Check: func() error {
			n := min(len(w.buffers), 1000)
			return report.Equal(ours(w.arena, w.buffers, 0, n), theirs(w.arena, w.buffers, 0, n))
		},
	}
}

// The loops below are spelled out, as a call through a func value would cost as
// much as a short checksum.

func at(arena []byte, buffers []isal.Buffer, i int) []byte {
	s := buffers[i&(len(buffers)-1)]
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(arena)), s.Offset)), uint32(s.Length))
}

func ourSum(arena []byte, buffers []isal.Buffer, first, n int) (total uint32) {
	for i := first; i < first+n; i++ {
		total += crc32c.Checksum(at(arena, buffers, i))
	}
	return total
}

func stdSum(arena []byte, buffers []isal.Buffer, first, n int) (total uint32) {
	for i := first; i < first+n; i++ {
		total += crc32.Checksum(at(arena, buffers, i), castagnoli)
	}
	return total
}

func ourChain(arena []byte, buffers []isal.Buffer, first, n int) (crc uint32) {
	for i := first; i < first+n; i++ {
		crc = crc32c.Update(crc, at(arena, buffers, i))
	}
	return crc
}

func stdChain(arena []byte, buffers []isal.Buffer, first, n int) (crc uint32) {
	for i := first; i < first+n; i++ {
		crc = crc32.Update(crc, castagnoli, at(arena, buffers, i))
	}
	return crc
}
