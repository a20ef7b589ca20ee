package column

import (
	"bytes"
	"fmt"
	"sort"
)

// A Scanner reads a column, fastest when it keeps moving one way. It is for one goroutine.
type Scanner struct {
	*Column
	Window // on the items

	// Backward says that the scanner mostly moves to earlier items. Reset clears it.
	Backward bool

	bounds     []int64 // part of the directory, decoded
	firstBound int64   // the number of the first of them
	decoded    int64   // how many bounds have been decoded since the last jump

	uncached *uncachedDirectory // nil until it is needed
}

// Reset moves the scanner to another column.
func (s *Scanner) Reset(c *Column, readAhead ReadAhead) {
	s.releaseDirectory()
	s.Column = c
	s.Backward = false
	s.bounds = s.bounds[:0]
	s.Window.Reset(&c.Data, readAhead)
}

// Forget lets go of the column, so that an idle scanner does not keep a run in memory.
// The scanner must be Reset before it is used again.
func (s *Scanner) Forget() {
	s.releaseDirectory()
	s.Column, s.section = nil, nil
}

// Release is Forget that also gives back the scanner's buffer.
func (s *Scanner) Release() {
	s.Forget()
	s.Window.Release()
}

// peek returns the n bytes at off, and reads ahead in the scanner's direction.
func (s *Scanner) peek(off int64, n int) ([]byte, error) {
	if s.Backward {
		return s.peekBackward(off, n)
	}
	return s.Peek(off, n)
}

// Load fills b with up to n items from i on: as many as fit in size bytes, and at
// least one. They are valid until the next call.
func (s *Scanner) Load(b *Batch, i int64, n, size int) error {
	if err := s.prepare(i, n); err != nil {
		return err
	}
	fits := func(count int) bool { return s.offset(i+int64(count))-s.offset(i) <= int64(size) }
	return s.fillBatch(b, i, mostThatFit(n, fits))
}

// LoadBefore is Load for the items that end just before item end.
func (s *Scanner) LoadBefore(b *Batch, end int64, n, size int) error {
	if err := s.prepare(end-int64(n), n); err != nil {
		return err
	}
	fits := func(count int) bool { return s.offset(end)-s.offset(end-int64(count)) <= int64(size) }
	n = mostThatFit(n, fits)
	return s.fillBatch(b, end-int64(n), n)
}

// mostThatFit returns the highest count up to n that fits, or 1 if none does.
func mostThatFit(n int, fits func(count int) bool) int {
	if fits(n) {
		return n
	}
	return max(sort.Search(n, func(k int) bool { return !fits(k + 1) }), 1)
}

// prepare decodes the bounds of the n items from i on. It checks the length of every one,
// even if it will not be loaded, as callers count on how many must fit.
func (s *Scanner) prepare(i int64, n int) error {
	if s.Width != Varied {
		return nil
	}
	bounds, err := s.Bounds(i, n)
	if err != nil || bounds[n]-bounds[0] <= s.longest {
		return err
	}
	for k := range n {
		if length := bounds[k+1] - bounds[k]; length > s.longest {
			return s.Data.Malformed(fmt.Errorf("a key of %d bytes, where the most is %d", length, s.longest))
		}
	}
	return nil
}

// fillBatch fills b with the n items from i on, whose bounds have been decoded.
func (s *Scanner) fillBatch(b *Batch, i int64, n int) (err error) {
	off := s.offset(i)
	length := s.offset(i+int64(n)) - off
	if err := s.Data.FitsInMemory(length); err != nil {
		return err
	}
	b.Len = n
	b.Width = int(s.Width)
	if s.Width == Varied {
		b.Bounds = s.bounds[i-s.firstBound:][:n+1]
	}
	b.Data, err = s.peek(off, int(length))
	return err
}

// Search reads this many bytes of keys at once, in place of probing single keys.
const (
	searchBytes       = 4 << 10
	remoteSearchBytes = 256 << 10
)

// Search returns the first item that is not before key, and whether it is key. The
// column is sorted, and the item is known to lie from lo to hi, and to be key only
// if it is below hi.
func (s *Scanner) Search(key []byte, lo, hi int64) (i int64, found bool, err error) {
	atOnce := searchBytes
	if s.Data.Remote {
		atOnce = remoteSearchBytes
	}
	meanLength := s.Size/max(s.Count, 1) + 1
	var b Batch
	for lo < hi {
		from, n := lo, hi-lo
		if n*meanLength > int64(atOnce) { // probe the middle
			from, n = lo+n/2, 1
		}
		if err := s.Load(&b, from, int(n), 2*atOnce); err != nil {
			return 0, false, err
		}
		switch rank := b.Rank(key, false); {
		case rank == b.Len:
			lo = from + int64(rank)
		case bytes.Equal(b.Item(rank), key):
			return from + int64(rank), true, nil
		case rank > 0:
			return from + int64(rank), false, nil
		default:
			hi = from
		}
	}
	return lo, false, nil
}
