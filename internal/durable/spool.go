package durable

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/readat"
)

// spoolBlock is the number of bytes of a temporary file under one CRC.
const spoolBlock = 16 << 10

var errSpoolChanged = errors.New("a temporary file reads differently from how it was written")

// A Spool keeps bytes for later: in memory while they are few, and then in a
// temporary file, which is checked as it is read back. It is written from start to
// end, and then read at any offsets. Errors are *[fs.PathError] values with Dir.
type Spool struct {
	Dir    string // where the file goes: see [FolderOf]. Empty means [os.TempDir]
	Memory int    // how many bytes may wait in memory

	file    *File
	flushed int64    // bytes in file
	crcs    []uint32 // of its blocks
	tail    []byte   // the bytes after those
	err     error
}

// Len returns the number of bytes written.
func (s *Spool) Len() int64 { return s.flushed + int64(len(s.tail)) }

// Write appends p. After one failure every call fails.
func (s *Spool) Write(p []byte) (int, error) {
	if len(p) > s.Memory-len(s.tail) {
		s.flush(s.tail)
		s.tail = s.tail[:0]
		if len(p) > s.Memory {
			s.flush(p)
			return len(p), s.err
		}
	}
	if len(p) > cap(s.tail)-len(s.tail) { // double, where append would add a quarter
		s.tail = slices.Grow(s.tail, max(len(p), min(len(s.tail), s.Memory-len(s.tail))))
	}
	s.tail = append(s.tail, p...)
	return len(p), s.err
}

func (s *Spool) flush(p []byte) {
	if s.file == nil && s.err == nil {
		s.err = s.create()
	}
	if s.err != nil {
		return
	}
	_, err := s.file.handle.WriteAt(p, s.flushed) // not the File's, which would start writeback
	s.err = s.file.wrap("write", err)
	for len(p) > 0 {
		inBlock := int(s.flushed % spoolBlock)
		if inBlock == 0 {
			s.crcs = append(s.crcs, 0)
		}
		n := min(len(p), spoolBlock-inBlock)
		crc := &s.crcs[len(s.crcs)-1]
		*crc = crc32c.Update(*crc, p[:n])
		p = p[n:]
		s.flushed += int64(n)
	}
}

// create makes the file. If it has to have a name, only Windows keeps that for longer
// than a moment, so only there can a killed process leave one behind.
func (s *Spool) create() error {
	dir := cmp.Or(s.Dir, os.TempDir())
	s.file = &File{system: OS, name: dir, dir: dir + string(os.PathSeparator) + ".", options: Options{Perm: 0o600}}
	err := s.file.createPrivate()
	if s.file.private != "" && OS.Remove(s.file.private) == nil {
		s.file.private = ""
	}
	return s.file.wrap("create a temporary file in", err)
}

// Section returns a reader of the bytes in [from, to), valid until the next Write.
func (s *Spool) Section(from, to int64) io.Reader {
	split := min(max(s.flushed, from), to)
	tail := bytes.NewReader(s.tail[max(split-s.flushed, 0):max(to-s.flushed, 0)])
	if split == from {
		return tail
	}
	return io.MultiReader(&spoolReader{spool: s, off: from, end: split}, tail)
}

// A spoolReader reads a range of a Spool's file.
type spoolReader struct {
	spool    *Spool
	off, end int64
	block    []byte // memory for reads that are not of whole blocks
	ahead    []byte // checked bytes from off on, in block
}

func (r *spoolReader) Read(p []byte) (n int, err error) {
	if r.off == r.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.end-r.off)]
	inBlock := r.off % spoolBlock
	if whole := len(p) - len(p)%spoolBlock; inBlock == 0 && whole > 0 {
		if err := r.spool.readBlocks(p[:whole], r.off); err != nil {
			return 0, err
		}
		r.off += int64(whole)
		return whole, nil
	}
	if len(r.ahead) == 0 {
		if r.block == nil {
			r.block = make([]byte, spoolBlock)
		}
		block := r.block[:min(spoolBlock, r.spool.flushed-(r.off-inBlock))]
		if err := r.spool.readBlocks(block, r.off-inBlock); err != nil {
			return 0, err
		}
		r.ahead = block[inBlock:]
	}
	n = copy(p, r.ahead)
	r.ahead = r.ahead[n:]
	r.off += int64(n)
	return n, nil
}

// readBlocks fills p with the whole blocks at off, and checks them.
func (s *Spool) readBlocks(p []byte, off int64) error {
	if s.err != nil {
		return s.err
	}
	if _, err := readat.Full(s.file.handle, p, off); err != nil {
		return s.file.wrap("read", err)
	}
	for block := range slices.Chunk(p, spoolBlock) {
		if crc32c.Checksum(block) != s.crcs[off/spoolBlock] {
			return s.file.wrap("read", errSpoolChanged)
		}
		off += spoolBlock
	}
	return nil
}

// Close discards the bytes. They were scratch, so nothing can be lost.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	*s = Spool{err: fs.ErrClosed}
}
