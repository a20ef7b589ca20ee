package crc32c

import "unsafe"

// copyStep stays in L1 from its copy to its checksum. On Zen 5, steps from 4 to
// 256 KiB were no faster, in cache or out of it.
const copyStep = 16 << 10

// Copy copies src to the start of dst and returns Update(crc, src), reading src
// from memory once. The two may overlap, as for the built-in copy.
// Copy panics if dst is shorter than src.
//
// The checksum is that of the bytes that were stored, even if src is a mapped file
// that another process writes meanwhile.
func Copy(crc uint32, dst, src []byte) uint32 {
	return copyAndSum(crc, dst, src)
}

// copyThenSum is Copy for all that the assembly does not do in one pass.
func copyThenSum(crc uint32, dst, src []byte) uint32 {
	if len(dst) < len(src) {
		panic("crc32c.Copy: dst is shorter than src")
	}
	// If dst starts within src, steps would overwrite what they have yet to read.
	for len(src) > copyStep && address(dst)-address(src) >= uintptr(len(src)) {
		copy(dst, src[:copyStep])
		crc = update(crc, dst[:copyStep])
		dst = dst[copyStep:]
		src = src[copyStep:]
	}
	return update(crc, dst[:copy(dst, src)])
}

func address(p []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(p))) }
