package crc32c

import "unsafe"

const (
	// Below copyShort, reading back what was just stored doubles the time on Zen 5.
	copyShort = 512

	// copyStep stays in L1 from its copy to its checksum. On Zen 5, steps from 4
	// to 256 KiB were no faster, in cache or out of it.
	copyStep = 16 << 10

	// streamFrom is the length from which dst is taken not to fit in cache.
	streamFrom = 16 << 20
)

// Copy copies src to the start of dst and returns Update(crc, src), reading src
// from memory once. The two may overlap, as for the built-in copy.
// Copy panics if dst is shorter than src.
func Copy(crc uint32, dst, src []byte) uint32 {
	if len(dst) < len(src) {
		panic("crc32c.Copy: dst is shorter than src")
	}
	if len(src) < copyShort {
		crc = update(crc, src)
		copy(dst, src)
		return crc
	}
	// Steps would overwrite what they have yet to read, if dst starts within src.
	if len(src) <= copyStep || address(dst)-address(src) < uintptr(len(src)) {
		return update(crc, dst[:copy(dst, src)])
	}
	done := 0
	if len(src) >= streamFrom {
		done = int(-address(dst) % 64)
		crc = copyInSteps(crc, dst, src[:done])
		for ; len(src)-done >= maxCall; done += maxCall {
			crc = streamPreemptibly(crc, dst[done:], src[done:done+maxCall])
		}
	}
	return copyInSteps(crc, dst[done:], src[done:])
}

func address(p []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(p))) }

// copyInSteps checksums what it has written, so that the result is true of dst
// even if src is a mapped file that changes.
func copyInSteps(crc uint32, dst, src []byte) uint32 {
	for len(src) > 0 {
		n := copy(dst, src[:min(len(src), copyStep)])
		crc, dst, src = update(crc, dst[:n]), dst[n:], src[n:]
	}
	return crc
}

// streamPreemptibly is there for its stack check, where a goroutine yields.
//
//go:noinline
func streamPreemptibly(crc uint32, dst, src []byte) uint32 { return stream(crc, dst, src) }
