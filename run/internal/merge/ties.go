package merge

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/crc32c/crc32c/run/internal/column"
)

// areRepeats reports whether each tie is between equal keys of different inputs.
func (s *sorter) areRepeats(words []word, ties []uint16) bool {
	short := s.keysFitInHeads()
	for _, k := range ties {
		a, b := slotOf(words[k-1]), slotOf(words[k])
		if s.owners[a] == s.owners[b] || s.heads[a] != s.heads[b] || !short && !bytes.Equal(s.items.Item(a), s.items.Item(b)) {
			return false
		}
	}
	return true
}

// settle appends the words to winners, after ordering each group of them that ties. All
// keys have their first shared bytes in common. Those of a group are alike for the first
// alike bytes, if zeros stand in for any that they lack.
func (s *sorter) settle(words []word, ties []uint16, depth, shared, alike int) (err error) {
	done := 0
	for len(ties) > 0 && err == nil {
		n := 1
		for n < len(ties) && ties[n] == ties[n-1]+1 {
			n++
		}
		from := int(ties[0]) - 1
		s.win(words[done:from])
		switch done, ties = from+n+1, ties[n:]; {
		case n < mostSmallTie:
			err = s.settleSmall(words[from:done], shared, alike)
		case depth >= maxRounds:
			err = s.compareWhole(words[from:done], shared)
		default:
			s.loadSpans(&s.rounds[depth], words[from:done])
			err = s.doRound(depth, shared)
		}
	}
	s.win(words[done:])
	return err
}

// mostSmallTie is the most keys for which comparing each with each beats another round.
const mostSmallTie = 48

// A smallTie is the memory for settling one.
type smallTie struct {
	digits  [mostSmallTie]column.Digits
	lengths [mostSmallTie]int
	ranks   [mostSmallTie]int
	sorted  [mostSmallTie]uint8 // for each rank, the key that has it
	rest    [mostSmallTie]word  // those that still tie
}

// settleSmall appends a few words that tie to winners. It orders them by the digits that
// follow the bytes in which they are alike, with no branch that depends on the keys.
func (s *sorter) settleSmall(words []word, shared, alike int) error {
	t, n := &s.tie, len(words)
	for k, w := range words {
		t.lengths[k] = s.items.Digits(&t.digits[k], slotOf(w), alike)
	}
	rank(t.ranks[:n], t.digits[:n])
	disorder, lastOwner, lastRank := 0, -1, 0
	for k, w := range words {
		owner, rank := int(s.owners[slotOf(w)]), t.ranks[k]
		disorder |= oneIf(owner == lastOwner) & oneIf(rank < lastRank)
		t.sorted[rank], lastOwner, lastRank = uint8(k), owner, rank
	}
	if disorder != 0 {
		return ErrInconsistent
	}

	// The usual case again: equal digits are the ends of one key in several inputs.
	done := len(s.winners)
	winners, count, doubt := s.winners[done:done+n], 1, 0
	winners[0] = uint16(words[t.sorted[0]])
	for r := 1; r < n; r++ {
		a, b := t.sorted[r-1], t.sorted[r]
		equal := oneIf(t.digits[a].Equal(&t.digits[b]))
		doubt |= equal & (oneIf(t.lengths[a] != t.lengths[b]) | oneIf(t.lengths[b] > alike+column.DigitsSize) |
			oneIf(s.owners[slotOf(words[a])] == s.owners[slotOf(words[b])]))
		winners[count] = uint16(words[b])
		count += 1 - equal
	}
	if doubt == 0 && (count == n || !s.unique) {
		s.winners = s.winners[:done+count]
		return nil
	}
	for sorted := t.sorted[:n]; len(sorted) > 0; {
		rest := t.rest[:0]
		for first := sorted[0]; len(sorted) > 0 && t.digits[sorted[0]] == t.digits[first]; sorted = sorted[1:] {
			rest = append(rest, words[sorted[0]])
		}
		if err := s.compareWhole(rest, shared); err != nil {
			return err
		}
	}
	return nil
}

// rank finds the place of each key in the order of their digits. Equal ones stay as they are.
func rank(ranks []int, digits []column.Digits) {
	for i := range digits {
		key, place, earlier := digits[i], i, ranks[:i]
		for j := range earlier {
			below := key.Below(&digits[j])
			earlier[j], place = earlier[j]+below, place-below
		}
		ranks[i] = place
	}
}

func (s *sorter) win(words []word) {
	for _, w := range words {
		s.winners = append(s.winners, uint16(w))
	}
}

// loadSpans gives r the slots of words that tie, which are in the order of their slots.
func (s *sorter) loadSpans(r *round, words []word) {
	r.spans = r.spans[:0]
	from := slotOf(words[0])
	for k, w := range words {
		if slot := slotOf(w); k+1 == len(words) {
			r.spans = append(r.spans, span{from, slot + 1})
		} else if next := slotOf(words[k+1]); s.owners[next] != s.owners[slot] {
			r.spans, from = append(r.spans, span{from, slot + 1}), next
		}
	}
}

// compareWhole appends words that tie to winners, in the order of their whole keys.
func (s *sorter) compareWhole(words []word, shared int) error {
	order := func(a, b word) int {
		return bytes.Compare(s.items.Item(slotOf(a))[shared:], s.items.Item(slotOf(b))[shared:])
	}
	for k, w := range words[1:] {
		if s.owners[slotOf(words[k])] == s.owners[slotOf(w)] && order(words[k], w) >= 0 {
			return ErrInconsistent
		}
	}
	slices.SortFunc(words, func(a, b word) int { return cmp.Or(order(a, b), cmp.Compare(a, b)) })
	for k, w := range words {
		if k == 0 || order(words[k-1], w) != 0 {
			s.winners = append(s.winners, uint16(w))
		} else if s.unique {
			input := func(w word) int { return int(s.portions[s.owners[slotOf(w)]].input) }
			return &RepeatError{bytes.Clone(s.items.Item(slotOf(w))), input(w), input(words[k-1])}
		}
	}
	return nil
}
