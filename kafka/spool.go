package kafka

import (
	"context"
	"io"
	"slices"

	"github.com/crc32c/crc32c/internal/durable"
)

// spoolMemory is how much of a stream is kept in memory. The rest goes to a file.
const spoolMemory = 16 << 20

// A spool makes a source of a stream, by keeping the bytes that it has read. As long
// as they are good batches, the walker lets it forget them.
type spool struct {
	ctx    context.Context
	stream io.Reader
	count  func(n int64)
	err    error // of the stream, which ends with the bytes that are kept

	start    int64 // the position of memory
	memory   []byte
	overflow durable.Spool // the bytes after those
}

func (s *spool) source() *source {
	return &source{read: s.read, forget: s.forgetBefore, size: unknownSize}
}

func (s *spool) close() { s.overflow.Close() }

func (s *spool) end() int64 { return s.start + int64(len(s.memory)) + s.overflow.Len() }

func (s *spool) read(p []byte, position int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	for position >= s.end() {
		if s.err != nil {
			return 0, s.err
		}
		from := s.end()
		n, err := s.readMore(p)
		if err != nil {
			return 0, err
		}
		if from == position && n > 0 {
			return n, nil
		}
	}

	at := position - s.start
	if at < int64(len(s.memory)) {
		return copy(p, s.memory[at:]), nil
	}
	at -= int64(len(s.memory))
	n := min(int64(len(p)), s.overflow.Len()-at)
	return io.ReadFull(s.overflow.Section(at, at+n), p[:n])
}

// readMore reads the stream's next bytes into p, and keeps them. The error is that of
// keeping them.
func (s *spool) readMore(p []byte) (int, error) {
	var n int
	n, s.err = readSome(s.stream, p)
	s.count(int64(n))
	if s.overflow.Len() == 0 && len(s.memory)+n <= spoolMemory {
		if len(s.memory) > 4*windowSize { // grow once, as outgrown buffers would triple the memory
			s.memory = slices.Grow(s.memory, spoolMemory-len(s.memory))
		}
		s.memory = append(s.memory, p[:n]...)
		return n, nil
	}
	return s.overflow.Write(p[:n])
}

// forgetBefore may drop the bytes before position. It waits until most of those in
// memory can go, as it must move the others.
func (s *spool) forgetBefore(position int64) {
	unneeded := min(position-s.start, int64(len(s.memory)))
	worthMoving := unneeded >= windowSize && unneeded >= int64(len(s.memory))*7/8
	if worthMoving && s.overflow.Len() == 0 {
		s.memory = append(s.memory[:0], s.memory[unneeded:]...)
		s.start += unneeded
	}
}
