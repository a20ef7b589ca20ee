package kafka

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
)

// Options are the choices of the calls that take long. The zero value is ready for use.
type Options struct {
	// Workers is the most goroutines that read one large segment, and the most files
	// that are read at once. Zero means GOMAXPROCS. The results do not depend on it.
	Workers int

	// Progress, if not nil, is told of each n more bytes of a segment or checkpoint
	// that are done. Several goroutines may call it at once.
	Progress func(n int64)

	// AllDamage lists every lost stretch, not only the first [MaxDamage] of a file.
	// Each takes about 100 bytes.
	AllDamage bool

	// AllowGaps lets a gap between two segments pass, even if nothing shows that the
	// partition is compacted. A salvage leaves such gaps. It does not apply to KRaft's
	// metadata log. See [FileReport.Gap].
	AllowGaps bool
}

func (o Options) count(n int64) {
	if o.Progress != nil && n > 0 {
		o.Progress(n)
	}
}

// Check reads a segment from r and reports on it. It goes on past any damage. The
// error is that of r or of a temporary file: damage is in the report.
//
// To search past damage it must go back in the segment. So from the first bad batch
// on, or the first of about 16 MiB, it keeps what it reads: up to 16 MiB in memory,
// and the rest in a private file in [os.TempDir]. [CheckAt] needs no such file.
func Check(r io.Reader) (Report, error) {
	s := segment{ctx: context.Background(), stream: r, place: nowhere()}
	return s.check().result()
}

// CheckAt is [Options.CheckAt] with the zero Options.
func CheckAt(ctx context.Context, r io.ReaderAt, size int64) (Report, error) {
	return Options{}.CheckAt(ctx, r, size)
}

// CheckAt is [Check] for the first size bytes of r, with several workers. The error
// is that of r or ctx, or [io.ErrUnexpectedEOF] if r ends early. A negative size is
// an error too: if the size is unknown, use Check. No read is under way once it
// has returned.
func (o Options) CheckAt(ctx context.Context, r io.ReaderAt, size int64) (Report, error) {
	if size < 0 {
		return noVerdict(), fmt.Errorf("kafka: cannot check a segment of negative size %d", size)
	}
	s := segment{Options: o, ctx: ctx, at: r, size: size, place: nowhere()}
	return s.check().result()
}

// A segment is one file of batches, with all that is needed to check it.
type segment struct {
	Options
	ctx context.Context

	// Its bytes are in stream, or else the first size bytes of at.
	stream io.Reader
	at     io.ReaderAt
	size   int64

	place   place
	indexes indexCheck           // at the segment's start
	aborts  []AbortedTransaction // those of its .txnindex
}

// An outcome is all that checking a segment has found.
type outcome struct {
	report     Report
	causes     []int64 // for each listed Damage, the position of the fault that it names
	gap        Range
	lostAborts []AbortedTransaction
	indexes    indexCheck // at the segment's end, if that is intact
	err        error
}

func failure(err error) outcome { return outcome{report: noVerdict(), err: err} }

func (o outcome) result() (Report, error) { return o.report, o.err }

func (s *segment) check() outcome { return s.checkInShares(shareSize) }

func (s *segment) checkInShares(share int64) outcome {
	newSource, done := s.sources()
	defer done()
	if s.stream == nil && s.place.kind == Segment {
		if result, settled := s.confirmIntact(share, newSource); settled {
			return result
		}
	}
	return s.walk(newSource())
}

// sources returns a function that gives the segment's bytes, and another to call at
// the end, which completes the progress. The bytes of a stream can be had only once.
func (s *segment) sources() (newSource func() *source, done func()) {
	if s.stream != nil {
		kept := &spool{ctx: s.ctx, stream: s.stream, count: s.count}
		return kept.source, kept.close
	}

	// Some bytes are read twice, and some never, but progress must add up to the size.
	var uncounted atomic.Int64
	uncounted.Store(s.size)
	count := func(n int64) {
		before := uncounted.Add(-n) + n
		s.count(min(n, before))
	}
	newSource = func() *source { return sized(s.ctx, s.at, s.size, count) }
	return newSource, func() { s.count(uncounted.Load()) }
}
