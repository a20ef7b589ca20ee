package crc32c

import "slices"

// AppendChunks appends the checksum of every size bytes of p to dst, as HDFS and
// Ceph store them. The last chunk may be shorter, and an empty p has none. For short
// chunks it is faster than a loop of [Checksum]. It panics if size is not positive.
func AppendChunks(dst []uint32, p []byte, size int) []uint32 {
	if size <= 0 {
		panic("crc32c.AppendChunks: size is not positive")
	}
	whole := len(p) / size
	p, last := p[:whole*size], p[whole*size:]
	dst = slices.Grow(dst, whole+min(len(last), 1))
	for len(p) > 0 {
		n := whole
		if len(p) > maxCall {
			n = max(maxCall/size, 1)
		}
		dst = dst[:len(dst)+n]
		sumChunksPreemptibly(dst[len(dst)-n:], p, size)
		p, whole = p[n*size:], whole-n
	}
	if len(last) > 0 {
		dst = append(dst, update(0, last))
	}
	return dst
}

// sumChunksPreemptibly is there for its stack check, where a goroutine yields.
//
//go:noinline
func sumChunksPreemptibly(sums []uint32, p []byte, size int) { sumChunks(sums, p, size) }

// sumEachChunk fills sums with the checksums of the first chunks of p, a call for each.
func sumEachChunk(sums []uint32, p []byte, size int) {
	for i := range sums {
		sums[i] = update(0, p[:size])
		p = p[size:]
	}
}
