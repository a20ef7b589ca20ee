// Package eliasfano stores a sequence of integers that never falls, in about
// two bits more than the logarithm of the mean step for each.
//
// Each number is split in two. Its low bits are packed side by side. Its high
// part h is written in unary, all in one bit vector: number i sets bit h+i, so
// the position of the i-th set bit gives h back. To find that bit quickly the
// numbers are taken in groups, and a sample holds the position of each group's
// first bit. A group whose bits lie far apart also lists their positions, so no
// search ever scans more than sparseSpan bits.
//
// An encoding is four arrays of little-endian 64-bit words: samples, low bits,
// high bits and lists. docs/runs.md gives the bytes.
package eliasfano

import (
	"errors"
	"math/bits"
)

const (
	// GroupSize is how many numbers share a sample.
	GroupSize = 256

	// Limit bounds both the length of a sequence and its numbers. It keeps a
	// number's low bits within one unaligned 64-bit load.
	Limit = 1 << 56

	// sparseSpan is the span of high bits from which a group is listed.
	sparseSpan = 4096

	// A sample is two words: the position of the group's first high bit, and
	// the number of lists before the group. One more sample ends the array.
	sampleWords = 2
)

// ErrImpossible reports bytes that encode no sequence of the stated shape.
var ErrImpossible = errors.New("impossible directory")

// A Shape is what fixes the size of everything but the lists.
type Shape struct {
	count, last int64
	width       uint  // low bits per number
	highBits    int64 // length of the bit vector

	low, high, lists int64 // where each array starts, in words
}

// NewShape describes count numbers that run from zero to last.
// It needs 0 < count < Limit and 0 <= last < Limit.
func NewShape(count, last int64) Shape {
	s := Shape{count: count, last: last}
	s.width = uint(max(bits.Len64(uint64(last/count)), 1) - 1)
	s.highBits = last>>s.width + count
	s.low = (s.groups() + 1) * sampleWords
	s.high = s.low + (count*int64(s.width)+63)/64
	s.lists = s.high + (s.highBits+63)/64
	return s
}

// LeastSize returns the bytes in an encoding of this shape that has no lists.
func (s *Shape) LeastSize() int64 { return 8 * s.lists }

// Fits reports whether an encoding of this shape can be size bytes long.
func (s *Shape) Fits(size int64) bool {
	lists := size - s.LeastSize()
	return lists >= 0 && lists%(8*GroupSize) == 0 && lists/(8*GroupSize) <= s.highBits/sparseSpan
}

func (s *Shape) groups() int64 { return (s.count + GroupSize - 1) / GroupSize }
