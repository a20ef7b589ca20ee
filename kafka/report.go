package kafka

import "errors"

// MaxDamage is the most stretches that a [Report] lists, without [Options.AllDamage].
// It counts them all.
const MaxDamage = 100

// The ways in which a file can disagree with its name or its folder.
var (
	ErrRange         = errors.New("offset outside the segment's range")
	ErrZeroTail      = errors.New("zero tail in a closed file")
	ErrRecoveryPoint = errors.New("the log ends below its recovery point")
	ErrIncomplete    = errors.New("incomplete checkpoint")
	ErrEntry         = errors.New("bad entry") // of an index, or of a text file
	ErrVersion       = errors.New("unknown version")
	ErrGap           = errors.New("a gap before the next segment, and nothing shows that the partition is compacted")
	ErrLostAbort     = errors.New("the segment ends here, but its .txnindex lists an abort marker")
	ErrMetadataGap   = errors.New("a gap in KRaft's metadata log, which is never compacted")
	ErrMetadataStart = errors.New("no checkpoint reaches the start of KRaft's metadata log")
)

// An End is the way in which a segment's batches end.
type End int

// The four ends of a segment.
const (
	Clean    End = iota // at the end of the file
	ZeroTail            // followed only by zeros, as preallocation leaves them
	Partial             // within a batch: a torn write, or a damaged length
	Damaged             // at a damaged header, with no good batch after it
)

// String returns "clean", "zero tail", "partial batch" or "damage".
func (e End) String() string {
	names := [...]string{"clean", "zero tail", "partial batch", "damage"}
	if e < 0 || int(e) >= len(names) {
		return "unknown"
	}
	return names[e]
}

// A Report is the verdict on a segment. An offset of -1 means that there is none.
type Report struct {
	Batches, Records int64 // the whole batches, bad ones included
	BadBatches       int64 // those of them with a wrong CRC, or a wrong or doubtful offset

	// DoubtfulBatches counts the bad batches that may be intact. They have right CRCs,
	// but lie beside damage or contradict each other, and nothing bears out their offsets.
	DoubtfulBatches int64

	FirstOffset, LastOffset int64 // of the good batches

	End         End
	EndPosition int64 // the byte at which the whole batches end
	Tail        int64 // the bytes after it, for ZeroTail and Partial

	// Damage lists the first [MaxDamage] stretches that are lost, in order.
	Damage []Damage

	// The number of all such stretches, and the sums of their Length and Lost.Len().
	Stretches, LostBytes, LostOffsets int64
}

// OK reports whether the segment is intact. A zero tail is no damage. A Report
// that comes with an error is not OK.
func (r *Report) OK() bool { return len(r.Damage) == 0 && r.End != Damaged }

// emptyReport is the report on a file without batches.
func emptyReport() Report { return Report{FirstOffset: -1, LastOffset: -1} }

// noVerdict is the report on a file that could not be read.
func noVerdict() Report { return Report{FirstOffset: -1, LastOffset: -1, End: Damaged} }

// add counts d, and lists it if there is room or all are wanted.
func (r *Report) add(d Damage, all bool) {
	r.Stretches++
	r.LostBytes += d.Length
	r.LostOffsets += d.Lost.Len()
	if all || len(r.Damage) < MaxDamage {
		r.Damage = append(r.Damage, d)
	}
}

// A Damage is a stretch of a segment that is lost: all the bytes between two good
// batches. In another kind of file it is a fault, with only Err and Position.
type Damage struct {
	Err      error // the stretch's first fault: one of this package's, or wrapping one
	Position int64 // in bytes

	// LastGoodOffset is the last one before the stretch in this file.
	LastGoodOffset int64

	// Offset is the one that the batch with that fault claims, for [ErrChecksum], [ErrOffset] and [ErrRange].
	Offset int64

	// If that offset does not rise above the good batch before it, these are that
	// batch's position and last offset. Otherwise they are -1.
	PreviousPosition, PreviousOffset int64

	// Length is the bytes lost. It is 0 where bytes are missing from the file.
	Length int64

	// NextGoodOffset is the first one after the stretch in this file.
	NextGoodOffset int64

	// Lost is the offsets between the good ones. At the segment's ends its name, the
	// next segment's name or the recovery point stands in for those. Compaction
	// may have removed some of these offsets before the damage.
	Lost Range
}

// faultAt returns a Damage that says nothing about offsets.
func faultAt(position int64, err error) Damage {
	return Damage{
		Err: err, Position: position, Lost: Range{-1, -1},
		LastGoodOffset: -1, NextGoodOffset: -1, Offset: -1, PreviousPosition: -1, PreviousOffset: -1,
	}
}

// A Range is the offsets from Start up to End, without End. Either is -1 if unknown.
type Range struct{ Start, End int64 }

// Len returns the number of offsets, or 0 if that is unknown.
func (r Range) Len() int64 {
	if r.Start < 0 || r.End < r.Start {
		return 0
	}
	return r.End - r.Start
}
