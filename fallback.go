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
		whole := len(p) &^ 31
		register, p = sparse(register, p[:whole]), p[whole:]
	}
	for len(p) >= 8 {
		register, p = stepWord(register, binary.LittleEndian.Uint64(p)), p[8:]
	}
	if len(p) >= 4 {
		register, p = timesX32(register^binary.LittleEndian.Uint32(p)), p[4:]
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

func timesX32(register uint32) uint32 { return lookup(0, register) }

// lookup returns the register after the four bytes of w and then some zero bytes.
func lookup(zeros int, w uint32) uint32 {
	return (slicing[zeros+3][byte(w)] ^ slicing[zeros+2][byte(w>>8)]) ^
		(slicing[zeros+1][byte(w>>16)] ^ slicing[zeros][w>>24])
}

func sparse(register uint32, p []byte) uint32 {
	for len(p) >= 8 {
		register, p = stepWord(register, binary.LittleEndian.Uint64(p)), p[8:]
	}
	return register
}

// multiplyPortable returns the product of two registers modulo the polynomial.
//
// An integer product is a carry-less one if the carries have room: with only
// every fourth bit of each factor kept, no column adds up to more than 8.
func multiplyPortable(a, b uint32) uint32 {
	const m = 0x1111111111111111
	x, y := uint64(a), uint64(b)
	x0, x1, x2, x3 := x&m, x&(m<<1), x&(m<<2), x&(m<<3)
	y0, y1, y2, y3 := y&m, y&(m<<1), y&(m<<2), y&(m<<3)
	product := (x0*y0^x1*y3^x2*y2^x3*y1)&m |
		(x0*y1^x1*y0^x2*y3^x3*y2)&(m<<1) |
		(x0*y2^x1*y1^x2*y0^x3*y3)&(m<<2) |
		(x0*y3^x1*y2^x2*y1^x3*y0)&(m<<3)
	return timesX32(uint32(product<<1)) ^ uint32(product>>31)
}
