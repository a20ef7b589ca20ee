package eliasfano

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync/atomic"
	"unsafe"
)

// A Builder encodes a sequence whose shape is known beforehand.
// The zero value is ready for Reset.
type Builder struct {
	Shape
	words []uint64
}

// Reset starts a sequence of shape s, reusing the memory of the last.
func (b *Builder) Reset(s Shape) {
	b.Shape = s
	b.words = slices.Grow(b.words[:0], int(s.lists))[:s.lists]
	clear(b.words)
}

// Put stores numbers at index first and onward. They must not fall, or pass
// the shape's last. Calls for disjoint indexes may run concurrently.
func (b *Builder) Put(first int64, numbers []int64) {
	if len(numbers) == 0 {
		return
	}
	for k := -first & (GroupSize - 1); k < int64(len(numbers)); k += GroupSize {
		b.words[(first+k)/GroupSize*sampleWords] = uint64(numbers[k]>>b.width + first + k)
	}
	putHigh(b.words[b.high:], numbers, first, b.width)
	if b.width > 0 {
		putLow(b.words[b.low:], numbers, first, b.width)
	}
}

// putHigh sets the numbers' high bits, those of four at a time if they lie within 64 bits.
func putHigh(words []uint64, numbers []int64, first int64, width uint) {
	width &= 63
	last := len(numbers) - 1
	firstAt := uint64(numbers[0]>>width+first) / 64
	lastAt := uint64(numbers[last]>>width+first+int64(last)) / 64
	for len(numbers) > 0 {
		high := numbers[0] >> width
		at, shift := uint64(high+first)/64, uint64(high+first)%64
		isOwn := firstAt < at && at+1 < lastAt // no other Put has bits in this word or the next
		if isOwn && len(numbers) >= 4 && numbers[3]>>width-high+3 < 64 {
			four := uint64(1)
			four |= 1 << ((numbers[1]>>width - high + 1) & 63)
			four |= 1 << ((numbers[2]>>width - high + 2) & 63)
			four |= 1 << ((numbers[3]>>width - high + 3) & 63)
			words[at] |= four << shift
			words[at+1] |= four >> 1 >> (63 - shift)
			numbers = numbers[4:]
			first += 4
			continue
		}
		atomic.OrUint64(&words[at], 1<<shift)
		numbers = numbers[1:]
		first++
	}
}

// putLow packs the numbers' low bits, those of four at a time if they fit in a word.
func putLow(words []uint64, numbers []int64, first int64, width uint) {
	shared := uint64(first) * uint64(width) / 64
	at := shared
	used := uint(first) * width % 64
	mask := uint64(1)<<width - 1
	var word uint64
	for len(numbers) > 0 {
		low := uint64(numbers[0]) & mask
		size := width
		if width < 16 && len(numbers) >= 4 {
			high := uint64(numbers[2])&mask | uint64(numbers[3])&mask<<width
			low |= uint64(numbers[1])&mask<<width | high<<(2*width)
			size = 4 * width
			numbers = numbers[4:]
		} else {
			numbers = numbers[1:]
		}
		word |= low << (used & 63)
		used += size
		if used >= 64 {
			store(words, at, shared, word)
			at++
			used -= 64
			word = low >> ((size - used) & 63)
		}
	}
	atomic.OrUint64(&words[at], word)
}

// store writes a word. Only the first and last that a Put touches can hold
// bits of another, so only those need the cost of an atomic operation.
func store(words []uint64, at, shared, word uint64) {
	if at == shared {
		atomic.OrUint64(&words[at], word)
	} else {
		words[at] = word
	}
}

// Finish returns the encoding, once every number has been Put. The bytes are
// valid until Reset, which must be the next call.
func (b *Builder) Finish() []byte {
	b.words[b.groups()*sampleWords] = uint64(b.highBits)
	var lists uint64
	for at := int64(0); at < b.groups()*sampleWords; at += sampleWords {
		if from, to := b.words[at], b.words[at+sampleWords]; to-from >= sparseSpan {
			b.list(from, to)
			lists++
		}
		b.words[at+sampleWords+1] = lists
	}
	return LittleEndian(b.words)
}

// LittleEndian turns words into their little-endian bytes, in place.
func LittleEndian(words []uint64) []byte {
	if bigEndian := binary.NativeEndian.Uint16([]byte{0, 1}) == 1; bigEndian {
		for i, word := range words {
			words[i] = bits.ReverseBytes64(word)
		}
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// list appends the positions of the high bits in [from, to), padded with zeros
// to a whole group.
func (b *Builder) list(from, to uint64) {
	var list [GroupSize]uint64
	for k := 0; from < to; {
		word := b.words[b.high+int64(from/64)] >> (from % 64)
		if word == 0 {
			from += 64 - from%64
			continue
		}
		from += uint64(bits.TrailingZeros64(word))
		if from < to {
			list[k] = from
			k++
			from++
		}
	}
	b.words = append(b.words, list[:]...)
}
