package kafka

import (
	"errors"
	"math"
	"slices"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/parallel"
)

// This file is only for speed. It confirms that a segment is one streak: adjacent
// batches with right CRCs and rising offsets. At anything else it gives up, and
// leaves the whole segment to the walker and the judge.
//
// Only by following the lengths from a segment's start can one know where its batches
// are. To use every core all the same, a large segment is cut into shares. A worker
// guesses where the first batch of a share is, and verifies a streak from there. Then
// one reader starts at byte 0. Wherever it arrives at the start of such a streak it
// leaps to the end, and all else it reads for itself. So a wrong guess costs time, and
// can never change the report.

const (
	// shareSize is large beside a batch of 1 MB, half of which a guess reads for nothing.
	shareSize = 32 << 20

	// largeSize is the size from which a segment is shared out. Below it one core
	// takes under 2 ms.
	largeSize = shareSize / 2

	guessReach = 8 << 20 // how far a guess looks, and the largest batch that it tries
	guesses    = 4       // for each share
)

// confirmIntact returns the outcome, unless that takes the walker and the judge.
func (s *segment) confirmIntact(share int64, newSource func() *source) (result outcome, settled bool) {
	ahead := s.verifyShares(share, newSource)

	r := streakReader{window: newWindow(newSource(), windowSize), indexes: s.indexes}
	defer r.release()
	r.last = max(s.place.base-1, s.place.floor, -1) // which the first batch must be above
	r.indexes.seek(0, -1)
	for i := range ahead {
		if !r.follow(ahead[i].first.Position, unknownSize) {
			break
		}
		r.leap(&ahead[i])
	}
	r.follow(s.size, unknownSize)

	how, mayEnd := r.readTail(r.end)
	if r.err != nil {
		return failure(r.err), true
	}
	lastVerdict, gap := judgeLastBatch(&s.place, r.finalGap, r.last, r.finalMagic)
	if !mayEnd || lastVerdict != kept || !s.place.takesWhole(&r.streak) {
		return outcome{}, false
	}

	l := s.newLedger()
	l.gap = gap
	if r.batches > 0 {
		l.enter(&extent{end: r.end, first: r.first, last: r.last, batches: r.batches, records: r.records})
	}
	return l.finish(ending{how: how, position: r.end, size: s.size}, r.indexes), true
}

// takesWhole reports whether a segment may have all of a streak that starts at its name or above.
func (p *place) takesWhole(s *streak) bool {
	if s.batches == 0 {
		return true
	}
	hasGap := s.records != s.last+1-p.base
	if p.metadataLog && hasGap {
		return false
	}
	return s.last <= p.ceiling
}

// A streak is adjacent batches with right CRCs and rising offsets.
type streak struct {
	end              int64 // a position
	first, last      int64 // offsets
	batches, records int64

	finalGap   Range // the offsets that are missing before its final batch
	finalMagic int8
}

// A streakReader extends a streak batch by batch, and holds the indexes to its batches.
type streakReader struct {
	window
	streak
	indexes indexCheck
}

// admits reports whether the offsets of h can extend the streak.
func (r *streakReader) admits(h *header) bool { return r.last < h.Offset && h.Offset <= h.LastOffset }

// take extends the streak by a batch that it admits, and whose CRC is right.
func (r *streakReader) take(h *header) {
	r.indexes.visit(h, r.last)
	if r.batches == 0 {
		r.first = h.Offset
	}
	r.finalGap = Range{r.last + 1, h.Offset}
	r.finalMagic = h.Magic
	r.end = h.end()
	r.last = h.LastOffset
	r.batches++
	r.records += h.Records
}

// follow extends the streak until it ends at or after the position to, and reports
// whether it got there. It stops at a batch of more than largest bytes.
func (r *streakReader) follow(to, largest int64) bool {
	var h header
	for r.end < to {
		if r.header(&h, r.end) != nil || h.Size > largest || !r.admits(&h) {
			return false
		}
		if h.end() > r.size || r.verify(&h) != nil {
			return false
		}
		r.take(&h)
		r.skim(to)
	}
	return true
}

// skim does what follow does, for the batches of magic 2 that lie whole in the window
// and that no index mentions. Batches of 72 bytes go twice as fast this way.
func (r *streakReader) skim(to int64) {
	p := r.held(r.end)
	stop := min(int64(len(p)-headerSize), to-r.end, r.indexes.nextPosition-r.end)
	indexedOffset := r.indexes.nextOffset

	var at, batches, records int64
	var gap Range
	last := r.last
	for at < stop {
		h := p[at : at+headerSize]
		end := at + lengthEnd + int32At(h, lengthAt)
		if h[magicAt] != 2 || end < at+headerSize || end > int64(len(p)) {
			break
		}
		if crc32c.Checksum(p[at+coveredAt:end]) != uint32At(h, crcAt) {
			break
		}
		first := int64At(h, offsetAt)
		newLast := first + int32At(h, deltaAt)
		if first <= last || newLast < first || newLast >= indexedOffset {
			break
		}
		gap = Range{last + 1, first}
		last = newLast
		at = end
		batches++
		records += max(int32At(h, countAt), 0)
	}
	if batches > 0 {
		r.extend(&streak{end: r.end + at, last: last, batches: batches, records: records, finalGap: gap, finalMagic: 2})
	}
}

// extend adds the batches that come right after those of s.
func (s *streak) extend(more *streak) {
	s.end = more.end
	s.last = more.last
	s.batches += more.batches
	s.records += more.records
	s.finalGap = more.finalGap
	s.finalMagic = more.finalMagic
}

// errStreakEnds stops the workers. The segment is probably damaged, and will be read again.
var errStreakEnds = errors.New("a streak ends within its share")

// A verifiedShare is what a worker has verified ahead of the reader.
type verifiedShare struct {
	first   header     // of the batch that it guessed
	rest    streak     // the batches after that: none, if every guess was wrong
	indexes indexCheck // as it stands after them
}

// leap takes the batches of a share, if they are the very next ones.
func (r *streakReader) leap(share *verifiedShare) {
	if r.end != share.first.Position || !r.admits(&share.first) {
		return
	}
	r.take(&share.first)
	r.extend(&share.rest)
	r.indexes.leapTo(&share.indexes)
}

// verifyShares has workers verify shares of about the given size, and returns them in
// order. Errors are left for the reader to meet.
func (s *segment) verifyShares(size int64, newSource func() *source) []verifiedShare {
	if s.size < size/2 || parallel.Workers(s.Workers) < 2 {
		return nil
	}
	var model header
	start := newWindow(newSource(), smallWindowSize)
	defer start.release()
	if start.header(&model, 0) != nil {
		return nil
	}

	// The shares are equal, as many for each worker, not tiny, and not so many that
	// the list is large.
	smallest := size/32 + 1
	workers := min(int64(parallel.Workers(s.Workers)), s.size/smallest+1)
	sharesEach := min(s.size/size/workers+1, 64)
	shares := make([]verifiedShare, sharesEach*workers)
	size = s.size/int64(len(shares)) + 1

	_ = parallel.For(s.ctx, int(workers), len(shares), func(_, i int) error {
		r := streakReader{window: newWindow(newSource(), windowSize), indexes: s.indexes}
		defer r.release()
		from := int64(i) * size
		to := min(from+size, s.size)
		shares[i] = r.verifyShare(from, to, &model)
		if shares[i].rest.batches > 0 && r.end < to {
			return errStreakEnds
		}
		return nil
	})
	return slices.DeleteFunc(shares, func(share verifiedShare) bool { return share.rest.batches == 0 })
}

// verifyShare verifies the batches that seem to start between two positions. The
// segment starts with the batch model.
func (r *streakReader) verifyShare(from, to int64, model *header) verifiedShare {
	reach := min(to, from+guessReach)

	var first header
	for tries := 0; tries < guesses && r.findHeader(&first, from, reach); from = first.Position + 1 {
		isNear := model.Offset <= first.Offset && first.Offset-model.Offset <= math.MaxInt32
		resembles := first.Magic == model.Magic && first.Size <= guessReach && isNear
		if first.Position > 0 && !resembles {
			continue
		}
		tries++
		if r.verify(&first) != nil {
			continue
		}
		r.streak = streak{end: first.end(), last: first.LastOffset}
		r.indexes.seek(first.end(), first.LastOffset)

		// A batch larger than a share is left to the reader, as its length may be false.
		// A batch that none follows may be a record's value.
		r.follow(to, shareSize)
		if r.batches > 0 {
			return verifiedShare{first, r.streak, r.indexes}
		}
	}
	return verifiedShare{}
}
