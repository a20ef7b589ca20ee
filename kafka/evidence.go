package kafka

// These ask what the rest of a segment says about the offsets of an extent.

// isBorneOut reports whether anything outside extent i agrees exactly with its offsets.
// A neighbour whose own offset is damaged still says how many offsets it takes up.
func (j *judge) isBorneOut(i int) bool {
	e := &j.extents[i]
	byNeighbour := j.startsAt(i, e.first) || j.endsBelow(i, e.last+1)

	before := j.at(i - 1)
	after := j.at(i + 1)
	acrossBefore := isOneBatch(before) && j.startsAt(i-1, e.first-before.offsets())
	acrossAfter := isOneBatch(after) && j.endsBelow(i+1, e.last+1+after.offsets())
	byCount := acrossBefore || acrossAfter

	return e.indexed || byNeighbour || byCount
}

// isOneBatch reports whether e is there, and is a chain of one batch.
func isOneBatch(e *extent) bool { return e != nil && e.isChain() && e.batches == 1 }

// startsAt reports whether extent i should start with this offset, as the header before
// it says, or at the segment's start its name. Any of several faults in a row will do, as
// a length that is too short leaves a second fault before the next batch.
func (j *judge) startsAt(i int, offset int64) bool {
	if j.extents[i].start == 0 {
		return offset == max(j.place.base, 0)
	}
	if before := j.at(i - 1); before != nil && before.isChain() {
		return before.leadsUpTo(offset)
	}
	for k := i - 1; k >= 0 && !j.extents[k].isChain(); k-- {
		if j.extents[k].leadsUpTo(offset) {
			return true
		}
	}
	return false
}

// endsBelow reports whether extent i should end just below this offset, as the header
// after it says. Where no batch follows, the folder may say so.
func (j *judge) endsBelow(i int, offset int64) bool {
	after := j.at(i + 1)
	if after != nil && after.first == offset {
		return true
	}
	batchFollows := after != nil && after.isChain()
	return !batchFollows && j.place.mayEndAt(offset)
}

// rises reports whether a and b are there, and are adjacent batches whose offsets rise
// and fit the segment. Their CRCs may be wrong.
func (j *judge) rises(a, b *extent) bool {
	if !a.hasHeader() || !b.hasHeader() {
		return false
	}
	bothFit := j.place.fits(a.first, a.last) && j.place.fits(b.first, b.last)
	return bothFit && a.claimedEnd() == b.start && a.last < b.first
}
