package kafka

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// No CRC covers an offset or a position. So a batch with a right CRC may still be wrong:
// a bit of its offset has flipped, its page was written to the wrong place, or it is
// the value of a record. A chain is kept unless one of these rules drops it:
//
//  1. The segment cannot hold its offsets, or it repeats the end of the chain before it (addBatch).
//  2. It lies within a record of a damaged batch (dropValues).
//  3. It is one batch beside damage, and nothing bears out its offset (dropDoubtful).
//  4. It is the segment's last batch, and its offset was raised (dropRaisedEnd).
//  5. Its offsets contradict those of other chains, which the index bears out or which have
//     more batches (dropContradictions).
//  6. Its final batch may have its offset from one write and its records from another.
//     This drops that batch alone (findSplices).

// mostExtents bounds the judge's memory. When it holds so many, it settles the first half.
const mostExtents = 1 << 14

// A judge gives each extent of a segment its verdict, and enters it in the ledger.
type judge struct {
	place  *place
	index  index // the segment's .index
	ledger *ledger

	// extents are adjacent. Those from unsettled on await their verdicts. One before
	// that stays, as the neighbour of the next.
	extents   []extent
	unsettled int

	earlier extent // the chain before the one that is growing
}

// addBatch takes the next batch, whose CRC is right.
func (j *judge) addBatch(h *header) {
	verdict := kept
	if !j.place.fits(h.Offset, h.LastOffset) {
		verdict = misfit
	}

	chain := j.latest()
	continuesChain := chain != nil && chain.verdict == verdict && h.Offset == chain.last+1
	if continuesChain {
		chain.append(h)
	} else {
		chain = j.add(chainOf(h))
		chain.verdict = verdict
	}

	// The same offset with the same CRC is the same batch. So if a chain starts within
	// the one before and reaches its final batch, it has only repeated that one's end.
	endsAsEarlier := j.earlier.batches > 0 && h.Offset == j.earlier.final.Offset && h.crc == j.earlier.final.crc
	if endsAsEarlier && chain.first > j.earlier.first && verdict == kept {
		chain.verdict = repeated
	}
}

// addFault takes the next fault.
func (j *judge) addFault(f *extent) { j.add(*f) }

func (j *judge) add(e extent) *extent {
	if latest := j.latest(); latest != nil && latest.verdict == kept {
		j.earlier = *latest
	}
	if len(j.extents) == mostExtents {
		j.settleFirstHalf()
	}
	j.extents = append(j.extents, e)
	return j.latest()
}

func (j *judge) latest() *extent { return j.at(len(j.extents) - 1) }

// at returns extent i, or nil if there is none.
func (j *judge) at(i int) *extent {
	if i < 0 || i >= len(j.extents) {
		return nil
	}
	return &j.extents[i]
}

// finish settles all that is left at the segment's end.
func (j *judge) finish() {
	j.dropValues()
	j.dropDoubtful()
	j.dropRaisedEnd()
	j.dropContradictions()
	j.enterFirst(len(j.extents))
}

// settleFirstHalf makes room. The second half is judged again, when more of what
// follows it is known.
func (j *judge) settleFirstHalf() {
	const half = mostExtents / 2
	j.dropValues()
	j.dropDoubtful()
	j.dropContradictions()
	j.enterFirst(half)

	j.extents = slices.Delete(j.extents, 0, half-1)
	j.unsettled = 1
	for i := j.unsettled; i < len(j.extents); i++ {
		if e := &j.extents[i]; !e.verdict.stands() {
			e.verdict = kept
		}
	}
}

// enterFirst enters the first n extents in the ledger.
func (j *judge) enterFirst(n int) {
	spliced := j.findSplices()
	for i := j.unsettled; i < n; i++ {
		if spliced[i] {
			j.ledger.enterWithoutFinal(j.extents[i])
		} else {
			j.ledger.enter(&j.extents[i])
		}
	}
}

// dropValues drops all that the search has found within the records of a damaged batch.
func (j *judge) dropValues() {
	for i := range j.extents {
		f := &j.extents[i]
		if f.verdict != fault {
			continue
		}
		valuesEnd := f.end
		if j.lengthIsBorneOut(i) {
			valuesEnd = f.claimedEnd()
			f.err = ErrChecksum
			f.batches = 1
			f.records = f.final.Records
		} else if last := j.lastChainAfter(i); j.isWholeValue(f, last) {
			valuesEnd = j.extents[last].end
		}
		for k := i + 1; k < len(j.extents) && j.extents[k].end <= valuesEnd; k++ {
			j.extents[k].verdict = inValue
		}
	}
}

// lengthIsBorneOut reports whether the batches that were found within the claim of fault i
// are its own bytes. That is so if the claim ends just where another fault does. Were they
// the segment's batches, they would reach that point, or continue the fault's offsets.
func (j *judge) lengthIsBorneOut(i int) bool {
	f := &j.extents[i]
	if !f.hasHeader() || f.claimedEnd() <= f.end {
		return false
	}
	last, found := slices.BinarySearchFunc(j.extents, f.claimedEnd(), func(e extent, position int64) int {
		return cmp.Compare(e.end, position)
	})
	return found && !j.extents[last].isChain() && !j.startsAt(i+1, j.extents[i+1].first)
}

// lastChainAfter returns the index of the last extent before the next fault after extent i.
func (j *judge) lastChainAfter(i int) int {
	for i+1 < len(j.extents) && j.extents[i+1].isChain() {
		i++
	}
	return i
}

// isWholeValue reports whether the chains from the end of a fault up to extent last have
// their length before them, as a record's value has. Damage can end with those bytes by
// chance, but no value leads up to the offset that follows it.
func (j *judge) isWholeValue(f *extent, last int) bool {
	size := j.extents[last].end - f.end
	var buffer [binary.MaxVarintLen64]byte
	hasLength := size > 0 && bytes.HasSuffix(f.lastBytes[:], binary.AppendVarint(buffer[:0], size))
	return hasLength && !j.endsBelow(last, j.extents[last].last+1)
}

// dropDoubtful drops each single batch beside damage whose offset nothing bears out.
// The batches of a longer chain bear out each other.
func (j *judge) dropDoubtful() {
	for i := j.unsettled; i < len(j.extents); i++ {
		e := &j.extents[i]
		if e.verdict != kept || e.batches > 1 || j.isBorneOut(i) {
			continue
		}
		before := j.at(i - 1)
		after := j.at(i + 1)
		risesTo := j.rises(before, e)
		risesFrom := j.rises(e, after)
		switch {
		case risesTo && risesFrom:
			// It lies between two headers as any batch of a compacted log does.
		case isDamage(before) || isDamage(after):
			e.verdict = doubtful
		case before != nil && !risesTo, after != nil && !risesFrom:
			e.verdict = outOfOrder // offsets fall here, which is damage too
		}
	}
}

// isDamage reports whether e is there, and is lost whatever the offsets around it are.
func isDamage(e *extent) bool { return e != nil && e.verdict.stands() }

// rises reports whether a and b are there, and are adjacent batches whose offsets rise
// and fit the segment. Their CRCs may be wrong.
func (j *judge) rises(a, b *extent) bool {
	if !a.hasHeader() || !b.hasHeader() {
		return false
	}
	bothFit := j.place.fits(a.first, a.last) && j.place.fits(b.first, b.last)
	return bothFit && a.claimedEnd() == b.start && a.last < b.first
}

// isBorneOut reports whether anything outside extent i agrees exactly with its offsets.
// A neighbour whose own offset is damaged still says how many offsets it takes up.
func (j *judge) isBorneOut(i int) bool {
	e := &j.extents[i]
	indexed, listed := j.index.offsetWithin(e.start, e.end)
	byIndex := listed && indexed == e.last
	byNeighbour := j.startsAt(i, e.first) || j.endsBelow(i, e.last+1)

	before := j.at(i - 1)
	after := j.at(i + 1)
	acrossBefore := isOneBatch(before) && j.startsAt(i-1, e.first-before.offsets())
	acrossAfter := isOneBatch(after) && j.endsBelow(i+1, e.last+1+after.offsets())
	byCount := acrossBefore || acrossAfter

	return byIndex || byNeighbour || byCount
}

// isOneBatch reports whether e is there, and is a chain of one batch.
func isOneBatch(e *extent) bool { return e != nil && e.isChain() && e.batches == 1 }

// startsAt reports whether extent i should start with this offset, as the header before
// it says, or at the segment's start its name. A length that is too short leaves more
// faults between a header and the next batch.
func (j *judge) startsAt(i int, offset int64) bool {
	if j.extents[i].start == 0 {
		return offset == max(j.place.base, 0)
	}
	for k := i - 1; k >= 0; k-- {
		before := &j.extents[k]
		if before.last >= 0 && before.last+1 == offset {
			return true
		}
		if before.isChain() || k == 0 || j.extents[k-1].isChain() {
			break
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

// dropRaisedEnd judges the segment's last batch, if it follows a kept one with a gap.
func (j *judge) dropRaisedEnd() {
	i := len(j.extents) - 1
	e := j.at(i)
	if !isOneBatch(e) || e.verdict != kept {
		return
	}
	gap := Range{j.place.base, e.first}
	if before := j.at(i - 1); before != nil {
		if before.verdict != kept {
			return
		}
		gap.Start = before.last + 1
	}
	e.verdict, j.ledger.gap = judgeLastBatch(j.place, gap, e.last, e.final.Magic)
}

// judgeLastBatch returns the verdict on a segment's last batch, and the gap before it if
// that is to be noted. No later batch can show that its offset is too high. But it may be
// the only one out of the indexes' reach. Or the log may be known to have ended just where
// the batch would without the gap.
func judgeLastBatch(at *place, gap Range, last int64, magic int8) (v verdict, noted Range) {
	switch {
	case gap.Len() == 0:
	case at.overflows(last) && !at.overflows(gap.Start-1):
		return misfit, Range{}
	case !at.active() || at.mayEndAt(last+1):
	case at.mayEndAt(last + 1 - gap.Len()):
		return outOfOrder, Range{}
	case magic == 2: // an older message, if compressed, has only its last offset
		return kept, gap
	}
	return kept, Range{}
}

// dropContradictions makes the offsets of the kept chains rise. It keeps those that the
// index shows to be in their place, and beyond that as many batches as it can: a misplaced
// write is a few pages in a long log. A chain stands or falls as a whole, as its batches
// were written together.
func (j *judge) dropContradictions() {
	var candidates []candidate
	for i := j.unsettled; i < len(j.extents); i++ {
		e := &j.extents[i]
		if e.verdict != kept {
			continue
		}
		e.verdict = outOfOrder
		if e.first > j.ledger.report.LastOffset { // which is settled
			candidates = append(candidates, candidate{e, j.worth(e)})
		}
	}
	for _, c := range bestRising(candidates) {
		c.verdict = kept
	}
}

// worth ranks a chain above any number of others if the index has one of its offsets at
// one of its positions. That says too little of a single batch, whose offset may be a
// little off.
func (j *judge) worth(e *extent) int64 {
	const moreThanAllBatches = 1 << 32
	indexed, listed := j.index.offsetWithin(e.start, e.end)
	inPlace := listed && e.first <= indexed && indexed <= e.last
	if inPlace && e.batches > 1 {
		return moreThanAllBatches + e.batches
	}
	return e.batches
}

// sectorSize is the unit in which a disk loses or misplaces bytes.
const sectorSize = 512

// findSplices marks each kept chain whose final batch may be a foreign one under a true
// offset. That needs a misplaced sector that starts between the batch's first byte and
// its CRC. The sector then goes on with another foreign header.
func (j *judge) findSplices() []bool {
	spliced := make([]bool, len(j.extents))
	nextKept := int64(math.MaxInt64) // the first offset of the next chain that is kept
	for i := len(j.extents) - 1; i >= j.unsettled; i-- {
		e := &j.extents[i]
		if e.verdict != kept {
			continue
		}
		toNextSector := sectorSize - e.final.Position%sectorSize
		spliced[i] = toNextSector <= crcAt && j.isForeign(i+1, e.last, nextKept)
		nextKept = e.first
	}
	return spliced
}

// isForeign reports whether extent i starts with a header from elsewhere: one that does
// not belong between the two given offsets. One good batch between two that are kept
// is not that, but has a damaged offset.
func (j *judge) isForeign(i int, below, above int64) bool {
	e := j.at(i)
	if !e.hasHeader() || e.verdict == kept {
		return false
	}
	belongs := below < e.first && e.first < above && j.place.fits(e.first, e.first)
	after := j.at(i + 1)
	endsTheDamage := after == nil || after.verdict == kept
	isAlone := isOneBatch(e) && endsTheDamage
	return !belongs && !isAlone
}
