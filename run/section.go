package run

import "github.com/crc32c/crc32c/internal/blocks"

// A section is the memory of one of a run's sections. It may be touched only
// under the envelope's guard, which keeps it mapped and turns faults into errors.
type section struct {
	*blocks.Section
	data []byte
}

func (s *section) size() int64 { return int64(len(s.data)) }

// Peek returns the n bytes at off, from blocks that have been verified at some time.
func (s *section) Peek(off int64, n int) ([]byte, error) {
	if err := s.Check(off, int64(n)); err != nil {
		return nil, err
	}
	return s.data[off:][:n], nil
}

// A scan reads a section forward, verifying each block afresh when it gets there.
type scan struct {
	*section
	from, to int64 // the blocks verified since the last jump
}

// Peek returns the n bytes at off.
func (s *scan) Peek(off int64, n int) ([]byte, error) {
	if end := off + int64(n); off < s.from || end > s.to {
		if err := s.advance(off, end); err != nil {
			return nil, err
		}
	}
	return s.data[off:][:n], nil
}

func (s *scan) advance(off, end int64) error {
	if off < s.from || off > s.to {
		s.from = off - off%blocks.Size
		s.to = s.from
	}
	if err := s.Recheck(s.to, end-s.to); err != nil {
		return err
	}
	s.to = min((end+blocks.Size-1)&^(blocks.Size-1), s.size())
	return nil
}
