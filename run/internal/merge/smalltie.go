package merge

import "github.com/crc32c/crc32c/run/internal/column"

// Keys such as paths make many small ties. These are ordered by the next 32 bytes of their
// keys (a column.Infix), with no branch that depends on the keys. With compareWhole
// in its place, a merge of paths took 1.6 times as long from files, and 2.3 times in memory.

// mostSmallTie is the most keys for which comparing each with each beats another round.
const mostSmallTie = 48

// A smallTie is the memory for settling one. It numbers the keys as they come.
type smallTie struct {
	infixes [mostSmallTie]column.Infix
	lengths [mostSmallTie]int
	ranks   [mostSmallTie]int
	sorted  [mostSmallTie]uint8 // for each rank, the key that has it
	equal   [mostSmallTie]word  // keys with one infix
}

// settleSmall appends a few words that tie to winners. Their keys are as settle says.
func (s *sorter) settleSmall(words []word, shared, alike int) error {
	t := &s.smallTie
	for k, w := range words {
		t.lengths[k] = s.items.LoadInfix(&t.infixes[k], slotOf(w), alike)
	}
	rank(t.ranks[:len(words)], t.infixes[:len(words)])
	if !s.sortByRank(words) {
		return ErrInconsistent
	}
	if s.winByInfixes(words, alike+column.InfixSize) {
		return nil
	}

	for sorted := t.sorted[:len(words)]; len(sorted) > 0; {
		infix := t.infixes[sorted[0]]
		equal := t.equal[:0]
		for len(sorted) > 0 && t.infixes[sorted[0]] == infix {
			equal = append(equal, words[sorted[0]])
			sorted = sorted[1:]
		}
		if err := s.compareWhole(equal, shared); err != nil {
			return err
		}
	}
	return nil
}

// rank finds the place of each key in the order of their infixes. Equal ones stay as they are.
func rank(ranks []int, infixes []column.Infix) {
	for i := range infixes {
		infix := infixes[i]
		place := i
		earlier := ranks[:i]
		for j := range earlier {
			// If the infix is below that of key j, they change places.
			below := infix.Below(&infixes[j])
			earlier[j] += below
			place -= below
		}
		ranks[i] = place
	}
}

// sortByRank fills in sorted, and reports whether the keys of each input were in order.
func (s *sorter) sortByRank(words []word) bool {
	t := &s.smallTie
	t.sorted[t.ranks[0]] = 0
	falls := 0
	for k := 1; k < len(words); k++ {
		t.sorted[t.ranks[k]] = uint8(k)
		// if sameInput && rankFalls { falls++ }
		sameInput := oneIf(s.owner(words[k]) == s.owner(words[k-1]))
		rankFalls := oneIf(t.ranks[k] < t.ranks[k-1])
		falls += sameInput & rankFalls
	}
	return falls == 0
}

// winByInfixes appends to winners the first word with each infix, if equal infixes are all
// the ends of one key in several inputs. It reports whether they are. The infixes reach up to
// byte infixEnd of the keys.
func (s *sorter) winByInfixes(words []word, infixEnd int) bool {
	t := &s.smallTie
	done := len(s.winners)
	winners := s.winners[done : done+len(words)]
	winners[0] = uint16(words[t.sorted[0]])
	count := 1
	doubts := 0
	for r := 1; r < len(words); r++ {
		// The plain form of this loop's body is:
		//
		//	if !sameInfix {
		//		append b to winners
		//	} else if otherLength || goesOn || sameInput {
		//		doubts++
		//	}
		a, b := t.sorted[r-1], t.sorted[r]
		sameInfix := oneIf(t.infixes[a].Equal(&t.infixes[b]))
		otherLength := oneIf(t.lengths[a] != t.lengths[b])
		goesOn := oneIf(t.lengths[b] > infixEnd)
		sameInput := oneIf(s.owner(words[a]) == s.owner(words[b]))
		doubts += sameInfix & (otherLength | goesOn | sameInput)
		winners[count] = uint16(words[b])
		count += 1 - sameInfix
	}
	forbiddenRepeat := s.unique && count < len(words)
	if doubts > 0 || forbiddenRepeat {
		return false
	}
	s.winners = s.winners[:done+count]
	return true
}
