package kafka

import (
	"fmt"
	"slices"
)

// judgeGap fails a segment whose gap before the next one is lost records. Compaction
// leaves such gaps too, so that takes a partition where nothing shows compaction.
func (a *attempt) judgeGap(r *FileReport) {
	at := &r.origin.segment.place
	if r.Gap.Len() == 0 || !at.closed || a.AllowGaps {
		return
	}
	if hasGapInside(r) || a.mayBeCompacted() {
		return
	}
	d := faultAt(r.EndPosition, ErrGap)
	d.LastGoodOffset = r.LastOffset
	d.Lost = r.Gap
	r.add(d, a.AllDamage)
	r.LostAborts = append(r.LostAborts, a.abortsOfMissingSegments(at)...)
}

// mayBeCompacted reports whether the cleaner may have been at work on the partition.
// It has not, if its list of partitions lacks this one. But a new replica of a
// compacted topic is not listed yet, and shows what it is by the gaps inside its segments.
func (a *attempt) mayBeCompacted() bool {
	d := a.folder
	if d.parent == nil || d.hasSwap {
		return true
	}
	cleaned := d.parent.cleanerOffsets()
	if _, listed := cleaned[d.partition]; listed || cleaned == nil {
		return true
	}
	d.findGapInside.Do(func() {
		d.hasGapInside = slices.ContainsFunc(d.segments, func(base int64) bool {
			return hasGapInside(&a.aside().readSegment(segmentName(base))[0])
		})
	})
	return d.hasGapInside
}

// hasGapInside reports whether an intact segment lacks any offset from its name to its last.
func hasGapInside(r *FileReport) bool {
	return r.OK() && r.Records < r.LastOffset+1-r.origin.segment.place.base
}

// judgeMetadataStart fails the first segment of KRaft's metadata log if no checkpoint holds
// the state up to there. A broker then refuses to start.
func (a *attempt) judgeMetadataStart(r *FileReport) {
	at := &r.origin.segment.place
	isFirst := a.folder.after(at.base-1) == 0
	if !at.metadataLog || !isFirst || a.folder.checkpoint >= at.base {
		return
	}
	d := faultAt(0, fmt.Errorf("%w, offset %d", ErrMetadataStart, at.base))
	d.NextGoodOffset = r.FirstOffset
	d.Lost = Range{a.folder.checkpoint, at.base}

	later := r.Damage
	r.Damage = nil
	r.add(d, a.AllDamage)
	r.Damage = append(r.Damage, later...)
}
