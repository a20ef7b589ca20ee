package envelope

import (
	"fmt"
	"sync"

	"github.com/crc32c/crc32c/envelope/internal/multisha"
)

// A draft is a section that is being written, whether streamed or reserved.
type draft struct {
	writer      *Writer
	index       int
	start, size int64
	allocated   sync.Once // of a reservation in a file, at its first write

	mu      sync.Mutex
	pages   []*page              // made on demand, so that a block never moves
	partial map[int64][]fragment // by block number: what has arrived of the blocks begun
	spare   [][]fragment         // emptied lists, for the next blocks begun
}

func (s *draft) end() int64 { return s.start + s.size }

const pageBlocks = 64

type page [pageBlocks]block

// Pages are reused because the first touch of fresh memory stalls every core.
var pages = sync.Pool{New: func() any { return new(page) }}

// A block is what the trailer needs to know about one.
type block struct {
	digest multisha.Digest
	crc    uint32
	taken  bool // whether all of its bytes have arrived
}

// put writes p at off. It is safe for concurrent use, and records its error. If p is
// private, nothing can change it meanwhile.
func (s *draft) put(p []byte, off int64, private bool) error {
	err := s.writer.err()
	for len(p) > 0 && err == nil {
		inBlock := int(off % BlockSize)
		n := min(len(p), BlockSize-inBlock)
		put := s.putFragment
		if n == BlockSize {
			n = min(len(p)-len(p)%BlockSize, tileSize)
			put = s.putBlocks
		}
		if private && s.writer.out.file != nil {
			err = put(p[:n], p[:n], off)
		} else {
			staged, buf := s.writer.out.stage(s.start+off, n)
			err = put(staged, p[:n], off)
			buf.Return()
		}
		p, off = p[n:], off+int64(n)
	}
	return s.writer.fail(err)
}

// putBlocks writes at most a tile of whole blocks, by way of staged.
func (s *draft) putBlocks(staged, p []byte, off int64) error {
	w := s.writer
	var taken [multisha.Lanes]*block
	if err := s.take(taken[:len(p)/BlockSize], off/BlockSize); err != nil {
		return err
	}
	hash := func() { w.queue.addBlocks(staged, off/BlockSize, s, w.out.file == nil) }
	inPlace := &staged[0] == &p[0]
	if w.hashing && inPlace { // first if it can be, being slow enough to hide the wait for memory
		hash()
	}
	for i, b := range taken[:len(p)/BlockSize] {
		b.crc = copyAndSum(staged[i*BlockSize:], p[i*BlockSize:][:BlockSize])
	}
	if w.hashing && !inPlace {
		hash()
	}
	return w.out.commit(staged, s.start+off)
}

func (s *draft) keepDigest(number int64, digest *multisha.Digest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.block(number).digest = *digest
}

// take claims the blocks from number first on, and returns them in taken.
func (s *draft) take(taken []*block, first int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range taken {
		number := first + int64(i)
		b := s.block(number)
		if b.taken || s.partial[number] != nil {
			return s.overlap(number)
		}
		b.taken = true
		taken[i] = b
	}
	return nil
}

// finish completes a short last block, and checks that no byte is missing.
func (s *draft) finish() error {
	last, short := s.size/BlockSize, s.size%BlockSize
	if fragments := s.partial[last]; len(fragments) == 1 && fragments[0].to-fragments[0].from == short {
		b := s.block(last)
		b.crc = fragments[0].crc
		b.taken = true
		if err := s.hashWritten(b, s.size-short, short); err != nil {
			return err
		}
	}
	for number := range countBlocks(s.size) {
		if !s.block(number).taken {
			return fmt.Errorf("envelope: section %d was not written in full: the block at offset %d lacks bytes", s.index, number*BlockSize)
		}
	}
	return nil
}

// block returns the block with the given number. The caller holds s.mu, or no writes are under way.
func (s *draft) block(number int64) *block {
	i := int(number / pageBlocks)
	if i >= len(s.pages) {
		s.pages = append(s.pages, make([]*page, i+1-len(s.pages))...)
	}
	if s.pages[i] == nil {
		s.pages[i] = pages.Get().(*page)
		clear(s.pages[i][:])
	}
	return &s.pages[i][number%pageBlocks]
}

// free hands back the pages, once the Writer is closed.
func (s *draft) free() {
	for _, page := range s.pages {
		if page != nil {
			pages.Put(page)
		}
	}
	s.pages = nil
}

// all yields the blocks of a finished section in order.
func (s *draft) all(yield func(*block) bool) {
	for number := range countBlocks(s.size) {
		if !yield(s.block(number)) {
			return
		}
	}
}

func (s *draft) overlap(number int64) error {
	return fmt.Errorf("envelope: bytes of section %d were written twice, in the block at offset %d", s.index, number*BlockSize)
}
