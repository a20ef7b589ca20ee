package column

import "slices"

// Item returns item i of a column whose items may be of any length. If it is too long for
// the window, it is read into long. It is valid until either is used again.
func (s *Scanner) Item(i int64, long *LongItem) ([]byte, error) {
	if s.lacksBoundsOf(i) {
		if _, err := s.Bounds(i, 1); err != nil {
			return nil, err
		}
	}
	off, end := s.offset(i), s.offset(i+1)
	if s.holds(off, end) {
		return slices.Clip(s.held[off-s.start : end-s.start]), nil
	}
	if end-off > longestInWindow {
		return long.read(&s.Data, off, end-off)
	}
	item, err := s.peek(off, int(end-off))
	s.prefetchNextRead()
	return slices.Clip(item), err
}

func (s *Scanner) lacksBoundsOf(i int64) bool { return s.Width == Varied && !s.hasBounds(i, i+1) }

// prefetchNextRead hints at the bytes that the window will read next, while its reads are
// too short for the processor to see where they lead.
func (s *Scanner) prefetchNextRead() {
	n := 2 * s.step
	if n > mostPrefetch {
		return
	}
	off := s.end()
	if s.Backward {
		off = s.start - int64(n)
	}
	s.Data.Hints.Prefetch(off, n)
}

// PrefetchItem hints that item i, and a few that follow, are about to be read. It leaves
// any error for that read.
func (s *Scanner) PrefetchItem(i int64) {
	const following = 256 // bytes; three times as many made no seek faster
	if s.lacksBoundsOf(i) {
		if _, err := s.Bounds(i, 1); err != nil {
			return
		}
	}
	off, end := s.offset(i), s.offset(i+1)
	n := min(end-off+following, mostPrefetch)
	if s.Backward {
		off = max(end-n, 0)
	}
	s.Data.Hints.Prefetch(off, int(n))
}

// Held fills b with those of the items from from up to to that are in the window, and
// returns the number of the first. It reads nothing. The item that the scanner is on must be
// the first of that range, or the last if it moves backward.
func (s *Scanner) Held(b *Batch, from, to int64) (first int64) {
	if s.Width == 0 { // empty items need no window
		*b = Batch{Len: int(to - from)}
		return from
	}
	from, to = s.heldAmong(from, to)
	if from >= to {
		*b = Batch{}
		return from
	}
	*b = Batch{Data: s.held[s.offset(from)-s.start:], Len: int(to - from), Width: int(s.Width)}
	if s.Width == Varied {
		b.Bounds = s.bounds[from-s.firstBound : to-s.firstBound+1]
	}
	return from
}

// heldAmong cuts a range of items down to those that lie wholly in the window, and whose
// bounds are known.
func (s *Scanner) heldAmong(from, to int64) (int64, int64) {
	if s.Width != Varied {
		return max(from, (s.start+s.Width-1)/s.Width), min(to, s.end()/s.Width)
	}
	from, to = max(from, s.firstBound), min(to, s.boundsEnd()-1)
	if from >= to || s.holds(s.offset(from), s.offset(to)) {
		return from, to
	}
	// After a seek few items are held, and counting them is faster than a bisection.
	if s.Backward {
		first := to
		for first > from && s.holds(s.offset(first-1), s.offset(to)) {
			first--
		}
		return first, to
	}
	end := from
	for end < to && s.holds(s.offset(from), s.offset(end+1)) {
		end++
	}
	return from, end
}
