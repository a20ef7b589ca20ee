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
//  1. The segment cannot hold its offsets (place.fits), or it repeats the end of the
//     chain before it (repeatsEnd).
//  2. It lies within a record of a damaged batch (dropValues).
//  3. It is one batch beside damage, and nothing bears out its offset (dropDoubtful).
//  4. It is the segment's last batch, and its offset was raised (dropRaisedEnd).
//  5. Its offsets contradict those of a chain that is at least as well shown to be in
//     its place (contradictions.go).
//  6. Its final batch may have its offset from one write and its records from another.
//     This drops that batch alone (findSplices).

// repeatsEnd reports whether a chain starts within an earlier one, and has reached that
// one's final batch. The same offset with the same CRC is the same batch. If both start
// with the same offset either may be the copy, unless the earlier starts the file.
func repeatsEnd(chain, earlier *extent) bool {
	if earlier.batches == 0 || chain.final.Offset != earlier.final.Offset || chain.final.crc != earlier.final.crc {
		return false
	}
	repeatsFile := chain.first == earlier.first && earlier.start == 0
	return chain.first > earlier.first || repeatsFile
}

// dropValues drops all that the search has found within the records of a damaged batch.
// (Where the very next offset bears out that batch's length, the walker has not even searched.)
func (j *judge) dropValues() {
	for i := range j.extents {
		f := &j.extents[i]
		if f.verdict != fault {
			continue
		}
		valuesEnd := f.end
		if j.lengthIsBorneOut(i) {
			valuesEnd = f.claimedEnd()
			f.err = ErrChecksum // and not the length, as the walker took it to be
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
	endsWithFault := found && !j.extents[last].isChain()
	if !endsWithFault {
		return false
	}
	continuesOffsets := j.startsAt(i+1, j.extents[i+1].first)
	return !continuesOffsets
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

// isDamage reports whether e is there, and is lost whatever the offsets around it are. A
// doubtful batch is not, so doubt does not spread.
func isDamage(e *extent) bool { return e != nil && e.verdict.stands() }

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
