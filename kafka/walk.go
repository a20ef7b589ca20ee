package kafka

import "errors"

// A walker goes through a segment from its start, and hands the judge each batch
// with a right CRC and each fault. It decides nothing about offsets.
//
// A header's claim is the bytes that its length says are its batch.
//
// The time is linear in the segment's size, whatever the bytes. The walker only moves
// forward, and searches each position once. It reads a claim in full only if no bad batch
// has claimed its start. Any other costs a fixed amount of work, by way of rangeCRCs.
type walker struct {
	window
	judge   judge
	indexes indexCheck
	ends    checkpointEnds

	badClaimEnd int64 // of the latest bad batch that was read in full

	ranges rangeCRCs
	aside  window // for a look at the end of a claim
}

// An ending is where and how the whole batches of a file end.
type ending struct {
	how      End
	position int64
	size     int64 // of the file
}

// walk checks the segment batch by batch.
func (s *segment) walk(bytes *source) outcome {
	l := s.newLedger()
	w := &walker{
		window:  newWindow(bytes, windowSize),
		judge:   newJudge(s, l),
		indexes: s.indexes,
		ranges:  rangeCRCs{source: bytes},
		aside:   newWindow(bytes, smallWindowSize),
	}
	defer w.release()
	defer w.aside.release()
	defer w.ranges.release()
	w.indexes.seek(0, -1)

	end := w.walkToEnd()
	if w.err != nil {
		return failure(w.err)
	}
	w.judge.finish()
	if s.place.kind == Checkpoint {
		l.checkpoint = &w.ends
	}
	return l.finish(end, w.indexes)
}

func (w *walker) walkToEnd() ending {
	var h header
	var position int64
	previousOffset := int64(-1)
	for {
		w.forgetBefore(position)
		err := w.readBatch(&h, position)
		if err != nil {
			next, end := w.passOver(&h, err)
			if end != nil {
				return *end
			}
			position = next
			continue
		}

		w.indexes.visit(&h, previousOffset)
		w.judge.addBatch(&h)
		position = h.end()
		previousOffset = h.LastOffset
	}
}

// readBatch reads the header at position into h, and returns nil if the batch is whole
// and has a right CRC.
func (w *walker) readBatch(h *header, position int64) error {
	if err := w.header(h, position); err != nil {
		return err
	}
	if h.end() > w.size {
		return ErrPartial
	}
	if w.judge.place.kind == Checkpoint {
		w.ends.visit(w.from(position, controlSize), position)
	}
	if position < w.badClaimEnd {
		return w.verifyClaim(h)
	}
	err := w.verify(h)
	if err != nil {
		w.badClaimEnd = h.end()
	}
	return err
}

// passOver deals with a position that has no good batch, for the reason err. It returns
// the position at which to go on, or else the segment's ending.
func (w *walker) passOver(bad *header, err error) (next int64, end *ending) {
	f := w.startFault(bad, err)

	searchFrom := bad.Position + 1
	if !f.hasHeader() {
		nonZero, more := w.skipZeros(bad.Position)
		if how, mayEnd := classifyTail(nonZero-bad.Position, more); mayEnd {
			return 0, &ending{how, bad.Position, w.size}
		}
		// A length is never 0, so the next one cannot end before nonZero.
		searchFrom = max(searchFrom, nonZero-lengthEnd)
	}
	w.learnSize()

	// If the whole claim is there, the next batch starts at its end at the latest.
	// The very next offset there bears out the length, so all within is the batch's own.
	whole := errors.Is(err, ErrChecksum)
	searchTo := w.size
	if whole {
		searchTo = bad.end()
	}
	found := false
	if !whole || !w.hasOffsetAt(bad.end(), bad.LastOffset+1) {
		next, found = w.findBatch(searchFrom, searchTo)
	}

	switch {
	case found && f.hasHeader():
		f.err = ErrLength // it claims a batch that follows
	case found: // after bytes that are no header
	case whole: // its length was right, as far as anything shows
		next = bad.end()
		f.batches = 1
		f.records = bad.Records
	case errors.Is(err, ErrPartial):
		next = w.size
		end = &ending{Partial, bad.Position, w.size}
	default:
		next = w.size
		end = &ending{Damaged, bad.Position, w.size}
	}
	w.endFault(&f, next)
	return next, end
}

// startFault returns the fault that starts with bad. Its offsets are read even if the
// rest of its header is impossible, as they may bear out those of its neighbours.
func (w *walker) startFault(bad *header, err error) extent {
	f := extent{start: bad.Position, first: -1, last: -1, verdict: fault, final: *bad, err: err}
	var p [headerSize]byte
	n := copy(p[:], w.from(bad.Position, headerSize))
	if n < lengthAt || countZeros(p[:]) >= lengthEnd {
		return f
	}
	f.first = int64At(p[:], offsetAt)
	f.last = f.first
	if p[magicAt] >= 2 {
		f.last += int32At(p[:], deltaAt)
	}
	return f
}

// endFault hands the judge a fault that reaches to the position end.
func (w *walker) endFault(f *extent, end int64) {
	f.end = end
	n := int(min(f.end-f.start, int64(len(f.lastBytes))))
	copy(f.lastBytes[len(f.lastBytes)-n:], w.peek(end-int64(n), n))
	w.judge.add(*f)
}

// hasOffsetAt reports whether the bytes at position spell the given offset.
func (w *walker) hasOffsetAt(position, offset int64) bool {
	p := w.peek(position, lengthAt)
	return len(p) >= lengthAt && int64At(p, offsetAt) == offset
}

// peek returns at least so many bytes from position on, and leaves the walker's own window where it is.
func (w *walker) peek(position int64, least int) []byte {
	if p := w.held(position); len(p) >= least {
		return p
	}
	return w.aside.from(position, least)
}
