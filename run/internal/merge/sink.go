package merge

import "github.com/crc32c/crc32c/envelope"

// flushSize is how much of a file collects before it is checksummed, hashed and written:
// enough to fill the lanes of SHA-256, and still in cache. Output to memory goes a block
// at a time, which made a merge 8% faster on Zen 5.
const flushSize = 16 * envelope.BlockSize

// A sink fills a range of a section of the output, from start to end.
type sink struct {
	section  *envelope.Reservation
	off, end int64  // the part of the range that has not been flushed
	pending  []byte // the output from off on
	inPlace  bool   // whether pending is the output's own memory. If not, it is in scratch
	scratch  []byte
}

func (s *sink) open(section *envelope.Reservation, off, end int64) {
	s.section = section
	s.off, s.end = off, end
	window := section.Window(off, end-off)
	s.inPlace = window != nil
	if s.inPlace {
		s.pending = window[:0]
	} else {
		s.pending = s.scratch[:0]
	}
}

// release lets go of the output.
func (s *sink) release() { *s = sink{scratch: s.scratch} }

// position returns the offset in the section of the next byte.
func (s *sink) position() int64 { return s.off + int64(len(s.pending)) }

// reserve returns space for the next n bytes. Bytes built there are not copied again
// by write, except near the end of the range, where the next bytes are another worker's.
func (s *sink) reserve(n int) []byte {
	at := len(s.pending)
	if at+n > cap(s.pending) {
		if s.inPlace {
			s.scratch = resize(s.scratch, n)
			return s.scratch
		}
		s.pending = append(make([]byte, 0, max(at, flushSize)+2*n), s.pending...)
	}
	return s.pending[at : at+n]
}

// write appends p, which may be the start of what reserve has returned.
func (s *sink) write(p []byte) error {
	if int64(len(p)) > s.end-s.position() {
		return ErrInconsistent
	}
	spare := s.pending[len(s.pending):cap(s.pending)]
	if len(p) > 0 && len(spare) > 0 && &p[0] == &spare[0] {
		s.pending = s.pending[:len(s.pending)+len(p)]
	} else {
		s.pending = append(s.pending, p...)
	}

	unit := int64(flushSize)
	if s.inPlace {
		unit = envelope.BlockSize
	}
	if end := s.position() &^ (unit - 1); end > s.off {
		return s.flush(int(end - s.off))
	}
	return nil
}

// flush hands the first n bytes to the envelope.
func (s *sink) flush(n int) error {
	err := s.section.WritePrivate(s.pending[:n], s.off)
	s.off += int64(n)
	if s.inPlace {
		s.pending = s.pending[n:]
	} else {
		s.pending = append(s.pending[:0], s.pending[n:]...)
	}
	return err
}

// close flushes the rest, which must end the range.
func (s *sink) close() error {
	if s.position() != s.end {
		return ErrInconsistent
	}
	err := s.flush(len(s.pending))
	if !s.inPlace {
		s.scratch = s.pending // which may have grown
	}
	return err
}
