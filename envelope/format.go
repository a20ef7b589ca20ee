package envelope

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/blocks"
	"github.com/crc32c/crc32c/internal/mapping"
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

	footerSize     = 32
	footerCovered  = 20 // bytes before the footer's own CRC
	maxDescription = 4 + 8*MaxSections + MaxKind + MaxMetadata
)

var le = binary.LittleEndian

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

// parse reads the description at the start of p, and returns what follows it.
func (d *description) parse(p []byte) (rest []byte, ok bool) {
	if len(p) < 4 {
		return nil, false
	}
	sections, kind, metadata := int(p[0]), int(p[1]), int(le.Uint16(p[2:]))
	if p = p[4:]; sections == 0 || len(p) < 8*sections+kind+metadata {
		return nil, false
	}
	d.lengths = make([]int64, sections)
	for i := range d.lengths {
		length := le.Uint64(p)
		if length > MaxSize {
			return nil, false
		}
		d.lengths[i], p = int64(length), p[8:]
	}
	d.kind, d.metadata = string(p[:kind]), p[kind:][:metadata]
	return p[kind+metadata:], true
}

// identityPrefix returns what the identity covers before the block digests.
func (d *description) identityPrefix() []byte { return d.append([]byte(magic)) }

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

// A trailer is what opening an envelope learns. None of it points into the mapping.
type trailer struct {
	description
	table    []byte
	identity Identity
	tailCRC  uint32 // of the trailer and the footer
	tailSize int64
}

// A parser reads and checks every byte of an envelope that is outside its sections.
type parser struct{ *mapping.Source }

func (p parser) parse() (t trailer, err error) {
	pin, err := p.Enter()
	if err != nil {
		return t, err
	}
	defer pin.Leave(&err)

	footer, err := p.footer()
	if err != nil {
		return t, err
	}
	length, stored, features := le.Uint64(footer), crc32c.Unmask(le.Uint32(footer[8:])), le.Uint32(footer[12:])

	// The trailer is no longer than the file, nor than the file's blocks would need.
	end := p.Size - footerSize
	most := maxDescription + 4*(min(end, MaxSize)/blocks.Size+MaxSections) + int64(len(t.identity))
	if length > uint64(min(most, end-alignment, math.MaxInt)) {
		return t, damaged(p.Name, end, "a trailer of %d bytes cannot belong to a file of %d", length, p.Size)
	}
	start := end - int64(length)
	raw, err := p.read(start, int64(length))
	if err != nil {
		return t, err
	}
	if crc32c.Checksum(raw) != stored {
		return t, mismatch(p.Name, "trailer", start, raw, stored)
	}
	if !t.parse(raw, features) {
		return t, damaged(p.Name, start, "the trailer is malformed")
	}
	t.tailCRC, t.tailSize = crc32c.Update(stored, footer), p.Size-start
	return t, p.checkLayout(t.lengths, start)
}

// footer returns the footer, once it is known to be intact and of this version.
func (p parser) footer() ([]byte, error) {
	head, err := p.read(0, min(p.Size, int64(len(magic))))
	if err != nil {
		return nil, err
	}
	start := max(p.Size-footerSize, 0)
	footer, err := p.read(start, p.Size-start)
	if err != nil {
		return nil, err
	}
	starts, ends := string(head) == magic, bytes.HasSuffix(footer, []byte(magic))
	switch {
	case !starts && !ends:
		return nil, p.Error("open", ErrForeign)
	case !starts:
		return nil, damaged(p.Name, 0, "the magic number at its start is wrong")
	case !ends || start < alignment:
		return nil, damaged(p.Name, start, "it does not end in a footer, so it was cut short, added to or overwritten")
	}
	covered, stored := footer[:footerCovered], crc32c.Unmask(le.Uint32(footer[footerCovered:]))
	if crc32c.Checksum(covered) != stored {
		return nil, mismatch(p.Name, "footer", start, covered, stored)
	}
	if v := le.Uint32(footer[16:]); v != version {
		return nil, p.Error("open", fmt.Errorf("%w: it has format version %d, and only %d is known", ErrVersion, v, version))
	}
	if unknown := le.Uint32(footer[12:]) &^ knownFeatures; unknown != 0 {
		return nil, p.Error("open", fmt.Errorf("%w: it has the unknown feature bit %d", ErrVersion, bits.TrailingZeros32(unknown)))
	}
	return footer, nil
}

func (t *trailer) parse(p []byte, features uint32) (ok bool) {
	if features&featureIdentity != 0 {
		at := len(p) - len(t.identity)
		if at < 0 || Identity(p[at:]).IsZero() {
			return false
		}
		p, t.identity = p[:at], Identity(p[at:])
	}
	t.table, ok = t.description.parse(p)
	var count int64
	for _, length := range t.lengths {
		count += blocks.Count(length)
	}
	return ok && int64(len(t.table)) == 4*count
}

// checkLayout checks that the sections reach exactly to the trailer, with zeros between.
func (p parser) checkLayout(lengths []int64, trailer int64) error {
	ends := append(make([]int64, 0, 8), int64(len(magic)))
	for i, length := range lengths {
		ends = append(ends, align(ends[i])+length)
	}
	if want := align(ends[len(lengths)]); want != trailer {
		return damaged(p.Name, trailer, "the trailer is at byte %d, but belongs at %d", trailer, want)
	}
	var scratch [alignment]byte
	for _, end := range ends {
		padding, err := p.Fetch(scratch[:align(end)-end], end)
		if err != nil {
			return err
		}
		if len(bytes.TrimLeft(padding, "\x00")) > 0 {
			return damaged(p.Name, end, "the padding at byte %d is not zero", end)
		}
	}
	return nil
}

// read returns a copy of the n bytes at off.
func (p parser) read(off, n int64) ([]byte, error) {
	buf := make([]byte, n)
	found, err := p.Fetch(buf, off)
	copy(buf, found)
	return buf, err
}

var (
	zeros  [alignment]byte
	header = append([]byte(magic), zeros[len(magic):]...)
)

// bodyCRC returns the CRC of all that comes before the trailer, from the block CRCs.
func bodyCRC(lengths []int64, table []byte) uint32 {
	crc := crc32c.Checksum(header)
	for _, length := range lengths {
		for rest := length; rest > 0; rest, table = rest-blocks.Size, table[4:] {
			crc = crc32c.Combine(crc, le.Uint32(table), min(rest, blocks.Size))
		}
		crc = crc32c.Update(crc, zeros[:align(length)-length])
	}
	return crc
}
