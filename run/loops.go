package run

import (
	"math"
	"math/bits"
	"unsafe"
)

// These are the loops that the merge spends its time in. They store integers and
// bytes but never a pointer, so they need no write barrier.
//
// The merge has one block of each input in hand. A slot names a record there:
// its index in the older block, or newerSlot plus its index in the newer.

type slot = uint16

const (
	newerSlot = 2 * blockKeys // leaves room for the boundary that ends the older block
	slots     = 2 * newerSlot

	// shortValue is how many bytes one move instruction takes.
	shortValue = 16
)

// An order lists the slots of a tile's records, by rising key.
type order [2 * blockKeys]slot

// A pair holds an address for each input.
type pair [2]unsafe.Pointer

func (p *pair) at(s slot, off int64) unsafe.Pointer { return unsafe.Add(p[s/newerSlot%2], off) }

func (p *pair) key(s slot) *Key { return (*Key)(p.at(s, int64(s%newerSlot)*KeySize)) }

// orderByBranch merges a[i:] and b[j:]. It is the faster way when the processor
// can guess which input comes next. Of equal keys, a's goes first.
func orderByBranch(out *order, a, b []Key, i, j uint) {
	k := uint(0)
	if i < uint(len(a)) && j < uint(len(b)) {
		x, y := numberOf(&a[i]), numberOf(&b[j])
		for {
			if y.less(x) {
				out[k%uint(len(out))] = slot(newerSlot + j)
				if k, j = k+1, j+1; j >= uint(len(b)) {
					break
				}
				y = numberOf(&b[j])
			} else {
				out[k%uint(len(out))] = slot(i)
				if k, i = k+1, i+1; i >= uint(len(a)) {
					break
				}
				x = numberOf(&a[i])
			}
		}
	}
	orderRest(out[k:], int(i), len(a), int(j), len(b))
}

// orderByArithmetic does the same with no branch on the keys. Each step must
// then wait for the last, so it works from both ends at once. It reports false
// if they pass each other, which only keys out of order can cause.
func orderByArithmetic(out *order, a, b []Key, i, j int) bool {
	start, iEnd, jEnd := i+j, len(a), len(b)
	for i < iEnd && j < jEnd {
		// In this many steps, neither end can run out of an input.
		for range min(iEnd-i, jEnd-j) {
			front := numberOf(&b[j]).below(numberOf(&a[i]))
			out[uint(i+j-start)%uint(len(out))] = choose(front, newerSlot+j, i)
			i, j = i+1-front, j+front

			back := numberOf(&b[jEnd-1]).below(numberOf(&a[iEnd-1]))
			iEnd, jEnd = iEnd-back, jEnd-1+back
			out[uint(iEnd+jEnd-start)%uint(len(out))] = choose(back, iEnd, newerSlot+jEnd)
		}
	}
	if i > iEnd || j > jEnd {
		return false
	}
	orderRest(out[i+j-start:], i, iEnd, j, jEnd)
	return true
}

// choose returns x if bit is 1, and y if it is 0.
func choose(bit, x, y int) slot { return slot(y ^ (x^y)&-bit) }

// orderRest lists what remains, which is all from one input.
func orderRest(out []slot, i, iEnd, j, jEnd int) {
	if j < jEnd {
		i, iEnd = newerSlot+j, newerSlot+jEnd
	}
	for k := range out[:iEnd-i] {
		out[k] = slot(i + k)
	}
}

// guessable reports whether the start of an order keeps to a short pattern.
func guessable(order []slot) bool {
	var sides uint64
	for _, s := range order[:64] {
		sides = sides<<1 | uint64(s/newerSlot)
	}
	for period := 1; period <= 8; period++ {
		if bits.OnesCount64((sides^sides>>period)<<period) <= 8 {
			return true
		}
	}
	return false
}

// rising reports whether each key is after the one before.
func rising(keys []Key) bool {
	if len(keys) == 0 {
		return true
	}
	previous, rises := numberOf(&keys[0]), 0
	for k := 1; k < len(keys); k++ {
		n := numberOf(&keys[k])
		previous, rises = n, rises+previous.below(n)
	}
	return rises == len(keys)-1
}

// pack copies the keys whose bits are set to the start of dst, notes where each
// came from, and returns how many there are.
func pack(dst *[blockKeys]Key, origin *[blockKeys]slot, src []Key, live *[blockWords]uint64, side slot) int {
	n := uint(0)
	for w, word := range live {
		for ; word != 0; word &= word - 1 {
			k := 64*w + bits.TrailingZeros64(word)
			dst[n%blockKeys], origin[n%blockKeys] = src[k], side+slot(k)
			n++
		}
	}
	return int(n)
}

// unpack turns the slots of packed keys into the slots that they came from.
func unpack(order []slot, origin *[slots]slot) {
	for k, s := range order {
		order[k] = origin[s%slots]
	}
}

// gatherKeys copies the key of each slot to dst, and reports whether they rise.
func gatherKeys(dst []Key, src *pair, order []slot) bool {
	dst = dst[:len(order)]
	previous, rises := number{math.MaxUint64, math.MaxUint64}, 0
	for k, s := range order {
		key := src.key(s)
		n := numberOf(key)
		dst[k], previous, rises = *key, n, rises+previous.below(n)
	}
	return rises == len(order)-1
}

// gatherFixed copies the value of each slot to dst, from arrays of a width of at
// most shortValue. It may read and write shortValue bytes past any value's end.
func gatherFixed(dst []byte, src *pair, width int64, order []slot) {
	to := unsafe.Pointer(unsafe.SliceData(dst))
	for k, s := range order {
		*(*[shortValue]byte)(unsafe.Add(to, int64(k)*width)) = *(*[shortValue]byte)(src.at(s, int64(s%newerSlot)*width))
	}
}

// gatherShort copies the value of each slot to dst, where the output has reached
// offset end, and notes where each ends. It may read and write shortValue bytes
// past the end of any value.
func gatherShort(dst []byte, ends []int64, end int64, src *pair, bounds *[slots + 1]int64, order []slot) {
	ends = ends[:len(order)]
	to := unsafe.Pointer(unsafe.SliceData(dst))
	at := int64(0)
	for k, s := range order {
		start := bounds[s%slots]
		from, n := src.at(s, start), bounds[s%slots+1]-start
		*(*[shortValue]byte)(unsafe.Add(to, at)) = *(*[shortValue]byte)(from)
		for done := int64(shortValue); done < n; done += shortValue {
			*(*[shortValue]byte)(unsafe.Add(to, at+done)) = *(*[shortValue]byte)(unsafe.Add(from, done))
		}
		at += n
		ends[k] = end + at
	}
}

// liveBytes adds up the lengths of the values whose bits are set.
func liveBytes(bounds *[blockKeys + 1]int64, live *[blockWords]uint64) (sum int64) {
	for w, word := range live {
		for ; word != 0; word &= word - 1 {
			k := uint(64*w+bits.TrailingZeros64(word)) % blockKeys
			sum += bounds[k+1] - bounds[k]
		}
	}
	return sum
}

// shift fills dst from src, adding by.
func shift(dst, src []int64, by int64) {
	src = src[:len(dst)]
	for k := range dst {
		dst[k] = src[k] + by
	}
}

// stalls lists the places in order whose key is not after the one before, and
// returns how many there are.
func stalls(dst *[len(order{})]int64, src *pair, order []slot) int {
	previous, count := numberOf(src.key(order[0])), 0
	for k := 1; k < len(order); k++ {
		n := numberOf(src.key(order[k]))
		dst[uint(count)%uint(len(dst))] = int64(k)
		previous, count = n, count+1-previous.below(n)
	}
	return count
}
