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
}

// Reset empties the window, and moves it to another section.
func (w *Window) Reset(section *Section, readAhead ReadAhead) {
	w.section, w.readAhead, w.held, w.start, w.hinted = section, readAhead, nil, 0, 0
}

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
	var kept []byte
	start := off &^ int64(min(w.readAhead.Least, envelope.BlockSize)-1)
	if len(w.held) > 0 && w.start <= off && off <= w.end() {
		start = max(w.start, off&^63) // whole cache lines copy faster
		kept, w.step = w.held[start-w.start:], min(2*w.step, w.readAhead.Most)
	} else {
		w.step = w.readAhead.Least
		if off < w.start {
			w.hinted = 0
		}
	}
	next, unit := start+int64(len(kept)), int64(min(w.step, envelope.BlockSize))
	end = min((max(end, next+int64(w.step))+unit-1)&^(unit-1), w.section.Size)

	n, old := int(end-start), w.buffer
	if old == nil || cap(old.Bytes) < n {
		w.buffer = parallel.Borrow(n)
		defer old.Return()
	}
	w.held = nil
	fresh := w.buffer.Bytes[:n]
	if _, err := readat.Full(w.section.Reader, fresh[copy(fresh, kept):], next); err != nil {
		return err
	}
	w.held, w.start, w.hinted = fresh, start, max(w.hinted, end)
	return nil
}

// Read fills dst with the bytes at off. Long stretches go there without passing
// through the window.
func (w *Window) Read(dst []byte, off int64) error {
	for len(dst) > 0 {
		n := len(dst) &^ (envelope.BlockSize - 1)
		switch {
		case w.start <= off && off < w.end():
			n = copy(dst, w.held[off-w.start:])
		case off%envelope.BlockSize == 0 && n >= max(w.readAhead.Least, envelope.BlockSize):
			if _, err := readat.Full(w.section.Reader, dst[:n], off); err != nil {
				return err
			}
			w.hinted = max(w.hinted, off+int64(n))
		default:
			n = 0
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
	for base := -int(first % 64); len(words) > 0; base, words = base+64, words[8:] {
		for word := binary.LittleEndian.Uint64(words); word != 0; word &= word - 1 {
			if k := base + bits.TrailingZeros64(word); 0 <= k && k < n {
				do(k)
			}
		}
	}
	return err
}
