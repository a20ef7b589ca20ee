package kafka

import (
	"math"
	"slices"
)

// A place is what a file's name and folder say about the batches in it.
type place struct {
	kind        Kind
	bootstrap   bool // it is bootstrap.checkpoint
	metadataLog bool // it is a segment of KRaft's metadata log, which has no gaps

	base    int64 // the segment's name: no batch ends below it; -1 if unknown
	next    int64 // the name of the segment after it; -1 if none is known
	floor   int64 // no batch starts at or below it
	ceiling int64 // no batch ends above it
	closed  bool  // no broker appends to the file

	// For a partition's last segment only:
	recoveryPoint int64   // the log has been synced up to here
	logEnds       []int64 // offsets at which the log has ended at one time or another, sorted
}

// nowhere is the place of a segment without a name.
func nowhere() place { return place{base: -1, next: -1, floor: -1, ceiling: math.MaxInt64} }

// active reports whether the file is a partition's last segment.
func (p *place) active() bool { return p.base >= 0 && !p.closed }

// holds reports whether the segment's name and the next allow an offset.
func (p *place) holds(offset int64) bool { return max(p.base, 0) <= offset && offset <= p.ceiling }

// fits reports whether the segment can have a batch with these offsets. Only the last is
// bound by the name, as a follower's log may start within a batch.
func (p *place) fits(first, last int64) bool {
	return p.floor < first && first <= last && p.holds(last)
}

// overflows reports whether an offset is out of the reach of the segment's indexes,
// which hold 32-bit differences from the name.
func (p *place) overflows(offset int64) bool { return p.base >= 0 && offset-p.base > math.MaxInt32 }

// mayEndAt reports whether the folder names an offset as the one after the file's last.
func (p *place) mayEndAt(offset int64) bool {
	_, ended := slices.BinarySearch(p.logEnds, offset)
	isNextName := p.next >= 0 && offset == p.next
	return ended || isNextName
}

// addLogEnd records an offset at which the log has ended.
func (p *place) addLogEnd(offset int64) {
	i, _ := slices.BinarySearch(p.logEnds, offset)
	p.logEnds = slices.Insert(slices.Clip(p.logEnds), i, offset)
}

// place returns what the folder says about one of its files.
func (d *folder) place(n fileName) place {
	p := nowhere()
	p.kind = n.kind
	p.closed = n.kind == Checkpoint || n.swap
	p.bootstrap = n.kind == Checkpoint && n.stem == "bootstrap"
	if n.offset < 0 {
		return p
	}
	p.metadataLog = d.partition == metadataPartition
	p.base = n.offset
	p.ceiling = n.offset + min(math.MaxInt32, math.MaxInt64-n.offset)

	later := d.segments[d.after(n.offset):]
	switch {
	case len(later) == 0:
		p.recoveryPoint = d.recoveryPoint()
		p.logEnds = d.snapshots
		p.addLogEnd(p.recoveryPoint)
	case n.swap: // it overlaps the segments that it is to replace, but never the active one
		p.ceiling = min(p.ceiling, later[len(later)-1]-1)
	default:
		// Old versions let a closed segment overflow its indexes (KAFKA-6264), and
		// newer ones split it without loss. So the next name alone is its ceiling.
		p.closed = true
		p.next = later[0]
		p.ceiling = p.next - 1
	}
	return p
}
