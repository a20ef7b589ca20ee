// Package meter counts what is read from a file, for a progress bar.
package meter

import "os"

// A Reader reads File, and tells Progress of each read's length.
type Reader struct {
	File     *os.File
	Progress func(n int64)
}

// Read implements [io.Reader].
func (r Reader) Read(p []byte) (int, error) {
	n, err := r.File.Read(p)
	r.Progress(int64(n))
	return n, err
}

// ReadAt implements [io.ReaderAt].
func (r Reader) ReadAt(p []byte, off int64) (int, error) {
	n, err := r.File.ReadAt(p, off)
	r.Progress(int64(n))
	return n, err
}
