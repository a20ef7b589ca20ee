package envelope

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"unsafe"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/blocks"
	"github.com/crc32c/crc32c/internal/mapping"
)

// A Reader reads an envelope. Opening one checks everything but the bytes of the
// sections, which are verified block by block on first use.
//
// A Reader and its sections are safe for concurrent use, Close included.
type Reader struct {
	source   *mapping.Source
	trailer  trailer
	sections []*blocks.Section
}

// Open opens the named envelope. It maps the file where it can.
func Open(name string) (*Reader, error) {
	source, err := mapping.Open(name)
	if err != nil {
		return nil, err
	}
	return newReader(source)
}

// FromBytes opens the envelope in p, which must not change while it is in use.
func FromBytes(p []byte) (*Reader, error) {
	return newReader(mapping.FromBytes(p))
}

// NewReader opens the envelope of size bytes in r. Closing it does not close r.
func NewReader(r io.ReaderAt, size int64) (*Reader, error) {
	if size < 0 {
		return nil, fmt.Errorf("envelope: negative size %d", size)
	}
	return newReader(mapping.FromReader(r, size))
}

func newReader(source *mapping.Source) (*Reader, error) {
	t, err := parser{source}.parse()
	if err != nil {
		_ = source.Close() // the first error says more
		return nil, err
	}
	r := &Reader{source: source, trailer: t, sections: make([]*blocks.Section, len(t.lengths))}
	end, table := int64(len(magic)), t.table
	for i, length := range t.lengths {
		start, n := align(end), 4*blocks.Count(length)
		r.sections[i] = blocks.New(source, start, length, table[:n], func(off int64, block []byte, stored uint32) error {
			e := mismatch(source.Name, fmt.Sprintf("block %d of section %d", off/blocks.Size, i), start+off, block, stored)
			e.Section = i
			return e
		})
		end, table = start+length, table[n:]
	}
	return r, nil
}

// Close releases the file, once the reads under way have ended. Later reads fail.
func (r *Reader) Close() error { return r.source.Close() }

// Name returns the name given to [Open], or "" if the envelope is not a file.
func (r *Reader) Name() string { return r.source.Name }

// Size returns the size of the whole envelope in bytes.
func (r *Reader) Size() int64 { return r.source.Size }

// Kind returns the [Options.Kind] that the envelope was written with.
func (r *Reader) Kind() string { return r.trailer.kind }

// Metadata returns a copy of what was given to [Writer.SetMetadata].
func (r *Reader) Metadata() []byte { return bytes.Clone(r.trailer.metadata) }

// Identity returns the identity that the envelope claims, which is zero if it has
// none. Only [Reader.Verify] and [Reader.Extract] check the claim.
func (r *Reader) Identity() Identity { return r.trailer.identity }

// Receipt returns what sealing the envelope returned. It is worked out from the
// trailer, so it says what the file should be, whether or not a block is damaged.
func (r *Reader) Receipt() Receipt {
	t := &r.trailer
	return Receipt{r.Size(), t.identity, crc32c.Combine(bodyCRC(t.lengths, t.table), t.tailCRC, t.tailSize)}
}

// NumSections returns the number of sections, which is at least one.
func (r *Reader) NumSections() int { return len(r.sections) }

// Section returns section i. It panics if there is none.
func (r *Reader) Section(i int) *Section { return (*Section)(r.sections[i]) }

// A Section is one section of an open envelope. Reads copy, and allocate nothing.
// For an [io.Reader], pass it to [io.NewSectionReader].
type Section blocks.Section

// Size returns the section's length in bytes.
func (s *Section) Size() int64 { return (*blocks.Section)(s).Size() }

var errNegativeOffset = errors.New("envelope: negative offset")

// ReadAt implements [io.ReaderAt]. No byte of a damaged block is put in p.
func (s *Section) ReadAt(p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, errNegativeOffset
	}
	var end error
	if rest := s.Size() - off; int64(len(p)) > rest {
		p, off, end = p[:max(rest, 0)], min(off, s.Size()), io.EOF
	}
	if err := (*blocks.Section)(s).Read(p, off, 1); err != nil {
		return 0, err
	}
	return len(p), end
}

// Number is the types that [Read] can fill a slice of.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Read fills dst with the numbers stored in the given byte order from byte off of s,
// which need not be aligned. If they are not all within the section it reads
// nothing, and returns an error that matches [io.ErrUnexpectedEOF].
func Read[T Number](s *Section, dst []T, off int64, order binary.ByteOrder) error {
	width := int(unsafe.Sizeof(dst[0]))
	p := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(dst))), len(dst)*width)
	if order.Uint16(orderProbe) == binary.NativeEndian.Uint16(orderProbe) {
		width = 1
	}
	return (*blocks.Section)(s).Read(p, off, width)
}

// orderProbe reads differently in the two byte orders.
var orderProbe = []byte{1, 2}
