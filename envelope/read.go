package envelope

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"unsafe"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope/internal/byteswap"
	"github.com/crc32c/crc32c/envelope/internal/mapping"
	"github.com/crc32c/crc32c/internal/parallel"
)

// A Section is one section of an open envelope. Every read copies, and checks what
// it has copied. For an [io.Reader], pass the Section to [io.NewSectionReader].
//
// Reads allocate nothing, except that a Section remembers 128 bytes for each block
// that has been read in part, so that the next such read need not sum all of it.
type Section struct {
	extent
	source *mapping.Source
	data   []byte // the section's bytes, if they are mapped or in memory
	marks  markTable

	// fetched holds the blocks of a mapped file that have been read before. The first
	// read of a block is a system call, because a page fault in a cold file would read
	// 128 KiB or more around it.
	fetched blockSet
}

func (s *Section) init(source *mapping.Source, e extent) {
	s.extent, s.source = e, source
	if source.Data != nil {
		s.data = source.Data[e.start:][:e.size]
	}
	if s.data != nil && !source.InMemory() {
		s.fetched = newBlockSet(countBlocks(e.size))
	}
}

// Size returns the section's length in bytes.
func (s *Section) Size() int64 { return s.size }

var errNegativeOffset = errors.New("envelope: negative offset")

// ReadAt implements [io.ReaderAt]. After any error but [io.EOF] it returns 0, and
// p holds none of the section's bytes.
func (s *Section) ReadAt(p []byte, off int64) (int, error) {
	p, off, end := s.clip(p, off)
	if err := s.read(p, off); err != nil {
		clear(p)
		return 0, err
	}
	return len(p), end
}

// clip cuts a read down to what lies within the section. It also returns the error
// that ReadAt is to give if that much can be read.
func (s *Section) clip(p []byte, off int64) ([]byte, int64, error) {
	switch {
	case off < 0:
		return nil, 0, errNegativeOffset
	case int64(len(p)) <= s.size-off:
		return p, off, nil
	}
	off = min(off, s.size)
	return p[:s.size-off], off, io.EOF
}

// Number is the types that [Read] can fill a slice of.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Read fills dst with the numbers stored in the given byte order from byte off of s,
// which need not be aligned. If they are not all within the section it reads
// nothing, and returns an error that matches [io.ErrUnexpectedEOF]. After any other
// error, dst is zero.
func Read[T Number](s *Section, dst []T, off int64, order binary.ByteOrder) (err error) {
	width := int(unsafe.Sizeof(dst[0]))
	p := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(dst))), len(dst)*width)
	switch {
	case off < 0 || int64(len(p)) > s.size-off:
		return s.source.Error("read", fmt.Errorf("%d bytes at offset %d are outside a section of %d bytes: %w",
			len(p), off, s.size, io.ErrUnexpectedEOF))
	case width == 1 || len(p) == 0 || order.Uint16(orderProbe) == binary.NativeEndian.Uint16(orderProbe):
		err = s.read(p, off)
	default:
		err = s.readSwapped(p, off, width)
	}
	if err != nil {
		clear(p)
	}
	return err
}

// orderProbe reads differently in the two byte orders.
var orderProbe = []byte{1, 2}

// readSwapped is read that also reverses each group of width bytes.
func (s *Section) readSwapped(dst []byte, off int64, width int) error {
	step := BlockSize // stays in the first-level cache until it is swapped
	if s.source.Remote() {
		step = s.fetchSize()
	}
	buf := parallel.Borrow(min(len(dst), step))
	defer buf.Return()
	for len(dst) > 0 {
		n := min(len(dst), (step-int(off%BlockSize)+width-1)&-width)
		if err := s.read(buf.Bytes[:n], off); err != nil {
			return err
		}
		byteswap.Copy(dst, buf.Bytes[:n], width)
		dst, off = dst[n:], off+int64(n)
	}
	return nil
}

// read fills dst with the bytes at off, which are within the section, and checks them.
func (s *Section) read(dst []byte, off int64) (err error) {
	var m *marks // set for the commonest read, which is then spared some steps
	if n := uint64(len(dst)); n > 0 && uint64(off)%BlockSize+n <= BlockSize {
		m = s.marks.of(off)
	}
	// A block with marks has been read before.
	firstRead := m == nil && s.fetched != nil && !s.fetched.hasAll(blockRange(off, len(dst)))
	if s.data == nil || firstRead {
		return s.fetch(dst, off)
	}
	pin, ok := s.source.Enter()
	if !ok {
		return s.source.Err()
	}
	defer pin.Leave(&err)
	if m != nil {
		return s.copyBetweenMarks(dst, off, view{s.data, 0}, m)
	}
	return s.copyOut(dst, off, view{s.data, 0})
}

// fetchSize returns the most bytes to ask the source for at once.
func (s *Section) fetchSize() int {
	if s.source.Remote() {
		return mapping.Requests * mapping.RequestSize
	}
	return tileSize
}

// fetch is read without the mapping. It goes through a buffer, as dst would escape
// to the heap if an io.ReaderAt saw it.
func (s *Section) fetch(dst []byte, off int64) error {
	err := s.source.Err()
	for len(dst) > 0 && err == nil {
		n := min(len(dst), s.fetchSize()-int(off%BlockSize))
		from, to := s.cover(off, n)
		buf := parallel.Borrow(int(to - from))
		if err = s.source.Fill(buf.Bytes, s.start+from); err == nil {
			err = s.copyOut(dst[:n], off, view{buf.Bytes, from})
		}
		buf.Return()
		if s.fetched != nil && err == nil {
			for block, end := blockRange(off, n); block < end; block++ {
				s.fetched.add(block)
			}
		}
		dst, off = dst[n:], off+int64(n)
	}
	return err
}

// cover returns the range that must be summed to check the n bytes at off. At each
// end it reaches to a mark if that block has marks, and otherwise to the block's edge.
func (s *Section) cover(off int64, n int) (from, to int64) {
	grain := func(off int64) int64 {
		if s.marks.of(off) != nil {
			return markSpacing
		}
		return BlockSize
	}
	last := off + int64(n) - 1
	return off & -grain(off), min((last|(grain(last)-1))+1, s.size)
}

// A view is unchecked bytes of a section: those from the offset start on.
type view struct {
	bytes []byte
	start int64
}

func (v view) slice(from, to int64) []byte { return v.bytes[from-v.start : to-v.start] }

// copyOut copies the bytes at off from a view that covers them, and checks the copy.
// Each block is summed by itself: a sum over several would miss a page that spans
// them and ends in its own CRC.
func (s *Section) copyOut(dst []byte, off int64, v view) error {
	for len(dst) > 0 {
		n := min(len(dst), BlockSize-int(off%BlockSize))
		if s.wholeBlocks(off, n) == 0 {
			if err := s.copyWithinBlock(dst[:n], off, v); err != nil {
				return err
			}
		} else if crc := crc32c.Copy(0, dst, v.slice(off, off+int64(n))); crc != s.crc(off) {
			return s.blame(off, crc)
		}
		if err := s.source.Err(); err != nil { // Close may be waiting
			return err
		}
		dst, off = dst[n:], off+int64(n)
	}
	return nil
}

// wholeBlocks returns how many of the n bytes at off are whole blocks that start there.
func (s *Section) wholeBlocks(off int64, n int) int {
	switch {
	case off%BlockSize != 0:
		return 0
	case off+int64(n) == s.size:
		return n
	}
	return n - n%BlockSize
}

// checkBlocks checks whole blocks that have been copied from off.
func (s *Section) checkBlocks(p []byte, off int64) error {
	for ; len(p) > 0; off += BlockSize {
		n := min(len(p), BlockSize)
		if computed := crc32c.Checksum(p[:n]); computed != s.crc(off) {
			return s.blame(off, computed)
		}
		p = p[n:]
	}
	return nil
}

// blame returns the error for the block that holds the byte off, whose CRC came out as computed.
func (s *Section) blame(off int64, computed uint32) error {
	// The rest of the page that a mapped file was cut in reads as zeros, with no fault.
	if size, err := s.source.SizeNow(); err == nil && size < s.block(off).end() {
		return s.source.Error("read", ErrFault)
	}
	return s.block(off).mismatch(s.source.Name, computed)
}

// A blockSet is a set of block numbers. It is safe for concurrent use.
type blockSet []atomic.Uint32

func newBlockSet(blocks int64) blockSet { return make(blockSet, (blocks+31)/32) }

// blockRange returns the numbers, in their section, of the first block that holds any
// of the n bytes at off, and of the block after the last.
func blockRange(off int64, n int) (first, end int64) {
	return off / BlockSize, countBlocks(off + int64(n))
}

func (s blockSet) has(block int64) bool { return s[block>>5].Load()>>(block&31)&1 != 0 }

func (s blockSet) hasAll(first, end int64) bool {
	for first < end && s.has(first) {
		first++
	}
	return first >= end
}

// add adds a block, and reports whether it is new.
func (s blockSet) add(block int64) bool {
	word := &s[block>>5]
	for {
		old := word.Load()
		with := old | 1<<(block&31)
		if with == old || word.CompareAndSwap(old, with) {
			return with != old
		}
	}
}
