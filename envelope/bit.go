package envelope

import (
	"bytes"
	"sync"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/gf2"
)

// noBit is the value of [DamageError.Bit] and [Mend.Bit] for none.
const noBit = -1

// flipped returns a copy of p with one bit flipped.
func flipped(p []byte, bit int64) []byte {
	p = bytes.Clone(p)
	p[bit/8] ^= 1 << (bit % 8)
	return p
}

// flippedBit returns the bit, among n bytes, whose flip changes their CRC by difference.
//
// A CRC is linear: flipping the last bit changes it by x³², whatever the other bits
// are, and each bit before that by x times more. So this is a logarithm, found in
// strides: the difference is carried back to the start, and then forward a stride at
// a time, until it is that of a bit within the last stride.
func flippedBit(difference uint32, n int64) (bit int64, ok bool) {
	difference = crc32c.TrimSuffix(difference, 0, n)
	for end := int64(bitStride); end < n+bitStride; end += bitStride {
		difference = crc32c.Combine(difference, 0, bitStride)
		if fromEnd, ok := bitsByDifference()[difference]; ok {
			bit = 8*end - 1 - int64(fromEnd)
			return bit, bit < 8*n
		}
	}
	return 0, false
}

// bitStride is the bytes in a stride of flippedBit.
const bitStride = 256

// bitsByDifference maps a change of a CRC to how many bits follow the one that causes it.
var bitsByDifference = sync.OnceValue(func() map[uint32]uint16 {
	bits := make(map[uint32]uint16, 8*bitStride)
	change := gf2.Castagnoli
	for fromEnd := range uint16(8 * bitStride) {
		bits[uint32(change)] = fromEnd
		change = change.TimesX()
	}
	return bits
})
