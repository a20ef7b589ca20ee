package crc32c

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crc32c/crc32c/internal/gf2"
)

// The values are from Abseil's tests, or from hash/crc32 on their inputs.
func TestAppendZerosGivesPublishedValues(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		for n, want := range map[int64]uint32{
			0: 0xc99465aa, 100: 0x56d02b35, 10000: 0x67afee63, 100000: 0x51af8cc4,
			0x12345678: 0xcf0e9553, 0xffffffff: 0x9b1d5aaa, 0x12345678abcdefff: 0xaa1ffb0b,
		} {
			if got := AppendZeros(0xc99465aa, n); got != want {
				t.Errorf("%#x zeros: got %08x, want %08x", n, got, want)
			}
		}
	})
}

func TestAlgebraAgreesWithTheBytesAtEveryCut(t *testing.T) {
	p := randomBytes(600)
	whole := gf2.Update(0, p)
	eachKernel(t, func(t *testing.T) {
		for cut := range len(p) + 1 {
			a := Checksum(p[:cut])
			b := Checksum(p[cut:])
			n := int64(len(p) - cut)
			if Combine(a, b, n) != whole || TrimPrefix(whole, a, n) != b || TrimSuffix(whole, b, n) != a {
				t.Fatalf("wrong at %d", cut)
			}
		}
	})
}

func TestPatchAgreesWithTheChangedBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := randomBytes(1200)
	eachKernel(t, func(t *testing.T) {
		whole := slices.Clone(p[:600])
		other := p[600:]
		crc := Checksum(whole)
		for n := range len(whole) + 1 {
			at := random.IntN(len(whole) - n + 1)
			crc = Patch(crc, whole[at:at+n], other[:n], int64(len(whole)-at-n))
			copy(whole[at:], other[:n])
			if crc != gf2.Update(0, whole) {
				t.Fatalf("wrong for %d bytes at %d", n, at)
			}
		}
	})
}

// Square-and-multiply makes no use of the polynomial's period.
func TestAlgebraAgreesWithSquareAndMultiplyAtHugeLengths(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	lengths := []int64{math.MaxInt64, 2 * gf2.Period}
	for k := range 63 {
		lengths = append(lengths, 1<<k-1, 1<<k, 1<<k+1, random.Int64()>>k)
	}
	eachKernel(t, func(t *testing.T) {
		for _, n := range lengths {
			for _, a := range []uint32{random.Uint32(), math.MaxUint32} {
				b := random.Uint32()
				whole := uint32(gf2.Poly(a).Times(gf2.X(8).Pow(uint64(n)))) ^ b
				if Combine(a, b, n) != whole || TrimPrefix(whole, a, n) != b || TrimSuffix(whole, b, n) != a {
					t.Fatalf("wrong for %08x, %08x and length %d", a, b, n)
				}
			}
		}
	})
}
