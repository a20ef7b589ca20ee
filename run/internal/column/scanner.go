package column

import (
	"bytes"
	"fmt"
	"slices"
	"sort"

	"github.com/crc32c/crc32c/run/internal/eliasfano"
)

const (
	// leastBounds is how many bounds are decoded at once, at least.
	leastBounds = 8

	// A scan that has decoded this many bounds in a row stops using the cache, which it
	// would fill with what no lookup wants.
	longScan = 16 * eliasfano.GroupSize

	// Search reads this many bytes of keys at once, in place of probing single keys.
	searchBytes = 4 << 10
)

// A Scanner reads a column, fastest when it moves forward. It is for one goroutine.
type Scanner struct {
	*Column
	Window // on the items

	directory eliasfano.Reader
	arrays    [4]Window // on the four arrays of the directory
	bounds    []int64   // part of the directory, decoded
	first     int64     // the item that bounds starts with
	decoded   int64     // bounds since the last jump
}

// Reset moves the scanner to another column.
func (s *Scanner) Reset(c *Column, readAhead ReadAhead) {
	s.Column, s.bounds = c, s.bounds[:0]
	if s.Window.Reset(&c.Data, readAhead); c.Width == Varied {
		s.directory = c.directoryReader()
	}
}

// Forget lets go of the column, so that an idle scanner does not keep a run in memory.
// The scanner must be Reset before it is used again.
func (s *Scanner) Forget() {
	if used := s.directory.Samples != nil; used {
		s.directory.Use(nil)
		for k := range s.arrays {
			s.arrays[k].Release()
		}
	}
	s.Column, s.section = nil, nil
}

// Release is Forget that also gives back the scanner's buffer.
func (s *Scanner) Release() {
	s.Forget()
	s.Window.Release()
}

// Bounds returns the n+1 bounds of the n items from i on, in a Varied column. They
// never fall, and are valid until the next call.
func (s *Scanner) Bounds(i int64, n int) ([]int64, error) {
	if !s.hasBounds(i, i+int64(n)) {
		if err := s.decode(i, i+int64(n)); err != nil {
			s.bounds = s.bounds[:0]
			return nil, s.blame(err)
		}
	}
	return s.bounds[i-s.first:][:n+1], nil
}

// hasBounds reports whether the bounds from first to last have been decoded.
func (s *Scanner) hasBounds(first, last int64) bool {
	return s.first <= first && last < s.first+int64(len(s.bounds))
}

// decode makes bounds hold those from first to last, and keeps those of them that it has.
func (s *Scanner) decode(first, last int64) error {
	from, to := s.widen(first, last+1)
	old := s.bounds
	keptFrom, keptTo := max(from, s.first), min(to, s.first+int64(len(old)))
	s.bounds = slices.Grow(old[:0], int(to-from))[:to-from]
	if keptFrom < keptTo {
		copy(s.bounds[keptFrom-from:], old[keptFrom-s.first:keptTo-s.first])
	} else {
		keptFrom, keptTo = from, from
	}
	s.first = from
	if err := s.decodeRange(from, keptFrom); err != nil {
		return err
	}
	return s.decodeRange(keptTo, to)
}

// widen returns the bounds to decode, given those that are needed. After a jump that is few
// more. While the scanner moves on, either way, it grows to whole groups, which decode faster.
func (s *Scanner) widen(from, to int64) (int64, int64) {
	const group = eliasfano.GroupSize
	held := s.first + int64(len(s.bounds))
	movesOn := len(s.bounds) > 0 && from <= held+leastBounds && to >= s.first-leastBounds
	if !movesOn {
		s.decoded = 0
	}
	ahead := max(s.decoded, leastBounds)
	switch {
	case s.cache == nil || max(ahead, to-from) >= group/2:
		from, to = from/group*group, (to+group-1)/group*group
	case movesOn && from < s.first:
		from = min(from, to-ahead)
	default:
		to = max(to, from+ahead)
	}
	return max(from, 0), min(to, s.Count+1)
}

// decodeRange fills in the bounds from from up to to, and checks that they do not fall
// where they meet the others.
func (s *Scanner) decodeRange(from, to int64) error {
	for from < to {
		end := min(to, (from/eliasfano.GroupSize+1)*eliasfano.GroupSize)
		s.chooseSources()
		if err := s.directory.Decode(s.bounds[from-s.first:end-s.first], from); err != nil {
			return err
		}
		if s.fallsAt(from) || end == to && s.fallsAt(to) {
			return eliasfano.ErrImpossible
		}
		s.decoded += end - from
		from = end
	}
	return nil
}

// fallsAt reports whether bound i is below the one before, if the scanner has both.
func (s *Scanner) fallsAt(i int64) bool {
	return s.hasBounds(i-1, i) && s.bounds[i-s.first] < s.bounds[i-1-s.first]
}

// chooseSources has the directory read from the cache, or from windows of its own.
func (s *Scanner) chooseSources() {
	switch d := &s.directory; {
	case s.cache != nil && s.decoded < longScan:
		d.Use(s.cache)
	case d.Samples != eliasfano.Source(&s.arrays[0]):
		for k := range s.arrays {
			s.arrays[k].Reset(&s.Directory, s.readAhead)
		}
		d.Samples, d.Low, d.High, d.Lists = &s.arrays[0], &s.arrays[1], &s.arrays[2], &s.arrays[3]
	}
}

// Load fills b with up to n items from i on: as many as fit in size bytes, and at
// least one. They are valid until the next call.
func (s *Scanner) Load(b *Batch, i int64, n, size int) error { return s.load(b, i, n, size, false) }

// LoadBackward is Load for items that end with item i.
func (s *Scanner) LoadBackward(b *Batch, i int64, n, size int) error {
	return s.load(b, i+1-int64(n), n, size, true)
}

// load loads the first of the n items from i on, or going backward the last of them.
func (s *Scanner) load(b *Batch, i int64, n, size int, backward bool) (err error) {
	var bounds []int64
	if s.Width == Varied {
		bounds, err = s.Bounds(i, n)
		if err == nil && bounds[n]-bounds[0] > s.longest {
			err = s.checkLengths(bounds) // of all n, as callers count on what fits
		}
		if err != nil {
			return err
		}
	}
	offset := func(k int) int64 {
		if s.Width == Varied {
			return bounds[k]
		}
		return (i + int64(k)) * s.Width
	}

	from, to := 0, n
	switch {
	case offset(n)-offset(0) <= int64(size):
	case backward:
		from = sort.Search(n-1, func(k int) bool { return offset(n)-offset(k) <= int64(size) })
	default:
		to = 1 + sort.Search(n-1, func(k int) bool { return offset(k+2)-offset(0) > int64(size) })
	}
	length := offset(to) - offset(from)
	if err := s.Data.FitsInMemory(length); err != nil {
		return err
	}
	b.Len, b.Width = to-from, int(s.Width)
	if s.Width == Varied {
		b.Bounds = bounds[from : to+1]
	}
	b.Data, err = s.peek(offset(from), int(length), backward)
	return err
}

func (s *Scanner) checkLengths(bounds []int64) error {
	for k, end := range bounds[1:] {
		if end-bounds[k] > s.longest {
			return s.Data.Malformed(fmt.Errorf("a key of %d bytes, where the most is %d", end-bounds[k], s.longest))
		}
	}
	return nil
}

// Search returns the first item that is not before key, and whether it is key. The
// column is sorted, and the item is known to lie from lo to hi, and to be key only
// if it is below hi.
func (s *Scanner) Search(key []byte, lo, hi int64) (i int64, found bool, err error) {
	var b Batch
	for mean := s.Size/max(s.Count, 1) + 1; lo < hi; {
		from, n := lo, hi-lo
		if n*mean > searchBytes {
			from, n = lo+n/2, 1
		}
		if err := s.Load(&b, from, int(n), 2*searchBytes); err != nil {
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

// Item returns item i of a column whose items may be of any length. If it is too long for
// the window, it is read into long. It is valid until either is used again. backward says
// which way to read ahead.
func (s *Scanner) Item(i int64, backward bool, long *LongItem) ([]byte, error) {
	off, end := i*s.Width, (i+1)*s.Width
	if s.Width == Varied {
		if !s.hasBounds(i, i+1) {
			if _, err := s.Bounds(i, 1); err != nil {
				return nil, err
			}
		}
		off, end = s.bounds[i-s.first], s.bounds[i-s.first+1]
	}
	if s.holds(off, end) {
		return s.held[off-s.start : end-s.start : end-s.start], nil
	}
	if end-off > longestInWindow {
		return long.read(&s.Data, off, end-off)
	}
	item, err := s.peek(off, int(end-off), backward)
	return slices.Clip(item), err
}

func (s *Scanner) peek(off int64, n int, backward bool) ([]byte, error) {
	if backward {
		return s.peekBackward(off, n)
	}
	return s.Peek(off, n)
}
