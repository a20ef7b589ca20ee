package eliasfano

import (
	"encoding/binary"
	"math/bits"
)

// positions holds the high bits of a dense group, counted from the start of their
// first word. It has room for a word too many.
type positions [GroupSize + 64]uint16

// scanGo lists the set bits of p, under one mask for its first word and another
// for its last, and returns how many there are. It gives up after more than a group.
func scanGo(dst *positions, p []byte, mask, lastMask uint64) (count int) {
	for base := 0; len(p) >= 8 && count <= GroupSize; base += 64 {
		if len(p) == 8 {
			mask &= lastMask
		}
		for w := word(p, 0) & mask; w != 0; w &= w - 1 {
			dst[count] = uint16(base + bits.TrailingZeros64(w))
			count++
		}
		p = p[8:]
		mask = ^uint64(0)
	}
	return count
}

// joinGo fills dst with numbers, from their low bits and from high parts that are
// base + positions[k] - k. It reports whether they start at zero or more and never fall.
func joinGo(dst []int64, positions *positions, base int64, low []byte, width uint) bool {
	var previous, fell int64 // fell is negative once any step has been
	scale := int64(1) << width
	bit := uint(0)
	for k, position := range positions[:len(dst)] {
		n := (base+int64(position)-int64(k))*scale | bitsAt(low, bit)&(scale-1)
		fell |= n - previous
		dst[k] = n
		previous = n
		bit += width
	}
	return fell >= 0
}

// bitsAt returns 57 bits or more of p, from the given one on.
func bitsAt(p []byte, bit uint) int64 {
	at := bit / 8
	return int64(binary.LittleEndian.Uint64(p[at:at+8:at+8]) >> (bit % 8))
}

func word(p []byte, i int) uint64 { return binary.LittleEndian.Uint64(p[8*i:]) }
