package baseline

import (
	"math/bits"
	"slices"
)

// A directory is the Elias-Fano encoding of a zero and the ends of some values,
// as a run has it.
type directory struct {
	lowWidth           uint
	low, high, samples []uint64
}

// encode reuses the memory of d.
func (d *directory) encode(ends []int, last int) {
	count := uint64(len(ends) + 1)
	width := uint(max(bits.Len64(uint64(last)/count), 1)-1) & 63
	zeroed := func(words []uint64, n uint64) []uint64 {
		words = slices.Grow(words[:0], int(n))[:n]
		clear(words)
		return words
	}
	low := zeroed(d.low, count*uint64(width)/64+2)
	high := zeroed(d.high, (uint64(last)>>width+count)/64+1)
	samples := zeroed(d.samples, count/256+1)
	high[0] = 1
	word, place := uint64(1), uint64(0)
	for k, end := range ends {
		position := uint64(end)>>width + uint64(k+1)
		word = word&(uint64(nonzero(position/64^place))-1) | 1<<(position%64)
		place = position / 64
		*at(high, int(place)) = word
	}
	for i := 256; i <= len(ends); i += 256 {
		samples[i/256] = uint64(ends[i-1])>>width + uint64(i)
	}
	for k, bit := 0, width; k < len(ends) && width > 0; k, bit = k+1, bit+width {
		part := uint64(ends[k]) & (1<<width - 1)
		*at(low, int(bit/64)) |= part << (bit % 64)
		*at(low, int(bit/64+1)) = part >> 1 >> (^bit % 64)
	}
	*d = directory{width, low, high, samples}
}

// decode fills ends with the bounds after the first, plus base.
func (d *directory) decode(ends []int, base int) {
	low, high := d.low, d.high
	width := d.lowWidth & 63
	place := uint64(0)   // in high
	word := high[0] &^ 1 // the bits of high[place] that are still to come
	for i := range ends {
		for word == 0 {
			place++
			word = *at(high, int(place))
		}
		index := uint64(i + 1)
		top := 64*place + uint64(bits.TrailingZeros64(word)) - index
		word &= word - 1
		bit := index * uint64(width)
		bottom := *at(low, int(bit/64))>>(bit%64) | *at(low, int(bit/64+1))<<1<<(^bit%64)
		ends[i] = base + int(top<<width|bottom&(1<<width-1))
	}
}
