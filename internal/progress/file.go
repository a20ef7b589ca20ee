package progress

import (
	"context"
	"os"
)

// A Reader reads a file, and reports the length of each read.
type Reader struct {
	ctx  context.Context
	file *os.File
}

// NewReader returns a Reader that reports to ctx.
func NewReader(ctx context.Context, file *os.File) Reader { return Reader{ctx, file} }

// Read implements [io.Reader].
func (r Reader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	Add(r.ctx, int64(n))
	return n, err
}

// ReadAt implements [io.ReaderAt].
func (r Reader) ReadAt(p []byte, off int64) (int, error) {
	n, err := r.file.ReadAt(p, off)
	Add(r.ctx, int64(n))
	return n, err
}
