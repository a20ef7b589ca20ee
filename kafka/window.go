package kafka

import (
	"context"
	"io"
	"math"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/internal/readat"
)

const (
	// windowSize keeps the bytes in the L2 cache from the read to the checksum.
	windowSize = 256 << 10

	// smallWindowSize is for reads that may jump about.
	smallWindowSize = 2048

	// headroom is where a split header waits for its other half, so that reads
	// still land on a cache line.
	headroom = 128

	pageSize = 4096

	// unknownSize is the size of a stream whose end has not been met.
	unknownSize = math.MaxInt64
)

// A source is the bytes of a file. After an error it gives no more, as if it
// ended there, so whoever comes to a verdict must look at err first.
type source struct {
	read   func(p []byte, position int64) (int, error) // at least one byte, or an error
	forget func(position int64)                        // nil unless it keeps what it has read
	size   int64
	err    error
}

// sized returns the first size bytes of r as a source. It tells count of each read.
func sized(ctx context.Context, r io.ReaderAt, size int64, count func(n int64)) *source {
	read := func(p []byte, position int64) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		// Ending on a page keeps the next read aligned with the system's cache.
		n := int64(len(p))
		if n > pageSize {
			n -= (position + n) % pageSize
		}
		got, err := readat.Full(r, p[:min(n, size-position)], position)
		count(int64(got))
		return got, err
	}
	return &source{read: read, size: size}
}

// readSome is r.Read, repeated until it gives a byte or an error.
func readSome(r io.Reader, p []byte) (int, error) {
	for range 100 {
		if n, err := r.Read(p); n > 0 || err != nil {
			return n, err
		}
	}
	return 0, io.ErrNoProgress
}

// fill reads into p. It returns 0 only at the end.
func (s *source) fill(p []byte, position int64) int {
	if s.err != nil || position >= s.size {
		return 0
	}
	n, err := s.read(p, position)
	if err == io.EOF { //nolint:errorlint // an error that wraps it, as for a dropped connection, is no end
		s.size = position + int64(n)
	} else {
		s.err = err
	}
	return n
}

// forgetBefore promises that no byte before position will be asked for again.
func (s *source) forgetBefore(position int64) {
	if s.forget != nil {
		s.forget(position)
	}
}

// A window holds the part of a source that was last asked for. While the positions
// asked for move forward without a jump, it reads each byte once and in order.
type window struct {
	*source
	buffer *parallel.Buffer
	start  int64  // the position of bytes
	bytes  []byte // in buffer
}

func newWindow(s *source, size int) window {
	return window{source: s, buffer: parallel.Borrow(size)}
}

func (w *window) release() { w.buffer.Return() }

// held returns the bytes from position on that need no read.
func (w *window) held(position int64) []byte {
	if at := position - w.start; 0 <= at && at <= int64(len(w.bytes)) {
		return w.bytes[at:]
	}
	return nil
}

// from returns bytes from position on: no fewer than least, which is at most
// headroom, unless the source ends. They are valid until the next call.
func (w *window) from(position int64, least int) []byte {
	p := w.held(position)
	for len(p) < least {
		buffer := w.buffer.Bytes
		old := copy(buffer[headroom-len(p):], p)
		n := w.fill(buffer[headroom:], position+int64(old))
		p = buffer[headroom-old : headroom+n]
		w.start = position
		w.bytes = p
		if n == 0 {
			break
		}
	}
	return p
}

// learnSize reads a stream to its end, so that its size is known.
func (w *window) learnSize() {
	for w.size == unknownSize && w.err == nil {
		w.from(w.start+int64(len(w.bytes)), 1)
	}
}

// header reads the header at position into h.
func (w *window) header(h *header, position int64) error {
	return h.parse(w.from(position, headerSize), position)
}

// update adds the bytes between two positions to crc, and reports whether the source has them all.
func (w *window) update(kind *crcKind, crc uint32, from, to int64) (uint32, bool) {
	for from < to {
		p := w.from(from, 1)
		if len(p) == 0 {
			return 0, false
		}
		p = p[:min(int64(len(p)), to-from)]
		crc = kind.update(crc, p)
		from += int64(len(p))
	}
	return crc, true
}

// verify reads the batch that h describes, and returns nil, ErrPartial or ErrChecksum.
func (w *window) verify(h *header) error {
	if p := w.held(h.Position); h.Magic == 2 && h.Size <= int64(len(p)) { // the usual case, in fewer calls
		return h.compare(crc32c.Checksum(p[coveredAt:h.Size]), true)
	}
	kind, from := h.covered()
	return h.compare(w.update(kind, 0, from, h.end()))
}

// skipZeros returns the position of the first other byte, and whether there is one.
// It lets the source forget the zeros, but for as many as a header could need.
func (w *window) skipZeros(position int64) (next int64, found bool) {
	for {
		p := w.from(position, 1)
		zeros := countZeros(p)
		position += int64(zeros)
		if zeros < len(p) || len(p) == 0 {
			return position, len(p) > 0
		}
		w.forgetBefore(position - headerSize)
	}
}

// readTail reports whether the batches may end at position, and how: the file ends
// there, or has only preallocated space left.
func (w *window) readTail(position int64) (how End, mayEnd bool) {
	nonZero, more := w.skipZeros(position)
	return classifyTail(nonZero-position, more)
}

// classifyTail is readTail for so many zeros, with or without more bytes after them. A few
// zeros are a torn batch, whose offset starts with zeros too.
func classifyTail(zeros int64, more bool) (how End, mayEnd bool) {
	switch {
	case !more && zeros == 0:
		return Clean, true
	case !more && zeros >= lengthEnd:
		return ZeroTail, true
	}
	return Damaged, false
}

// countZeros returns how many zeros p starts with.
func countZeros(p []byte) int {
	rest := p
	for len(rest) >= 32 && int64At(rest, 0)|int64At(rest, 8)|int64At(rest, 16)|int64At(rest, 24) == 0 {
		rest = rest[32:]
	}
	for len(rest) > 0 && rest[0] == 0 {
		rest = rest[1:]
	}
	return len(p) - len(rest)
}
