package kafka

import (
	"math"
	"sort"
)

// An indexCheck holds a segment's .index and .timeindex to its batches as they go by.
// A copy goes on by itself, and the zero value has no entries.
type indexCheck struct {
	offsets, times index

	// A batch need not be visited if it ends at or before the one and below the other.
	nextPosition, nextOffset int64
}

// pending reports whether there is a next entry to check.
func (x *index) pending() bool { return x.mismatch == nil && x.next*x.entrySize < len(x.entries) }

// seek goes to the first entries after a batch with this end and last offset.
func (c *indexCheck) seek(end, lastOffset int64) {
	offsets := &c.offsets
	times := &c.times
	offsets.next = offsets.firstFrom(end)
	times.next = sort.Search(times.len(), func(i int) bool { return times.timeOffset(i) > lastOffset })
	c.lookAhead()
}

func (c *indexCheck) lookAhead() {
	c.nextPosition = math.MaxInt64
	if c.offsets.pending() {
		c.nextPosition = c.offsets.position(c.offsets.next)
	}
	c.nextOffset = math.MaxInt64
	if c.times.pending() {
		c.nextOffset = c.times.timeOffset(c.times.next)
	}
}

// visit checks the entries up to the end of a batch. The batch before it ends with previousOffset.
func (c *indexCheck) visit(h *header, previousOffset int64) {
	if c.nextPosition >= h.end() && c.nextOffset > h.LastOffset {
		return
	}
	c.offsets.visitOffsets(h, previousOffset)
	c.times.visitTimes(h)
	c.lookAhead()
}

// visitOffsets is visit for an .index.
//
// Which offset an entry has depends on Kafka's version: the first or the last of one
// append, which may hold several batches. A look-up is right as long as no batch
// before the entry's position reaches its offset.
func (x *index) visitOffsets(h *header, previousOffset int64) {
	for ; x.pending() && x.position(x.next) < h.end(); x.next++ {
		i := x.next
		switch {
		case x.position(i) != h.Position:
			x.failInsideBatch()
		case i > 0 && x.offset(i-1) > previousOffset:
			x.mismatch = x.badEntry(i-1, "offset %d lies past the next entry's position", x.offset(i-1))
		case x.offset(i) <= previousOffset:
			x.mismatch = x.badEntry(i, "offset %d points past its batch, to byte %d of the segment", x.offset(i), h.Position)
		}
	}
}

func (x *index) failInsideBatch() {
	i := x.next
	x.mismatch = x.badEntry(i, "offset %d points into a batch, at byte %d of the segment", x.offset(i), x.position(i))
}

// visitTimes is visit for a .timeindex.
func (x *index) visitTimes(h *header) {
	for ; x.pending() && x.timeOffset(x.next) <= h.LastOffset; x.next++ {
		i := x.next
		if h.timestamp >= 0 && x.timestamp(i) != h.timestamp {
			const format = "offset %d has the timestamp %d, but its batch has %d"
			x.mismatch = x.badEntry(i, format, x.timeOffset(i), x.timestamp(i), h.timestamp)
		}
	}
}

// leapTo takes over from a check that started where c stands.
func (c *indexCheck) leapTo(later *indexCheck) {
	if c.offsets.mismatch == nil {
		c.offsets = later.offsets
	}
	if c.times.mismatch == nil {
		c.times = later.times
	}
	c.lookAhead()
}

// finish fails the entries that are left at the segment's end. They may be right, and
// the only sign that the segment was cut between two batches.
func (c *indexCheck) finish(end, lastOffset int64) {
	const doubt = " (if the index is right, the segment has lost its last records)"

	x := &c.offsets
	final := x.len() - 1
	switch {
	case x.pending() && x.position(x.next) < end:
		x.failInsideBatch()
	case x.pending():
		const format = "offset %d points past the segment's end, to byte %d" + doubt
		x.mismatch = x.badEntry(x.next, format, x.offset(x.next), x.position(x.next))
	case x.mismatch == nil && final >= 0 && x.offset(final) > lastOffset:
		x.mismatch = x.badEntry(final, "offset %d is past the segment's end"+doubt, x.offset(final))
	}

	x = &c.times
	if x.pending() {
		x.mismatch = x.badEntry(x.next, "offset %d is past the segment's end"+doubt, x.timeOffset(x.next))
	}
}
