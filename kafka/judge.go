package kafka

import "slices"

// mostExtents bounds the judge's memory. When it holds so many, it settles the first half.
const mostExtents = 1 << 14

// A judge gives each extent of a segment its verdict by the rules in rules.go, and
// enters it in the ledger.
type judge struct {
	place  *place
	index  index // the segment's .index
	ledger *ledger

	// extents are adjacent. Those from unsettled on await their verdicts. One before
	// that stays, as the neighbour of the next.
	extents   []extent
	unsettled int

	earlier   extent // the chain before the one that is growing
	indexedTo int64  // the last offset of the latest chain that is indexed, or -1
}

func newJudge(s *segment, l *ledger) judge {
	return judge{place: &s.place, index: s.indexes.offsets, ledger: l, indexedTo: -1}
}

// addBatch takes the next batch, whose CRC is right.
func (j *judge) addBatch(h *header) {
	verdict := kept
	if !j.place.fits(h.Offset, h.LastOffset) {
		verdict = misfit
	}
	chain := j.latest()
	continuesChain := chain != nil && chain.verdict == verdict && h.Offset == chain.last+1

	// Where the log itself goes back, the index may list batches on both sides. Then only
	// those up to the next listed one are in question, and they get a chain of their own.
	indexed := j.index.lists(h) && h.Offset > j.indexedTo
	overlaps := continuesChain && !chain.indexed && chain.first <= j.indexedTo
	endsOverlap := overlaps && indexed

	if continuesChain && !endsOverlap {
		chain.append(h)
	} else {
		chain = j.add(chainOf(h))
		chain.verdict = verdict
	}
	chain.indexed = chain.indexed || indexed
	if chain.indexed {
		j.indexedTo = chain.last
	}
	if verdict == kept && repeatsEnd(chain, &j.earlier) {
		chain.verdict = repeated
	}
}

// add takes the next extent, and returns the judge's own copy.
func (j *judge) add(e extent) *extent {
	if latest := j.latest(); latest != nil && latest.verdict == kept {
		j.earlier = *latest
	}
	if len(j.extents) == mostExtents {
		j.settleFirstHalf()
	}
	j.extents = append(j.extents, e)
	return j.latest()
}

func (j *judge) latest() *extent { return j.at(len(j.extents) - 1) }

// at returns extent i, or nil if there is none.
func (j *judge) at(i int) *extent {
	if i < 0 || i >= len(j.extents) {
		return nil
	}
	return &j.extents[i]
}

// finish settles all that is left at the segment's end.
func (j *judge) finish() {
	j.dropValues()
	j.dropDoubtful()
	j.dropRaisedEnd()
	j.dropContradictions()
	j.enterFirst(len(j.extents))
}

// settleFirstHalf makes room. The second half is judged again, when more of what
// follows it is known.
func (j *judge) settleFirstHalf() {
	const half = mostExtents / 2
	j.dropValues()
	j.dropDoubtful()
	j.dropContradictions()
	j.enterFirst(half)

	j.extents = slices.Delete(j.extents, 0, half-1)
	j.unsettled = 1
	for i := j.unsettled; i < len(j.extents); i++ {
		if e := &j.extents[i]; !e.verdict.stands() {
			e.verdict = kept
		}
	}
}

// enterFirst enters the first n extents in the ledger.
func (j *judge) enterFirst(n int) {
	spliced := j.findSplices()
	for i := j.unsettled; i < n; i++ {
		if spliced[i] {
			j.ledger.enterWithoutFinal(j.extents[i])
		} else {
			j.ledger.enter(&j.extents[i])
		}
	}
}
