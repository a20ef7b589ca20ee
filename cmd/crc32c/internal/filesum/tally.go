package filesum

import (
	"math"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
)

// A chunkSum has the checksum of a chunk by each algorithm in use. A chunk is a stretch
// of the range that no method's part ends within.
type chunkSum struct {
	size int64
	crcs [crc.Count]uint64
}

// A cutter cuts the range into chunks, and checksums them. Workers can share it.
type cutter []Method

// toPartEnd returns how far it is from position pos of the range to the next end of a part.
func (c cutter) toPartEnd(pos int64) int64 {
	distance := int64(math.MaxInt64)
	for _, m := range c {
		if m.PartSize > 0 {
			distance = min(distance, m.PartSize-pos%m.PartSize)
		}
	}
	return distance
}

// checksum returns a chunkSum with what crcOf gives for each algorithm in use.
func (c cutter) checksum(size int64, crcOf func(crc.Algorithm) uint64) chunkSum {
	sum := chunkSum{size: size}
	var done [crc.Count]bool
	for _, m := range c {
		if !done[m.Algorithm] {
			sum.crcs[m.Algorithm] = crcOf(m.Algorithm)
			done[m.Algorithm] = true
		}
	}
	return sum
}

// cut calls add for each chunk of data, which is at position pos of the range.
func (c cutter) cut(data []byte, pos int64, add func(chunkSum)) {
	for len(data) > 0 {
		n := min(int64(len(data)), c.toPartEnd(pos))
		add(c.checksum(n, func(a crc.Algorithm) uint64 { return a.Update(0, data[:n]) }))
		data = data[n:]
		pos += n
	}
}

// cutZeros is like cut for count zero bytes.
func (c cutter) cutZeros(count, pos int64, add func(chunkSum)) {
	var zeros chunkSum
	for end := pos + count; pos < end; pos += zeros.size {
		if n := min(end-pos, c.toPartEnd(pos)); n != zeros.size {
			zeros = c.checksum(n, func(a crc.Algorithm) uint64 { return a.Zeros(n) })
		}
		add(zeros)
	}
}

// A tally is one method's running checksum, in constant memory.
type tally struct {
	Method
	size      int64
	part      uint64  // the checksum of the bytes since the last full part
	composite uint64  // that of the full parts' checksums
	scratch   [8]byte // for a checksum's bytes, which would otherwise be allocated
}

// add appends the next chunk.
func (t *tally) add(chunk chunkSum) {
	t.part = t.Algorithm.Combine(t.part, chunk.crcs[t.Algorithm], chunk.size)
	t.size += chunk.size
	if t.PartSize > 0 && t.size%t.PartSize == 0 {
		t.composite = t.withPart()
		t.part = 0
	}
}

// withPart returns the composite checksum with the current part added.
func (t *tally) withPart() uint64 {
	return t.Algorithm.Update(t.composite, t.Algorithm.Append(t.scratch[:0], t.part))
}

func (t *tally) result() Sum {
	sum := Sum{Value: crc.Value{Algorithm: t.Algorithm, CRC: t.part}, Size: t.size, PartSize: t.PartSize}
	if t.PartSize > 0 {
		sum.CRC = t.composite
		sum.Parts = t.size / t.PartSize
		if t.size%t.PartSize != 0 || t.size == 0 { // an empty upload has one part too
			sum.CRC = t.withPart()
			sum.Parts++
		}
	}
	return sum
}
