package envelope

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope/internal/multisha"
)

// A Reservation is a section of known length. Any number of goroutines may fill it
// at once, at any offsets, as long as each byte is written exactly once.
type Reservation draft

// WriteAt writes p at off in the section, and does all the checksumming and hashing
// that this allows on the calling goroutine. Whole blocks are fastest.
func (r *Reservation) WriteAt(p []byte, off int64) (int, error) {
	if err := r.write(p, off, false); err != nil {
		return 0, err
	}
	return len(p), nil
}

// WritePrivate is WriteAt for memory that nothing can change during the call, as a
// mapped file could. It spares the copy that WriteAt makes before it sums and writes.
func (r *Reservation) WritePrivate(p []byte, off int64) error { return r.write(p, off, true) }

func (r *Reservation) write(p []byte, off int64, private bool) error {
	if off < 0 || int64(len(p)) > r.size-off {
		return r.writer.fail(fmt.Errorf("envelope: %d bytes at offset %d are outside section %d, of %d bytes",
			len(p), off, r.index, r.size))
	}
	if file := r.writer.out.file; file != nil && r.size >= leastAllocated && r.writer.err() == nil {
		r.allocated.Do(func() { file.Allocate(r.start, r.size) })
	}
	return (*draft)(r).put(p, off, private)
}

// leastAllocated is the shortest reservation that repays asking for its space on the disk.
const leastAllocated = 1 << 20

// Flush ends the section being streamed, if any, and gives back the Writer's buffers.
// It is for a caller that keeps many Writers waiting for Seal.
func (w *Writer) Flush() error {
	w.endStream()
	if err := w.err(); err != nil {
		return err
	}
	w.queue.flush()
	return nil
}

// Window returns the memory that the n bytes at off belong in. Bytes produced there
// and then passed to WriteAt are not copied, and must not be changed afterwards. The
// window is valid until the next call of one of the Writer's methods. It is nil if
// the envelope is a file, or if the range is not within the section.
func (r *Reservation) Window(off, n int64) []byte {
	if off < 0 || n < 0 || n > r.size-off || r.writer.err() != nil {
		return nil
	}
	return r.writer.out.window(r.start+off, n)
}

// A draft is a section that is being written, whether streamed or reserved.
type draft struct {
	writer      *Writer
	index       int
	start, size int64
	allocated   sync.Once // of a reservation in a file, at its first write

	mu      sync.Mutex
	pages   []*page           // made on demand, so that a block never moves
	partial map[int64][]piece // by block number: what has arrived of the blocks begun
	spare   [][]piece         // emptied lists, for the next blocks begun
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

// A piece is the bytes from one offset of a section to another, within one block.
type piece struct {
	from, to int64
	crc      uint32
}

// put writes p at off. It is safe for concurrent use, and records its error. If p is
// private, it is this package's memory, and not a caller's that might change.
func (s *draft) put(p []byte, off int64, private bool) error {
	err := s.writer.err()
	for n := 0; len(p) > 0 && err == nil; p, off = p[n:], off+int64(n) {
		lead := int(off % BlockSize)
		put := s.putBlocks
		if n = min(len(p)-len(p)%BlockSize, tileSize); lead > 0 || n == 0 {
			put, n = s.putPiece, min(len(p), BlockSize-lead)
		}
		if private && s.writer.out.file != nil {
			err = put(p[:n], p[:n], off)
		} else {
			staged, buf := s.writer.out.stage(s.start+off, n)
			err = put(staged, p[:n], off)
			buf.Return()
		}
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
		b.taken, taken[i] = true, b
	}
	return nil
}

// putPiece writes some of a block, by way of staged. Whoever writes the last piece
// completes the block.
func (s *draft) putPiece(staged, p []byte, off int64) error {
	crc := copyAndSum(staged, p)
	if err := s.writer.out.commit(staged, s.start+off); err != nil {
		return err
	}
	b, err := s.join(piece{off, off + int64(len(p)), crc})
	if b == nil {
		return err
	}
	return s.hashWritten(b, off-off%BlockSize, BlockSize)
}

// join adds p to the pieces of its block, merging it with its neighbours. It returns
// the block if that makes it whole.
func (s *draft) join(p piece) (*block, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	number := p.from / BlockSize
	b, pieces := s.block(number), s.partial[number]
	i := sort.Search(len(pieces), func(i int) bool { return pieces[i].to > p.from })
	if b.taken || i < len(pieces) && pieces[i].from < p.to {
		return nil, s.overlap(number)
	}
	j := i
	if i > 0 && pieces[i-1].to == p.from {
		i, p = i-1, pieces[i-1].then(p)
	}
	if j < len(pieces) && pieces[j].from == p.to {
		j, p = j+1, p.then(pieces[j])
	}
	if p.to-p.from == BlockSize {
		delete(s.partial, number)
		s.spare = append(s.spare, pieces[:0])
		b.crc, b.taken = p.crc, true
		return b, nil
	}
	if s.partial == nil {
		s.partial = map[int64][]piece{}
	}
	if last := len(s.spare) - 1; pieces == nil && last >= 0 {
		pieces, s.spare = s.spare[last], s.spare[:last]
	}
	s.partial[number] = slices.Replace(pieces, i, j, p)
	return nil, nil
}

func (p piece) then(next piece) piece {
	return piece{p.from, next.to, crc32c.Combine(p.crc, next.crc, next.to-next.from)}
}

// hashWritten queues the block b, of n bytes at off, that arrived in pieces.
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

// finish completes a short last block, and checks that no byte is missing.
func (s *draft) finish() error {
	last, short := s.size/BlockSize, s.size%BlockSize
	if pieces := s.partial[last]; len(pieces) == 1 && pieces[0].to-pieces[0].from == short {
		b := s.block(last)
		b.crc, b.taken = pieces[0].crc, true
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
