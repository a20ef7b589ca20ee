package envelope

import (
	"cmp"
	"context"
	"hash"
	"io"
	"iter"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope/internal/mapping"
	"github.com/crc32c/crc32c/envelope/internal/multisha"
	"github.com/crc32c/crc32c/internal/parallel"
)

// A scan checks the parts that a pass has not covered. Its check runs on any worker,
// and its deliver in the order of the file.
type scan struct {
	*Pass
	out      io.Writer // if set, takes the blocks
	identity hash.Hash // nil if the pass does not check it

	// If these are set, the scan reads what it can of the file, and passes damage
	// to onDamage instead of stopping at it.
	damagedFile *rawFile
	onDamage    func(*DamageError)
}

// run does the scan. It returns the identity of the content, or zero if the pass is
// not to check that.
func (s *scan) run() (Identity, error) {
	if err := s.err(); err != nil {
		return Identity{}, err
	}
	t, source := s.reader.trailer, s.reader.source
	if s.ledger != nil {
		s.ledger.settle()
		s.identity = newIdentity(t.tail[:t.storedSize()])
	}
	var err error
	if t.tailStart <= alignment+tileSize { // setting up the loop would be a twentieth of the work
		err = s.deliver(s.check(partRange{alignment, t.tailStart}))
	} else {
		err = inOrder(s.ctx, source, s.options.Workers, t.tailStart-s.checked.Load(), t.ranges(source), s.check, s.deliver)
	}
	if err != nil || s.identity == nil {
		return Identity{}, err
	}
	return Identity(s.identity.Sum(nil)), nil
}

// inOrder works on the ranges in parallel, and delivers the results in order. They
// hold about size bytes that need work, and wanted is as [PassOptions.Workers].
func inOrder[R any](ctx context.Context, source *mapping.Source, wanted int, size int64, ranges iter.Seq[partRange], work func(partRange) R, deliver func(R) error) error {
	workers := parallel.Workers(wanted)
	if source.Remote() && wanted <= 0 {
		workers = max(workers, mapping.Requests)
	}
	if workers > 1 && size > tileSize+tileSize/2 {
		return parallel.Ordered(ctx, parallel.Queue{Workers: workers}, ranges, work, deliver)
	}
	for s := range ranges { // not worth waking another core
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := deliver(work(s)); err != nil {
			return err
		}
	}
	return nil
}

// A checkedRange is the result of checking a range.
type checkedRange struct {
	partRange
	err        error
	damage     []*DamageError
	buffer     *parallel.Buffer // its bytes, if they are to be written
	fresh      int64            // bytes of the blocks that no read had covered
	firstBlock int64
	digests    []multisha.Digest // of those blocks, and zero for the others
}

func (c *checkedRange) keepDigest(block int64, digest *multisha.Digest) {
	c.digests[block-c.firstBlock] = *digest
}

// needs reports whether the part is still to be checked.
func (s *scan) needs(p part) bool { return p.isPadding() || !s.covered.has(p.number()) }

func (s *scan) check(whole partRange) *checkedRange {
	c := &checkedRange{partRange: whole}
	var needed partRange // from the first part that needs a check to the last
	blocks := 0
	for p := range s.reader.trailer.parts(whole.from, whole.to) {
		if s.needs(p) {
			needed = partRange{cmp.Or(needed.from, p.start), p.end()}
		}
		if p.isPadding() {
			continue
		}
		if blocks == 0 {
			c.firstBlock = p.number()
		}
		blocks++
	}
	if needed.from == needed.to {
		return c
	}
	if s.identity != nil {
		c.digests = make([]multisha.Digest, blocks)
	}
	if s.reader.source.InMemory() && s.out == nil {
		c.err = s.checkInPlace(c, needed)
	} else {
		c.err = s.checkInBuffer(c, needed)
	}
	return c
}

func (s *scan) checkInPlace(c *checkedRange, needed partRange) (err error) {
	source := s.reader.source
	pin, ok := source.Enter()
	if !ok {
		return source.Err()
	}
	defer pin.Leave(&err)
	s.checkBytes(c, needed, source.Data[needed.from:needed.to], nil)
	return nil
}

func (s *scan) checkInBuffer(c *checkedRange, needed partRange) (err error) {
	var missing gaps
	buf := parallel.Borrow(int(needed.to - needed.from))
	if s.damagedFile != nil {
		missing, err = s.damagedFile.fill(buf.Bytes, needed.from)
	} else {
		err = s.reader.source.Fill(buf.Bytes, needed.from)
	}
	if err == nil {
		s.checkBytes(c, needed, buf.Bytes, missing)
	}
	if s.out != nil {
		c.buffer = buf
	} else {
		buf.Return() // now, so that this core gets it again while it is in its cache
	}
	return err
}

// checkBytes hashes and checks the parts that need it. The range needed holds content.
func (s *scan) checkBytes(c *checkedRange, needed partRange, content []byte, missing gaps) {
	t := s.reader.trailer
	name := s.reader.Name()
	if s.identity != nil { // first, being slow enough to hide the wait for memory
		b := newBatch()
		for p := range t.parts(needed.from, needed.to) {
			if p.isPadding() || !s.needs(p) {
				continue
			}
			job := hashJob{content: content[p.start-needed.from:][:p.size], block: p.number(), keeper: c}
			if full := b.add(job); full {
				b.hash()
				b = newBatch()
			}
		}
		b.hash()
	}
	for p := range t.parts(needed.from, needed.to) {
		held := content[p.start-needed.from:][:p.size]
		switch {
		case !s.needs(p):
		case missing.overlap(p):
			c.damage = append(c.damage, p.damaged(name, "the disk cannot read all of the %d bytes at byte %d", p.size, p.start))
		case !p.intact(held):
			c.damage = append(c.damage, p.mismatch(name, crc32c.Checksum(held)))
		case !p.isPadding():
			c.fresh += p.size
		}
	}
}

func (s *scan) deliver(c *checkedRange) error {
	defer c.buffer.Return()
	if c.err != nil {
		return c.err
	}
	for _, damage := range c.damage {
		if s.onDamage == nil {
			return damage
		}
		s.onDamage(damage)
	}
	if s.identity != nil {
		if err := s.extendIdentity(c); err != nil {
			return err
		}
	}
	if s.out != nil {
		for p := range s.reader.trailer.joinedBlocks(c.partRange) {
			if err := writeAll(s.out, c.buffer.Bytes[p.start-c.from:][:p.size]); err != nil {
				return err
			}
		}
	}
	s.advance(c.fresh)
	return s.reader.source.Err()
}

// extendIdentity hashes the digests of a range's blocks, from the ledger where it has them.
func (s *scan) extendIdentity(c *checkedRange) error {
	for p := range s.reader.trailer.parts(c.from, c.to) {
		switch block := p.number(); {
		case p.isPadding():
		case block == s.ledger.changed:
			return p.damaged(s.reader.Name(), "%s changed between two reads, though its CRC did not", p.blockName())
		case s.covered.has(block):
			s.identity.Write(s.ledger.digests[block][:])
		default:
			s.identity.Write(c.digests[block-c.firstBlock][:])
		}
	}
	return nil
}

// writeAll writes p to w, and takes a short write for an error even if w does not.
func writeAll(w io.Writer, p []byte) error {
	n, err := w.Write(p)
	if err == nil && n < len(p) {
		return io.ErrShortWrite
	}
	return err
}
