package crc32c

import "encoding/binary"

// This file is the portable kernel. It has no build tag, so that every machine
// tests it. Its helpers work on the bare CRC register: see package gf2.

// The lengths from which each faster method repays its fixed cost, on Zen 5.
const (
	halvesFrom = 128  // a join
	sparseFrom = 3584 // clearing an array, and slice-by-8 over the last window
)

var le = binary.LittleEndian

// tables is a variable so that the compiler keeps one address in a register,
// and does not form one for each lookup.
var tables = &slicing

func updatePortable(crc uint32, p []byte) uint32 {
	if len(p) >= halvesFrom {
		return updateLong(^crc, p)
	}
	register, t := ^crc, tables
	for ; len(p) >= 8; p = p[8:] { // slice-by-8
		register = lookup(t, 4, register^le.Uint32(p), lookup(t, 0, le.Uint32(p[4:]), 0))
	}
	if len(p) >= 4 {
		register, p = lookup(t, 0, register^le.Uint32(p), 0), p[4:]
	}
	for _, b := range p {
		register = stepByte(register, b)
	}
	return ^register
}

func updateLong(register uint32, p []byte) uint32 {
	if len(p) >= sparseFrom {
		whole := len(p) - (len(p)-8*window)%(8*group)
		return updatePortable(sparse(register, p[:whole]), p[whole:])
	}
	// A step of slice-by-8 waits for the one before, so two halves take little longer than one.
	half, second, t := len(p)/16*8, uint32(0), tables
	a, b := p[:half], p[half:][:half]
	for i := 0; i < len(a)-7; i += 8 {
		register = lookup(t, 4, register^le.Uint32(a[i:i+4]), lookup(t, 0, le.Uint32(a[i+4:i+8]), 0))
		second = lookup(t, 4, second^le.Uint32(b[i:i+4]), lookup(t, 0, le.Uint32(b[i+4:i+8]), 0))
	}
	return updatePortable(^(shift(register, uint32(half)) ^ second), p[2*half:])
}

func stepByte(register uint32, b byte) uint32 {
	return slicing[0][byte(register)^b] ^ register>>8
}

// lookup returns sum plus what four bytes and then some zero bytes make of a zero
// register. The outer bytes take one instruction less to extract, so they go first.
func lookup(t *[8][256]uint32, zeros int, w, sum uint32) uint32 {
	return (sum ^ t[zeros+3][byte(w)] ^ t[zeros][w>>24]) ^ (t[zeros+2][byte(w>>8)] ^ t[zeros+1][byte(w>>16)])
}

// x²⁰⁹ + x¹⁴⁴ + x⁵⁴ + x³⁹ + x¹⁴ + 1 is a multiple of the polynomial, and so is its
// 64th power. So a word has the same effect on the CRC as five copies of it, XORed
// into the words that lie 209 minus each of the lower exponents further on.
const (
	window = 209
	group  = 8    // words in an iteration
	block  = 1024 // words from one move of the window to the next
)

// inflow returns what the window in front of y[window+i] adds to that word.
func inflow(y *[window + group]uint64, i int) uint64 {
	return y[i+144] ^ y[i+54] ^ y[i+39] ^ y[i+14] ^ y[i]
}

// sparse returns the checksum after p, which is any number of groups and then a window.
// It folds each word into later ones, until only the window is left.
func sparse(register uint32, p []byte) uint32 {
	var y [window + block]uint64
	y[0] = uint64(register) // flows into the first word alone
	for len(p) > 8*window {
		n := min(len(p)/8-window, block)
		foldBlock(&y, p, n)
		copy(y[:window], y[n:])
		p = p[8*n:]
	}
	clear(y[window : 2*window]) // the last words flow nowhere
	last := [8 * window]byte(p)
	for i := range window {
		word := last[8*i : 8*i+8]
		le.PutUint64(word, le.Uint64(word)^inflow((*[window + group]uint64)(y[i:i+window+group]), 0))
	}
	return updateLong(0, last[:])
}

// foldBlock sets the n words after the window in y to those of p plus their inflow.
// The loop's other conditions hold anyway, and spare it the checks on bounds.
func foldBlock(y *[window + block]uint64, p []byte, n int) {
	for i := 0; i < n && i <= block-group && len(p) > 8*group; i, p = i+group, p[8*group:] {
		at := (*[window + group]uint64)(y[i : i+window+group])
		at[window+0] = le.Uint64(p[0:]) ^ inflow(at, 0)
		at[window+1] = le.Uint64(p[8:]) ^ inflow(at, 1)
		at[window+2] = le.Uint64(p[16:]) ^ inflow(at, 2)
		at[window+3] = le.Uint64(p[24:]) ^ inflow(at, 3)
		at[window+4] = le.Uint64(p[32:]) ^ inflow(at, 4)
		at[window+5] = le.Uint64(p[40:]) ^ inflow(at, 5)
		at[window+6] = le.Uint64(p[48:]) ^ inflow(at, 6)
		at[window+7] = le.Uint64(p[56:]) ^ inflow(at, 7)
	}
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
	return lookup(tables, 4, uint32(product), lookup(tables, 0, uint32(product>>32), 0))
}
