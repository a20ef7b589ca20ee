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

	heads  []head // for each slot
	spare  []head // the memory of heads, unless the keys are their own
	rounds [maxRounds]round

	tie smallTie

	winners         []uint16 // the result so far
	lowest, highest []byte   // of the tile's keys
}

// A span is the slots from one to another, within one portion.
type span struct{ from, to int }

// A round is the memory for ordering a tile, or a tie from the round before.
type round struct {
	spans []span
	words [2][]word // each step of the merge reads one, and writes the other
	lists []span    // where the sorted lists are in words
	ties  []uint16
}

// order returns the slots of the tile's keys in rising order. Of equal keys it has only
// the newest. The result is valid until the next call.
func (s *sorter) order(t *tile, unique bool) ([]uint16, keyRange, error) {
	s.tile = t
	s.unique = unique
	s.winners = resize(s.winners, s.slots+fence)[:0]
	s.loadOwners()
	r := &s.rounds[0]
	r.spans = r.spans[:0]
	for _, p := range s.portions {
		r.spans = append(r.spans, span{int(p.slot), p.end()})
	}
	s.lowest, s.highest = s.extremes(r.spans)
	err := s.doRound(0, 0)
	return s.winners, keyRange{true, s.lowest, s.highest}, err
}

// extremes returns the lowest and the highest key, if each span is in order.
func (s *sorter) extremes(spans []span) (lowest, highest []byte) {
	for k, sp := range spans {
		if first := s.items.Item(sp.from); k == 0 || bytes.Compare(first, lowest) < 0 {
			lowest = first
		}
		if last := s.items.Item(sp.to - 1); k == 0 || bytes.Compare(last, highest) > 0 {
			highest = last
		}
	}
	return lowest, highest
}

// doRound appends to winners the spans of round number depth, whose keys are known to start
// with the same shared bytes.
func (s *sorter) doRound(depth, shared int) error {
	r := &s.rounds[depth]
	shared, ok := s.loadHeads(depth, shared)
	if !ok {
		return ErrInconsistent
	}
	var differing head
	for _, sp := range r.spans {
		compare(&differing, &s.heads[r.spans[0].from], s.heads[sp.from:sp.to])
		s.prefetcher.step()
	}
	picks := pick(&differing)
	if !s.loadLists(r, &picks) {
		return ErrInconsistent
	}
	words := r.mergeLists(&s.prefetcher)

	// Most ties are one key in several inputs, of which the first is the newest.
	done := len(s.winners)
	r.ties = resize(r.ties, len(words)+fence)
	ties := r.ties[:split(s.winners[done:cap(s.winners)], r.ties, words)]
	if len(ties) == 0 || !s.unique && s.areRepeats(words, ties) {
		s.winners = s.winners[:done+len(words)-len(ties)]
		return nil
	}
	next := depth + 1
	if differing == (head{}) { // another round would see the same heads, so allow none
		next = maxRounds
	}
	return s.settle(words, ties, next, shared, shared+picks.reach())
}

// loadLists makes a list of words for each span, and reports whether they all rise.
func (s *sorter) loadLists(r *round, picks *picks) bool {
	room := 2 * fence
	for _, sp := range r.spans {
		room += sp.to - sp.from + 2*fence
	}
	r.words, r.lists = [2][]word{resize(r.words[0], room), resize(r.words[1], room)}, r.lists[:0]
	at := fence
	for _, sp := range r.spans {
		list := r.words[0][at : at+sp.to-sp.from]
		if !pack(list, s.heads[sp.from:sp.to], picks, sp.from) {
			return false
		}
		s.prefetcher.step()
		p := s.portions[s.owners[sp.from]]
		if cancelled := s.inputs[p.input].Cancelled; cancelled != nil {
			list = without(list, cancelled, p.first+int64(sp.from-int(p.slot)))
		}
		at = r.addList(at, len(list))
	}
	return true
}

// without takes the cancelled records out of a list whose first has the given ordinal.
func without(list []word, cancelled Bitmap, first int64) []word {
	n := 0
	for at := 0; at < len(list); at += 64 {
		some, gone := list[at:min(at+64, len(list))], cancelled.from(first+int64(at))
		if gone == 0 && n == at {
			n += len(some)
			continue
		}
		for live := ^gone & (1<<len(some) - 1); live != 0; live &= live - 1 {
			list[n] = some[bits.TrailingZeros64(live)]
			n++
		}
	}
	return list[:n]
}

// addList fences in the n words at words[0][at], and returns where the next list goes.
func (r *round) addList(at, n int) int {
	*(*[fence]word)(r.words[0][at-fence:]) = lowFence
	*(*[fence]word)(r.words[0][at+n:]) = highFence
	r.lists = append(r.lists, span{at, at + n})
	return at + n + 2*fence
}

// mergeLists merges the lists in pairs until there is one, and returns it.
func (r *round) mergeLists(soon *prefetcher) []word {
	for len(r.lists) > 1 {
		src, lists, at := r.words[0], r.lists, fence
		r.words[0], r.words[1], r.lists = r.words[1], src, r.lists[:0]
		for k := 0; k < len(lists); k += 2 {
			a := src[lists[k].from:lists[k].to]
			n := len(a)
			if k+1 < len(lists) {
				b := src[lists[k+1].from:lists[k+1].to]
				n += len(b)
				mergeWords(r.words[0][at:at+n], a, b)
			} else {
				copy(r.words[0][at:], a)
			}
			at = r.addList(at, n)
			soon.step()
		}
	}
	return r.words[0][r.lists[0].from:r.lists[0].to]
}
