package column

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// discard gives the whole pages within p back to the system now. The garbage collector would
// keep them until long after a larger buffer has been filled. They then read as zeros.
func discard(p []byte) {
	pageSize := os.Getpagesize()
	toFirstPage := int(-uintptr(unsafe.Pointer(unsafe.SliceData(p))) % uintptr(pageSize))
	if size := (len(p) - toFirstPage) / pageSize * pageSize; size > 0 {
		_ = unix.Madvise(p[toFirstPage:][:size], unix.MADV_DONTNEED) // it only saves memory
	}
}
