package kafka

import (
	"encoding/binary"
	"fmt"
	"sort"
)

// A segment has up to three indexes, of big-endian entries without any CRC:
//
//	.index      offset less the segment's name (4 bytes), position (4)
//	.timeindex  timestamp (8), offset less the segment's name (4)
//	.txnindex   version (2), producer (8), first, last and last stable offset (8 each)
//
// The first two are untrimmed while their segment is active: they end in preallocated
// zeros. When a broker truncates its log, as after a change of leader, it only lowers
// a count in memory. The dropped entries stay in the file, and new ones overwrite them
// from the front. So in an untrimmed index, entries that stop fitting prove nothing.
const (
	offsetEntrySize      = 8
	timeEntrySize        = 12
	transactionEntrySize = 34
)

// An index is the entries of an index file, up to the first that is out of order.
type index struct {
	kind      Kind
	entrySize int
	base      int64
	entries   []byte
	untrimmed bool

	next int // the first entry that has not been held to a batch

	malformed *Damage // no broker leaves such a file
	mismatch  *Damage // an entry does not fit the others, or the segment
}

func newIndex(kind Kind, at *place) index {
	x := index{kind: kind, base: max(at.base, 0)}
	switch kind {
	case OffsetIndex:
		x.entrySize = offsetEntrySize
	case TimeIndex:
		x.entrySize = timeEntrySize
	default:
		x.entrySize = transactionEntrySize
	}
	return x
}

func (x *index) len() int {
	if len(x.entries) == 0 {
		return 0
	}
	return len(x.entries) / x.entrySize
}

// These read entry i of an .index.
func (x *index) offset(i int) int64   { return x.base + int32At(x.entries, offsetEntrySize*i) }
func (x *index) position(i int) int64 { return int32At(x.entries, offsetEntrySize*i+4) }

// These read entry i of a .timeindex.
func (x *index) timestamp(i int) int64  { return int64At(x.entries, timeEntrySize*i) }
func (x *index) timeOffset(i int) int64 { return x.base + int32At(x.entries, timeEntrySize*i+8) }

// These read entry i of a .txnindex.
func (x *index) version(i int) uint16 {
	return binary.BigEndian.Uint16(x.entries[transactionEntrySize*i:])
}

func (x *index) abort(i int) AbortedTransaction {
	entry := x.entries[transactionEntrySize*i:]
	return AbortedTransaction{Producer: int64At(entry, 2), FirstOffset: int64At(entry, 10), LastOffset: int64At(entry, 18)}
}

func (x *index) lastStableOffset(i int) int64 { return int64At(x.entries, transactionEntrySize*i+26) }

// aborts returns the entries of a .txnindex.
func (x *index) aborts() []AbortedTransaction {
	aborts := make([]AbortedTransaction, x.len())
	for i := range aborts {
		aborts[i] = x.abort(i)
	}
	return aborts
}

// firstFrom returns the number of an .index's first entry at or after a position.
func (x *index) firstFrom(position int64) int {
	return sort.Search(x.len(), func(i int) bool { return x.position(i) >= position })
}

// lists reports whether an .index has an entry with the position and last offset of h.
// From one call to the next, the position must rise.
func (x *index) lists(h *header) bool {
	for ; x.next*offsetEntrySize < len(x.entries) && x.position(x.next) <= h.Position; x.next++ {
		if x.position(x.next) == h.Position && x.offset(x.next) == h.LastOffset {
			return true
		}
	}
	return false
}

// pointsInto reports whether an .index's first entry within a chain has one of its offsets.
// That is all that a follower's index shows, which has one entry for many batches.
func (x *index) pointsInto(chain *extent) bool {
	i := x.firstFrom(chain.start)
	if i == x.len() || x.position(i) >= chain.end {
		return false
	}
	return chain.first <= x.offset(i) && x.offset(i) <= chain.last
}

// rulesOut reports whether an .index has a chain's offsets in another part of the segment.
// An entry's offset lies between its own position and the next entry's.
func (x *index) rulesOut(chain *extent) bool {
	before := x.firstFrom(chain.start+1) - 2
	after := x.firstFrom(chain.end)
	tooLow := before >= 0 && chain.first <= x.offset(before)
	tooHigh := after < x.len() && chain.last >= x.offset(after)
	return tooLow || tooHigh
}

// verdict returns the number of entries that are right, and the index's fault, if any.
func (x *index) verdict() (entries int64, fault *Damage) {
	switch {
	case x.malformed != nil:
		return 0, x.malformed
	case x.mismatch == nil:
		return int64(x.len()), nil
	case x.untrimmed:
		return x.mismatch.Position / int64(x.entrySize), nil
	}
	return 0, x.mismatch
}

// badEntry returns a fault in entry i.
func (x *index) badEntry(i int, format string, args ...any) *Damage {
	d := faultAt(int64(i)*int64(x.entrySize), fmt.Errorf("%w: %s", ErrEntry, fmt.Sprintf(format, args...)))
	return &d
}

// read reads the index of a segment of segmentSize bytes, and checks what can be without
// the segment. The error is the file's.
func (x *index) read(f *openFile, at *place, segmentSize int64) error {
	expected := segmentSize/pageSize + 2 // by default, there is an entry for each 4 KiB
	x.entries = make([]byte, 0, min(f.size, expected*int64(x.entrySize)))
	w := newWindow(f.source(), 16*pageSize)
	defer w.release()

	x.readEntries(&w, at.closed)
	end := int64(len(x.entries))
	switch rest := w.from(end, x.entrySize); {
	case len(rest) == 0:
	case len(rest) < x.entrySize:
		x.malformed = x.badEntry(x.len(), "the file ends within it")
	case !onlyZerosFrom(f, &w, end):
		x.malformed = x.badEntry(x.len(), "it is all zeros, but more entries follow")
	case at.closed || x.kind == TransactionIndex:
		x.malformed = x.badEntry(x.len(), "it is all zeros, as only the active segment's preallocated space may be")
	default:
		x.untrimmed = true
	}
	x.checkOrder(at)
	return w.err
}

// readEntries reads the whole entries, up to the first that is all zeros.
func (x *index) readEntries(w *window, closed bool) {
	size := x.entrySize

	// A first entry of zeros is a real one if a second follows, or if a closed index has no more.
	p := w.from(0, 2*size)
	isOnlyEntry := closed && len(p) == size
	hasSecond := len(p) >= 2*size && !x.isZero(p[size:])
	if isOnlyEntry || hasSecond {
		x.entries = append(x.entries, p[:size]...)
	}

	for {
		p := w.from(int64(len(x.entries)), size)
		n := 0
		for n+size <= len(p) && !x.isZero(p[n:]) {
			n += size
		}
		if n == 0 {
			return
		}
		x.entries = append(x.entries, p[:n]...)
	}
}

// isZero reports whether p starts with an entry of zeros.
func (x *index) isZero(p []byte) bool {
	return int64At(p, 0) == 0 && countZeros(p[:x.entrySize]) == x.entrySize
}

// onlyZerosFrom reports whether the rest of an index is zeros. Kafka never reads
// preallocated space, and that is 10 MiB, so only its start and its end are looked at.
func onlyZerosFrom(f *openFile, w *window, position int64) bool {
	if start := w.held(position); f.at != nil && countZeros(start) == len(start) {
		position = max(position, f.size-pageSize)
	}
	_, more := w.skipZeros(position)
	return !more
}

// checkOrder cuts the entries at the first that does not rise.
func (x *index) checkOrder(at *place) {
	var i int
	switch x.kind {
	case OffsetIndex:
		i = x.checkOffsetOrder()
	case TimeIndex:
		i = x.checkTimeOrder()
	default:
		i = x.checkTransactionOrder(at)
	}
	x.entries = x.entries[:i*x.entrySize]
}

// outOfOrder records such an entry, given the lesser of its two numbers. It may be a stale
// one, unless it was never right: after the first entry, both are positive.
func (x *index) outOfOrder(least int64, d *Damage) {
	if least > 0 {
		x.mismatch = d
	} else {
		x.malformed = d
	}
}

// checkOffsetOrder returns how many entries are in order, as do the next two.
func (x *index) checkOffsetOrder() int {
	previousOffset := x.base - 1
	previousPosition := int64(-1)
	for i := range x.len() {
		offset := x.offset(i)
		position := x.position(i)
		if offset <= previousOffset || position <= previousPosition {
			d := x.badEntry(i, "offset %d at byte %d of the segment is out of order", offset, position)
			x.outOfOrder(min(offset-x.base, position), d)
			return i
		}
		previousOffset = offset
		previousPosition = position
	}
	return x.len()
}

func (x *index) checkTimeOrder() int {
	previousOffset := x.base
	previousTimestamp := int64(-1)
	for i := range x.len() {
		offset := x.timeOffset(i)
		timestamp := x.timestamp(i)
		if offset < previousOffset || timestamp <= previousTimestamp {
			d := x.badEntry(i, "timestamp %d at offset %d is out of order", timestamp, offset)
			x.outOfOrder(min(offset-x.base, timestamp), d)
			return i
		}
		previousOffset = offset
		previousTimestamp = timestamp
	}
	return x.len()
}

func (x *index) checkTransactionOrder(at *place) int {
	previousMarker := x.base - 1
	for i := range x.len() {
		if x.version(i) != 0 {
			x.malformed = x.badEntry(i, "it has the unknown version %d", x.version(i))
			return i
		}
		t := x.abort(i)
		if t.FirstOffset > t.LastOffset || t.LastOffset <= previousMarker || t.LastOffset > at.ceiling {
			x.malformed = x.badEntry(i, "the transaction of offsets %d to %d is out of order", t.FirstOffset, t.LastOffset)
			return i
		}
		previousMarker = t.LastOffset
	}
	return x.len()
}
