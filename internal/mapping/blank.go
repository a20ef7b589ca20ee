//go:build linux || darwin

package mapping

import (
	"math"
	"math/bits"
	"unsafe"

	"golang.org/x/sys/unix"
)

// canBlank reports whether the process has address space to spare.
func canBlank() bool {
	var limit unix.Rlimit
	return bits.UintSize == 64 && unix.Getrlimit(unix.RLIMIT_AS, &limit) == nil && limit.Cur >= math.MaxInt64
}

// blank replaces a mapping with unreadable pages, in one step.
func blank(data []byte) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&data[0]), uintptr(len(data)), unix.PROT_NONE, unix.MAP_FIXED|unix.MAP_PRIVATE|unix.MAP_ANON)
	return err
}
