package column

import (
	"slices"
	"sync"

	"github.com/crc32c/crc32c/run/internal/eliasfano"
)

const (
	// leastBounds is the fewest bounds that are decoded at once.
	leastBounds = 8

	// A scan that has decoded this many bounds in a row stops using the cache, which it
	// would fill with what no lookup wants.
	longScan = 16 * eliasfano.GroupSize
)

// Bounds returns the n+1 bounds of the n items from i on, in a Varied column. They
// never fall, and are valid until the next call.
func (s *Scanner) Bounds(i int64, n int) ([]int64, error) {
	if !s.hasBounds(i, i+int64(n)) {
		if err := s.decode(i, i+int64(n)+1); err != nil {
			s.bounds = s.bounds[:0]
			return nil, s.blame(err)
		}
	}
	return s.bounds[i-s.firstBound:][:n+1], nil
}

// boundsEnd returns the number of the bound after those that have been decoded.
func (s *Scanner) boundsEnd() int64 { return s.firstBound + int64(len(s.bounds)) }

// hasBounds reports whether the bounds from first to last have been decoded.
func (s *Scanner) hasBounds(first, last int64) bool {
	return s.firstBound <= first && last < s.boundsEnd()
}

// offset returns where item i starts. In a Varied column, that bound must have been decoded.
func (s *Scanner) offset(i int64) int64 {
	if s.Width == Varied {
		return s.bounds[i-s.firstBound]
	}
	return i * s.Width
}

// decode gives the scanner the bounds from from up to to. It keeps the whole groups among
// those that it has already.
func (s *Scanner) decode(from, to int64) error {
	from, to = s.widen(from, to)
	keptFrom := roundUpToGroup(max(from, s.firstBound))
	keptTo := roundDownToGroup(min(to, s.boundsEnd()))
	old := s.bounds
	s.bounds = slices.Grow(old[:0], int(to-from))[:to-from]
	if keptFrom < keptTo {
		copy(s.bounds[keptFrom-from:], old[keptFrom-s.firstBound:keptTo-s.firstBound])
	} else {
		keptFrom, keptTo = from, from
	}
	s.firstBound = from
	if err := s.decodeRange(from, keptFrom); err != nil {
		return err
	}
	if err := s.decodeRange(keptTo, to); err != nil {
		return err
	}
	for i := roundUpToGroup(from + 1); i < to; i += eliasfano.GroupSize {
		if s.offset(i) < s.offset(i-1) { // decoding checks only within a group
			return eliasfano.ErrImpossible
		}
	}
	return nil
}

func roundDownToGroup(i int64) int64 { return i &^ (eliasfano.GroupSize - 1) }
func roundUpToGroup(i int64) int64   { return roundDownToGroup(i + eliasfano.GroupSize - 1) }

// widen returns the bounds to decode, given those that are needed. After a jump that is few
// more. While the scanner moves on, it grows to whole groups, which take less time a bound.
func (s *Scanner) widen(from, to int64) (int64, int64) {
	jumped := len(s.bounds) == 0 || from > s.boundsEnd()+leastBounds || to < s.firstBound-leastBounds
	if jumped {
		s.decoded = 0
	}
	count := max(to-from, 2*s.decoded, leastBounds)
	worthGroups := count >= eliasfano.GroupSize/2 || eliasfano.GroupsAreCheap()
	inPass := s.cache == nil // which is to see spare bits, as only a whole group shows them
	switch {
	case worthGroups || inPass:
		from = roundDownToGroup(from)
		to = roundUpToGroup(to)
	case s.Backward:
		from = to - count
	default:
		to = from + count
	}
	return max(from, 0), min(to, s.Count+1)
}

// decodeRange fills in the bounds from from up to to, a group at a time.
func (s *Scanner) decodeRange(from, to int64) error {
	for from < to {
		end := min(to, roundUpToGroup(from+1))
		if err := s.directory().Decode(s.bounds[from-s.firstBound:end-s.firstBound], from); err != nil {
			return err
		}
		s.decoded += end - from
		from = end
	}
	return nil
}

// An uncachedDirectory reads a directory through a window on each of its four arrays.
type uncachedDirectory struct {
	eliasfano.Reader
	windows [4]Window
}

var idleDirectories = sync.Pool{New: func() any { return new(uncachedDirectory) }}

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
		d.Reader = eliasfano.Reader{
			Shape: s.cached.Shape, Size: s.cached.Size,
			Samples: &d.windows[0], Low: &d.windows[1], High: &d.windows[2], Lists: &d.windows[3],
		}
		s.uncached = d
	}
	return &s.uncached.Reader
}

func (s *Scanner) releaseDirectory() {
	if s.uncached == nil {
		return
	}
	for k := range s.uncached.windows {
		s.uncached.windows[k].Release()
	}
	idleDirectories.Put(s.uncached)
	s.uncached = nil
}
