package merge

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/crc32c/crc32c/run/internal/column"
)

// A shorter common prefix is cheaper to leave in the heads than to check and skip.
const leastPrefix = 4

// keysFitInHeads reports whether equal heads mean equal keys.
func (s *sorter) keysFitInHeads() bool {
	return s.items.Width != column.Varied && s.items.Width <= headSize
}

// loadHeads makes the heads of a round's keys, from the end of the prefix that their extremes
// have in common. It returns the length of that, and whether all keys really have it, as they
// have their first shared bytes. Keys that fit in a head are taken whole, with no prefix.
func (s *sorter) loadHeads(depth int, extremes keyRange, shared int) (prefix int, ok bool) {
	switch {
	case s.keysFitInHeads() && depth > 0: // the heads are the whole keys already
		return 0, true
	case s.items.Width == headSize:
		s.heads = unsafe.Slice((*head)(unsafe.Pointer(&s.items.Data[0])), s.slots+fence)
		return 0, true
	case depth == 0:
		s.headMemory = resize(s.headMemory, s.slots+fence)
		s.heads = s.headMemory
	}
	prefix = column.CommonPrefix(extremes.lowest, extremes.highest)
	if s.keysFitInHeads() || prefix < leastPrefix {
		prefix = shared
	}
	for _, some := range s.rounds[depth].slots {
		if !cutHeads(s.heads[some.from:some.to], &s.items, some.from, extremes.lowest[:prefix], shared) {
			return 0, false
		}
	}
	return prefix, true
}

// firstBytes[n] keeps the first n bytes of a head.
var firstBytes = func() (masks [headSize + 1]head) {
	for n := range masks {
		var mask [headSize]byte
		copy(mask[:n], bytes.Repeat([]byte{0xff}, n))
		masks[n] = head{binary.NativeEndian.Uint64(mask[:]), binary.NativeEndian.Uint64(mask[8:])}
	}
	return masks
}()

// cutHeads makes the heads of the keys from slot first on, from the bytes that follow
// prefix. It reports whether they all start with prefix, as their first shared bytes do.
// The prefix and the keys are followed by slack.
func cutHeads(heads []head, keys *column.Batch, first int, prefix []byte, shared int) bool {
	data := unsafe.Pointer(unsafe.SliceData(keys.Data))
	if keys.Width != column.Varied && shared == len(prefix) { // nothing to check, as for hashes
		width := keys.Width
		mask := firstBytes[min(width-shared, headSize)]
		at := first*width + shared
		for k := range heads {
			heads[k] = head{load(data, at) & mask.a, load(data, at+8) & mask.b}
			at += width
		}
		return true
	}

	want := unsafe.Pointer(unsafe.SliceData(prefix))
	last := shared + (len(prefix)-shared)&^7 // where the whole words of the prefix end
	lastMask := firstBytes[len(prefix)-last].a
	var differ uint64 // the bits in which some key is unlike the prefix
	start := keys.Offset(first)
	for k := range heads {
		end := keys.Offset(first + k + 1)
		rest := end - start - len(prefix)
		if rest < 0 {
			return false
		}
		key := unsafe.Add(data, start)
		if shared < len(prefix) {
			for at := shared; at < last; at += 8 {
				differ |= load(key, at) ^ load(want, at)
			}
			differ |= (load(key, last) ^ load(want, last)) & lastMask
		}
		mask := &firstBytes[min(rest, headSize)]
		heads[k] = head{load(key, len(prefix)) & mask.a, load(key, len(prefix)+8) & mask.b}
		start = end
	}
	return differ == 0
}

// load returns the eight bytes at an offset from p, as they lie in memory.
func load(p unsafe.Pointer, off int) uint64 {
	return binary.NativeEndian.Uint64((*[8]byte)(unsafe.Add(p, off))[:])
}
