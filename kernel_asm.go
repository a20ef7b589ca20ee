//go:build (amd64 || arm64 || s390x || ppc64le || loong64) && !purego

package crc32c

// update branches on the kernel and the length. It jumps to updatePortable for
// kernel 0, and to updateInCalls for more than maxCall bytes.
//
//go:noescape
func update(crc uint32, p []byte) uint32

// carry moves a register some bytes on, given the factor for that distance. It jumps
// to carryPortable if the kernel has no carry-less multiply.
func carry(register, factor uint32) uint32

// copyAndSum is Copy in one pass, which loads each byte once. It jumps to copyThenSum
// if the kernel has no such code or dst is too short or overlaps src, and to
// copyInCalls for more than maxCall bytes.
//
//go:noescape
func copyAndSum(crc uint32, dst, src []byte) uint32

// stream is copyAndSum for maxCall bytes and a dst aligned to 64, with stores that
// bypass the cache. It jumps to copyAndSum if the kernel has no such loop.
//
//go:noescape
func stream(crc uint32, dst, src []byte) uint32

// sumChunks is sumEachChunk for at least one chunk, to which it jumps if the kernel
// has no loop for the size.
//
//go:noescape
func sumChunks(sums []uint32, p []byte, size int)

// Only the assembly refers to these.
var _, _, _, _, _, _ = updatePortable, carryPortable, updateInCalls, copyThenSum, copyInCalls, sumEachChunk

// updateInCalls cuts p into calls that are short enough, as assembly cannot be preempted.
func updateInCalls(crc uint32, p []byte) uint32 {
	for len(p) > maxCall {
		crc = updatePreemptibly(crc, p[:maxCall])
		p = p[maxCall:]
	}
	return update(crc, p)
}

// updatePreemptibly is there for its stack check, where a goroutine yields.
//
//go:noinline
func updatePreemptibly(crc uint32, p []byte) uint32 { return update(crc, p) }

// streamFrom is the length from which dst is taken not to fit in cache. With the 32 MiB
// of a Zen 5, stores past the cache are 1.4 times as fast there.
const streamFrom = 8 << 20

// copyInCalls is like updateInCalls, for a dst that is long enough and lies apart from src.
func copyInCalls(crc uint32, dst, src []byte) uint32 {
	pastCache, done := len(src) >= streamFrom, int(-address(dst)%64)
	crc = copyAndSum(crc, dst, src[:done])
	for ; len(src)-done >= maxCall; done += maxCall {
		crc = copyPreemptibly(crc, dst[done:], src[done:done+maxCall], pastCache)
	}
	return copyAndSum(crc, dst[done:], src[done:])
}

// copyPreemptibly is there for its stack check, like updatePreemptibly.
//
//go:noinline
func copyPreemptibly(crc uint32, dst, src []byte, pastCache bool) uint32 {
	if pastCache {
		return stream(crc, dst, src)
	}
	return copyAndSum(crc, dst, src)
}
