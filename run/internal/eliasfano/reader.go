package eliasfano

import (
	"math/bits"

	"github.com/crc32c/crc32c/internal/prefetch"
)

// LongestPeek is the most bytes that a Reader asks of a Source at once.
const LongestPeek = 8 * GroupSize

// A Source holds an encoding.
type Source interface {
	// Peek returns the n bytes at off.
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

// Use makes source the one for all four arrays.
func (r *Reader) Use(source Source) {
	r.Samples = source
	r.Low = source
	r.High = source
	r.Lists = source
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

// lowBytes returns the bytes that hold a group's low bits, and a word more.
func (r *Reader) lowBytes(g *group) ([]byte, error) {
	return r.Low.Peek(8*r.low+g.first/8*int64(r.width), g.count*int(r.width)/8+8)
}

// highWords returns the words that hold a dense group's high bits.
func (r *Reader) highWords(g *group) ([]byte, error) {
	return r.High.Peek(8*(r.high+g.from/64), 8*int((g.to-1)/64-g.from/64+1))
}

// Prefetch starts loading the group that holds number i, and returns guesses at numbers i
// and j. It leaves any error for the read that follows.
func (r *Reader) Prefetch(i, j int64) (a, b int64) {
	var g group
	if r.find(&g, i) != nil || g.sparse() {
		return 0, 0
	}
	low, _ := r.lowBytes(&g)
	high, _ := r.highWords(&g)
	if !GroupsAreCheap() { // then only these numbers will be decoded
		lowByte := func(i int64) int64 { return min((i-g.first)*int64(r.width)/8, int64(len(low))) }
		low = low[lowByte(i):lowByte(j+8)]
	}
	prefetch.Slice(low)
	prefetch.Slice(high)
	start := (g.from - g.first) << r.width
	size := (g.to - g.from - int64(g.count)) << r.width
	return start + size*(i-g.first)/GroupSize, start + size*(j-g.first)/GroupSize
}

// Pair returns numbers i and i+1, which do not fall, in bounded time.
func (r *Reader) Pair(i int64) (a, b int64, err error) {
	bit := i * int64(r.width)
	low, err := r.Low.Peek(8*r.low+bit/8, (int(bit%8)+int(r.width))/8+8)
	if err != nil {
		return 0, 0, err
	}
	mask := int64(1)<<r.width - 1
	lowA := bitsAt(low, uint(bit%8)) & mask
	lowB := bitsAt(low, uint(bit%8)+r.width) & mask
	first, second, err := r.positions(i)
	if err != nil {
		return 0, 0, err
	}
	a = (first-i)<<r.width | lowA
	b = (second-i-1)<<r.width | lowB
	possibleBits := i <= first && first < second && second < r.highBits
	if !possibleBits || b < a || b > r.last {
		return 0, 0, ErrImpossible
	}
	return a, b, nil
}

// positions returns where the high bits of numbers i and i+1 are.
func (r *Reader) positions(i int64) (first, second int64, err error) {
	var g group
	if err := r.find(&g, i); err != nil {
		return 0, 0, err
	}
	rank := int(i - g.first)
	second = g.to // if number i is the last of its group
	if g.sparse() {
		p, err := r.Lists.Peek(g.list+8*int64(rank), 8*min(2, GroupSize-rank))
		if err != nil {
			return 0, 0, err
		}
		if len(p) > 8 {
			second = int64(word(p, 1))
		}
		return int64(word(p, 0)), second, nil
	}
	p, err := r.highWords(&g)
	if err != nil {
		return 0, 0, err
	}
	k, w := skipBits(p, g.from%64, rank)
	if w == 0 {
		return 0, 0, ErrImpossible
	}
	first = g.from&^63 + int64(64*k+bits.TrailingZeros64(w))
	w &= w - 1
	for w == 0 && 8*(k+1) < len(p) {
		k++
		w = word(p, k)
	}
	if w != 0 {
		second = g.from&^63 + int64(64*k+bits.TrailingZeros64(w))
	}
	return first, second, nil
}

// skipBits passes over n set bits of p, from bit start on. It returns the number of the word
// that has the next, and that word without the bits before. If there is no next, w is zero.
func skipBits(p []byte, start int64, n int) (k int, w uint64) {
	w = word(p, 0) >> start << start
	for n >= bits.OnesCount64(w) {
		n -= bits.OnesCount64(w)
		k++
		if 8*k == len(p) {
			return k, 0
		}
		w = word(p, k)
	}
	at := selectBit(w, n)
	return k, w >> at << at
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

// Decode fills dst with the numbers from number first on, which must lie in one group. They
// never fall. For a whole group, it also checks that there are no high bits to spare.
func (r *Reader) Decode(dst []int64, first int64) error {
	var g group
	if err := r.find(&g, first); err != nil {
		return err
	}
	low, err := r.lowBytes(&g)
	if err != nil {
		return err
	}
	rank := int(first - g.first)
	switch {
	case g.sparse():
		err = r.decodeSparse(dst, &g, rank, low)
	case len(dst) == g.count:
		err = r.decodeWhole(dst, &g, low)
	default:
		err = r.decodePart(dst, &g, rank, low)
	}
	if err != nil {
		return err
	}
	last := dst[len(dst)-1]
	wrongStart := first == 0 && dst[0] != 0
	wrongEnd := first+int64(len(dst)) == r.count && last != r.last
	if wrongStart || wrongEnd || last > r.last {
		return ErrImpossible
	}
	return nil
}

// decodeWhole decodes all of a dense group.
func (r *Reader) decodeWhole(dst []int64, g *group, low []byte) error {
	high, err := r.highWords(g)
	if err != nil {
		return err
	}
	const all = ^uint64(0)
	var set positions
	if scan(&set, high, all<<(g.from%64), all>>(-g.to&63)) != g.count {
		return ErrImpossible
	}
	if !join(dst, &set, g.from&^63-g.first, low, r.width) {
		return ErrImpossible
	}
	return nil
}

// decodePart decodes the numbers of a dense group that follow rank others.
func (r *Reader) decodePart(dst []int64, g *group, rank int, low []byte) error {
	high, err := r.highWords(g)
	if err != nil {
		return err
	}
	k, w := skipBits(high, g.from%64, rank)
	width := r.width & 63
	lowBit, lowMask := uint(rank)*width, int64(1)<<width-1
	// A number's high part is base plus the position of its bit in high.
	base := g.from&^63 - g.first - int64(rank)
	var previous, fell int64 // fell is negative once any step has been
	for n := range dst {
		for w == 0 {
			k++
			if 8*k >= len(high) {
				return ErrImpossible
			}
			w = word(high, k)
		}
		number := (base+int64(64*k+bits.TrailingZeros64(w)))<<width | bitsAt(low, lowBit)&lowMask
		dst[n] = number
		fell |= number - previous
		previous = number
		w &= w - 1
		lowBit += width
		base--
	}
	if fell < 0 {
		return ErrImpossible
	}
	return nil
}

// decodeSparse decodes the numbers of a sparse group that follow rank others.
func (r *Reader) decodeSparse(dst []int64, g *group, rank int, low []byte) error {
	list, err := r.Lists.Peek(g.list, 8*g.count)
	if err != nil {
		return err
	}
	previous := int64(0)
	for n := range dst {
		k := rank + n
		position := int64(word(list, k))
		dst[n] = (position-g.first-int64(k))<<r.width | bitsAt(low, uint(k)*r.width)&(1<<r.width-1)
		if position < g.from || position >= g.to || dst[n] < previous {
			return ErrImpossible
		}
		previous = dst[n]
	}
	return nil
}
