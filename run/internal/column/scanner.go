package column

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/crc32c/crc32c/run/internal/eliasfano"
)

const (
	// leastBounds is how many bounds are decoded at once, at least.
	leastBounds = 8

	// A scan that has decoded this many bounds in a row stops using the cache, which it
	// would fill with what no lookup wants.
	longScan = 16 * eliasfano.GroupSize

	// prefetchAfterItem is how many bytes are loaded beyond an item that a seek has found.
	prefetchAfterItem = 256

	// Search reads this many bytes of keys at once, in place of probing single keys.
	searchBytes       = 4 << 10
	remoteSearchBytes = 256 << 10
)

// A Scanner reads a column, fastest when it moves forward. It is for one goroutine.
type Scanner struct {
	*Column
	Window // on the items

	bounds  []int64 // part of the directory, decoded
	first   int64   // the item that bounds starts with
	decoded int64   // bounds since the last jump

	uncached *uncachedDirectory // made when it is first needed
}

// An uncachedDirectory reads a directory through a window on each of its four arrays.
type uncachedDirectory struct {
	eliasfano.Reader
	windows [4]Window
}

var idleDirectories = sync.Pool{New: func() any { return new(uncachedDirectory) }}

// Reset moves the scanner to another column.
func (s *Scanner) Reset(c *Column, readAhead ReadAhead) {
	s.Forget()
	s.Column, s.bounds = c, s.bounds[:0]
	s.Window.Reset(&c.Data, readAhead)
}

// Forget lets go of the column, so that an idle scanner does not keep a run in memory.
// The scanner must be Reset before it is used again.
func (s *Scanner) Forget() {
	if d := s.uncached; d != nil {
		for k := range d.windows {
			d.windows[k].Release()
		}
		idleDirectories.Put(d)
		s.uncached = nil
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

// decode makes bounds hold those from first to last. Whole groups that it has are kept.
func (s *Scanner) decode(first, last int64) error {
	from, to := s.widen(first, last+1)
	old := s.bounds
	keptFrom := nextGroup(max(from, s.first))
	keptTo := thisGroup(min(to, s.first+int64(len(old))))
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

// thisGroup rounds i down to the start of a group, and nextGroup rounds it up.
func thisGroup(i int64) int64 { return i &^ (eliasfano.GroupSize - 1) }
func nextGroup(i int64) int64 { return thisGroup(i + eliasfano.GroupSize - 1) }

// widen returns the bounds to decode, given those that are needed. After a jump that is few
// more. While the scanner moves on, either way, it grows to whole groups, which decode faster.
func (s *Scanner) widen(from, to int64) (int64, int64) {
	held := s.first + int64(len(s.bounds))
	movesOn := len(s.bounds) > 0 && from <= held+leastBounds && to >= s.first-leastBounds
	if !movesOn {
		s.decoded = 0
	}
	ahead := max(2*s.decoded, leastBounds)
	worthGroups := max(ahead, to-from) >= eliasfano.GroupSize/2 || eliasfano.GroupsAreCheap()
	switch {
	case worthGroups || s.cache == nil: // only a whole group is checked for spare bits
		from, to = thisGroup(from), nextGroup(to)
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
		end := min(to, nextGroup(from+1))
		if err := s.directory().Decode(s.bounds[from-s.first:end-s.first], from); err != nil {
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

// directory returns the reader to decode with.
func (s *Scanner) directory() *eliasfano.Reader {
	if s.cache != nil && s.decoded < longScan {
		return &s.cached
	}
	if s.uncached == nil {
		d := idleDirectories.Get().(*uncachedDirectory)
		for k := range d.windows {
			d.windows[k].Reset(&s.Directory, s.readAhead)
		}
		d.Reader = s.cached
		d.Samples, d.Low, d.High, d.Lists = &d.windows[0], &d.windows[1], &d.windows[2], &d.windows[3]
		s.uncached = d
	}
	return &s.uncached.Reader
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
	atOnce := searchBytes
	if s.Data.Remote {
		atOnce = remoteSearchBytes
	}
	meanLength := s.Size/max(s.Count, 1) + 1
	for lo < hi {
		from, n := lo, hi-lo
		if n*meanLength > int64(atOnce) {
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
	s.prefetchNextRead(backward)
	return slices.Clip(item), err
}

// prefetchNextRead hints at the bytes that the window will read next, while its reads are
// too short for the processor to see where they lead.
func (s *Scanner) prefetchNextRead(backward bool) {
	n := 2 * s.step
	switch {
	case n > mostPrefetch:
	case backward:
		s.Data.Hints.Prefetch(s.start-int64(n), n)
	default:
		s.Data.Hints.Prefetch(s.end(), n)
	}
}

// Held fills b with those of the items from from up to to that are in the window, and
// returns which they are. It reads nothing.
func (s *Scanner) Held(b *Batch, from, to int64) (int64, int64) {
	switch s.Width {
	case Varied:
		from, to = max(from, s.first), min(to, s.first+int64(len(s.bounds))-1)
		if from >= to {
			return 0, 0
		}
		bounds := s.bounds[from-s.first : to-s.first+1]
		if bounds[0] < s.start {
			before, _ := slices.BinarySearch(bounds, s.start)
			bounds, from = bounds[before:], from+int64(before)
		}
		if n := len(bounds); n > 0 && bounds[n-1] > s.end() {
			within, _ := slices.BinarySearch(bounds, s.end()+1)
			bounds = bounds[:within]
		}
		to = from + int64(len(bounds)) - 1
		if from >= to {
			return 0, 0
		}
		*b = Batch{Data: s.held[bounds[0]-s.start:], Len: int(to - from), Width: Varied, Bounds: bounds}
	case 0:
		*b = Batch{Len: int(to - from)}
	default:
		from, to = max(from, (s.start+s.Width-1)/s.Width), min(to, s.end()/s.Width)
		if from >= to {
			return 0, 0
		}
		*b = Batch{Data: s.held[from*s.Width-s.start:], Len: int(to - from), Width: int(s.Width)}
	}
	return from, to
}

// PrefetchItems hints that item i, and a few that follow, are about to be read. It leaves
// any error for that read.
func (s *Scanner) PrefetchItems(i int64, backward bool) {
	off, end := i*s.Width, (i+1)*s.Width
	if s.Width == Varied {
		bounds, err := s.Bounds(i, 1)
		if err != nil {
			return
		}
		off, end = bounds[0], bounds[1]
	}
	n := min(end-off+prefetchAfterItem, mostPrefetch)
	if backward {
		off = max(end-n, 0)
	}
	s.Data.Hints.Prefetch(off, int(n))
}

func (s *Scanner) peek(off int64, n int, backward bool) ([]byte, error) {
	if backward {
		return s.peekBackward(off, n)
	}
	return s.Peek(off, n)
}
