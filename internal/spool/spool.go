// Package spool keeps bytes for later: in memory while they are few, then in a
// temporary file.
package spool

import (
	"bytes"
	"io"
	"os"
	"slices"
)

// Pattern names the temporary file. Only on Windows does the name outlast the
// moment of its creation, so only there can a killed process leave one behind.
const Pattern = ".crc32c-spool-*"

// A Spool is written from start to end, and then read at any offsets.
type Spool struct {
	Dir    string // where the temporary file goes
	Memory int    // how many bytes may wait in memory

	file    *os.File
	named   bool  // file is still to be removed
	flushed int64 // bytes in file
	tail    []byte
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
		if s.file, s.err = os.CreateTemp(s.Dir, Pattern); s.err == nil {
			s.named = os.Remove(s.file.Name()) != nil
		}
	}
	if s.err == nil {
		_, s.err = s.file.Write(p)
		s.flushed += int64(len(p))
	}
}

// Section returns a reader of the bytes in [from, to), valid until the next Write.
func (s *Spool) Section(from, to int64) io.Reader {
	split := min(max(s.flushed, from), to)
	tail := bytes.NewReader(s.tail[max(split-s.flushed, 0):max(to-s.flushed, 0)])
	if split == from {
		return tail
	}
	return io.MultiReader(io.NewSectionReader(s.file, from, split-from), tail)
}

// Close discards the bytes. They were scratch, so nothing can be lost.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
	if s.named {
		_ = os.Remove(s.file.Name())
	}
	*s = Spool{err: os.ErrClosed}
}
