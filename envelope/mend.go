package envelope

import (
	"bytes"
	"fmt"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/parallel"
)

// A mendedRange is the work of a repair on one range.
type mendedRange struct {
	partRange
	err     error
	buffers []*parallel.Buffer // by copy; each is read only when it is needed
	missing []gaps             // by copy
	mends   []Mend
}

// mendRange puts the right bytes of a range together, and writes them.
func (r *repair) mendRange(s partRange) *mendedRange {
	m := &mendedRange{partRange: s, buffers: make([]*parallel.Buffer, len(r.copies)), missing: make([]gaps, len(r.copies))}
	m.err = r.assemble(m)
	for _, buf := range m.buffers {
		buf.Return()
	}
	return m
}

// assemble mends a range in the buffer of the first copy.
func (r *repair) assemble(m *mendedRange) error {
	for p := range r.trailer.parts(m.from, m.to) {
		old, readable, err := r.contentOf(m, 0, p)
		if err != nil {
			return err
		}
		right, mend, err := r.rightBytes(m, p)
		if err != nil {
			return err
		}
		if readable && bytes.Equal(old, right) {
			continue
		}
		if err := r.checkChange(old, right, p.start); err != nil {
			return err
		}
		if !p.isPadding() {
			mend.Part = fmt.Sprint("section ", p.section.index)
		}
		copy(old, right)
		m.mends = append(m.mends, mend)
	}
	for p := range r.trailer.joinedBlocks(m.partRange) {
		content := m.buffers[0].Bytes[p.start-m.from:][:p.size]
		if err := (*draft)(r.sections[p.section.index]).put(content, p.offset(), true); err != nil {
			return err
		}
	}
	return nil
}

// contentOf returns what a copy has in the place of p, and whether all of it could be read.
func (r *repair) contentOf(m *mendedRange, from int, p part) (content []byte, readable bool, err error) {
	if m.buffers[from] == nil {
		m.buffers[from] = parallel.Borrow(int(m.to - m.from))
		m.missing[from], err = r.copies[from].fill(m.buffers[from].Bytes, m.from)
	}
	return m.buffers[from].Bytes[p.start-m.from:][:p.size], !m.missing[from].touch(p), err
}

// rightBytes returns the bytes for a part, from the first copy that has it intact, and says which.
func (r *repair) rightBytes(m *mendedRange, p part) (right []byte, mend Mend, err error) {
	mend = Mend{"padding", p.start, p.size, noCopy, noBit}
	if p.isPadding() {
		return zeros[:p.size], mend, nil
	}
	for _, from := range r.order {
		content, readable, err := r.contentOf(m, from, p)
		switch {
		case err != nil:
			return nil, mend, err
		case !readable || !p.intact(content):
		case right == nil:
			right, mend.Copy = content, from
		case !bytes.Equal(content, right):
			const text = "the copies differ in %s, though its CRC holds in both, and there is no identity to decide"
			return nil, mend, p.damaged(r.copies[from].source.Name, text, p.blockName())
		}
		if right != nil && !r.identity.IsZero() { // which would notice other bytes with the same CRC
			break
		}
	}
	if right == nil {
		right, err = r.guessBlock(m, p, &mend)
	}
	return right, mend, err
}

// guessBlock returns bytes for the identity to confirm, and notes in mend where they are from.
func (r *repair) guessBlock(m *mendedRange, p part, mend *Mend) (guess []byte, err error) {
	why := "no copy has it intact"
	for _, from := range r.order {
		content, readable, _ := r.contentOf(m, from, p) // it has been read already
		bit, found := flippedBit(crc32c.Checksum(content)^p.crc(), p.size)
		switch {
		case found && r.identity.IsZero():
			why = "no copy has it intact, and there is no identity to confirm that one bit is flipped"
		case found && r.flipsBits && !r.trailer.lostCRCOf(p):
			mend.Copy, mend.Bit = from, 8*p.start+bit
			return flipped(content, bit), nil
		case readable && r.trailer.proof == unproven && guess == nil: // it may be the stored CRC that is wrong
			guess, mend.Copy = content, from
		}
	}
	if guess == nil {
		return nil, p.damaged(r.copies[0].source.Name, "%s at byte %d is lost: %s", p.blockName(), p.start, why)
	}
	return guess, nil
}

// collect takes the results of the ranges, in order.
func (r *repair) collect(m *mendedRange) error {
	if m.err != nil {
		return m.err
	}
	for _, mend := range m.mends {
		if last := len(r.mends) - 1; last >= 0 && r.mends[last].leadsTo(mend) {
			r.mends[last].Length += mend.Length
		} else {
			r.mends = append(r.mends, mend)
		}
	}
	PassOptions{Progress: r.options.Progress}.report(m.to - m.from)
	return nil
}

// leadsTo reports whether next goes on where m ends, in the same way.
func (m Mend) leadsTo(next Mend) bool {
	sameWay := m.Copy == next.Copy && m.Bit == noBit && next.Bit == noBit
	return m.Offset+m.Length == next.Offset && m.Part == next.Part && sameWay
}
