package gf2

import "math/bits"

// A Modulus is the polynomial of any CRC of up to 64 bits, bit-reflected and
// without its top term, as [Castagnoli] is. Its methods work on remainders that are
// held as its CRC's register holds them.
type Modulus uint64

// One returns the remainder 1. Every CRC's polynomial has the term 1, so that is
// the highest bit of m.
func (m Modulus) One() uint64 { return 1 << (bits.Len64(uint64(m)) - 1) }

// TimesX returns a·x.
func (m Modulus) TimesX(a uint64) uint64 { return a>>1 ^ uint64(m)*(a&1) }

// Times returns a·b.
func (m Modulus) Times(a, b uint64) uint64 {
	var product uint64
	for b <<= bits.LeadingZeros64(uint64(m)); b != 0; b <<= 1 {
		product ^= a * (b >> 63)
		a = m.TimesX(a)
	}
	return product
}

// A Shifter moves the registers of one CRC on by any number of zero bytes.
type Shifter struct {
	m      Modulus
	powers [63]uint64 // powers[k] is x^(8·2^k)
}

// NewShifter returns the Shifter for m.
func NewShifter(m Modulus) *Shifter {
	s, power := &Shifter{m: m}, m.One()>>8
	for k := range s.powers {
		s.powers[k] = power
		power = m.Times(power, power)
	}
	return s
}

// Shift returns a·x^(8n). The number n must not be negative.
func (s *Shifter) Shift(a uint64, n int64) uint64 {
	for ; n != 0 && a != 0; n &= n - 1 {
		a = s.m.Times(a, s.powers[bits.TrailingZeros64(uint64(n))])
	}
	return a
}
