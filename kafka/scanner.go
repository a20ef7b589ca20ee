package kafka

import (
	"cmp"
	"errors"
	"io"

	"github.com/crc32c/crc32c/internal/parallel"
)

// A Batch describes one batch of a segment.
type Batch struct {
	Position, Size int64 // in bytes
	Magic          int8

	// The offsets of the first and last records, and their number. A compressed
	// message of magic 0 or 1 shows only its last offset, and counts as one.
	Offset, LastOffset, Records int64

	// Err is nil, [ErrChecksum] or [ErrOffset]. The latter means that Offset is
	// not above the LastOffset of the latest batch with a good CRC. No CRC covers
	// offsets, so either of the two may be the damaged one.
	Err error
}

// A Scanner verifies a segment batch by batch, as far as the batches' lengths lead.
// It holds one buffer of 256 KiB, whatever the size of a batch, and allocates
// nothing as it goes. To go on past a damaged header, use [Check].
type Scanner struct {
	reader io.Reader
	source source
	window window

	position int64 // of the next batch
	floor    int64 // which the next offset must be above
	latest   header

	stopped bool
	err     error
}

// NewScanner returns a Scanner of the segment in r, which needs no buffering.
func NewScanner(r io.Reader) *Scanner {
	s := new(Scanner)
	s.Reset(r)
	return s
}

// Reset starts s afresh on another segment, with the same buffer.
func (s *Scanner) Reset(r io.Reader) {
	buffer := s.window.buffer
	read := s.source.read
	if buffer == nil {
		buffer = parallel.Borrow(windowSize)
		read = func(p []byte, _ int64) (int, error) { return readSome(s.reader, p) }
	}
	*s = Scanner{
		reader: r, floor: -1,
		source: source{read: read, size: unknownSize},
		window: window{source: &s.source, buffer: buffer},
	}
}

// Scan reads and verifies the next batch, and reports whether there was a whole
// one. It goes on past a batch that has a [Batch.Err].
func (s *Scanner) Scan() bool {
	if s.stopped {
		return false
	}
	h := &s.latest
	if err := s.window.header(h, s.position); err != nil {
		if _, mayEnd := s.window.readTail(s.position); mayEnd {
			return s.stop(nil)
		}
		return s.stop(err)
	}
	h.Err = s.window.verify(h)
	switch {
	case h.Err == nil:
		if h.Offset <= s.floor || h.LastOffset < h.Offset {
			h.Err = ErrOffset
		}
		s.floor = max(h.LastOffset, -1)
	case errors.Is(h.Err, ErrPartial):
		return s.stop(ErrPartial)
	}
	s.position = h.end()
	return true
}

// stop ends the scan. A failed read must not pass for the segment's end.
func (s *Scanner) stop(err error) bool {
	s.stopped = true
	s.err = cmp.Or(s.source.err, err)
	return false
}

// Batch returns the batch that Scan has just read.
func (s *Scanner) Batch() Batch { return s.latest.Batch }

// Position returns the byte at which the whole batches so far end.
func (s *Scanner) Position() int64 { return s.position }

// Err says why Scan has stopped at [Scanner.Position]:
//   - nil: the segment ends there, or has only zeros left; see [Scanner.Tail].
//   - [ErrPartial]: it ends within a batch, by a torn write or a damaged length.
//   - [ErrMagic], [ErrLength]: a header is damaged, so the next batch cannot be found.
//   - any other error is the reader's.
func (s *Scanner) Err() error { return s.err }

// Tail returns, once Scan has stopped, the length of the zeros or the partial
// batch at the segment's end. Otherwise it is 0.
func (s *Scanner) Tail() int64 {
	hasTail := s.err == nil || errors.Is(s.err, ErrPartial)
	if s.stopped && hasTail && s.source.err == nil {
		return s.source.size - s.position
	}
	return 0
}
