package envelope

import (
	"bytes"
	"fmt"
	"iter"
	"sort"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope/internal/mapping"
)

// A part is a block of a section, or the padding after it. The parts of an envelope
// cover all that lies between its header and its tail.
type part struct {
	section     *extent
	start, size int64 // in the file
}

// block returns the block that holds the section's byte off.
func (e *extent) block(off int64) part {
	off -= off % BlockSize
	return part{e, e.start + off, min(BlockSize, e.size-off)}
}

// padding returns the padding after the section, which may be empty.
func (e *extent) padding() part {
	end := e.start + e.size
	return part{e, end, align(end) - end}
}

func (p part) end() int64      { return p.start + p.size }
func (p part) offset() int64   { return p.start - p.section.start } // in the section
func (p part) isPadding() bool { return p.offset() == p.section.size }
func (p part) crc() uint32     { return p.section.crc(p.offset()) }

// number counts a block among those of all sections.
func (p part) number() int64 { return p.section.firstBlock + p.offset()/BlockSize }

func (p part) blockName() string {
	return fmt.Sprintf("block %d of section %d", p.offset()/BlockSize, p.section.index)
}

// partAt returns the part that holds the file's byte off.
func (t *trailer) partAt(off int64) part {
	next := sort.Search(len(t.extents), func(i int) bool { return t.extents[i].start > off })
	e := &t.extents[next-1]
	if off < e.start+e.size {
		return e.block(off - e.start)
	}
	return e.padding()
}

// parts yields the parts from the one that starts at from, up to the offset to.
func (t *trailer) parts(from, to int64) iter.Seq[part] {
	return func(yield func(part) bool) {
		for off := from; off < to; {
			p := t.partAt(off)
			if !yield(p) {
				return
			}
			off = p.end()
		}
	}
}

// A partRange is consecutive parts, between two offsets of the file. One worker fetches
// it with one request.
type partRange struct{ from, to int64 }

// maxRangeSize returns the most bytes in a range, to suit the source.
func maxRangeSize(source *mapping.Source) int64 {
	if source.Remote() {
		return mapping.RequestSize
	}
	return tileSize
}

// ranges cuts all the parts into ranges.
func (t *trailer) ranges(source *mapping.Source) iter.Seq[partRange] {
	return func(yield func(partRange) bool) {
		for from := int64(alignment); from < t.tailStart; {
			to := min(from+maxRangeSize(source), t.tailStart)
			if to < t.tailStart {
				to = t.partAt(to).start
			}
			if !yield(partRange{from, to}) {
				return
			}
			from = to
		}
	}
}

// joinedBlocks yields the blocks of a range, joined into one part for each section.
func (t *trailer) joinedBlocks(s partRange) iter.Seq[part] {
	return func(yield func(part) bool) {
		for off := s.from; off < s.to; {
			e := t.partAt(off).section
			end := min(e.start+e.size, s.to)
			if off < end && !yield(part{e, off, end - off}) {
				return
			}
			off = e.padding().end()
		}
	}
}

// intact reports whether content is what the part should hold.
func (p part) intact(content []byte) bool {
	if p.isPadding() {
		return bytes.Equal(content, zeros[:p.size])
	}
	return crc32c.Checksum(content) == p.crc()
}

// mismatch returns the error for a part that is not intact, and has the CRC computed.
func (p part) mismatch(path string, computed uint32) *DamageError {
	if p.isPadding() {
		return p.damaged(path, "the padding at byte %d is not zero", p.start)
	}
	e := mismatch(path, p.blockName(), p.start, p.size, p.crc(), computed)
	e.Section = p.section.index
	return e
}

// damaged returns the error for other damage to the part.
func (p part) damaged(path, format string, args ...any) *DamageError {
	e := damaged(path, p.start, p.size, format, args...)
	if !p.isPadding() {
		e.Section = p.section.index
	}
	return e
}

// headerDamage returns the error for the first bytes of a file, if they are not the header.
func headerDamage(path string, p []byte) *DamageError {
	switch n := int64(len(magic)); {
	case !bytes.HasPrefix(p, header[:n]):
		return damaged(path, 0, n, "the magic number at its start is wrong")
	case !bytes.Equal(p, header):
		return damaged(path, n, alignment-n, "the padding at byte %d is not zero", n)
	}
	return nil
}
