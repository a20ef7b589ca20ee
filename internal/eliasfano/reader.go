package eliasfano

import (
	"encoding/binary"
	"math/bits"
)

// A Source holds an encoding.
type Source interface {
	// Peek returns the n bytes at off, which stay valid until the next call.
	Peek(off int64, n int) ([]byte, error)
}

// A Reader decodes an encoding that it does not trust: whatever the bytes, it
// returns numbers between zero and the shape's last, or an error.
//
// All four sources are the whole encoding. There is one for each array so that
// a source which buffers sees only reads that move forward.
type Reader struct {
	Shape
	Size                      int64 // of the encoding, in bytes, which Fits the shape
	Samples, Low, High, Lists Source
}

// A group is where to find the high bits of up to GroupSize numbers.
type group struct {
	first    int64 // index of its first number
	count    int
	from, to int64 // its span of the bit vector
	list     int64 // offset of its list in bytes, if it is sparse
}

func (g *group) sparse() bool { return g.to-g.from >= sparseSpan }

// find fills g with the group that holds number i.
func (r *Reader) find(g *group, i int64) error {
	p, err := r.Samples.Peek(i/GroupSize*sampleWords*8, 2*sampleWords*8)
	if err != nil {
		return err
	}
	g.first = i - i%GroupSize
	g.count = int(min(GroupSize, r.count-g.first))
	g.from, g.to = int64(word(p, 0)), int64(word(p, sampleWords))
	if g.from < g.first || g.to <= g.from || g.to > r.highBits {
		return ErrImpossible
	}
	if g.sparse() {
		if word(p, 1) >= uint64(r.Size/8-r.lists)/GroupSize {
			return ErrImpossible
		}
		g.list = 8 * (r.lists + int64(word(p, 1))*GroupSize)
	}
	return nil
}

// highWords returns the words that hold a dense group's high bits.
func (r *Reader) highWords(g *group) ([]byte, error) {
	return r.High.Peek(8*(r.high+g.from/64), 8*int((g.to-1)/64-g.from/64+1))
}

// At returns number i, in bounded time.
func (r *Reader) At(i int64) (int64, error) {
	switch i { // Decode holds the bytes to these two
	case 0:
		return 0, nil
	case r.count - 1:
		return r.last, nil
	}
	bit := i * int64(r.width)
	p, err := r.Low.Peek(8*r.low+bit/8, 8)
	if err != nil {
		return 0, err
	}
	low := int64(word(p, 0)>>(bit%8)) & (1<<r.width - 1)
	position, err := r.position(i)
	if err != nil {
		return 0, err
	}
	n := (position-i)<<r.width | low
	if position < i || position >= r.highBits || n > r.last || n < 0 {
		return 0, ErrImpossible
	}
	return n, nil
}

// position returns where the high bit of number i is.
func (r *Reader) position(i int64) (int64, error) {
	var g group
	if err := r.find(&g, i); err != nil {
		return 0, err
	}
	rank := int(i - g.first)
	if g.sparse() {
		p, err := r.Lists.Peek(g.list+8*int64(rank), 8)
		if err != nil {
			return 0, err
		}
		return int64(word(p, 0)), nil
	}
	p, err := r.highWords(&g)
	if err != nil {
		return 0, err
	}
	mask := ^uint64(0) << (g.from % 64)
	for k := range len(p) / 8 {
		w := word(p, k) & mask
		ones := bits.OnesCount64(w)
		if rank < ones {
			return g.from&^63 + int64(64*k+selectBit(w, rank)), nil
		}
		rank, mask = rank-ones, ^uint64(0)
	}
	return 0, ErrImpossible
}

// selectBit returns the position of the set bit of w that has rank others below it.
func selectBit(w uint64, rank int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	// Byte k of sums counts the set bits of bytes 0 to k.
	sums := w - w>>1&0x5555555555555555
	sums = sums&0x3333333333333333 + sums>>2&0x3333333333333333
	sums = (sums + sums>>4) & 0x0f0f0f0f0f0f0f0f * ones
	at := 8 * bits.OnesCount64(((uint64(rank)*ones|tops)-sums)&tops)
	w >>= at
	for range rank - int(sums<<8>>at&0xff) {
		w &= w - 1
	}
	return at + bits.TrailingZeros64(w)
}

// Decode fills dst with the numbers from index first on, which never fall. They
// must be whole groups, and may be followed by the first number of the next.
func (r *Reader) Decode(dst []int64, first int64) error {
	for at := 0; at < len(dst); at += GroupSize {
		var err error
		if part := dst[at:min(at+GroupSize, len(dst))]; len(part) == 1 && first+int64(at)+1 < r.count {
			part[0], err = r.At(first + int64(at))
		} else {
			err = r.decodeGroup(part, first+int64(at))
		}
		if err != nil {
			return err
		}
		if at > 0 && dst[at] < dst[at-1] {
			return ErrImpossible
		}
	}
	return nil
}

func (r *Reader) decodeGroup(dst []int64, first int64) error {
	var g group
	if err := r.find(&g, first); err != nil {
		return err
	}
	if err := r.decodeHigh(dst, &g); err != nil {
		return err
	}
	low, err := r.Low.Peek(8*r.low+first/8*int64(r.width), g.count*int(r.width)/8+8)
	if err != nil {
		return err
	}
	rising, last := addLow(dst, low, r.width), dst[g.count-1]
	if !rising || last > r.last || first == 0 && dst[0] != 0 || first+int64(g.count) == r.count && last != r.last {
		return ErrImpossible
	}
	return nil
}

// decodeHigh fills dst with the high parts of a group's numbers.
func (r *Reader) decodeHigh(dst []int64, g *group) error {
	if g.sparse() {
		p, err := r.Lists.Peek(g.list, 8*g.count)
		if err != nil {
			return err
		}
		for k := range g.count {
			position := int64(word(p, k))
			if position < g.from || position >= g.to {
				return ErrImpossible
			}
			dst[k] = position - g.first - int64(k)
		}
		return nil
	}
	p, err := r.highWords(g)
	if err != nil {
		return err
	}
	if scan(dst, p, g.from, g.to, g.first) != g.count {
		return ErrImpossible
	}
	return nil
}

// scan turns the set bits in [from, to) into the high parts of the numbers from
// index first on, and returns how many there are. p starts at from's word.
func scan(dst []int64, p []byte, from, to, first int64) (count int) {
	base, mask := from&^63-first, ^uint64(0)<<(from%64)
	for ; len(p) >= 8; p = p[8:] {
		if len(p) == 8 {
			mask &= ^uint64(0) >> (-to & 63)
		}
		for w := word(p, 0) & mask; w != 0; w &= w - 1 {
			if uint(count) >= uint(len(dst)) {
				return count + 1
			}
			dst[count] = base + int64(bits.TrailingZeros64(w)-count)
			count++
		}
		base, mask = base+64, ^uint64(0)
	}
	return count
}

// addLow joins high parts with their low bits, and reports whether the numbers
// start at zero or more and never fall.
func addLow(numbers []int64, low []byte, width uint) bool {
	var previous, fell int64
	scale, bit := int64(1)<<width, uint(0)
	for k, high := range numbers {
		at := bit / 8
		n := high*scale | int64(binary.LittleEndian.Uint64(low[at:at+8:at+8])>>(bit%8))&(scale-1)
		fell |= n - previous
		numbers[k], previous, bit = n, n, bit+width
	}
	return fell >= 0
}

func word(p []byte, i int) uint64 { return binary.LittleEndian.Uint64(p[8*i:]) }
