// Package gf2 is arithmetic on polynomials over GF(2), modulo the Castagnoli
// polynomial P. It works a bit at a time: the generator derives every constant
// from it, and the tests use it as their reference.
//
// A CRC register is such a polynomial. Feeding it a byte adds the byte to its
// top eight terms and multiplies by x⁸, so the register is linear in the input,
// and n zero bytes multiply it by x^(8n). A checksum is the complement of the
// register, which starts as the complement of the previous checksum.
package gf2

// A Poly is a remainder modulo P, bit-reflected as a CRC register holds it:
// bit 31 is the coefficient of x⁰, and bit 0 that of x³¹.
type Poly uint32

const (
	// One is the polynomial 1.
	One Poly = 1 << 31

	// Castagnoli is P without its x³² term, which makes it x³² mod P.
	Castagnoli Poly = 0x82f63b78

	// Period is the least n > 0 with xⁿ = 1. P is x+1 times a primitive
	// polynomial of degree 31.
	Period = 1<<31 - 1
)

// TimesX returns a·x.
func (a Poly) TimesX() Poly {
	return a>>1 ^ Castagnoli*(a&1)
}

// Times returns a·b.
func (a Poly) Times(b Poly) Poly {
	return Poly(Modulus(Castagnoli).Times(uint64(a), uint64(b)))
}

// Pow returns aⁿ.
func (a Poly) Pow(n uint64) Poly {
	power := One
	for ; n != 0; n >>= 1 {
		if n&1 != 0 {
			power = power.Times(a)
		}
		a = a.Times(a)
	}
	return power
}

// X returns xⁿ. The exponent may be negative.
func X(n int) Poly {
	return One.TimesX().Pow(uint64(int64(n)%Period + Period))
}

// Update returns the checksum of the bytes behind crc followed by p.
func Update(crc uint32, p []byte) uint32 {
	register := Poly(^crc)
	for _, b := range p {
		register ^= Poly(b)
		for range 8 {
			register = register.TimesX()
		}
	}
	return ^uint32(register)
}

// Solve returns the subset of basis whose sum is target, with bit i set for
// basis[i]. It reports false if there is none. The basis has at most 64 members.
func Solve(basis []Poly, target Poly) (subset uint64, ok bool) {
	type sum struct {
		value  Poly
		subset uint64
	}
	var pivots []sum
	eliminate := func(s sum) sum {
		for _, p := range pivots {
			if s.value^p.value < s.value {
				s = sum{s.value ^ p.value, s.subset ^ p.subset}
			}
		}
		return s
	}
	for i, b := range basis {
		pivots = append(pivots, eliminate(sum{b, 1 << i}))
	}
	rest := eliminate(sum{value: target})
	return rest.subset, rest.value == 0
}
