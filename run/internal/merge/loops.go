package merge

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

// The loops that order a tile. None knows how wide the keys are. Each has a twin in
// assembly, which gen/merge writes.

const (
	headSize = 16
	slotBits = 16

	// fence is the most words that a merge takes from a list at once. A list has that many
	// of the lowest word before it, and of the highest after it, so that no loop looks for
	// its ends. A loop may also read or write as many elements past the end of a slice.
	fence = 16
)

// A word is six bytes of a key and then a slot. Its top bit is flipped, as AVX2 compares
// only signed numbers.
type word int64

const lowestWord = math.MinInt64

var lowFence, highFence = fenceOf(lowestWord), fenceOf(math.MaxInt64)

func fenceOf(w word) [fence]word { return [fence]word(slices.Repeat([]word{w}, fence)) }

// A head is the 16 bytes of a key that follow a prefix, with zeros for any that it
// lacks. Its fields only move those bytes about: their values depend on the machine.
type head struct{ a, b uint64 }

func (h *head) bytes() *[headSize]byte { return (*[headSize]byte)(unsafe.Pointer(h)) }

func slotOf(w word) int { return int(uint16(w)) }

// oneIf lets a hot loop use arithmetic in place of a branch that nothing could predict.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// picks says which byte of a head each byte of a word is, from the lowest up.
type picks [8]uint8

// noByte is the pick for the bytes that hold the slot.
const noByte = 0x80

// pick chooses the first six bytes in which some heads differ. If there are fewer, the
// rest are the head's first byte, which then decides nothing that has not been decided.
func pick(differing *head) picks {
	p := picks{noByte, noByte}
	next := len(p) - 1
	for k, c := range differing.bytes() {
		if c != 0 && next >= slotBits/8 {
			p[next] = uint8(k)
			next--
		}
	}
	return p
}

// reach returns how many bytes two heads have in common, if their words tie.
func (p *picks) reach() int {
	if p[2] == 0 { // there were no more that differ
		return headSize
	}
	return int(p[2]) + 1
}

// compareGo sets each bit of differing in which one of the heads is unlike first.
func compareGo(differing, first *head, heads []head) {
	d, f := *differing, *first
	for _, h := range heads {
		d.a, d.b = d.a|(h.a^f.a), d.b|(h.b^f.b)
	}
	*differing = d
}

// packGo makes a word of each head, with slots from the given one up. It reports whether they rise.
func packGo(words []word, heads []head, p *picks, slot int) bool {
	words = words[:len(heads)]
	previous := word(lowestWord)
	firstSlot := lowestWord | word(slot) // with the bit that flips the word's top
	if p[2] == p[7]+5 {                  // six bytes in a row
		at := min(p[7], 8)
		shift := 8 * (p[7] - at) & 63
		for k := range heads {
			key := binary.BigEndian.Uint64(heads[k].bytes()[at:]) << shift
			w := word(key>>slotBits<<slotBits) ^ (firstSlot + word(k))
			if w < previous {
				return false
			}
			words[k] = w
			previous = w
		}
		return true
	}
	for k := range heads {
		h := heads[k].bytes()
		key := word(h[p[7]%headSize])<<56 | word(h[p[6]%headSize])<<48 | word(h[p[5]%headSize])<<40 |
			word(h[p[4]%headSize])<<32 | word(h[p[3]%headSize])<<24 | word(h[p[2]%headSize])<<16
		w := key ^ (firstSlot + word(k))
		if w < previous {
			return false
		}
		words[k] = w
		previous = w
	}
	return true
}

// mergeWordsGo merges two fenced lists. It works from both ends at once, as each step has
// to wait for the one before.
func mergeWordsGo(dst, a, b []word) {
	at := func(list []word, k int) *word {
		return (*word)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(list)), 8*k))
	}
	// Each end has taken from b all that it has not taken from a.
	front, back := 0, len(a)-1
	for low, high := 0, len(dst)-1; low <= high; low, high = low+1, high-1 {
		u, v := *at(a, front), *at(b, low-front)
		*at(dst, low) = min(u, v)
		front += oneIf(u < v)

		u, v = *at(a, back), *at(b, high-back-1)
		*at(dst, high) = max(u, v)
		back -= oneIf(u > v)
	}
}

// splitGo puts in ties the place of each word that differs from the one before only in
// its slot, and in winners the slots of all others. It returns the number of ties.
func splitGo(winners, ties []uint16, words []word) (count int) {
	previous := ^words[0]
	for k, w := range words {
		// Both lists get an entry, and only the one that it belongs in keeps it.
		winners[k-count] = uint16(w)
		ties[count] = uint16(k)
		count += oneIf((w^previous)>>slotBits == 0)
		previous = w
	}
	return count
}
