package envelope

import (
	"bytes"
	"fmt"
	"io"
	"unsafe"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope/internal/mapping"
)

// A Reader reads an envelope. Opening one checks its magic, its size and its trailer.
// The bytes of the sections are checked each time that they are read.
//
// A Reader and its sections are safe for concurrent use, Close included.
type Reader struct {
	source   *mapping.Source
	trailer  *trailer
	sections []Section
}

// Open opens the named envelope. It keeps the file open, and mapped where it can,
// until [Reader.Close].
func Open(name string) (*Reader, error) {
	source, err := mapping.Open(name)
	if err != nil {
		return nil, err
	}
	return open(source)
}

// FromBytes opens the envelope in p, without copying it.
func FromBytes(p []byte) (*Reader, error) {
	return open(mapping.FromBytes(p))
}

// NewReader opens the envelope of size bytes in r, with three requests. As r may be
// an object store, long reads make few requests, large and concurrent. Closing the
// Reader does not close r.
func NewReader(r io.ReaderAt, size int64) (*Reader, error) {
	if size < 0 {
		return nil, fmt.Errorf("envelope: negative size %d", size)
	}
	return open(mapping.FromReader(r, size))
}

func open(source *mapping.Source) (*Reader, error) {
	t, err := readTrailer(source)
	if err == nil && !source.Remote() { // where it would take a request for each section
		err = checkPadding(source, t)
	}
	if err != nil {
		_ = source.Close() // the first error says more
		return nil, err
	}
	r := &Reader{source: source, trailer: t, sections: make([]Section, len(t.extents))}
	for i, e := range t.extents {
		r.sections[i].init(source, e)
	}
	return r, nil
}

// readTrailer checks the header, the footer and the trailer, with a request for each.
func readTrailer(source *mapping.Source) (*trailer, error) {
	buf := make([]byte, alignment+footerSize)
	first := buf[:min(source.Size, alignment)]
	last := buf[alignment:][:min(source.Size, footerSize)]
	end := source.Size - int64(len(last))
	if err := source.Fill(first, 0); err != nil {
		return nil, err
	}
	if err := source.Fill(last, end); err != nil {
		return nil, err
	}
	starts := bytes.HasPrefix(first, []byte(magic))
	ends := bytes.HasSuffix(last, []byte(magic))
	switch {
	case !starts && !ends:
		return nil, source.Error("open", ErrForeign)
	case !starts:
		return nil, headerDamage(source.Name, first)
	case !ends || end < alignment:
		return nil, noFooter(source)
	}
	f, err := parseFooter(source, last, source.Size)
	if err != nil {
		return nil, err
	}
	if damage := headerDamage(source.Name, first); damage != nil { // only now, as a later version may differ
		return nil, damage
	}

	start := end - f.trailerSize
	if !mapping.CanAllocate(f.trailerSize) {
		return nil, trailerTooLarge(source, f.trailerSize)
	}
	tail := make([]byte, f.trailerSize, f.trailerSize+footerSize)
	if err := source.Fill(tail, start); err != nil {
		return nil, err
	}
	if computed := crc32c.Checksum(tail); computed != f.trailerCRC {
		return nil, mismatch(source.Name, "trailer", start, f.trailerSize, f.trailerCRC, computed)
	}
	t, ok := parseTail(append(tail, last...), f.features)
	switch {
	case !ok:
		return nil, damaged(source.Name, start, f.trailerSize, "the trailer is malformed")
	case t.tailStart != start:
		return nil, damaged(source.Name, start, f.trailerSize, "the trailer is at byte %d, but belongs at %d", start, t.tailStart)
	}
	return t, nil
}

func trailerTooLarge(source *mapping.Source, n int64) error {
	return source.Error("open", fmt.Errorf("a trailer of %d bytes does not fit in memory", n))
}

func noFooter(source *mapping.Source) *DamageError {
	n := min(source.Size, footerSize)
	return damaged(source.Name, source.Size-n, n, "it does not end in a footer, so it was cut short, added to or overwritten")
}

// checkPadding checks the zeros after every section.
func checkPadding(source *mapping.Source, t *trailer) error {
	buf := make([]byte, alignment)
	for i := range t.extents {
		p := t.extents[i].padding()
		if p.size == 0 {
			continue
		}
		if err := source.Fill(buf[:p.size], p.start); err != nil {
			return err
		}
		if !p.intact(buf[:p.size]) {
			return p.mismatch(source.Name, 0)
		}
	}
	return nil
}

// Close waits for any read of the source that is under way, and then gives back the
// mapping and the file. Calls in progress finish or fail, and later ones fail.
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
// none. Only [Reader.Verify], [Reader.Extract] and [Pass.Finish] check the claim.
func (r *Reader) Identity() Identity { return r.trailer.identity }

// Receipt returns what sealing the envelope returned. It is worked out from the
// trailer, so it says what the file should be, whether or not a block is damaged.
func (r *Reader) Receipt() Receipt { return r.trailer.receipt() }

// NumSections returns the number of sections, which is at least one.
func (r *Reader) NumSections() int { return len(r.sections) }

// Section returns section i. It panics if there is none.
func (r *Reader) Section(i int) *Section { return &r.sections[i] }

// ReadSections returns checked copies of the whole sections from first up to but not
// including end. As they lie side by side, that takes one read of the source, where their
// [Section.ReadAt] would take one each. It panics if there are no such sections.
func (r *Reader) ReadSections(first, end int) ([][]byte, error) {
	sections := r.sections[first:end]
	if len(sections) == 0 {
		return nil, r.source.Err()
	}
	start := sections[0].start
	last := &sections[len(sections)-1]
	size := last.start + last.size - start
	if !mapping.CanAllocate(size) {
		return nil, r.source.Error("read", fmt.Errorf("sections of %d bytes do not fit in memory", size))
	}
	all := make([]byte, size)
	if err := r.source.Fill(all, start); err != nil {
		return nil, err
	}
	contents := make([][]byte, len(sections))
	for i := range sections {
		s := &sections[i]
		contents[i] = all[s.start-start:][:s.size:s.size]
		if err := s.checkBlocks(contents[i], 0); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// RequestSize returns the least length of read that suits the source in a long pass:
// [BlockSize] for memory and files, and 1 MiB behind an [io.ReaderAt].
func (r *Reader) RequestSize() int {
	if r.source.Remote() {
		return 1 << 20
	}
	return BlockSize
}

// Overlaps reports whether p, up to its capacity, shares memory with an envelope
// from [FromBytes]. Such a p cannot take an output that is made from the envelope.
func (r *Reader) Overlaps(p []byte) bool {
	data := r.source.Data
	if cap(p) == 0 || len(data) == 0 {
		return false
	}
	pStart := uintptr(unsafe.Pointer(unsafe.SliceData(p)))
	dataStart := uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	return pStart < dataStart+uintptr(len(data)) && dataStart < pStart+uintptr(cap(p))
}
