package crc32c

import "unsafe"

// copyStep is how much Copy moves before it checksums what it has moved.
const copyStep = 16 << 10

// Copy copies src to the start of dst and returns Update(crc, src), reading src
// from memory once. The two may overlap, as for the built-in copy.
// Copy panics if dst is shorter than src.
func Copy(crc uint32, dst, src []byte) uint32 {
	if len(dst) < len(src) {
		panic("crc32c.Copy: dst is shorter than src")
	}
	for len(src) > copyStep && !startsWithin(dst, src) {
		copy(dst, src[:copyStep])
		crc = update(crc, dst[:copyStep])
		dst, src = dst[copyStep:], src[copyStep:]
	}
	return update(crc, dst[:copy(dst, src)])
}

// startsWithin reports whether dst starts inside src, where a copy in forward
// steps would overwrite bytes that it has yet to read.
func startsWithin(dst, src []byte) bool {
	return uintptr(unsafe.Pointer(&dst[0]))-uintptr(unsafe.Pointer(&src[0])) < uintptr(len(src))
}
