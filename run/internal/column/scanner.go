package column

import (
	"bytes"
	"fmt"
	"slices"
	"sort"

	"github.com/crc32c/crc32c/run/internal/eliasfano"
)

const (
	// A scan that has decoded this many groups of a directory in a row stops using
	// the cache, which it would fill with what no lookup wants.
	longScan = 16

	// Search reads this many bytes of keys at once, in place of probing single keys.
	searchBytes = 4 << 10
)

// A Scanner reads a column, fastest when it moves forward. It is for one goroutine.
type Scanner struct {
	*Column
	Window // on the items

	directory eliasfano.Reader
	arrays    [4]Window // on the four arrays of the directory
	bounds    []int64   // whole groups of the directory, decoded
	first     int64     // the item that bounds starts with
	decoded   int       // groups since the last jump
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
	if i < s.first || i+int64(n) >= s.first+int64(len(s.bounds)) {
		if err := s.decode(i, i+int64(n)); err != nil {
			s.bounds = s.bounds[:0]
			return nil, s.blame(err)
		}
	}
	return s.bounds[i-s.first:][:n+1], nil
}

// decode makes bounds hold those from first to last, and keeps those that it has.
func (s *Scanner) decode(first, last int64) error {
	first -= first % eliasfano.GroupSize
	if skip := first - s.first; len(s.bounds) > 0 && 0 <= skip && skip <= int64(len(s.bounds)) {
		s.bounds = s.bounds[:copy(s.bounds, s.bounds[skip:])]
	} else {
		s.bounds, s.decoded = s.bounds[:0], 0
	}
	for s.first = first; first+int64(len(s.bounds)) <= last; s.decoded++ {
		s.chooseSources()
		have := len(s.bounds)
		n := int(min(eliasfano.GroupSize, s.Count+1-first-int64(have)))
		s.bounds = slices.Grow(s.bounds, n)[:have+n]
		if err := s.directory.Decode(s.bounds[have:], first+int64(have)); err != nil {
			return err
		}
		if have > 0 && s.bounds[have] < s.bounds[have-1] {
			return eliasfano.ErrImpossible
		}
	}
	return nil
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
func (s *Scanner) Load(b *Batch, i int64, n, size int) (err error) {
	off, length := i*s.Width, int64(0)
	if s.Width != Varied {
		if int64(n)*s.Width > int64(size) {
			n = max(int(int64(size)/s.Width), 1)
		}
		length = int64(n) * s.Width
	} else {
		bounds, err := s.Bounds(i, n)
		if err != nil {
			return err
		}
		if off = bounds[0]; bounds[n]-off > s.longest {
			if err := s.checkLengths(bounds); err != nil { // of all n, as callers count on what fits
				return err
			}
		}
		if bounds[n]-off > int64(size) {
			n = max(sort.Search(n, func(k int) bool { return bounds[k+1]-off > int64(size) }), 1)
		}
		b.Bounds, length = bounds[:n+1], bounds[n]-off
	}
	if err := s.Data.FitsInMemory(length); err != nil {
		return err
	}
	b.Len, b.Width = n, int(s.Width)
	b.Data, err = s.Peek(off, int(length))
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

// Item returns item i of a column whose items may be of any length. It is valid until
// the next call.
func (s *Scanner) Item(i int64) ([]byte, error) {
	off, n := i*s.Width, s.Width
	if s.Width == Varied {
		bounds, err := s.Bounds(i, 1)
		if err != nil {
			return nil, err
		}
		off, n = bounds[0], bounds[1]-bounds[0]
	}
	if err := s.Data.FitsInMemory(n); err != nil {
		return nil, err
	}
	item, err := s.Peek(off, int(n))
	return slices.Clip(item), err
}
