package baseline

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Stack returns a merge of 2, 4, 8 or up to 128 tables, oldest first, in which the
// newest record wins. Values are 16 bytes. Keys are 16 random bytes that do not start
// with seven of 0xff, or else they are text of up to 1 KiB.
func Stack(inputs []*Table) Merge {
	for _, t := range inputs {
		if !t.Keys.areShorts() {
			s := newText(inputs)
			return Merge{"offset-value codes", s.merge, s.output, s.record}
		}
	}
	s := newFixed(inputs)
	if len(inputs) == 2 {
		return Merge{"two-way", s.twoWay, s.output, s.record}
	}
	return Merge{"prefix tree", s.prefixTree, s.output, s.record}
}

// A fixedStack is inputs in shared arrays, newest first. A record with the greatest
// key follows each. An input's slot is its place in that order.
type fixedStack struct {
	keys, outKeys     []short
	values, outValues []short
	firsts            []int // by slot
	total, written    int
}

func newFixed(inputs []*Table) *fixedStack {
	var s fixedStack
	for _, t := range slices.Backward(inputs) {
		s.firsts = append(s.firsts, len(s.keys))
		s.total += t.Len()
		s.keys = append(append(s.keys, cast[short](t.Keys.Bytes)...), greatestKey)
		s.values = append(append(s.values, cast[short](t.Values.Bytes)...), short{})
	}
	s.keys = slices.Grow(s.keys, 1) // the tree reads one key ahead
	s.outKeys, s.outValues = slices.Clone(s.keys), slices.Clone(s.values)
	return &s
}

func (s *fixedStack) output() [][]byte {
	return [][]byte{cast[byte](s.outKeys[:s.written]), cast[byte](s.outValues[:s.written])}
}

func (s *fixedStack) record(i int) (key, value []byte, ok bool) {
	return s.outKeys[i][:], s.outValues[i][:], i < s.written
}

// twoWay steps past both of two equal keys at once.
func (s *fixedStack) twoWay() {
	keys, values := s.keys, s.values
	outKeys, outValues := s.outKeys, s.outValues
	newer, older := 0, s.firsts[1]
	ends := older - 1 + len(keys) - 1 // the sum of the two, once both have reached their ends
	k := 0
	for ; newer+older < ends; k++ {
		takeNewer := 1 - below(at(keys, older), at(keys, newer))
		takeOlder := 1 - below(at(keys, newer), at(keys, older))
		from := choose(takeNewer, newer, older)
		*at(outKeys, k), *at(outValues, k) = *at(keys, from), *at(values, from)
		newer += takeNewer
		older += takeOlder
	}
	s.written = k
}

// tournament plays off the slots' first entries. It leaves the loser of match i in
// losers[i], where the matches 2i and 2i+1 feed match i, and returns the winner.
func tournament(entries, losers []uint64, play func(a, b uint64) (winner, loser uint64)) uint64 {
	winners := append(make([]uint64, len(entries)), entries...)
	for i := len(entries) - 1; i > 0; i-- {
		winners[i], losers[i] = play(winners[2*i], winners[2*i+1])
	}
	return winners[1]
}

// order is min and max, which the compiler would turn into a branch.
func order(a, b uint64) (lesser, greater uint64) {
	difference, borrow := bits.Sub64(a, b, 0)
	difference &= -borrow
	return b + difference, a - difference
}

func nonzero(x uint64) int { return int((x | -x) >> 63) }

// entry returns seven bytes of a key, and then its slot.
func entry(key *short, slot uint8) uint64 {
	return binary.BigEndian.Uint64(key[:8])&^0xff | uint64(slot)
}

// prefixTree is a loser tree whose nodes are single words. The rare keys that differ only
// after seven bytes are put right in the output.
func (s *fixedStack) prefixTree() {
	var losers, following [256]uint64 // following holds the entry after each slot's current one
	var current [256]int
	var entries []uint64
	keys := s.keys
	for slot, first := range s.firsts {
		entries = append(entries, entry(at(keys, first), uint8(slot)))
		current[slot] = first
		following[slot] = entry(at(keys, first+1), uint8(slot))
	}
	top := tournament(entries, losers[:], order)
	leaves := uint8(len(entries))
	lastTop := uint64(math.MaxUint64)
	lastKey := at(keys, len(keys)-1)
	k := 0
	for range s.total {
		slot := uint8(top)
		from := current[slot]
		key := at(keys, from)
		*at(s.outKeys, k), *at(s.outValues, k) = *key, *at(s.values, from)

		hi, lo := words(key)
		lastHi, lastLo := words(lastKey)
		newPrefix := nonzero((top ^ lastTop) >> 8)
		newKey := nonzero((hi ^ lastHi) | (lo ^ lastLo))
		if newKey > newPrefix {
			k = s.insert(k)
		}
		k += newPrefix
		lastTop, lastKey = top, key

		top = following[slot]
		current[slot] = from + 1
		following[slot] = entry(at(keys, from+2), slot)
		for match := (leaves + slot) / 2; match > 0; match /= 2 {
			top, losers[match] = order(top, losers[match])
		}
	}
	s.written = k
}

// insert moves output record k to its place, or drops it if its key is there
// already. It returns the number of records.
func (s *fixedStack) insert(k int) int {
	key, value := s.outKeys[k], s.outValues[k]
	i, found := slices.BinarySearchFunc(s.outKeys[:k], key, func(a, b short) int { return bytes.Compare(a[:], b[:]) })
	if found {
		return k
	}
	copy(s.outKeys[i+1:k+1], s.outKeys[i:])
	copy(s.outValues[i+1:k+1], s.outValues[i:])
	s.outKeys[i], s.outValues[i] = key, value
	return k + 1
}
