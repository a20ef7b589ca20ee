package kafka

import "encoding/binary"

// An extent is adjacent bytes of a segment that get one verdict. It is one of two things:
//
//   - A chain is batches with right CRCs, each of which starts at the offset after
//     that of the one before. An intact segment without gaps is one chain.
//   - A fault is the bytes from a bad batch up to where the walker goes on.
type extent struct {
	start, end       int64 // positions
	first, last      int64 // offsets; for a fault, those that its first bytes claim, or -1
	batches, records int64 // whole ones; a fault has one if only its CRC is wrong

	verdict verdict
	indexed bool // the .index lists one of a chain's batches, at that batch's position

	final header // of a chain's final batch, or of a fault if that can be parsed

	// For a fault only:
	err       error
	lastBytes [binary.MaxVarintLen32]byte
}

// A verdict says whether an extent is kept, and if not, why.
type verdict int8

const (
	kept verdict = iota // so far

	// These stand, once they are given.
	fault    // it is no chain
	inValue  // it lies within a record of a damaged batch
	repeated // the chain before it ends with the same batches
	misfit   // the segment cannot hold its offsets

	// These depend on the chains around it.
	outOfOrder // its offsets contradict those of other batches
	doubtful   // it may be intact, but nothing bears out its offsets
)

// stands reports whether v drops an extent for good.
func (v verdict) stands() bool { return fault <= v && v <= misfit }

// chainOf returns the chain of one batch.
func chainOf(h *header) extent {
	return extent{
		start: h.Position, end: h.end(),
		first: h.Offset, last: h.LastOffset,
		batches: 1, records: h.Records,
		final: *h,
	}
}

func (e *extent) isChain() bool { return e.err == nil }

// offsets returns how many offsets it takes up.
func (e *extent) offsets() int64 { return e.last + 1 - e.first }

// leadsUpTo reports whether its offsets are known, and end just below the given one.
func (e *extent) leadsUpTo(offset int64) bool { return e.last >= 0 && e.last+1 == offset }

// hasHeader reports whether e is there, and starts with a header that can be parsed.
func (e *extent) hasHeader() bool { return e != nil && e.final.Size > 0 }

// claimedEnd returns the position at which its header's length says that it ends.
func (e *extent) claimedEnd() int64 { return e.final.end() }

// append extends a chain by the batch that continues it.
func (e *extent) append(h *header) {
	e.end = h.end()
	e.last = h.LastOffset
	e.batches++
	e.records += h.Records
	e.final = *h
}

// cutFinal takes the final batch off a chain, and returns it as a chain of its own.
func (e *extent) cutFinal() extent {
	final := chainOf(&e.final)
	e.end = final.start
	e.last = final.first - 1
	e.batches--
	e.records -= final.records
	return final
}
