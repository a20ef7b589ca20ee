package merge

import "math/bits"

// A Bitmap is a set of ordinals. A nil one is empty.
type Bitmap []uint64

// NewBitmap returns an empty set of ordinals below n.
func NewBitmap(n int64) Bitmap { return make(Bitmap, n/64+2) }

// Add puts i in the set.
func (b Bitmap) Add(i int64) { b[i/64] |= 1 << (i % 64) }

// from returns a bit for each of the 64 ordinals from i on.
func (b Bitmap) from(i int64) uint64 {
	if b == nil {
		return 0
	}
	at, shift := uint64(i)/64, uint64(i)%64
	return b[at]>>shift | b[at+1]<<(64-shift)
}

// hasAny reports whether any of the n ordinals from i on is in the set.
func (b Bitmap) hasAny(i int64, n int) bool {
	for k := 0; b != nil && k < n; k += 64 {
		if b.from(i+int64(k))&lowBits(n-k) != 0 {
			return true
		}
	}
	return false
}

// skip returns the first ordinal from i on that is not in the set, or else end.
func (b Bitmap) skip(i, end int64) int64 {
	for i < end {
		n := bits.TrailingZeros64(^b.from(i))
		i += int64(n)
		if n < 64 {
			break
		}
	}
	return min(i, end)
}

// lowBits returns a word with its lowest n bits set, or all 64 if n is more.
func lowBits(n int) uint64 { return 1<<uint(n) - 1 }
