package kafka

import (
	"errors"
	"io"
	"math"
	"sync"

	"github.com/crc32c/crc32c"
)

// MaxDamage is the most bad batches that a [Report] lists. It counts them all.
const MaxDamage = 100

// An End is the way in which a segment's batches end.
type End int

// The four ends of a segment.
const (
	Clean    End = iota // at the end of the file
	ZeroTail            // followed only by zeros, as preallocation leaves them
	Partial             // within a batch: a torn write, or a damaged length
	Damaged             // at a damaged header, past which nothing was checked
)

// String returns "clean", "zero tail", "partial batch" or "damage".
func (e End) String() string {
	if names := [...]string{"clean", "zero tail", "partial batch", "damage"}; e >= 0 && int(e) < len(names) {
		return names[e]
	}
	return "unknown"
}

// A Report is the verdict on a segment. An offset of -1 means that there is none.
type Report struct {
	Batches, Records int64 // the whole batches, bad ones included
	BadBatches       int64 // those of them with a [Batch.Err]

	FirstOffset, LastOffset int64 // of the good batches

	End         End
	EndPosition int64 // the byte at which the whole batches end
	Tail        int64 // the bytes after it, for ZeroTail and Partial

	// Damage lists the first [MaxDamage] bad batches, then a Partial or Damaged end.
	Damage []Damage
}

// OK reports whether the segment is intact. A zero tail is no damage.
func (r *Report) OK() bool { return len(r.Damage) == 0 }

// A Damage is one fault in a segment.
type Damage struct {
	Err      error // one of this package's
	Position int64 // of the batch, in bytes

	// LastGoodOffset is that of the latest batch before the fault that is beyond doubt.
	LastGoodOffset int64

	// Offset is the one that the batch claims, for [ErrChecksum] and [ErrOffset].
	Offset int64

	// Where offsets fall, the batch before is a suspect too. These are its
	// position and last offset, or else -1.
	PreviousPosition, PreviousOffset int64
}

var scanners = sync.Pool{New: func() any { return new(Scanner) }}

// Check reads a segment from r and reports on it. The error is r's: damage is in the report.
func Check(r io.Reader) (Report, error) {
	c := newChecker(r, 0)
	defer c.release()
	c.walk(math.MaxInt64)
	return c.finish()
}

// A checker builds a Report from the batches of a Scanner.
type checker struct {
	scanner *Scanner
	tally
}

// A tally is all that a checker remembers.
type tally struct {
	Report
	previous     mark  // the latest batch with a good CRC
	beforeLatest int64 // what LastOffset was before that batch
}

// A mark is the part of a Batch that is worth keeping for every one.
type mark struct{ position, lastOffset int64 }

func newChecker(r io.Reader, position int64) *checker {
	c := &checker{scanner: scanners.Get().(*Scanner)}
	c.scanner.resume(r, position, -1)
	c.FirstOffset, c.LastOffset, c.beforeLatest, c.previous = -1, -1, -1, mark{-1, -1}
	return c
}

func (c *checker) release() {
	c.scanner.Reset(nil)
	scanners.Put(c.scanner)
}

// walk takes in the batches that start before to.
func (c *checker) walk(to int64) {
	for c.walkGood(to) {
		c.addBad(&c.scanner.batch)
	}
}

// walkGood is like walk, but stops at a bad batch, and reports whether it did.
func (c *checker) walkGood(to int64) (bad bool) {
	for s := c.scanner; s.position < to && s.Scan(); c.skim(to) {
		if s.batch.Err != nil {
			return true
		}
		if c.FirstOffset < 0 {
			c.FirstOffset = s.batch.Offset
		}
		c.addGood(s.batch.Position, s.batch.LastOffset, s.batch.Records)
	}
	return false
}

// skim follows a good batch with those of magic 2 that lie whole in the buffer,
// and leaves any other to Scan. Batches of 72 bytes go twice as fast this way.
func (c *checker) skim(to int64) {
	s := c.scanner
	unread, at := s.unread, int64(0)
	for stop := min(int64(len(unread)-headerSize), to-s.position); at < stop; {
		p := unread[at : at+headerSize]
		end := at + lengthEnd + int32At(p, lengthAt)
		if p[magicAt] != 2 || end < at+headerSize || end > int64(len(unread)) {
			break
		}
		if crc32c.Checksum(unread[at+coveredAt:end]) != uint32At(p, crcAt) {
			break
		}
		offset, records := baseOffset(p), int32At(p, countAt)
		last := offset + int32At(p, deltaAt)
		if offset <= c.LastOffset || last < offset || records < 0 {
			break
		}
		c.addGood(s.position+at, last, records)
		at = end
	}
	s.unread, s.position, s.floor = unread[at:], s.position+at, c.LastOffset
}

func (c *checker) addGood(position, lastOffset, records int64) {
	c.Batches++
	c.Records += records
	c.previous = mark{position, lastOffset}
	c.beforeLatest, c.LastOffset = c.LastOffset, lastOffset
}

func (c *checker) addBad(b *Batch) {
	c.Batches++
	c.Records += b.Records
	d := Damage{Err: b.Err, Position: b.Position, Offset: b.Offset, PreviousPosition: -1, PreviousOffset: -1}
	if errors.Is(b.Err, ErrOffset) {
		if b.Offset >= 0 && b.Offset <= c.previous.lastOffset { // else b is wrong by itself
			d.PreviousPosition, d.PreviousOffset = c.previous.position, c.previous.lastOffset
			if c.LastOffset = c.beforeLatest; c.LastOffset < 0 {
				c.FirstOffset = -1
			}
		}
		c.previous, c.beforeLatest = mark{b.Position, b.LastOffset}, c.LastOffset
	}
	if c.BadBatches++; c.BadBatches <= MaxDamage {
		d.LastGoodOffset = c.LastOffset
		c.Damage = append(c.Damage, d)
	}
}

func (c *checker) finish() (Report, error) {
	s := c.scanner
	c.EndPosition, c.Tail = s.position, s.Tail()
	switch {
	case s.failed():
		return Report{}, s.err
	case s.err == nil && c.Tail > 0:
		c.End = ZeroTail
	case s.err != nil:
		if c.End = Damaged; errors.Is(s.err, ErrPartial) {
			c.End = Partial
		}
		c.Damage = append(c.Damage, Damage{s.err, s.position, c.LastOffset, -1, -1, -1})
	}
	return c.Report, nil
}
