package envelope

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope/internal/mapping"
	"github.com/crc32c/crc32c/internal/parallel"
)

// A Copy is an envelope that may be too damaged to open. It is only ever read.
type Copy struct {
	// Name is the file to open, or if Reader is set, what errors call it.
	Name string

	// Reader, if set, holds the envelope in its first Size bytes.
	Reader io.ReaderAt
	Size   int64
}

// A rawFile is the unchecked bytes of a Copy, and what they alone tell of its tail.
type rawFile struct {
	index   int // among the copies of a repair
	source  *mapping.Source
	footer  *foundFooter  // or nil
	trailer *foundTrailer // or nil
}

// open opens c, and looks for its tail. The caller closes the source.
func (c Copy) open(ctx context.Context) (opened *rawFile, err error) {
	opened = new(rawFile)
	switch {
	case c.Reader == nil:
		if opened.source, err = mapping.Open(c.Name); err != nil {
			return nil, err
		}
	case c.Size < 0:
		return nil, fmt.Errorf("envelope: negative size %d", c.Size)
	default:
		opened.source = mapping.FromReader(c.Reader, c.Size)
		opened.source.Name = c.Name
	}
	if err := opened.findTail(ctx); err != nil {
		_ = opened.source.Close() // the first error says more
		return nil, err
	}
	return opened, nil
}

// checkNotForeign returns [ErrForeign] if nothing at all marks f as an envelope.
func (f *rawFile) checkNotForeign() error {
	if f.footer == nil && f.trailer == nil {
		if _, err := readTrailer(f.source); errors.Is(err, ErrForeign) {
			return err
		}
	}
	return nil
}

// gaps are the ranges of a file that could not be read.
type gaps []Range

func (g gaps) overlap(p part) bool {
	return slices.ContainsFunc(g, func(r Range) bool { return r.Offset < p.end() && p.start < r.Offset+r.Length })
}

// fill reads the bytes at off into p. It puts zeros for those that are past the end,
// or that the disk cannot read, and returns their ranges.
func (f *rawFile) fill(p []byte, off int64) (missing gaps, err error) {
	const sector = 4096
	if present := max(f.source.Size-off, 0); present < int64(len(p)) {
		missing = gaps{{off + present, int64(len(p)) - present}}
		clear(p[present:])
		p = p[:present]
	}
	if len(p) == 0 {
		return missing, nil
	}
	if err := f.source.Fill(p, off); !errors.Is(err, syscall.EIO) {
		return missing, err
	}
	for len(p) > 0 {
		n := min(int64(len(p)), sector-off%sector)
		if err := f.source.Fill(p[:n], off); errors.Is(err, syscall.EIO) {
			clear(p[:n])
			missing = append(missing, Range{off, n})
		} else if err != nil {
			return nil, err
		}
		p, off = p[n:], off+n
	}
	return missing, nil
}

// read returns the n bytes at off, as fill gives them.
func (f *rawFile) read(off, n int64) ([]byte, error) {
	if !mapping.CanAllocate(n) {
		return nil, trailerTooLarge(f.source, n)
	}
	p := make([]byte, n, n+footerSize)
	_, err := f.fill(p, off)
	return p, err
}

// readEach passes the bytes between two offsets to use, a buffer at a time, as fill gives them.
func (f *rawFile) readEach(ctx context.Context, from, to int64, use func(p []byte, off int64) error) error {
	step := maxRangeSize(f.source)
	buf := parallel.Borrow(int(step))
	defer buf.Return()
	for off := from; off < to && ctx.Err() == nil; off += step {
		p := buf.Bytes[:min(step, to-off)]
		if _, err := f.fill(p, off); err != nil {
			return err
		}
		if err := use(p, off); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// compare returns the damage to the bytes at off, which should be want, or nil.
func (f *rawFile) compare(what string, off int64, want []byte) (*DamageError, error) {
	n := int64(len(want))
	got, err := f.read(off, n)
	intact := bytes.Equal(got, want) && off+n <= f.source.Size
	if intact || err != nil {
		return nil, err
	}
	damage := damaged(f.source.Name, off, n, "bad %s at byte %d", what, off)
	bit, ok := flippedBit(crc32c.Checksum(got)^crc32c.Checksum(want), n)
	if ok && bytes.Equal(flipped(got, bit), want) {
		damage.Bit = 8*off + bit
	}
	return damage, nil
}
