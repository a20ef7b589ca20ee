package durable

import (
	"os"

	"golang.org/x/sys/unix"
)

// Allocate has the file system set aside n bytes at off, which are about to be written. On
// ext4 that spares the writes a quarter of their time. Any error is left for them to meet.
func (f *File) Allocate(off, n int64) {
	if file, ok := f.handle.(*os.File); ok {
		_ = unix.Fallocate(descriptor(file), 0, off, n)
	}
}
