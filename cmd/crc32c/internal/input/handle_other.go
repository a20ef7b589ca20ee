//go:build !linux

package input

import (
	"io/fs"
	"os"
)

// A handle is an open file.
type handle struct{ file *os.File }

func stdin() handle { return handle{os.Stdin} }

func open(name string) (handle, error) {
	file, err := os.Open(name)
	return handle{file}, err
}

func openWithoutWaiting(name string) (handle, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return handle{}, ErrNotRegular
	}
	return open(name)
}

func (h *handle) osFile() *os.File                          { return h.file }
func (h *handle) read(p []byte) (int, error)                { return h.file.Read(p) }
func (h *handle) readAt(p []byte, off int64) (int, error)   { return h.file.ReadAt(p, off) }
func (h *handle) seek(off int64, whence int) (int64, error) { return h.file.Seek(off, whence) }
func (h *handle) close()                                    { _ = h.file.Close() }

// A fileID tells one file from all others.
type fileID struct{ info fs.FileInfo }

func (id fileID) is(info fs.FileInfo) bool { return os.SameFile(id.info, info) }

func (h *handle) status() (status, error) {
	info, err := h.file.Stat()
	if err != nil {
		return status{}, err
	}
	return status{id: fileID{info}, kind: info.Mode().Type(), size: info.Size(), written: info.ModTime(), changed: info.ModTime()}, nil
}
