package envelope

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope/internal/mapping"
)

// An envelope is laid out as follows, and docs/envelope.md has the details.
//
//	magic | section | section ... | description, CRC table, identity | footer
//	                                \____________ trailer __________/
//
// Each section, and the trailer, starts at a multiple of 64 bytes after zeros.
const (
	magic     = "\x89ENV\r\n\x1a\n"
	version   = 1
	alignment = 64

	featureIdentity = 1 << 0
	knownFeatures   = featureIdentity

	identitySize   = int64(len(Identity{}))
	footerSize     = 32
	footerCovered  = 20 // bytes before the footer's own CRC
	maxDescription = 4 + 8*MaxSections + MaxKind + MaxMetadata
)

var (
	le     = binary.LittleEndian
	zeros  [alignment]byte
	header = append([]byte(magic), zeros[len(magic):]...) // all that comes before the first section
)

// align returns where the part that follows the offset end starts.
func align(end int64) int64 { return (end + alignment - 1) &^ (alignment - 1) }

// A description is all of an envelope's content but the bytes of its sections.
type description struct {
	lengths  []int64
	kind     string
	metadata []byte
}

func (d *description) append(p []byte) []byte {
	p = append(p, byte(len(d.lengths)), byte(len(d.kind)))
	p = le.AppendUint16(p, uint16(len(d.metadata)))
	for _, length := range d.lengths {
		p = le.AppendUint64(p, uint64(length))
	}
	return append(append(p, d.kind...), d.metadata...)
}

// storedSize returns the number of bytes that append adds.
func (d *description) storedSize() int { return 4 + 8*len(d.lengths) + len(d.kind) + len(d.metadata) }

// parse reads the description at the start of p, and returns what follows it.
func (d *description) parse(p []byte) (rest []byte, ok bool) {
	if len(p) < 4 {
		return nil, false
	}
	sections := int(p[0])
	kindSize := int(p[1])
	metadataSize := int(le.Uint16(p[2:]))
	p = p[4:]
	if sections == 0 || len(p) < 8*sections+kindSize+metadataSize {
		return nil, false
	}
	d.lengths = make([]int64, sections)
	for i := range d.lengths {
		length := le.Uint64(p)
		if length > MaxSize {
			return nil, false
		}
		d.lengths[i] = int64(length)
		p = p[8:]
	}
	d.kind = string(p[:kindSize])
	d.metadata = p[kindSize:][:metadataSize]
	return p[kindSize+metadataSize:], true
}

// appendFooter appends the footer to a trailer. Both CRCs are masked, because bytes
// followed by their plain CRC would add nothing to the CRC of the whole file.
func appendFooter(trailer []byte, features uint32) []byte {
	p := le.AppendUint64(trailer, uint64(len(trailer)))
	p = le.AppendUint32(p, crc32c.Mask(crc32c.Checksum(trailer)))
	p = le.AppendUint32(p, features)
	p = le.AppendUint32(p, version)
	p = le.AppendUint32(p, crc32c.Mask(crc32c.Checksum(p[len(trailer):])))
	return append(p, magic...)
}

// A footer is the fields of one that is intact and of this version.
type footer struct {
	trailerSize int64
	trailerCRC  uint32
	features    uint32
}

// parseFooter checks p, which is the footer that ends at the given offset of source,
// up to its magic.
func parseFooter(source *mapping.Source, p []byte, end int64) (footer, error) {
	start := end - footerSize
	stored := crc32c.Unmask(le.Uint32(p[footerCovered:]))
	if computed := crc32c.Checksum(p[:footerCovered]); computed != stored {
		return footer{}, mismatch(source.Name, "footer", start, footerCovered, stored, computed)
	}
	size := le.Uint64(p)
	features := le.Uint32(p[12:])
	if v := le.Uint32(p[16:]); v != version {
		return footer{}, source.Error("open", fmt.Errorf("%w: it has format version %d, and only %d is known", ErrVersion, v, version))
	}
	if unknown := features &^ knownFeatures; unknown != 0 {
		return footer{}, source.Error("open", fmt.Errorf("%w: it has the unknown feature bit %d", ErrVersion, bits.TrailingZeros32(unknown)))
	}
	if size > uint64(maxTrailer(end)) {
		return footer{}, damaged(source.Name, start, footerSize, "a trailer of %d bytes cannot belong to a file of %d", size, end)
	}
	return footer{int64(size), crc32c.Unmask(le.Uint32(p[8:])), features}, nil
}

// maxTrailer returns the most bytes that the trailer of a file of this size can have.
func maxTrailer(size int64) int64 {
	needed := maxDescription + 4*(min(size, MaxSize)/BlockSize+MaxSections) + identitySize
	return min(needed, size-footerSize-alignment, math.MaxInt-footerSize-alignment)
}

// A trailer is all that is known of an envelope without reading its sections.
type trailer struct {
	description
	extents   []extent
	blocks    int64 // in all sections
	identity  Identity
	tail      []byte // the trailer and the footer, as stored
	tailStart int64  // where the lengths of the sections put them
}

// An extent is the place of a section in the file.
type extent struct {
	index       int
	start, size int64
	firstBlock  int64  // the number of blocks in earlier sections
	table       []byte // the CRCs of its blocks
}

// crc returns the stored CRC of the block that holds the section's byte off.
func (e *extent) crc(off int64) uint32 { return le.Uint32(e.table[uint64(off)/BlockSize*4:]) }

// parseTail decodes a trailer and its footer, which it keeps. It checks no CRC.
func parseTail(tail []byte, features uint32) (t *trailer, ok bool) {
	t = &trailer{tail: tail, tailStart: alignment}
	p := tail[:len(tail)-footerSize]
	if features&featureIdentity != 0 {
		at := len(p) - len(t.identity)
		if at < 0 || Identity(p[at:]).IsZero() {
			return nil, false
		}
		t.identity = Identity(p[at:])
		p = p[:at]
	}
	if p, ok = t.parse(p); !ok {
		return nil, false
	}
	t.extents = make([]extent, len(t.lengths))
	for i, length := range t.lengths {
		blocks := countBlocks(length)
		if 4*blocks > int64(len(p)) {
			return nil, false
		}
		t.extents[i] = extent{i, t.tailStart, length, t.blocks, p[:4*blocks]}
		t.tailStart = align(t.tailStart + length)
		t.blocks += blocks
		p = p[4*blocks:]
	}
	return t, len(p) == 0
}

// size returns the size of the whole envelope.
func (t *trailer) size() int64 { return t.tailStart + int64(len(t.tail)) }

// splitTail returns the trailer and the footer, as stored.
func (t *trailer) splitTail() (trailer, footer []byte) {
	return t.tail[:len(t.tail)-footerSize], t.tail[len(t.tail)-footerSize:]
}

// receipt works out the CRC of the whole file from those of its blocks.
func (t *trailer) receipt() Receipt {
	crc := crc32c.Checksum(header)
	for p := range t.parts(alignment, t.tailStart) {
		if p.isPadding() {
			crc = crc32c.Update(crc, zeros[:p.size])
		} else {
			crc = crc32c.Combine(crc, p.crc(), p.size)
		}
	}
	return Receipt{t.size(), t.identity, crc32c.Update(crc, t.tail)}
}
