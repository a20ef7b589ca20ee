package merge

import (
	"bytes"
	"cmp"
	"slices"
)

// owner returns the portion that a word's key is in.
func (s *sorter) owner(w word) uint8 { return s.owners[slotOf(w)] }

// areRepeats reports whether each tie is between equal keys of different inputs.
func (s *sorter) areRepeats(words []word, ties []uint16) bool {
	headsAreKeys := s.keysFitInHeads()
	for _, k := range ties {
		a, b := slotOf(words[k-1]), slotOf(words[k])
		if s.owners[a] == s.owners[b] || s.heads[a] != s.heads[b] {
			return false
		}
		if !headsAreKeys && !bytes.Equal(s.items.Item(a), s.items.Item(b)) {
			return false
		}
	}
	return true
}

// settle appends the words to winners, after ordering each group of them that ties, in round
// number depth if it needs one. All keys have their first shared bytes in common. Those of a
// group are alike for the first alike bytes, if zeros stand in for any that they lack.
func (s *sorter) settle(words []word, ties []uint16, depth, shared, alike int) error {
	done := 0
	for len(ties) > 0 {
		n := 1
		for n < len(ties) && ties[n] == ties[n-1]+1 {
			n++
		}
		from := int(ties[0]) - 1
		tie := words[from : from+n+1]
		s.win(words[done:from])
		done = from + len(tie)
		ties = ties[n:]

		var err error
		switch {
		case len(tie) <= mostSmallTie:
			err = s.settleSmall(tie, shared, alike)
		case depth >= maxRounds:
			err = s.compareWhole(tie, shared)
		default:
			r := &s.rounds[depth]
			s.loadSlots(r, tie)
			err = s.doRound(depth, s.extremes(r.slots), shared)
		}
		if err != nil {
			return err
		}
	}
	s.win(words[done:])
	return nil
}

// win appends the slots of words to winners.
func (s *sorter) win(words []word) {
	for _, w := range words {
		s.winners = append(s.winners, uint16(w))
	}
}

// loadSlots gives r the slots of words that tie, which are in the order of their slots.
func (s *sorter) loadSlots(r *round, words []word) {
	r.slots = r.slots[:0]
	from := 0
	for k, w := range words {
		if k+1 == len(words) || s.owner(words[k+1]) != s.owner(w) {
			r.slots = append(r.slots, interval{slotOf(words[from]), slotOf(w) + 1})
			from = k + 1
		}
	}
}

// compareWhole appends words that tie to winners, in the order of their whole keys.
func (s *sorter) compareWhole(words []word, shared int) error {
	compareKeys := func(a, b word) int {
		return bytes.Compare(s.items.Item(slotOf(a))[shared:], s.items.Item(slotOf(b))[shared:])
	}
	for k := 1; k < len(words); k++ {
		if s.owner(words[k-1]) == s.owner(words[k]) && compareKeys(words[k-1], words[k]) >= 0 {
			return ErrInconsistent
		}
	}
	slices.SortFunc(words, func(a, b word) int { return cmp.Or(compareKeys(a, b), cmp.Compare(a, b)) })
	for k, w := range words {
		if k == 0 || compareKeys(words[k-1], w) != 0 {
			s.winners = append(s.winners, uint16(w))
		} else if s.unique {
			return &RepeatError{
				Key:   bytes.Clone(s.items.Item(slotOf(w))),
				Older: int(s.portions[s.owner(w)].input),
				Newer: int(s.portions[s.owner(words[k-1])].input),
			}
		}
	}
	return nil
}
