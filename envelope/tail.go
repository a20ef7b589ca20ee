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

// A foundTrailer is what a file has of a trailer, with zeros for what is lost.
type foundTrailer struct {
	*trailer
	proof proof
	from  *rawFile
}

// A proof is how far a trailer can be trusted.
type proof int

const (
	unproven     proof = iota // it stands where its own lengths put it, but its CRC is lost or wrong
	provenByFlip              // its CRC holds once a bit is flipped back
	proven                    // its CRC holds
)

// lostCRCOf reports whether the CRC of a block has been cut off or zeroed.
func (t *foundTrailer) lostCRCOf(block part) bool { return t.proof == unproven && block.crc() == 0 }

// extraBytes returns the number of bytes after the footer. If there are any, the tail
// need not be the file's own: the content of an envelope can start with all but the
// header of another, and once it is cut short it looks like that other with bytes added.
func (f *rawFile) extraBytes() int64 {
	if f.footer == nil {
		return 0
	}
	return max(f.source.Size-f.footer.trailerStart-f.footer.trailerSize-footerSize, 0)
}

func (f *rawFile) endsInFooter() bool { return f.footer != nil && f.extraBytes() == 0 }

// findTail sets as much of f.footer and f.trailer as the file has.
func (f *rawFile) findTail(ctx context.Context) (err error) {
	if f.footer, err = f.footerEndingAt(f.source.Size); err != nil {
		return err
	}
	if f.trailer, err = f.trailerNamedBy(f.footer); err != nil {
		return err
	}
	if f.trailer != nil {
		if f.trailer.tailStart == f.footer.trailerStart {
			return nil
		}
		f.footer, f.trailer = nil, nil // out of place, so they are those of an envelope within the content
	}
	return f.searchBackwards(ctx)
}

// footerEndingAt returns the footer that ends at an offset, or nil. Its magic may be damaged.
func (f *rawFile) footerEndingAt(end int64) (*foundFooter, error) {
	if end < alignment+footerSize {
		return nil, nil
	}
	p, err := f.read(end-footerSize, footerSize)
	if err != nil {
		return nil, err
	}
	fields, err := parseFooter(f.source, p, end)
	start := end - footerSize - fields.trailerSize
	misplaced := err == nil && start%alignment != 0
	if misplaced || errors.Is(err, ErrDamaged) {
		return nil, nil
	}
	return &foundFooter{fields, start}, err
}

// trailerNamedBy returns the trailer that has the place and the CRC that footer gives, or nil.
// The footer may be that of another file, or nil.
func (f *rawFile) trailerNamedBy(footer *foundFooter) (*foundTrailer, error) {
	if footer == nil {
		return nil, nil
	}
	p, err := f.read(footer.trailerStart, footer.trailerSize)
	if err != nil {
		return nil, err
	}
	proof := proven
	if difference := crc32c.Checksum(p) ^ footer.trailerCRC; difference != 0 {
		bit, ok := flippedBit(difference, footer.trailerSize)
		if !ok {
			return nil, nil
		}
		p = flipped(p, bit)
		proof = provenByFlip
	}
	if t, ok := parseTail(appendFooter(p, footer.features), footer.features); ok {
		return &foundTrailer{t, proof, f}, nil
	}
	return nil, nil
}

// searchBackwards looks for the last description whose lengths lead exactly to itself.
func (f *rawFile) searchBackwards(ctx context.Context) error {
	const maxLengths = 4 + 8*MaxSections // bytes in a description before its kind
	step := maxRangeSize(f.source)
	buf := parallel.Borrow(int(step + maxLengths))
	defer buf.Return()
	for last := f.source.Size / alignment * alignment; last >= alignment && ctx.Err() == nil; last -= step {
		first := max(last-step+alignment, alignment)
		p := buf.Bytes[:last-first+maxLengths]
		if _, err := f.fill(p, first); err != nil {
			return err
		}
		for off := last; off >= first; off -= alignment {
			if size, ok := describesItself(p[off-first:], off, f.source.Size); ok {
				if err := f.tryTailAt(off, size); err != nil || f.trailer != nil {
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
func (f *rawFile) tryTailAt(off, size int64) error {
	endWithIdentity := off + size + identitySize + footerSize
	for _, end := range []int64{endWithIdentity, endWithIdentity - identitySize} {
		found, err := f.footerEndingAt(end)
		if err != nil {
			return err
		}
		if found == nil || found.trailerStart != off {
			continue
		}
		if f.footer != nil && f.footer.footer != found.footer {
			return nil // the one that ends the file counts for more
		}
		f.footer = found
		if f.trailer, err = f.trailerNamedBy(found); err != nil || f.trailer != nil {
			return err
		}
		return f.takeUnprovenTrailer(off, size)
	}
	if f.footer != nil || f.source.Size > endWithIdentity {
		return nil
	}
	return f.takeUnprovenTrailer(off, size)
}

// takeUnprovenTrailer sets f.trailer to the size bytes at off, and any identity after them.
func (f *rawFile) takeUnprovenTrailer(off, size int64) error {
	p, err := f.read(off, size+identitySize)
	if err != nil {
		return err
	}
	present := f.source.Size - off
	if present < size {
		lostCRCs := (size - present + 3) / 4 // one that is cut in two is lost too
		clear(p[size-4*lostCRCs:])
	}
	identityLost := present < size+identitySize || Identity(p[size:]).IsZero()
	neverHadOne := bytes.HasSuffix(p, []byte(magic)) // the footer stands in its place
	features := uint32(featureIdentity)
	if identityLost || neverHadOne {
		p, features = p[:size], 0
	}
	t, ok := parseTail(appendFooter(p, features), features)
	if !ok {
		return nil
	}
	// Content that starts with a count and some zeros passes for empty sections,
	// so those need a footer or their identity.
	if t.blocks > 0 || f.footer != nil || t.identity == Identity(newIdentity(p[:size]).Sum(nil)) {
		f.trailer = &foundTrailer{t, unproven, f}
	}
	return nil
}
