package kafka

import (
	"slices"
	"sort"
)

// A candidate is a chain that may be kept.
type candidate struct {
	*extent
	worth int64
}

// A sequence is some chains whose offsets rise, from its final chain backwards.
type sequence struct {
	final  candidate
	before *sequence // nil at its first chain
	worth  int64     // of all its chains
}

// bestRising returns those of the candidates whose offsets rise, and that are worth most.
// This is the textbook search for a heaviest increasing subsequence.
func bestRising(candidates []candidate) []candidate {
	sequences := make([]sequence, len(candidates)) // the best that ends with each candidate

	// Of those, the ones to build on: each ends higher than the one before, and is worth more.
	var best []*sequence
	firstReaching := func(offset int64) int {
		return sort.Search(len(best), func(i int) bool { return best[i].final.last >= offset })
	}

	for i, c := range candidates {
		s := &sequences[i]
		*s = sequence{final: c, worth: c.worth}
		if below := firstReaching(c.first); below > 0 {
			s.before = best[below-1]
			s.worth += s.before.worth
		}

		// It takes the place of those that end no lower and are worth no more.
		from := firstReaching(c.last)
		asGoodEndsLower := from > 0 && best[from-1].worth >= s.worth
		asGoodEndsHere := from < len(best) && best[from].final.last == c.last && best[from].worth >= s.worth
		if asGoodEndsLower || asGoodEndsHere {
			continue
		}
		to := from
		for to < len(best) && best[to].worth <= s.worth {
			to++
		}
		best = slices.Replace(best, from, to, s)
	}

	if len(best) == 0 {
		return nil
	}
	var rising []candidate
	for s := best[len(best)-1]; s != nil; s = s.before {
		rising = append(rising, s.final)
	}
	slices.Reverse(rising)
	return rising
}
