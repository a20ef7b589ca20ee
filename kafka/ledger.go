package kafka

import (
	"errors"
	"fmt"
	"slices"
)

// A ledger takes the extents of a segment in order, each with its verdict, and writes
// the report.
type ledger struct {
	place      *place
	allDamage  bool
	checkpoint *checkpointEnds // nil for a segment

	report Report
	causes []int64 // for each listed Damage, the position of the fault that it names
	gap    Range   // becomes FileReport.Gap

	keptEnd   int64 // the position after the latest chain that was kept
	keptFinal int64 // that of its final batch

	stretch    *Damage // the one that has been open since then, or nil
	cause      int64   // the position of its first fault
	causeKnown bool    // it has an extent that is more than doubtful

	aborts     []AbortedTransaction // those whose markers are still to come
	lostAborts []AbortedTransaction
}

func (s *segment) newLedger() *ledger {
	return &ledger{place: &s.place, allDamage: s.AllDamage, report: emptyReport(), aborts: s.aborts}
}

// enter takes the next extent.
func (l *ledger) enter(e *extent) {
	r := &l.report
	if e.verdict != inValue {
		r.Batches += e.batches
		r.Records += e.records
	}
	switch e.verdict {
	case kept:
		l.keep(e)
		return
	case inValue: // no batches of the segment, so they are not counted
	case doubtful:
		r.DoubtfulBatches += e.batches
		r.BadBatches += e.batches
	default:
		r.BadBatches += e.batches
	}
	l.lose(e)
}

// enterWithoutFinal takes a chain that is kept, but whose final batch is doubtful.
func (l *ledger) enterWithoutFinal(chain extent) {
	final := chain.cutFinal()
	final.verdict = doubtful
	if chain.batches > 0 {
		l.enter(&chain)
	}
	l.enter(&final)
}

func (l *ledger) keep(chain *extent) {
	if l.place.metadataLog && l.logEnd() < chain.first {
		l.openStretch(chain.start, ErrMetadataGap)
	}
	l.closeStretch(chain.start, chain.first, chain.first)

	for len(l.aborts) > 0 && l.aborts[0].LastOffset <= chain.last {
		if l.aborts[0].LastOffset < chain.first && l.report.Stretches > 0 {
			l.lostAborts = append(l.lostAborts, l.aborts[0])
		}
		l.aborts = l.aborts[1:]
	}

	if l.report.FirstOffset < 0 {
		l.report.FirstOffset = chain.first
	}
	l.report.LastOffset = chain.last
	l.keptEnd = chain.end
	l.keptFinal = chain.final.Position
}

// lose adds e to the open stretch. The cause of a stretch is its first extent, but a
// doubtful batch gives way to the damage that put it in doubt.
func (l *ledger) lose(e *extent) {
	l.openStretch(e.start, ErrOffset)
	if l.causeKnown {
		return
	}
	l.cause = e.start
	l.causeKnown = e.verdict != doubtful

	d := l.stretch
	d.Offset = e.first
	overlapsPrevious := e.first <= l.place.floor && l.place.holds(e.last)
	switch {
	case errors.Is(e.err, ErrChecksum):
		d.Err = ErrChecksum
	case !e.isChain():
		d.Err = e.err
		d.Offset = -1
	case e.first < 0 || e.last < e.first: // an impossible offset, which stays ErrOffset
	case e.verdict == misfit && !overlapsPrevious:
		d.Err = ErrRange
	case e.first <= l.report.LastOffset && e.start == l.keptEnd:
		d.PreviousPosition = l.keptFinal
		d.PreviousOffset = l.report.LastOffset
	}
}

// openStretch starts a stretch at position, unless one is open.
func (l *ledger) openStretch(position int64, cause error) {
	if l.stretch == nil {
		d := faultAt(position, cause)
		l.stretch = &d
		l.cause = position
	}
}

// closeStretch enters the open stretch in the report, if there is one. It ends at position,
// and its lost offsets below lostEnd. That offset and nextGood are -1 if unknown.
func (l *ledger) closeStretch(position, nextGood, lostEnd int64) {
	d := l.stretch
	if d == nil {
		return
	}
	d.Length = position - d.Position
	d.LastGoodOffset = l.report.LastOffset
	d.NextGoodOffset = nextGood
	d.Lost = Range{l.logEnd(), lostEnd}
	if lostEnd >= 0 {
		d.Lost.End = max(lostEnd, d.Lost.Start)
	}
	l.report.add(*d, l.allDamage)
	if len(l.causes) < len(l.report.Damage) {
		l.causes = append(l.causes, l.cause)
	}
	l.stretch = nil
	l.causeKnown = false
}

// logEnd returns the offset after the batches kept so far, or -1 if nothing tells.
func (l *ledger) logEnd() int64 {
	if l.report.LastOffset < 0 {
		return l.place.base
	}
	return l.report.LastOffset + 1
}

// finish holds the file's end to its folder, and returns the outcome.
func (l *ledger) finish(end ending, indexes indexCheck) outcome {
	r := &l.report
	r.End = end.how
	r.EndPosition = end.position
	if end.how != Damaged {
		r.Tail = end.size - end.position
	}

	lostEnd := l.place.next
	if l.belowRecoveryPoint() {
		lostEnd = l.place.recoveryPoint
	}
	lostUpTo := end.size
	if end.how == ZeroTail && !l.place.closed && !l.belowRecoveryPoint() {
		lostUpTo = end.position // the zeros are free space
	}

	if err := l.whyEndIsWrong(end.how); err != nil {
		l.openStretch(end.position, err)
	}
	if l.stretch == nil && l.logEnd() < l.place.next {
		l.gap = Range{l.logEnd(), l.place.next}
	}
	l.closeStretch(lostUpTo, -1, lostEnd)

	indexes.finish(end.position, l.logEnd()-1)
	lostAborts := slices.Concat(l.lostAborts, l.aborts)
	return outcome{report: *r, causes: l.causes, gap: l.gap, lostAborts: lostAborts, indexes: indexes}
}

func (l *ledger) belowRecoveryPoint() bool {
	return l.place.active() && l.logEnd() < l.place.recoveryPoint
}

// whyEndIsWrong returns nil unless something shows that the file should not end as it does.
func (l *ledger) whyEndIsWrong(how End) error {
	switch {
	case l.belowRecoveryPoint():
		return ErrRecoveryPoint
	case how == ZeroTail && l.place.closed:
		return ErrZeroTail
	case l.place.metadataLog && l.logEnd() < l.place.next:
		return ErrMetadataGap
	case len(l.aborts) > 0:
		return fmt.Errorf("%w at offset %d", ErrLostAbort, l.aborts[0].LastOffset)
	case l.checkpoint != nil && l.report.Stretches == 0:
		return l.checkpoint.whyIncomplete(&l.report, l.place.bootstrap)
	}
	return nil
}
