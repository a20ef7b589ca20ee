package envelope

import (
	"bytes"
	"context"
	"errors"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/parallel"
)

// A foundFooter is an intact footer, and where it puts the trailer.
type foundFooter struct {
	footer
	trailerStart int64
}

// deniesIdentity reports whether there is a footer, and it says that there is no identity.
func (f *foundFooter) deniesIdentity() bool { return f != nil && f.features&featureIdentity == 0 }

// A foundTrailer is what a copy has of a trailer, with zeros for what is lost.
type foundTrailer struct {
	*trailer
	proof proof
}

// A proof is how far a trailer can be trusted.
type proof int

const (
	unproven proof = iota // it stands where its own lengths put it, but its CRC is lost or wrong
	guessed               // its CRC holds once a bit is flipped back
	proven                // its CRC holds
)

// lostCRCOf reports whether the CRC of a block has been cut off or zeroed.
func (t *foundTrailer) lostCRCOf(block part) bool { return t.proof == unproven && block.crc() == 0 }

// extraBytes returns the number of bytes after the footer. If there are any, the tail
// need not be the copy's own: the content of an envelope can start with all but the
// header of another, and once it is cut short it looks like that other with bytes added.
func (c *openCopy) extraBytes() int64 {
	if c.footer == nil {
		return 0
	}
	return max(c.source.Size-c.footer.trailerStart-c.footer.trailerSize-footerSize, 0)
}

func (c *openCopy) endsInFooter() bool { return c.footer != nil && c.extraBytes() == 0 }

// findTail sets as much of c.footer and c.trailer as the copy has.
func (c *openCopy) findTail(ctx context.Context) (err error) {
	if c.footer, err = c.footerEndingAt(c.source.Size); err != nil {
		return err
	}
	if c.trailer, err = c.trailerUnder(c.footer); err != nil {
		return err
	}
	if c.trailer != nil {
		if c.trailer.tailStart == c.footer.trailerStart {
			return nil
		}
		c.footer, c.trailer = nil, nil // they are out of place, as those of an envelope within this one are
	}
	return c.searchBackwards(ctx)
}

// footerEndingAt returns the footer that ends at an offset, or nil. Its magic may be damaged.
func (c *openCopy) footerEndingAt(end int64) (*foundFooter, error) {
	if end < alignment+footerSize {
		return nil, nil
	}
	p, err := c.read(end-footerSize, footerSize)
	if err != nil {
		return nil, err
	}
	f, err := parseFooter(c.source, p, end)
	start := end - footerSize - f.trailerSize
	misplaced := err == nil && start%alignment != 0
	if misplaced || errors.Is(err, ErrDamaged) {
		return nil, nil
	}
	return &foundFooter{f, start}, err
}

// trailerUnder returns the trailer that has the place and the CRC that f gives, or nil.
// The footer may be that of another copy, or nil.
func (c *openCopy) trailerUnder(f *foundFooter) (*foundTrailer, error) {
	if f == nil {
		return nil, nil
	}
	p, err := c.read(f.trailerStart, f.trailerSize)
	if err != nil {
		return nil, err
	}
	proof := proven
	if difference := crc32c.Checksum(p) ^ f.trailerCRC; difference != 0 {
		bit, ok := flippedBit(difference, f.trailerSize)
		if !ok {
			return nil, nil
		}
		p = flipped(p, bit)
		proof = guessed
	}
	if t, ok := parseTail(appendFooter(p, f.features), f.features); ok {
		return &foundTrailer{t, proof}, nil
	}
	return nil, nil
}

// searchBackwards looks for the last description whose lengths lead exactly to itself.
func (c *openCopy) searchBackwards(ctx context.Context) error {
	const maxLengths = 4 + 8*MaxSections // bytes in a description before its kind
	step := maxRangeSize(c.source)
	buf := parallel.Borrow(int(step + maxLengths))
	defer buf.Return()
	for last := c.source.Size &^ (alignment - 1); last >= alignment && ctx.Err() == nil; last -= step {
		first := max(last-step+alignment, alignment)
		p := buf.Bytes[:last-first+maxLengths]
		if _, err := c.fill(p, first); err != nil {
			return err
		}
		for off := last; off >= first; off -= alignment {
			if size, ok := describesItself(p[off-first:], off, c.source.Size); ok {
				if err := c.tryTailAt(off, size); err != nil || c.trailer != nil {
					return err
				}
			}
		}
	}
	return ctx.Err()
}

// describesItself reports whether p, which is from the offset off, starts with a description
// whose sections end there. If so, it returns the size of the description and the CRC table.
func describesItself(p []byte, off, fileSize int64) (size int64, ok bool) {
	sections := int(p[0])
	size = int64(4 + 8*sections + int(p[1]) + int(le.Uint16(p[2:])))
	end := int64(alignment)
	for i := 0; i < sections && end <= off; i++ {
		length := le.Uint64(p[4+8*i:])
		if length > uint64(off) {
			return 0, false
		}
		end = align(end + int64(length))
		size += 4 * countBlocks(int64(length))
	}
	return size, sections > 0 && end == off && off+int64(4+8*sections) <= fileSize
}

// tryTailAt takes the size bytes at off for a description and a CRC table. Content can
// pass for those, so their footer must follow, or else the file must end by its place.
func (c *openCopy) tryTailAt(off, size int64) error {
	for _, trailerSize := range []int64{size + identitySize, size} {
		f, err := c.footerEndingAt(off + trailerSize + footerSize)
		switch {
		case err != nil:
			return err
		case f == nil || f.trailerStart != off:
		case c.footer == nil || c.footer.footer == f.footer: // one at the end stands, unless it repeats this one
			c.footer = f
			if c.trailer, err = c.trailerUnder(f); err != nil || c.trailer != nil {
				return err
			}
			return c.takeUnprovenTrailer(off, size)
		}
	}
	if c.footer != nil || c.source.Size > off+size+identitySize+footerSize {
		return nil
	}
	return c.takeUnprovenTrailer(off, size)
}

// takeUnprovenTrailer sets c.trailer to the size bytes at off, and any identity after them.
func (c *openCopy) takeUnprovenTrailer(off, size int64) error {
	p, err := c.read(off, size+identitySize)
	if err != nil {
		return err
	}
	present := c.source.Size - off
	if present < size { // part of a CRC is none
		clear(p[size-(size-present+3)&^3:])
	}
	identityLost := present < size+identitySize || Identity(p[size:]).IsZero()
	footerInItsPlace := c.footer.deniesIdentity() || bytes.HasSuffix(p, []byte(magic))
	features := uint32(featureIdentity)
	if identityLost || footerInItsPlace {
		p, features = p[:size], 0
	}
	t, ok := parseTail(appendFooter(p, features), features)
	if !ok || t.tailStart != off {
		return nil
	}
	// Content that starts with a count and some zeros passes for empty sections.
	if t.blocks > 0 || c.footer != nil || t.identity == Identity(newIdentity(p[:size]).Sum(nil)) {
		c.trailer = &foundTrailer{t, unproven}
	}
	return nil
}
