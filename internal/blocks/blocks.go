// Package blocks reads a section of an envelope against its table of block CRCs.
//
// It is also how other packages of this module reach the mapped bytes that
// package envelope keeps from its users: an *envelope.Section converts to a
// *[Section].
package blocks

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/mapping"
)

const (
	// Size is the number of bytes under one CRC. A section's last block may be shorter.
	Size = 16 << 10

	// TileSize is the unit of work: enough blocks to fill the lanes of the SHA-256
	// kernel, and few enough to stay in a core's second-level cache.
	TileSize = 16 * Size
)

// Count returns the number of blocks in n bytes.
func Count(n int64) int64 { return (n + Size - 1) / Size }

// A Tile is a buffer for one unit of work.
type Tile [TileSize]byte

var tiles = sync.Pool{New: func() any { return new(Tile) }}

// NewTile returns a tile with arbitrary contents.
func NewTile() *Tile { return tiles.Get().(*Tile) }

// Free hands t back for reuse.
func (t *Tile) Free() { tiles.Put(t) }

// A Blame makes the error for a block, at off in its section, that does not have
// the stored CRC.
type Blame func(off int64, block []byte, stored uint32) error

// A Section is a range of a source, with the CRCs of its blocks. It is safe for
// concurrent use. Methods that touch its bytes need a pin: see [Section.Enter].
type Section struct {
	source      *mapping.Source
	start, size int64
	data        []byte // the section's bytes, if resident
	resident    bool
	table       []byte          // a little-endian CRC per block
	verified    []atomic.Uint64 // a bit per block
	blame       Blame
	fingerprint atomic.Pointer[[sha256.Size]byte]
}

// New returns the section of size bytes at start in source.
func New(source *mapping.Source, start, size int64, table []byte, blame Blame) *Section {
	s := &Section{source: source, start: start, size: size, table: table, blame: blame}
	s.verified = make([]atomic.Uint64, (Count(size)+63)/64)
	if source.Reader == nil {
		s.data, s.resident = source.Data[start:start+size], true
	}
	return s
}

// Size returns the section's length in bytes.
func (s *Section) Size() int64 { return s.size }

// Enter pins the source, and so all of its sections: see [mapping.Source.Enter].
func (s *Section) Enter() (mapping.Pin, error) { return s.source.Enter() }

// WillReadAll passes that hint to the source: see [mapping.Source.WillReadAll].
func (s *Section) WillReadAll() { s.source.WillReadAll() }

// Uncut ends a read of blocks that were verified earlier: see [mapping.Source.Uncut].
func (s *Section) Uncut(err error) error { return s.source.Uncut(err) }

// Resident returns s if it is mapped or in memory, and otherwise a copy of it in
// memory. It needs no pin.
func (s *Section) Resident() (*Section, error) {
	if s.resident {
		return s, nil
	}
	if s.source.TooLarge || int64(int(s.size)) != s.size {
		return nil, s.source.Error("read", fmt.Errorf("%d bytes do not fit in the address space of this process", s.source.Size))
	}
	data, err := s.source.Fetch(make([]byte, s.size), s.start)
	if err != nil {
		return nil, err
	}
	loaded := New(s.source, s.start, s.size, s.table, s.blame)
	loaded.data, loaded.resident = data, true
	return loaded, nil
}

// Bytes returns the whole of a resident section, unverified. It is safe to read on
// to the capacity.
func (s *Section) Bytes() []byte { return s.data }

// Shares reports whether p, up to its capacity, overlaps the memory of the source.
func (s *Section) Shares(p []byte) bool {
	data := s.source.Data
	a, b := uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	return a-b < uintptr(len(data)) || b-a < uintptr(cap(p))
}

// Fingerprint returns a digest of the section's length and CRCs. It tells sections
// apart as far as their CRCs do, without reading them.
func (s *Section) Fingerprint() [sha256.Size]byte {
	if s.fingerprint.Load() == nil {
		h := sha256.New()
		h.Write(binary.LittleEndian.AppendUint64(nil, uint64(s.size)))
		h.Write(s.table)
		s.fingerprint.Store((*[sha256.Size]byte)(h.Sum(nil)))
	}
	return *s.fingerprint.Load()
}

// Check verifies those blocks of a resident section that hold the n bytes at off
// and are not yet known to be good.
func (s *Section) Check(off, n int64) error {
	if s.contains(off, n) && s.allVerified(off, n) {
		return nil
	}
	return s.check(off, n)
}

func (s *Section) check(off, n int64) error {
	if !s.contains(off, n) {
		return s.outside(off, n)
	}
	for at := off &^ (Size - 1); at < off+n; at += Size {
		if !s.isVerified(at) {
			if err := s.Match(s.data[at:min(at+Size, s.size)], at); err != nil {
				return err
			}
		}
	}
	return nil
}

// Recheck is like Check, but verifies every block afresh.
func (s *Section) Recheck(off, n int64) error {
	if !s.contains(off, n) {
		return s.outside(off, n)
	}
	from, to := s.cover(off, n)
	return s.Match(s.data[from:to], from)
}

// Fetch returns len(scratch) bytes at off, unverified: in place if the section is
// resident, and otherwise in scratch.
func (s *Section) Fetch(scratch []byte, off int64) ([]byte, error) {
	switch n := int64(len(scratch)); {
	case !s.contains(off, n):
		return nil, s.outside(off, n)
	case s.resident:
		return s.data[off : off+n], nil
	}
	return s.source.Fetch(scratch, s.start+off)
}

// Match verifies p, which is whole blocks from off on. It also fails once the
// source is being closed.
func (s *Section) Match(p []byte, off int64) error {
	for i := 0; i < len(p); i += Size {
		block := p[i:min(i+Size, len(p))]
		if err := s.judge(block, off+int64(i)); err != nil {
			return err
		}
	}
	return s.source.Err()
}

// judge compares a block's CRC with the table, and remembers the verdict.
func (s *Section) judge(block []byte, off int64) error {
	word, bit := s.mark(off)
	if stored := binary.LittleEndian.Uint32(s.table[off/Size*4:]); stored != crc32c.Checksum(block) {
		word.And(^bit)
		return s.blame(off, block, stored)
	}
	if word.Load()&bit == 0 {
		word.Or(bit)
	}
	return nil
}

func (s *Section) mark(off int64) (word *atomic.Uint64, bit uint64) {
	block := uint64(off) / Size
	return &s.verified[block/64], 1 << (block % 64)
}

func (s *Section) isVerified(off int64) bool {
	word, bit := s.mark(off)
	return word.Load()&bit != 0
}

// cover returns the range of the blocks that hold the n bytes at off.
func (s *Section) cover(off, n int64) (from, to int64) {
	return off &^ (Size - 1), min(Count(off+n)*Size, s.size)
}

func (s *Section) contains(off, n int64) bool {
	return off|n >= 0 && n <= s.size-off
}

func (s *Section) outside(off, n int64) error {
	return s.source.Error("read", fmt.Errorf("%d bytes at offset %d are outside a section of %d bytes: %w",
		n, off, s.size, io.ErrUnexpectedEOF))
}
