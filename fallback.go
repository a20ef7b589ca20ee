package crc32c

import "encoding/binary"

// This file is the portable kernel. It has no build tag, so that every machine
// tests it. Its helpers work on the bare CRC register: see package gf2.

// sparseFrom is the length from which the table-free pass repays its fixed
// cost, which is slice-by-8 over its last window.
const sparseFrom = 2560

func updatePortable(crc uint32, p []byte) uint32 {
	register := ^crc
	if len(p) >= sparseFrom {
		whole := len(p) - (len(p)-8*window)%32
		register, p = sparse(register, p[:whole]), p[whole:]
	}
	for len(p) >= 8 {
		register, p = stepWord(register, binary.LittleEndian.Uint64(p)), p[8:]
	}
	if len(p) >= 4 {
		register, p = lookup(0, register^binary.LittleEndian.Uint32(p)), p[4:]
	}
	for _, b := range p {
		register = stepByte(register, b)
	}
	return ^register
}

func stepByte(register uint32, b byte) uint32 {
	return slicing[0][byte(register)^b] ^ register>>8
}

// stepWord is slice-by-8: it feeds the register eight bytes with one lookup each.
func stepWord(register uint32, word uint64) uint32 {
	return lookup(4, register^uint32(word)) ^ lookup(0, uint32(word>>32))
}

// lookup returns the register after the four bytes of w and then some zero bytes.
func lookup(zeros int, w uint32) uint32 {
	return (slicing[zeros+3][byte(w)] ^ slicing[zeros+2][byte(w>>8)]) ^
		(slicing[zeros+1][byte(w>>16)] ^ slicing[zeros][w>>24])
}

// x²⁰⁹ + x¹⁴⁴ + x⁵⁴ + x³⁹ + x¹⁴ + 1 is a multiple of the polynomial, and so is its
// 64th power. So a word has the same effect on the CRC as five copies of it, XORed
// into the words that lie 209 minus each of the lower exponents further on.
const (
	window      = 209
	sparseBlock = 512 // words from one move of the window to the next
)

// inflow returns what the window in front of y[window+i] adds to that word.
func inflow(y *[window + 4]uint64, i int) uint64 {
	return y[i+144] ^ y[i+54] ^ y[i+39] ^ y[i+14] ^ y[i]
}

// sparse feeds the register p, which is a window of words and then any number of
// groups of four. It folds each word into later ones, until only a window is left.
func sparse(register uint32, p []byte) uint32 {
	var y [window + sparseBlock]uint64
	y[0] = uint64(register) // flows into the first word alone
	p, last := p[:len(p)-8*window], p[len(p)-8*window:]
	for len(p) > 0 {
		words := min(len(p)/8, sparseBlock)
		for i := 0; i < words; i += 4 {
			in, at := (*[32]byte)(p[8*i:8*i+32]), (*[window + 4]uint64)(y[i:i+window+4])
			at[window+0] = binary.LittleEndian.Uint64(in[0:]) ^ inflow(at, 0)
			at[window+1] = binary.LittleEndian.Uint64(in[8:]) ^ inflow(at, 1)
			at[window+2] = binary.LittleEndian.Uint64(in[16:]) ^ inflow(at, 2)
			at[window+3] = binary.LittleEndian.Uint64(in[24:]) ^ inflow(at, 3)
		}
		copy(y[:window], y[words:])
		p = p[8*words:]
	}
	clear(y[window : 2*window]) // the last words flow nowhere
	register = 0
	for i := range window {
		register = stepWord(register, binary.LittleEndian.Uint64(last[8*i:])^inflow((*[window + 4]uint64)(y[i:]), 0))
	}
	return register
}

// carryPortable moves a register some bytes on, given the factor for that distance.
//
// An integer product is a carry-less one if the carries have room: with only
// every fourth bit of each operand kept, no column adds up to more than 8.
func carryPortable(register, factor uint32) uint32 {
	const m = 0x1111111111111111
	x, y := uint64(register), uint64(factor)
	x0, x1, x2, x3 := x&m, x&(m<<1), x&(m<<2), x&(m<<3)
	y0, y1, y2, y3 := y&m, y&(m<<1), y&(m<<2), y&(m<<3)
	product := (x0*y0^x1*y3^x2*y2^x3*y1)&m |
		(x0*y1^x1*y0^x2*y3^x3*y2)&(m<<1) |
		(x0*y2^x1*y1^x2*y0^x3*y3)&(m<<2) |
		(x0*y3^x1*y2^x2*y1^x3*y0)&(m<<3)
	return stepWord(0, product)
}
