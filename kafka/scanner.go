package kafka

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"

	"github.com/crc32c/crc32c"
)

const (
	// readSize keeps the bytes in the L2 cache from the read to the checksum.
	readSize = 256 << 10

	// headroom is where a split header waits for its other half, so that reads
	// still land on a cache line.
	headroom = 64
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

// A Scanner verifies a segment batch by batch. It holds one buffer of 256 KiB,
// whatever the size of a batch, and allocates nothing as it goes.
type Scanner struct {
	source  io.Reader
	buf     []byte
	unread  []byte // in buf
	readErr error  // to be met once unread is used up

	position int64 // of the next batch
	readTo   int64 // the position after unread
	floor    int64 // which the next offset must be above
	batch    Batch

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
func (s *Scanner) Reset(r io.Reader) { s.resume(r, 0, -1) }

// resume starts s on r, which is a segment from position on.
func (s *Scanner) resume(r io.Reader, position, floor int64) {
	if s.buf == nil {
		s.buf = make([]byte, headroom+readSize)
	}
	*s = Scanner{source: r, buf: s.buf, position: position, readTo: position, floor: floor}
}

// Scan reads and verifies the next batch, and reports whether there was a whole
// one. It goes on past a batch that has a [Batch.Err].
func (s *Scanner) Scan() bool {
	if s.stopped {
		return false
	}
	for len(s.unread) < headerSize && s.fill() {
		continue
	}
	p := s.unread
	size, err := frame(p)
	if err != nil {
		return s.stopAtHeader(err)
	}
	if int64(len(p)) < min(size, headerSize) {
		return s.stop(ErrPartial)
	}

	b := &s.batch
	b.Position, b.Size, b.Magic = s.position, size, int8(p[magicAt])
	b.Offset = baseOffset(p)
	var stored, computed uint32
	if b.Magic == 2 {
		b.LastOffset, b.Records = b.Offset+int32At(p, deltaAt), max(int32At(p, countAt), 0)
		stored = uint32At(p, crcAt)
		if size <= int64(len(p)) {
			computed, s.unread = crc32c.Checksum(p[coveredAt:size]), p[size:]
		} else {
			computed, err = s.checksum(crc32c.Update, coveredAt, size)
		}
	} else {
		b.LastOffset, b.Records = b.Offset, 1
		stored = uint32At(p, oldCRCAt)
		computed, err = s.checksum(updateIEEE, magicAt, size)
	}
	if err != nil {
		return s.stop(err)
	}
	s.position += size

	switch {
	case stored != computed:
		b.Err = ErrChecksum
		return true
	case b.Offset <= s.floor || b.LastOffset < b.Offset:
		b.Err = ErrOffset
	default:
		b.Err = nil
	}
	s.floor = max(b.LastOffset, -1)
	return true
}

// Batch returns the batch that Scan has just read.
func (s *Scanner) Batch() Batch { return s.batch }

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
	if s.stopped && (s.err == nil || errors.Is(s.err, ErrPartial)) {
		return s.readTo - s.position
	}
	return 0
}

func updateIEEE(crc uint32, p []byte) uint32 { return crc32.Update(crc, crc32.IEEETable, p) }

// checksum consumes a batch, and returns the CRC of its bytes from from on.
func (s *Scanner) checksum(update func(uint32, []byte) uint32, from, size int64) (crc uint32, err error) {
	s.unread = s.unread[from:]
	for left := size - from; left > 0; {
		if len(s.unread) == 0 && !s.fill() {
			return 0, ErrPartial
		}
		n := min(left, int64(len(s.unread)))
		crc = update(crc, s.unread[:n])
		s.unread, left = s.unread[n:], left-n
	}
	return crc, nil
}

// fill adds to unread, which must be shorter than a header, and reports whether it could.
func (s *Scanner) fill() bool {
	start := headroom - len(s.unread)
	copy(s.buf[start:], s.unread)
	n := 0
	for tries := 0; n == 0 && s.readErr == nil; tries++ {
		if n, s.readErr = s.source.Read(s.buf[headroom:]); tries == 100 && n == 0 {
			s.readErr = io.ErrNoProgress
		}
	}
	s.unread = s.buf[start : headroom+n]
	s.readTo += int64(n)
	return n > 0
}

// stopAtHeader ends the scan where no batch starts: for the reason err, unless
// only zeros are left.
func (s *Scanner) stopAtHeader(err error) bool {
	for more := true; more; more = s.fill() {
		if bytes.Count(s.unread, []byte{0}) != len(s.unread) {
			return s.stop(err)
		}
		s.unread = nil
	}
	if zeros := s.readTo - s.position; 0 < zeros && zeros < lengthEnd { // a torn batch starts with zeros too
		return s.stop(ErrPartial)
	}
	return s.stop(nil)
}

// stop ends the scan. A failed read must not pass for the segment's end.
func (s *Scanner) stop(err error) bool {
	s.stopped, s.err = true, err
	if s.failed() {
		s.err = s.readErr
	}
	return false
}

// failed reports whether the scan was stopped by the reader, not by the segment.
func (s *Scanner) failed() bool { return s.readErr != nil && !errors.Is(s.readErr, io.EOF) }
