package envelope

import (
	"slices"
	"sort"

	"github.com/crc32c/crc32c"
)

// A fragment is the bytes from one offset of a section to another, within one block.
type fragment struct {
	from, to int64
	crc      uint32
}

// putFragment writes some of a block, by way of staged. Whoever writes the last fragment
// completes the block.
func (s *draft) putFragment(staged, p []byte, off int64) error {
	crc := copyAndSum(staged, p)
	if err := s.writer.out.commit(staged, s.start+off); err != nil {
		return err
	}
	b, err := s.join(fragment{off, off + int64(len(p)), crc})
	if b == nil {
		return err
	}
	return s.hashWritten(b, off-off%BlockSize, BlockSize)
}

// join adds p to the fragments of its block, merging it with its neighbours. It returns
// the block if that makes it whole.
func (s *draft) join(p fragment) (*block, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	number := p.from / BlockSize
	b := s.block(number)
	fragments := s.partial[number]
	after := sort.Search(len(fragments), func(i int) bool { return fragments[i].to > p.from })
	overlaps := after < len(fragments) && fragments[after].from < p.to
	if b.taken || overlaps {
		return nil, s.overlap(number)
	}
	first, end := after, after // the fragments that p takes the place of
	if first > 0 && fragments[first-1].to == p.from {
		first--
		p = fragments[first].then(p)
	}
	if end < len(fragments) && fragments[end].from == p.to {
		p = p.then(fragments[end])
		end++
	}
	if p.to-p.from == BlockSize {
		delete(s.partial, number)
		s.spare = append(s.spare, fragments[:0])
		b.crc = p.crc
		b.taken = true
		return b, nil
	}
	if s.partial == nil {
		s.partial = map[int64][]fragment{}
	}
	if last := len(s.spare) - 1; fragments == nil && last >= 0 {
		fragments = s.spare[last]
		s.spare = s.spare[:last]
	}
	s.partial[number] = slices.Replace(fragments, first, end, p)
	return nil, nil
}

func (p fragment) then(next fragment) fragment {
	return fragment{p.from, next.to, crc32c.Combine(p.crc, next.crc, next.to-next.from)}
}

// hashWritten queues the block b, of n bytes at off, that arrived in fragments.
func (s *draft) hashWritten(b *block, off, n int64) error {
	w := s.writer
	if !w.hashing {
		return nil
	}
	content, buf, err := w.out.readBack(s.start+off, int(n), b.crc)
	if err == nil {
		w.queue.add(hashJob{content, buf, off / BlockSize, s})
	}
	return err
}
