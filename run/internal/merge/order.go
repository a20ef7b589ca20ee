package merge

import (
	"bytes"
	"math/bits"
)

// After maxRounds, keys are compared whole, as each round may settle only one.
const maxRounds = 12

// A sorter orders the keys of a tile.
type sorter struct {
	*tile
	unique bool

	heads      []head // for each slot
	headMemory []head // of heads, unless the keys are their own
	rounds     [maxRounds]round
	smallTie   smallTie

	winners []uint16 // the result so far
}

// An interval is the numbers from one up to another.
type interval struct{ from, to int }

// A round is the memory for ordering a tile, or a tie from the round before.
type round struct {
	slots []interval // those to order: one interval from each portion, so each is in order
	words [2][]word  // each step of the merge reads one, and writes the other
	lists []interval // where the sorted lists are in words[0]
	ties  []uint16   // the places of the merged words that tie with the one before
}

// order returns the slots of a tile in the order of their keys, which are loaded. Of equal
// keys it has only the newest. The result is valid until the next call.
func (s *sorter) order(t *tile, unique bool) ([]uint16, keyRange, error) {
	s.tile = t
	s.unique = unique
	s.winners = resize(s.winners, s.slots+fence)[:0]
	s.loadOwners()

	r := &s.rounds[0]
	r.slots = r.slots[:0]
	for i := range s.portions {
		p := &s.portions[i]
		r.slots = append(r.slots, interval{int(p.slot), p.end()})
	}
	all := s.extremes(r.slots)
	err := s.doRound(0, all, 0)
	return s.winners, all, err
}

// extremes returns the lowest and the highest key, if each interval of slots is in order.
func (s *sorter) extremes(slots []interval) keyRange {
	all := keyRange{true, s.items.Item(slots[0].from), s.items.Item(slots[0].to - 1)}
	for _, some := range slots[1:] {
		if first := s.items.Item(some.from); bytes.Compare(first, all.lowest) < 0 {
			all.lowest = first
		}
		if last := s.items.Item(some.to - 1); bytes.Compare(last, all.highest) > 0 {
			all.highest = last
		}
	}
	return all
}

// doRound appends to winners the slots of round number depth. Their keys have the given
// extremes, and are known to have their first shared bytes in common.
func (s *sorter) doRound(depth int, extremes keyRange, shared int) error {
	r := &s.rounds[depth]
	shared, ok := s.loadHeads(depth, extremes, shared)
	if !ok {
		return ErrInconsistent
	}
	var differing head
	for _, some := range r.slots {
		compare(&differing, &s.heads[r.slots[0].from], s.heads[some.from:some.to])
		s.prefetcher.step()
	}
	picks := pick(&differing)
	if !s.loadLists(r, &picks) {
		return ErrInconsistent
	}
	words := r.mergeLists(&s.prefetcher)

	// Most ties are one key in several inputs, of which the first is the newest. So split
	// writes the winners on that guess, and they count only if it proves right.
	done := len(s.winners)
	r.ties = resize(r.ties, len(words)+fence)
	ties := r.ties[:split(s.winners[done:cap(s.winners)], r.ties, words)]
	onlyRepeats := !s.unique && s.areRepeats(words, ties)
	if len(ties) == 0 || onlyRepeats {
		s.winners = s.winners[:done+len(words)-len(ties)]
		return nil
	}
	next := depth + 1
	if differing == (head{}) { // another round would see the same heads, so allow none
		next = maxRounds
	}
	return s.settle(words, ties, next, shared, shared+picks.reach())
}

// loadLists makes a list of words for each interval of slots, and reports whether they all rise.
func (s *sorter) loadLists(r *round, picks *picks) bool {
	room := 2 * fence
	for _, some := range r.slots {
		room += some.to - some.from + 2*fence
	}
	r.words[0] = resize(r.words[0], room)
	r.words[1] = resize(r.words[1], room)
	r.lists = r.lists[:0]

	at := fence
	for _, some := range r.slots {
		list := r.words[0][at : at+some.to-some.from]
		if !pack(list, s.heads[some.from:some.to], picks, some.from) {
			return false
		}
		s.prefetcher.step()
		p := &s.portions[s.owners[some.from]]
		if cancelled := s.readers[p.input].Cancelled; cancelled != nil {
			list = without(list, cancelled, p.first+int64(some.from-int(p.slot)))
		}
		at = r.addList(at, len(list))
	}
	return true
}

// without takes the cancelled records out of a list whose first has the given ordinal.
func without(list []word, cancelled Bitmap, first int64) []word {
	n := 0
	for at := 0; at < len(list); at += 64 {
		some := list[at:min(at+64, len(list))]
		gone := cancelled.from(first + int64(at))
		if gone == 0 && n == at {
			n += len(some)
			continue
		}
		for stay := ^gone & lowBits(len(some)); stay != 0; stay &= stay - 1 {
			list[n] = some[bits.TrailingZeros64(stay)]
			n++
		}
	}
	return list[:n]
}

// addList fences in the n words at words[0][at], and returns where the next list goes.
func (r *round) addList(at, n int) int {
	*(*[fence]word)(r.words[0][at-fence:]) = lowFence
	*(*[fence]word)(r.words[0][at+n:]) = highFence
	r.lists = append(r.lists, interval{at, at + n})
	return at + n + 2*fence
}

// mergeLists merges the lists in pairs until there is one, and returns it.
func (r *round) mergeLists(p *prefetcher) []word {
	for len(r.lists) > 1 {
		r.words[0], r.words[1] = r.words[1], r.words[0]
		dst, src := r.words[0], r.words[1]
		lists := r.lists
		r.lists = r.lists[:0] // each merged list takes the place of one that has been read
		at := fence
		for k := 0; k < len(lists); k += 2 {
			a := src[lists[k].from:lists[k].to]
			n := len(a)
			if k+1 < len(lists) {
				b := src[lists[k+1].from:lists[k+1].to]
				n += len(b)
				mergeWords(dst[at:at+n], a, b)
			} else {
				copy(dst[at:], a)
			}
			at = r.addList(at, n)
			p.step()
		}
	}
	return r.words[0][r.lists[0].from:r.lists[0].to]
}
