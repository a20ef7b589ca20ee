package crc

import (
	"math"
	"slices"
	"sync"

	"github.com/crc32c/crc32c/internal/gf2"
)

// factor returns the constant for a word that starts d bytes before some end.
// Their carry-less product stands for the word: its low half as the last eight
// bytes before that end, and its high half as bits to XOR into the register there.
//
// Moving the word to the last place multiplies it by x^(8d-64). A product of
// bit-reflected numbers lands 31 terms low, which leaves x^(8d-33).
func factor(d int) gf2.Poly { return gf2.X(8*d - 33) }

// wordFactors returns the factors of the words in size bytes that start d bytes before the end.
func wordFactors(size, d int) []uint64 {
	factors := make([]uint64, size/8)
	for i := range factors {
		factors[i] = uint64(factor(d - 8*i))
	}
	return factors
}

// partialRowFactors returns, for each n below width, the factors of a row whose
// first n bytes are the last of the input, and whose others are zero.
func partialRowFactors(width int) []uint64 {
	var factors []uint64
	for n := range width {
		factors = append(factors, wordFactors(width, n)...)
	}
	return factors
}

// foldFactors returns the factors that move each 16 bytes of a row d bytes on.
func foldFactors(width, d int) []uint64 {
	var factors []uint64
	for range width / 16 {
		factors = append(factors, wordFactors(16, d+8)...)
	}
	return factors
}

// headFolds returns a pair of factors for each pad from 0 to width-1. They move
// 16 bytes on by the width less the pad.
func headFolds(width int) []uint64 {
	var factors []uint64
	for pad := range width {
		factors = append(factors, foldFactors(16, width-pad)...)
	}
	return factors
}

// distanceStride is the bytes in one table of distances.
const distanceStride = maxDistance + 8

// distanceTables returns the factors for all distances up to maxDistance, in eight
// descending tables, one for each distance modulo 8. So one load fetches those for
// the words of a row, at any distance.
var distanceTables = sync.OnceValue(func() (factors []uint64) {
	for odd := range 8 {
		factors = append(factors, wordFactors(distanceStride, maxDistance+odd)...)
	}
	return factors
})

// tableOffset returns where the table of distances for a length starts, plus the
// length's odd bytes. So a move back by the whole length then lands on a factor.
func tableOffset(length int) int { return length % 8 * (distanceStride + 1) }

// Where packedTables has the factor for the distance 0, the masks, and the offsets.
const (
	packedEnd     = maxDistance / 2
	packedMasks   = 8 * distanceStride / 2
	packedOffsets = packedMasks + 8*maxUnit
)

// packedTables returns the distanceTables at 32 bits a factor, and two tables for a head
// of one 64-byte row, by its padding: its mask, and the offset of its factors from those
// of the padded input's start.
func packedTables() []uint64 {
	var masks, offsets []uint64
	for pad := range maxUnit {
		masks = append(masks, math.MaxUint64>>pad)
		offsets = append(offsets, uint64(tableOffset(maxUnit-pad)+pad)/2)
	}
	return slices.Concat(pack(distanceTables()), masks, pack(offsets))
}

// pack puts two 32-bit values in a little-endian word.
func pack(values []uint64) (words []uint64) {
	for pair := range slices.Chunk(values, 2) {
		words = append(words, pair[0]|pair[1]<<32)
	}
	return words
}

// maskWords returns maxUnit bytes of zeros, as many of ones, and zeros again.
func maskWords() []uint64 {
	zeros := make([]uint64, maxUnit/8)
	return slices.Concat(zeros, slices.Repeat([]uint64{math.MaxUint64}, len(zeros)), zeros)
}

// affineMatrices returns one 8×8 bit matrix for each of four distances, such that
// a byte has the same effect on the CRC as its four images, each XORed into the
// byte at that distance. For each bit of the byte, that is 32 linear equations
// in the 32 bits of the images. It returns nil if they have no solution, as
// happens for two sets of distances in three.
func affineMatrices(distances [4]int) []uint64 {
	var basis []gf2.Poly
	for _, d := range distances {
		for bit := range 8 {
			basis = append(basis, gf2.Poly(1<<bit).Times(gf2.X(-8*d)))
		}
	}
	matrices := make([]uint64, len(distances))
	for in := range 8 {
		images, ok := gf2.Solve(basis, 1<<in)
		if !ok {
			return nil
		}
		for i := range basis {
			// In GFNI's encoding, byte 7-out lists the input bits of an output bit.
			matrices[i/8] |= images >> i & 1 << (8*(7-i%8) + in)
		}
	}
	return matrices
}

// shiftTables returns four tables of 256 registers, two to a little-endian word.
// The XOR of their entries for a register's bytes is that register, d bytes on.
func shiftTables(d int) []uint64 {
	words := make([]uint64, 4*256/2)
	power := gf2.X(8 * d)
	for i := range 4 * 256 {
		register := gf2.Poly(i%256) << (8 * (i / 256))
		words[i/2] |= uint64(register.Times(power)) << (32 * (i % 2))
	}
	return words
}

// barrett returns the bit-reflected polynomial, and its carry-less inverse modulo
// 2⁶⁴. A word times the inverse is the quotient whose product with the
// polynomial cancels the word, and leaves its CRC in the high half.
func barrett() (polynomial, inverse uint64) {
	polynomial = uint64(gf2.Castagnoli)<<1 | 1
	for bit, rest := 0, uint64(1); bit < 64; bit++ {
		if rest>>bit&1 != 0 {
			inverse, rest = inverse|1<<bit, rest^polynomial<<bit
		}
	}
	return polynomial, inverse
}
