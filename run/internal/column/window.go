package column

import (
	"encoding/binary"
	"math/bits"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/internal/readat"
)

// A ReadAhead says how much a [Window] reads. After a jump it reads in units of Least
// bytes. While it moves forward that doubles, up to Most. Both are powers of two.
type ReadAhead struct{ Least, Most int }

// Exact is the ReadAhead that reads only what is asked for.
var Exact = ReadAhead{1, 1}

// A Window is a buffer on a section, for reads that mostly move forward.
type Window struct {
	section   *Section
	readAhead ReadAhead
	step      int // how much the next read takes, at least
	buffer    *parallel.Buffer
	held      []byte // the bytes of the section from start on, in buffer
	start     int64
	hinted    int64 // where the bytes end that have been read or prefetched

	// See Expect.
	expectedEnd int64
	longRead    int
}

// Reset empties the window, and moves it to another section.
func (w *Window) Reset(section *Section, readAhead ReadAhead) {
	w.section = section
	w.readAhead = readAhead
	w.held = nil
	w.start = 0
	w.hinted = 0
	w.expectedEnd = 0
}

// Expect says that the section will be read up to the offset end. Until there, the window
// reads longRead bytes at a time, if that is more than its ReadAhead.
func (w *Window) Expect(end int64, longRead int) {
	w.expectedEnd = end
	w.longRead = longRead
}

// expected returns how many bytes Expect calls for in a read at off.
func (w *Window) expected(off int64) int64 { return min(w.expectedEnd-off, int64(w.longRead)) }

// Release gives the window's memory back. It must be Reset before it is used again.
func (w *Window) Release() {
	w.buffer.Return()
	*w = Window{}
}

// Abandon lets the caller keep the bytes that it last got: they are never reused.
func (w *Window) Abandon() { w.buffer, w.held = nil, nil }

// Peek returns the n bytes at off, which must lie within the section. They are valid
// until the next call.
func (w *Window) Peek(off int64, n int) ([]byte, error) {
	if off < w.start || off+int64(n) > w.end() {
		if n == 0 {
			return nil, nil
		}
		if err := w.fill(off, off+int64(n)); err != nil {
			return nil, err
		}
	}
	return w.held[off-w.start:][:n], nil
}

func (w *Window) end() int64 { return w.start + int64(len(w.held)) }

// fill makes the window hold the bytes from off to end, and keeps those that it has.
func (w *Window) fill(off, end int64) error {
	var start int64
	var kept []byte
	movesForward := len(w.held) > 0 && w.start <= off && off <= w.end()
	if movesForward {
		start = max(w.start, off&^63) // whole cache lines copy faster
		kept = w.held[start-w.start:]
		w.step = min(2*w.step, w.readAhead.Most)
	} else {
		start = off &^ int64(min(w.readAhead.Least, envelope.BlockSize)-1)
		w.step = w.readAhead.Least
		if off < w.start {
			w.hinted = 0
		}
	}

	unread := start + int64(len(kept))
	end = max(end, unread+int64(w.step), unread+w.expected(unread))
	unit := w.unit()
	end = min((end+unit-1)&^(unit-1), w.section.Size)

	n := int(end - start)
	if old := w.buffer; old == nil || cap(old.Bytes) < n {
		w.buffer = parallel.Borrow(n)
		defer old.Return()
	}
	w.held = nil
	fresh := w.buffer.Bytes[:n]
	copy(fresh, kept)
	if _, err := readat.Full(w.section.Reader, fresh[len(kept):], unread); err != nil {
		return err
	}
	w.held, w.start = fresh, start
	w.hinted = max(w.hinted, end)
	return nil
}

// Read fills dst with the bytes at off. Long stretches go there without passing
// through the window.
func (w *Window) Read(dst []byte, off int64) error {
	for len(dst) > 0 {
		wholeBlocks := len(dst) &^ (envelope.BlockSize - 1)
		leastDirect := max(w.readAhead.Least, envelope.BlockSize, int(max(w.expected(off), 0)))
		n := 0
		switch {
		case w.start <= off && off < w.end():
			n = copy(dst, w.held[off-w.start:])
		case off%envelope.BlockSize == 0 && wholeBlocks >= leastDirect:
			n = wholeBlocks
			if _, err := readat.Full(w.section.Reader, dst[:n], off); err != nil {
				return err
			}
			w.hinted = max(w.hinted, off+int64(n))
		default:
			if err := w.fill(off, off+1); err != nil {
				return err
			}
		}
		dst, off = dst[n:], off+int64(n)
	}
	return nil
}

// Prefetch hints at the next n bytes that have been neither read nor hinted at, if they
// start before end. It reports whether they do.
func (w *Window) Prefetch(n int, end int64) bool {
	if w.section.Hints == nil || w.hinted >= end {
		return false
	}
	w.section.Hints.Prefetch(w.hinted, n)
	w.hinted += int64(n)
	return true
}

// EachBit is for a section that is a bitmap in whole words, or empty. It calls do with the
// distance from first of each set bit among the n from first on.
func (w *Window) EachBit(first int64, n int, do func(k int)) error {
	if w.section.Size == 0 {
		return nil
	}
	from, to := first/64, (first+int64(n)+63)/64
	words, err := w.Peek(8*from, int(8*(to-from)))
	for at := 0; at < len(words); at += 8 {
		base := 8*at - int(first%64)
		for word := binary.LittleEndian.Uint64(words[at:]); word != 0; word &= word - 1 {
			if k := base + bits.TrailingZeros64(word); 0 <= k && k < n {
				do(k)
			}
		}
	}
	return err
}
