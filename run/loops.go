package run

import (
	"math/bits"
	"unsafe"
)

// These are the loops that the merge spends its time in. They store integers and
// bytes but never a pointer, so they need no write barrier. Those whose names end
// in Go have twins in assembly, which also fetch the next block ahead of its check.

// The merge has one block of each input in hand. A slot names a record there:
// its index in the older block, or newerSlot plus its index in the newer.
type slot = uint16

const (
	sideShift = 11
	newerSlot = 1 << sideShift // past the older block, and the boundary that ends it
	slots     = 2 * newerSlot
	tileKeys  = 2 * blockKeys

	// shortValue is how many bytes one move instruction takes.
	shortValue = 16

	// overshoot is how many bytes of a longer value are moved at a time.
	overshoot = 4 * shortValue

	// longValue is the length beyond which a value is left to the built-in copy.
	// On values of 2 to 4 KiB the two ways were measured to be level.
	longValue = 1024
)

// A list is keys, with the slot of each.
type list struct {
	keys  []Key
	slots []slot
}

func (l list) len() int { return len(l.keys) }

func (l list) last() number { return numberOf(&l.keys[len(l.keys)-1]) }

func (l list) slice(from, to int) list { return list{l.keys[from:to], l.slots[from:to]} }

// mergeLists fills out with a and b in order. Of equal keys, a's goes first. It
// may report false if they are not in order themselves, but need not notice.
func mergeLists(out, a, b list, guessable bool) bool {
	// In as many steps as the shorter list is long, neither end can run out.
	for steps := min(a.len(), b.len()); !guessable && steps >= 8; steps = min(a.len(), b.len()) {
		front, back := mergeEnds(&out, &a, &b, steps)
		if front+back > a.len() || 2*steps-front-back > b.len() {
			return false
		}
		a, b = a.slice(front, a.len()-back), b.slice(steps-front, b.len()-(steps-back))
		out = out.slice(steps, out.len()-steps)
	}
	i, j := 0, 0
	if a.len() > 0 && b.len() > 0 {
		i, j = mergeFront(&out, &a, &b)
	}
	rest := a.slice(i, a.len())
	if j < b.len() {
		rest = b.slice(j, b.len())
	}
	copy(out.keys[i+j:], rest.keys)
	copy(out.slots[i+j:], rest.slots)
	return true
}

// mergeFrontGo merges until a or b runs out, and returns how much of each it took.
// It is the faster way when the processor can guess which list comes next.
func mergeFrontGo(out, a, b *list) (i, j int) {
	x, y := numberOf(&a.keys[0]), numberOf(&b.keys[0])
	for {
		if y.less(x) {
			out.keys[i+j], out.slots[i+j] = b.keys[j], b.slots[j]
			if j++; j >= len(b.keys) {
				return i, j
			}
			y = numberOf(&b.keys[j])
		} else {
			out.keys[i+j], out.slots[i+j] = a.keys[i], a.slots[i]
			if i++; i >= len(a.keys) {
				return i, j
			}
			x = numberOf(&a.keys[i])
		}
	}
}

// mergeEndsGo has no branch on the keys. Each step must then wait for the last,
// so it works from both ends at once. It returns how many records of a each took.
func mergeEndsGo(out, a, b *list, steps int) (front, back int) {
	lists := [2]list{*a, *b}
	for k := range steps {
		at := [2]int{front, k - front}
		side := numberOf(&b.keys[at[1]]).below(numberOf(&a.keys[at[0]])) & 1
		out.keys[k], out.slots[k] = lists[side].keys[at[side]], lists[side].slots[at[side]]
		front += 1 - side

		at = [2]int{len(a.keys) - 1 - back, len(b.keys) - 1 - (k - back)}
		side = ^numberOf(&b.keys[at[1]]).below(numberOf(&a.keys[at[0]])) & 1
		last := len(out.keys) - 1 - k
		out.keys[last], out.slots[last] = lists[side].keys[at[side]], lists[side].slots[at[side]]
		back += 1 - side
	}
	return front, back
}

// guessable reports whether the first 64 slots keep to a short pattern of inputs.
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

// risingGo reports whether each key is after the one before.
func risingGo(keys []Key) bool {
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

// stalls lists the indexes of the keys that are not after the one before.
func stalls(dst *[tileKeys]int64, keys []Key) []int64 {
	previous, count := numberOf(&keys[0]), 0
	for k := 1; k < len(keys); k++ {
		n := numberOf(&keys[k])
		dst[uint(count)%tileKeys] = int64(k)
		previous, count = n, count+1-previous.below(n)
	}
	return dst[:count]
}

// A packing is the live keys of a block that has gaps.
type packing struct {
	keys  [blockKeys]Key
	slots [blockKeys]slot
}

// packGo fills dst with the keys whose bits are set.
func packGo(dst *packing, keys []Key, live *[blockWords]uint64, side slot) {
	n := uint(0)
	for w, word := range live {
		for ; word != 0; word &= word - 1 {
			k := 64*w + bits.TrailingZeros64(word)
			dst.keys[n%blockKeys], dst.slots[n%blockKeys] = keys[k], side+slot(k)
			n++
		}
	}
}

// A gathering is where the values of slots are.
type gathering struct {
	sources [2]unsafe.Pointer // for each input
	limits  [2]int64          // how far into each source values may be used
	bounds  *[slots + 1]int64 // where in its source each slot's value starts
}

// gatherFixedGo copies the value of each slot to dst, from arrays of a width of at
// most shortValue. It may read and write shortValue bytes from any value's start.
func gatherFixedGo(dst []byte, sources *[2]unsafe.Pointer, width int64, order []slot) {
	to := unsafe.Pointer(unsafe.SliceData(dst))
	for k, s := range order {
		move(to, int64(k)*width, sources[s/newerSlot%2], int64(s%newerSlot)*width)
	}
}

// gatherValuesGo copies the value of each slot to dst, where the output has reached
// offset end, and notes in ends, which is as long as order, where each ends. It may
// read overshoot bytes past any value. It stops at one that is long, or passes its
// source's limit or that of dst, and returns how many slots and bytes it has done.
func gatherValuesGo(dst []byte, ends []int64, end int64, g *gathering, order []slot) (count int, size int64) {
	ends = ends[:len(order)]
	to, room, bounds := unsafe.Pointer(unsafe.SliceData(dst)), int64(len(dst)-overshoot), g.bounds
	for k, s := range order {
		start, stop := bounds[s%slots], bounds[s%slots+1]
		n := stop - start
		if stop > g.limits[s/newerSlot%2] || size+n > room || n > longValue {
			return k, size
		}
		from := unsafe.Add(g.sources[s/newerSlot%2], start)
		move(to, size, from, 0)
		for done := int64(shortValue); done < n; done += overshoot {
			move(to, size+done, from, done)
			move(to, size+done+16, from, done+16)
			move(to, size+done+32, from, done+32)
			move(to, size+done+48, from, done+48)
		}
		size += n
		ends[k] = end + size
	}
	return len(order), size
}

func move(dst unsafe.Pointer, to int64, src unsafe.Pointer, from int64) {
	*(*[shortValue]byte)(unsafe.Add(dst, to)) = *(*[shortValue]byte)(unsafe.Add(src, from))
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
