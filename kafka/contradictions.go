package kafka

import (
	"math"
	"slices"
)

// Two chains contradict each other if the offsets do not rise from the one to the other.
// Then one of them is from elsewhere: another part of the file, another partition, or the
// log as it was before a truncation. Its size does not tell which, so only evidence counts.

// A support is what shows that a chain is in its place, from the weakest to the strongest.
type support int8

const (
	againstIndex support = iota // the index has its offsets in another part of the file
	unsupported
	linkedToEdge // headers with rising offsets lead from it to the file's start or end
	withIndex    // an entry has one of its positions, and one of its offsets
	atEdge       // it starts or ends the file
	inIndex      // the index lists one of its batches, at that batch's position
)

// A candidate is a chain that the other rules keep.
type candidate struct {
	*extent
	support support
}

// dropContradictions makes the offsets of the kept chains rise. Of two that contradict
// each other, the one with less support goes. With equal support, both do.
func (j *judge) dropContradictions() {
	chains := j.candidates()
	for level := inIndex; level >= againstIndex; level-- {
		for _, c := range contradicted(chains, level, level+1) {
			c.verdict = outOfOrder
		}
		for _, c := range contradicted(chains, level, level) {
			c.verdict = doubtful
		}
	}
}

// contradicted returns the kept chains of one level of support that contradict a kept
// chain with at least the given support.
func contradicted(chains []candidate, level, least support) []candidate {
	var found []candidate
	highestBefore := int64(-1)
	for _, c := range chains {
		if c.verdict == kept && c.support == level && c.first <= highestBefore {
			found = append(found, c)
		}
		if c.verdict == kept && c.support >= least {
			highestBefore = max(highestBefore, c.last)
		}
	}
	lowestAfter := int64(math.MaxInt64)
	for _, c := range slices.Backward(chains) {
		if c.verdict == kept && c.support == level && c.last >= lowestAfter {
			found = append(found, c)
		}
		if c.verdict == kept && c.support >= least {
			lowestAfter = min(lowestAfter, c.first)
		}
	}
	return found
}

// candidates returns the unsettled chains that are kept, but first drops those that
// contradict a settled one.
func (j *judge) candidates() []candidate {
	lastLinkedToStart := 0
	for j.rises(j.at(lastLinkedToStart), j.at(lastLinkedToStart+1)) {
		lastLinkedToStart++
	}
	firstLinkedToEnd := len(j.extents) - 1
	for j.rises(j.at(firstLinkedToEnd-1), j.at(firstLinkedToEnd)) {
		firstLinkedToEnd--
	}

	var chains []candidate
	for i := j.unsettled; i < len(j.extents); i++ {
		e := &j.extents[i]
		switch {
		case e.verdict != kept:
		case e.first <= j.ledger.report.LastOffset:
			e.verdict = outOfOrder
		default:
			linked := i <= lastLinkedToStart || i >= firstLinkedToEnd
			chains = append(chains, candidate{e, j.supportOf(e, linked)})
		}
	}
	return chains
}

func (j *judge) supportOf(chain *extent, linked bool) support {
	fitsName := j.place.base < 0 || chain.first == j.place.base
	startsFile := chain.start == 0 && fitsName
	endIsBorneOut := chain.batches > 1 || j.place.mayEndAt(chain.last+1)
	endsFile := chain == j.latest() && endIsBorneOut

	switch {
	case chain.indexed:
		return inIndex
	case startsFile || endsFile:
		return atEdge
	case j.index.rulesOut(chain):
		return againstIndex
	case chain.batches > 1 && j.index.pointsInto(chain): // a single batch's offset may be a little off
		return withIndex
	case linked:
		return linkedToEdge
	}
	return unsupported
}
