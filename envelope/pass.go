package envelope

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/crc32c/crc32c/envelope/internal/multisha"
	"github.com/crc32c/crc32c/internal/parallel"
)

// PassOptions say how to go through a whole envelope. The zero value is a good default.
type PassOptions struct {
	// Workers is the most goroutines that read and check at once. Zero means
	// GOMAXPROCS, and at least 8 behind an [io.ReaderAt].
	Workers int

	// Progress, if set, is told of every n more bytes that have been checked, perhaps
	// by several goroutines at once. They add up to [Reader.Size].
	Progress func(n int64)

	// NoIdentity checks only the CRCs. The identity is most of the cost.
	NoIdentity bool
}

func (o PassOptions) report(n int64) {
	if n > 0 && o.Progress != nil {
		o.Progress(n)
	}
}

// A Pass reads an envelope in any order, and checks its identity in passing. Every
// read checks CRCs, as those of a [Section] do. If [Pass.Finish] then returns nil,
// the identity holds for the very bytes that the reads handed out.
//
// A Pass keeps 32 bytes for each block if it checks the identity. It leaves no mapped
// pages resident. One that is not finished needs no cleaning up.
type Pass struct {
	reader  *Reader
	ctx     context.Context
	options PassOptions
	covered blockSet     // the blocks that have been handed out
	checked atomic.Int64 // their bytes
	ledger  *ledger      // their digests; nil if the identity is not to be checked
}

// NewPass begins a pass over r, which fails once ctx has ended or r is closed.
func (r *Reader) NewPass(ctx context.Context, opts PassOptions) *Pass {
	p := &Pass{reader: r, ctx: ctx, options: opts, covered: newBlockSet(r.trailer.blocks)}
	if !opts.NoIdentity && !r.Identity().IsZero() {
		p.ledger = &ledger{blocks: r.trailer.blocks, changed: noBlock}
	}
	return p
}

// Section returns a reader of section i, for any number of goroutines. It panics if
// there is no such section.
//
// Reads may have any length, and may overlap. Those of whole blocks go straight into
// the caller's buffer and are the fastest: see also [Reader.RequestSize]. Any other
// read costs as much as the blocks that it touches.
func (p *Pass) Section(i int) io.ReaderAt { return passSection{p, p.reader.Section(i)} }

type passSection struct {
	pass    *Pass
	section *Section
}

func (s passSection) ReadAt(dst []byte, off int64) (int, error) {
	dst, off, end := s.section.clip(dst, off)
	if err := s.pass.read(s.section, dst, off); err != nil {
		clear(dst)
		return 0, err
	}
	return len(dst), end
}

// err returns the reason to stop, if there is one.
func (p *Pass) err() error {
	if err := p.ctx.Err(); err != nil {
		return err
	}
	return p.reader.source.Err()
}

// read fills dst with the bytes of s at off, which are within the section.
func (p *Pass) read(s *Section, dst []byte, off int64) error {
	if len(dst) == 0 {
		return p.err()
	}
	for len(dst) > 0 {
		if err := p.err(); err != nil {
			return err
		}
		n := s.nextRead(off, len(dst))
		if err := p.readOnce(s, dst[:n], off); err != nil {
			return err
		}
		dst, off = dst[n:], off+int64(n)
	}
	return nil
}

// nextRead returns how many of the n bytes at off a pass reads at once: whole blocks, or else
// part of one. From a remote source it takes both in one request, though all must then be copied.
func (s *Section) nextRead(off int64, n int) int {
	inBlock := int(off % BlockSize)
	n = min(n, s.fetchSize()-inBlock)
	switch whole := s.wholeBlocks(off, n); {
	case s.source.Remote():
		return n
	case whole > 0:
		return whole
	}
	return min(n, BlockSize-inBlock)
}

// readOnce is read with one call of the source.
func (p *Pass) readOnce(s *Section, dst []byte, off int64) error {
	if s.wholeBlocks(off, len(dst)) == len(dst) {
		return p.readBlocks(s, dst, off)
	}
	first, end := blockRange(off, len(dst))
	from, to := first*BlockSize, min(end*BlockSize, s.size)
	buf := parallel.Borrow(int(to - from))
	defer buf.Return()
	err := p.readBlocks(s, buf.Bytes, from)
	copy(dst, buf.Bytes[off-from:])
	return err
}

// passQueue is shared by all passes, so that a merge of 255 inputs keeps one batch
// of blocks waiting, and not 255.
var passQueue hashQueue

// readBlocks is read for whole blocks.
func (p *Pass) readBlocks(s *Section, dst []byte, off int64) error {
	if err := s.readUnmapped(dst, off); err != nil {
		return err
	}
	first, end := blockRange(off, len(dst))
	if p.ledger != nil {
		p.ledger.expected.Add(int(end - first))
		passQueue.addBlocks(dst, s.firstBlock+first, p.ledger, false)
	}
	var fresh int64
	for block := first; block < end; block++ {
		if p.covered.add(s.firstBlock + block) {
			fresh += min(BlockSize, s.size-block*BlockSize)
		}
	}
	p.advance(fresh)
	return nil
}

// readUnmapped is read for whole blocks, which leaves no pages of a file resident.
func (s *Section) readUnmapped(dst []byte, off int64) error {
	if s.source.InMemory() {
		return s.read(dst, off)
	}
	if err := s.source.Fill(dst, s.start+off); err != nil {
		return err
	}
	return s.checkBlocks(dst, off)
}

// advance notes that n more bytes have been checked.
func (p *Pass) advance(n int64) {
	p.checked.Add(n)
	p.options.report(n)
}

// A ledger holds the digests of the blocks that a pass has handed out. It does not
// point to the pass, so that the queue does not keep an abandoned one's source alive.
type ledger struct {
	blocks   int64
	expected sync.WaitGroup // counts the digests that are still to come

	mu      sync.Mutex
	digests []multisha.Digest // by block number; zero if not read
	changed int64             // a block that was different when it was read again, or noBlock
}

const noBlock = -1

func (l *ledger) keepDigest(block int64, digest *multisha.Digest) {
	l.mu.Lock()
	if l.digests == nil {
		l.digests = make([]multisha.Digest, l.blocks)
	}
	if kept := &l.digests[block]; *kept == (multisha.Digest{}) {
		*kept = *digest
	} else if *kept != *digest {
		l.changed = block
	}
	l.mu.Unlock()
	l.expected.Done()
}

// settle waits until every digest has arrived.
func (l *ledger) settle() {
	passQueue.flush()
	l.expected.Wait() // another pass may be hashing some
}
