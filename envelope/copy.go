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

// An openCopy is the bytes of a Copy, and what they alone tell of its tail.
type openCopy struct {
	source  *mapping.Source
	footer  *foundFooter  // or nil
	trailer *foundTrailer // or nil
}

// open opens c, and looks for its tail. The caller closes the source.
func (c Copy) open(ctx context.Context) (opened *openCopy, err error) {
	opened = new(openCopy)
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

// checkNotForeign returns [ErrForeign] if nothing at all marks c as an envelope.
func (c *openCopy) checkNotForeign() error {
	if c.footer == nil && c.trailer == nil {
		if _, err := readTrailer(c.source); errors.Is(err, ErrForeign) {
			return err
		}
	}
	return nil
}

// gaps are the ranges of a copy that could not be read.
type gaps []Range

func (g gaps) touch(p part) bool {
	return slices.ContainsFunc(g, func(r Range) bool { return r.Offset < p.end() && p.start < r.Offset+r.Length })
}

// fill copies the bytes at off into p. It puts zeros for those that are past the end,
// or that the disk cannot read, and returns their ranges.
func (c *openCopy) fill(p []byte, off int64) (missing gaps, err error) {
	const sector = 4096
	if present := max(c.source.Size-off, 0); present < int64(len(p)) {
		missing = gaps{{off + present, int64(len(p)) - present}}
		clear(p[present:])
		p = p[:present]
	}
	if len(p) == 0 {
		return missing, nil
	}
	if err := c.source.Fill(p, off); !errors.Is(err, syscall.EIO) {
		return missing, err
	}
	for len(p) > 0 {
		n := min(int64(len(p)), sector-off%sector)
		if err := c.source.Fill(p[:n], off); errors.Is(err, syscall.EIO) {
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
func (c *openCopy) read(off, n int64) ([]byte, error) {
	if !mapping.CanAllocate(n) {
		return nil, trailerTooLarge(c.source, n)
	}
	p := make([]byte, n, n+footerSize)
	_, err := c.fill(p, off)
	return p, err
}

// readEach passes the bytes between two offsets to use, a buffer at a time, as fill gives them.
func (c *openCopy) readEach(ctx context.Context, from, to int64, use func(p []byte, off int64) error) error {
	step := maxRangeSize(c.source)
	buf := parallel.Borrow(int(step))
	defer buf.Return()
	for off := from; off < to && ctx.Err() == nil; off += step {
		p := buf.Bytes[:min(step, to-off)]
		if _, err := c.fill(p, off); err != nil {
			return err
		}
		if err := use(p, off); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// compare returns the damage to the bytes at off, which should be want, or nil.
func (c *openCopy) compare(what string, off int64, want []byte) (*DamageError, error) {
	n := int64(len(want))
	got, err := c.read(off, n)
	if intact := bytes.Equal(got, want) && off+n <= c.source.Size; intact || err != nil {
		return nil, err
	}
	damage := damaged(c.source.Name, off, n, "bad %s at byte %d", what, off)
	bit, ok := flippedBit(crc32c.Checksum(got)^crc32c.Checksum(want), n)
	if ok && bytes.Equal(flipped(got, bit), want) {
		damage.Bit = 8*off + bit
	}
	return damage, nil
}
