package baseline

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A textStack is inputs whose keys are text, laid out as in a fixedStack.
//
// Its loser tree uses offset-value coding, so that a common prefix is compared
// once and not at every level. A key is read as chunks of six bytes. Its code, against
// a key that is no greater, is the first chunk that differs: its number, counted
// down from 254, and then its bytes. A repeat has the code zero. Two codes against
// the same key order their own keys, unless they are equal. A node holds a code
// against the key that beat it, and a slot.
type textStack struct {
	keys, outKeys     []byte
	starts, outEnds   []int
	values, outValues []short
	firsts            []int
	total, written    int
}

const chunkSize = 6

func newText(inputs []*Table) *textStack {
	s := textStack{starts: []int{0}}
	for _, t := range slices.Backward(inputs) {
		s.firsts = append(s.firsts, len(s.values))
		s.total += t.Len()
		for _, end := range t.Keys.Ends {
			s.starts = append(s.starts, len(s.keys)+end)
		}
		s.keys = append(append(s.keys, t.Keys.Bytes...), 0xff)
		s.starts = append(s.starts, len(s.keys))
		s.values = append(append(s.values, cast[short](t.Values.Bytes)...), short{})
	}
	s.keys = append(s.keys, make([]byte, 16)...) // for loads that pass the end
	s.outKeys, s.outEnds, s.outValues = slices.Clone(s.keys), slices.Clone(s.starts), slices.Clone(s.values)
	return &s
}

func (s *textStack) output() [][]byte {
	return [][]byte{s.outKeys[:s.outEnds[s.written-1]], cast[byte](s.outEnds[:s.written]), cast[byte](s.outValues[:s.written])}
}

func (s *textStack) record(i int) (key, value []byte, ok bool) {
	if i >= s.written {
		return nil, nil, false
	}
	return (&Column{s.outKeys, s.outEnds}).At(i), s.outValues[i][:], true
}

func load(p []byte, i int) uint64 { return binary.BigEndian.Uint64((*[8]byte)(pointer(p, i))[:]) }

// chunk returns the six bytes at offset of a key of n bytes, padded with zeros, above an empty byte.
func chunk(keys []byte, start, n, offset int) uint64 {
	return load(keys, start+offset) >> 8 &^ (1<<(56-8*uint(min(n-offset, chunkSize))&63) - 1)
}

// codes returns the code of each of two keys against the other. They are known to
// agree in their first bytes.
func (s *textStack) codes(a, b, agreed int) (ofA, ofB uint64) {
	keys := s.keys
	startA := *at(s.starts, a)
	startB := *at(s.starts, b)
	lenA, lenB := *at(s.starts, a+1)-startA, *at(s.starts, b+1)-startB
	shorter := min(lenA, lenB)
	for ; agreed < shorter; agreed += 8 {
		if differ := load(keys, startA+agreed) ^ load(keys, startB+agreed); differ != 0 {
			agreed += bits.LeadingZeros64(differ) / 8
			break
		}
	}
	if agreed = min(agreed, shorter); agreed == max(lenA, lenB) {
		return 0, 0
	}
	number := uint(agreed) / chunkSize
	offset, head := int(number*chunkSize), uint64(254-number)<<56
	return head | chunk(keys, startA, lenA, offset), head | chunk(keys, startB, lenB, offset)
}

// settle plays two entries whose codes are equal.
func (s *textStack) settle(a, b uint64, current *[256]int) (winner, loser uint64) {
	ofA, ofB := s.codes(current[uint8(a)], current[uint8(b)], int(254-a>>56)*chunkSize)
	ofA, ofB = ofA|a&0xff, ofB|b&0xff
	winner, loser = order(ofA, ofB)
	return a&^0xff | winner&0xff, loser
}

func (s *textStack) merge() {
	var losers [256]uint64
	var current [256]int
	var entries []uint64
	for slot, first := range s.firsts { // against the empty key
		current[slot] = first
		entries = append(entries, 254<<56|chunk(s.keys, s.starts[first], s.starts[first+1]-s.starts[first], 0)|uint64(slot))
	}
	top := tournament(entries, losers[:], func(a, b uint64) (uint64, uint64) {
		if a^b < 256 {
			return s.settle(a, b, &current)
		}
		return order(a, b)
	})
	var written, end int
	leaves := uint8(len(entries))
	for range s.total {
		slot := uint8(top)
		from := current[slot]
		if top >= 256 {
			end += copy(s.outKeys[end:], s.keys[*at(s.starts, from):*at(s.starts, from+1)])
			*at(s.outEnds, written) = end
			*at(s.outValues, written) = *at(s.values, from)
			written++
		}
		current[slot]++
		_, top = s.codes(from, from+1, 0)
		top |= uint64(slot)
		for match := (leaves + slot) / 2; match > 0; match /= 2 {
			if loser := losers[match]; loser^top < 256 && top >= 256 {
				top, losers[match] = s.settle(top, loser, &current)
			} else {
				top, losers[match] = order(top, loser)
			}
		}
	}
	s.written = written
}
