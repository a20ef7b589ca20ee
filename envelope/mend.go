package envelope

import (
	"bytes"
	"fmt"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/parallel"
)

// A rangeRepair is the work of a repair on one range.
type rangeRepair struct {
	*repair
	partRange
	buffers []*parallel.Buffer // by index of the copy; each is read only when it is needed
	missing []gaps             // likewise
	made    []Mend
	err     error
}

// A choice is the bytes for a part, with their [Mend.Copy] and [Mend.Bit].
type choice struct {
	content []byte
	from    int
	bit     int64
}

// mendRange puts the right bytes of a range together, and writes them.
func (r *repair) mendRange(whole partRange) *rangeRepair {
	n := len(r.copies)
	m := &rangeRepair{repair: r, partRange: whole, buffers: make([]*parallel.Buffer, n), missing: make([]gaps, n)}
	m.err = m.assemble()
	for _, buf := range m.buffers {
		buf.Return()
	}
	return m
}

// assemble mends the range in the buffer of the first copy, and writes that.
func (m *rangeRepair) assemble() error {
	for p := range m.trailer.parts(m.from, m.to) {
		old, readable, err := m.contentOf(m.first, p)
		if err != nil {
			return err
		}
		right, err := m.choose(p)
		if err != nil {
			return err
		}
		if readable && bytes.Equal(old, right.content) {
			continue
		}
		if err := m.checkChange(old, right.content, p.start); err != nil {
			return err
		}
		copy(old, right.content)
		name := "padding"
		if !p.isPadding() {
			name = fmt.Sprint("section ", p.section.index)
		}
		m.made = append(m.made, Mend{name, p.start, p.size, right.from, right.bit})
	}
	for p := range m.trailer.joinedBlocks(m.partRange) {
		content := m.buffers[m.first.index].Bytes[p.start-m.from:][:p.size]
		if err := (*draft)(m.sections[p.section.index]).put(content, p.offset(), true); err != nil {
			return err
		}
	}
	return nil
}

// contentOf returns what a copy has in the place of p, and whether all of it could be read.
func (m *rangeRepair) contentOf(f *rawFile, p part) (content []byte, readable bool, err error) {
	i := f.index
	if m.buffers[i] == nil {
		m.buffers[i] = parallel.Borrow(int(m.to - m.from))
		m.missing[i], err = f.fill(m.buffers[i].Bytes, m.from)
	}
	return m.buffers[i].Bytes[p.start-m.from:][:p.size], !m.missing[i].overlap(p), err
}

// choose takes a part from a copy that has it intact, or else guesses. Other bytes can have
// the same CRC. The identity notices that, so without one all such copies must agree.
func (m *rangeRepair) choose(p part) (choice, error) {
	if p.isPadding() {
		return choice{zeros[:p.size], noCopy, noBit}, nil
	}
	var intact choice
	for _, f := range m.copies {
		content, readable, err := m.contentOf(f, p)
		switch {
		case err != nil:
			return choice{}, err
		case !readable || !p.intact(content):
			continue
		case !m.identity().IsZero():
			return choice{content, f.index, noBit}, nil
		case intact.content == nil:
			intact = choice{content, f.index, noBit}
		case !bytes.Equal(content, intact.content):
			const text = "the copies differ in %s, though its CRC holds in both, and there is no identity to decide"
			return choice{}, p.damaged(f.source.Name, text, p.blockName())
		}
	}
	if intact.content == nil {
		return m.guess(p)
	}
	return intact, nil
}

// guess returns a block for the identity to confirm: one whose CRC holds once a bit is
// flipped back, or else one as it is, if its stored CRC may be what is wrong.
func (m *rangeRepair) guess(p part) (choice, error) {
	var asItIs choice
	why := "no copy has it intact"
	for _, f := range m.copies {
		content, readable, _ := m.contentOf(f, p) // choose has read it
		bit, found := flippedBit(crc32c.Checksum(content)^p.crc(), p.size)
		switch {
		case found && m.identity().IsZero():
			why = "no copy has it intact, and there is no identity to confirm that one bit is flipped"
		case found && m.flipsBits && !m.trailer.lostCRCOf(p):
			return choice{flipped(content, bit), f.index, 8*p.start + bit}, nil
		case readable && m.trailer.proof == unproven && asItIs.content == nil:
			asItIs = choice{content, f.index, noBit}
		}
	}
	if asItIs.content == nil {
		return choice{}, p.damaged(m.first.source.Name, "%s at byte %d is lost: %s", p.blockName(), p.start, why)
	}
	return asItIs, nil
}

// collect takes the results of the ranges, in order.
func (r *repair) collect(m *rangeRepair) error {
	if m.err != nil {
		return m.err
	}
	for _, mend := range m.made {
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
