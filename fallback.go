package crc32c

import (
	"encoding/binary"
	"runtime"
)

// This file and fold.go are the portable kernel. They have no build tag, so that every
// machine tests them. Their helpers work on the bare CRC register: see package gf2.

var le = binary.LittleEndian

// In a table, [n][b] is what the byte b adds to the register if n of a step's eight bytes follow it.
type table = [8][256]uint32

var slicingAddress, braidingAddress = &slicing, &braiding

// tables returns slicing and braiding. An address that comes from a variable stays in
// one register, which is 1.4 times as fast on 386. In wasm a constant is the faster by as much.
func tables() (slice, braid *table) {
	if runtime.GOARCH == "wasm" {
		return &slicing, &braiding
	}
	return slicingAddress, braidingAddress
}

// firstFour and lastFour add up to the register after eight bytes: one step of slice-by-8.
// They are apart so that each is inlined. word is the first four bytes XOR the register.
func firstFour(t *table, word, sum uint32) uint32 {
	// The outer bytes take one instruction less to extract, so they go first.
	return (sum ^ t[7][byte(word)] ^ t[4][word>>24]) ^ (t[6][byte(word>>8)] ^ t[5][byte(word>>16)])
}

func lastFour(t *table, p []byte) uint32 {
	return t[3][p[0]] ^ t[2][p[1]] ^ t[1][p[2]] ^ t[0][p[3]]
}

// stepFour returns the register after four bytes. word is those bytes XOR the register.
func stepFour(t *table, word uint32) uint32 {
	return (t[3][byte(word)] ^ t[0][word>>24]) ^ (t[2][byte(word>>8)] ^ t[1][byte(word>>16)])
}

func stepByte(register uint32, b byte) uint32 {
	return slicing[0][byte(register)^b] ^ register>>8
}

// updatePortable is slice-by-8, with faster ways for long input.
func updatePortable(crc uint32, p []byte) uint32 {
	if len(p) >= braidsFrom {
		return updateLong(crc, p)
	}
	t, _ := tables()
	register := ^crc
	for len(p) >= 8 {
		register = firstFour(t, register^le.Uint32(p), lastFour(t, p[4:8]))
		p = p[8:]
	}
	if len(p) >= 4 {
		register = stepFour(t, register^le.Uint32(p))
		p = p[4:]
	}
	for _, b := range p {
		register = stepByte(register, b)
	}
	return ^register
}

const (
	braidRow   = 4 * 8        // the bytes in one step of all four braids
	braidsFrom = 3 * braidRow // with two rows they gain on x86, but lose in wasm
)

// updateLong takes at least one row. A step of slice-by-8 waits for the one before, so
// this deals the input, eight bytes at a time, to four braids that do not wait for each other.
func updateLong(crc uint32, p []byte) uint32 {
	if len(p) >= foldFrom {
		return updateByFolding(crc, p)
	}
	slice, braid := tables()
	var b, c, d uint32
	a := ^crc
	for len(p) >= 2*braidRow {
		row := (*[braidRow]byte)(p)
		a = firstFour(braid, a^le.Uint32(row[0:]), lastFour(braid, row[4:]))
		b = firstFour(braid, b^le.Uint32(row[8:]), lastFour(braid, row[12:]))
		c = firstFour(braid, c^le.Uint32(row[16:]), lastFour(braid, row[20:]))
		d = firstFour(braid, d^le.Uint32(row[24:]), lastFour(braid, row[28:]))
		p = p[braidRow:]
	}

	// Each braid now stands before its part of the last whole row, and joins the first there.
	row := (*[braidRow]byte)(p)
	a = firstFour(slice, a^le.Uint32(row[0:]), b^lastFour(slice, row[4:]))
	a = firstFour(slice, a^le.Uint32(row[8:]), c^lastFour(slice, row[12:]))
	a = firstFour(slice, a^le.Uint32(row[16:]), d^lastFour(slice, row[20:]))
	a = firstFour(slice, a^le.Uint32(row[24:]), lastFour(slice, row[28:]))
	if len(p) == braidRow {
		return ^a
	}
	return updatePortable(^a, p[braidRow:])
}

// carryPortable moves a register some bytes on, given the factor for that distance.
//
// An integer product is a carry-less one if the carries have room: with only
// every fourth bit of each operand kept, no column adds up to more than 8.
func carryPortable(register, factor uint32) uint32 {
	const m = 0x1111111111111111
	x0, x1, x2, x3 := everyFourthBit(register)
	y0, y1, y2, y3 := everyFourthBit(factor)
	product := (x0*y0^x1*y3^x2*y2^x3*y1)&m |
		(x0*y1^x1*y0^x2*y3^x3*y2)&(m<<1) |
		(x0*y2^x1*y1^x2*y0^x3*y3)&(m<<2) |
		(x0*y3^x1*y2^x2*y1^x3*y0)&(m<<3)
	t, _ := tables()
	return firstFour(t, uint32(product), stepFour(t, uint32(product>>32)))
}

// everyFourthBit splits x into the bits whose numbers are 0, 1, 2 and 3 modulo 4.
func everyFourthBit(x uint32) (x0, x1, x2, x3 uint64) {
	return uint64(x & 0x11111111), uint64(x & 0x22222222), uint64(x & 0x44444444), uint64(x & 0x88888888)
}
