package kafka

import (
	"context"
	"errors"
	"io"
	"io/fs"
)

// An openFile is a file of an fs.FS.
type openFile struct {
	fs.File
	ctx context.Context
	at  io.ReaderAt // nil for a file that can only be read in order
	fileState
}

func open(ctx context.Context, fsys fs.FS, name string) (*openFile, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	f := &openFile{File: file, ctx: ctx, fileState: fileState{path: name}}
	if err := f.examine(); err != nil {
		_ = file.Close() // the first error says more
		return nil, err
	}
	return f, nil
}

// examine takes the file's size as it is now.
func (f *openFile) examine() error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	f.size = info.Size()
	f.modified = info.ModTime()
	f.isStream = info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeCharDevice) != 0
	f.at = nil
	if f.size > 0 && !f.isStream { // 0 may mean unknown
		f.at, _ = f.File.(io.ReaderAt)
	}
	return nil
}

// source returns the file's bytes. Unless it has at, they must be read in order.
func (f *openFile) source() *source {
	if f.at != nil {
		return sized(f.ctx, f.at, f.size, func(int64) {})
	}
	inOrder := func(p []byte, _ int64) (int, error) { return readSome(f, p) }
	return &source{read: inOrder, size: unknownSize}
}

// readText reads the file as one of the kinds of text.
func (f *openFile) readText(kind Kind) textFile {
	if f.at != nil { // which saves the read that would find its end
		return readText(io.NewSectionReader(f.at, 0, f.size), kind)
	}
	return readText(f, kind)
}

// asSegment returns s with the file's bytes.
func (f *openFile) asSegment(s segment) *segment {
	s.ctx = f.ctx
	s.at = f.at
	s.size = f.size
	if f.at == nil {
		s.stream = f
	}
	return &s
}

// check checks the file's bytes as the segment s.
func (f *openFile) check(s segment) outcome {
	result := f.asSegment(s).check()
	result.err = f.explain(result.err)
	return result
}

// explain turns the error of a file that ends before its size into ErrChanged.
func (f *openFile) explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) && f.at != nil {
		return ErrChanged
	}
	return err
}
