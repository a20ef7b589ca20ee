package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crc32c/crc32c/kafka"
)

// describeFile returns the lines about a file that could be checked.
func describeFile(r *kafka.FileReport, copied segmentCopy) string {
	lines := []string{summarize(r)}
	for _, d := range r.Damage {
		line := fmt.Sprintf("byte %d: %s", d.Position, describeDamage(r, d))
		if r.Kind == kafka.Segment {
			line += "; " + describeLoss(r, d)
		}
		lines = append(lines, line+cureSuffix(r, d))
	}
	if more := r.Stretches - int64(len(r.Damage)); more > 0 {
		lines = append(lines, plural(more, "more stretch", "more stretches")+" not listed; --all lists them")
	}
	if r.DoubtfulBatches > 0 {
		const why = " with a right CRC, given up as nothing beside the damage bears out the offset"
		lines = append(lines, "the loss includes "+plural(r.DoubtfulBatches, "batch", "batches")+why)
	}
	for _, t := range r.LostAborts {
		const format = "lost the abort marker of producer %d's transaction, offsets %d to %d; --salvage leaves its batches out"
		lines = append(lines, fmt.Sprintf(format, t.Producer, t.FirstOffset, t.LastOffset))
	}
	if gapIsNoted(r) {
		lines = append(lines, describeGap(r))
	}
	if copied.path != "" {
		lines = append(lines, describeCopy(r, copied))
	}
	return prefixLines(r.Path, lines...)
}

// prefixLines returns the lines, each after a file's name.
func prefixLines(path string, lines ...string) string {
	name := display(path) + ": "
	return name + strings.Join(lines, "\n"+name) + "\n"
}

// gapIsNoted reports whether a segment has a gap that does not count as damage.
func gapIsNoted(r *kafka.FileReport) bool {
	isGap := func(d kafka.Damage) bool { return errors.Is(d.Err, kafka.ErrGap) }
	return r.Gap.Len() > 0 && !slices.ContainsFunc(r.Damage, isGap)
}

func describeGap(r *kafka.FileReport) string {
	where := "before the last batch"
	if r.Closed {
		where = "before the next segment"
	}
	return fmt.Sprintf("note: a gap of %s %s, which compaction may explain", describeOffsets(r.Gap), where)
}

func describeCopy(r *kafka.FileReport, copied segmentCopy) string {
	line := fmt.Sprintf("salvaged %s to %s", describeCounts(copied.Batches, copied.Records), display(copied.path))
	if aborted := r.Batches - r.BadBatches - copied.Batches; aborted > 0 {
		line += ", without " + plural(aborted, "aborted batch", "aborted batches")
	}
	return line
}

func verdictOf(ok bool) string {
	if ok {
		return "OK"
	}
	return "FAILED"
}

func describeCounts(batches, records int64) string {
	return plural(batches, "batch", "batches") + ", " + plural(records, "record", "records")
}

// summarize returns a file's first line.
func summarize(r *kafka.FileReport) string {
	line := verdictOf(r.OK()) + ", "
	if !r.Kind.HoldsBatches() {
		line += r.Kind.String()
		if r.OK() {
			line += ", " + plural(r.Entries, "entry", "entries")
		}
		return line
	}
	line += describeCounts(r.Batches, r.Records)
	if r.BadBatches > 0 {
		line += ", " + plural(r.BadBatches, "bad batch", "bad batches")
	}
	if r.LastOffset >= 0 {
		line += fmt.Sprintf(", offsets %d to %d", r.FirstOffset, r.LastOffset)
	}
	if r.End == kafka.ZeroTail && !r.Closed {
		line += fmt.Sprintf(", zero tail of %d bytes at byte %d", r.Tail, r.EndPosition)
	}
	return line
}

// describeDamage says what is wrong.
func describeDamage(r *kafka.FileReport, d kafka.Damage) string {
	switch {
	case !r.Kind.HoldsBatches():
	case errors.Is(d.Err, kafka.ErrChecksum):
		return fmt.Sprintf("CRC mismatch in the batch of offset %d", d.Offset)
	case errors.Is(d.Err, kafka.ErrRange):
		return fmt.Sprintf("offset %d does not belong between this segment's name and the next", d.Offset)
	case errors.Is(d.Err, kafka.ErrOffset) && d.PreviousPosition >= 0:
		return fmt.Sprintf("offset %d does not rise above %d, of the batch at byte %d", d.Offset, d.PreviousOffset, d.PreviousPosition)
	case errors.Is(d.Err, kafka.ErrOffset) && d.Offset < 0:
		return fmt.Sprintf("impossible offset %d", d.Offset)
	case errors.Is(d.Err, kafka.ErrOffset):
		return fmt.Sprintf("offset %d does not fit the batches around it", d.Offset)
	case errors.Is(d.Err, kafka.ErrPartial):
		return fmt.Sprintf("partial batch of %d bytes (a torn write or a damaged length)", r.Tail)
	case errors.Is(d.Err, kafka.ErrZeroTail):
		return fmt.Sprintf("zero tail of %d bytes, which only a partition's last segment may have", r.Tail)
	case errors.Is(d.Err, kafka.ErrRecoveryPoint):
		return fmt.Sprintf("the log ends here, but the broker had synced it up to offset %d", d.Lost.End-1)
	case errors.Is(d.Err, kafka.ErrMagic), errors.Is(d.Err, kafka.ErrLength):
		return fmt.Sprintf("damaged header (%v)", d.Err)
	}
	return d.Err.Error()
}

// describeLoss says what a stretch of a segment has cost.
func describeLoss(r *kafka.FileReport, d kafka.Damage) string {
	lost := "lost " + plural(d.Length, "byte", "bytes")
	switch {
	case d.Lost.Start < 0 && d.Lost.End < 0:
		return lost
	case d.Lost.Start < 0:
		return fmt.Sprintf("%s and any offsets below %d", lost, d.Lost.End)
	case d.Lost.End < 0:
		return fmt.Sprintf("%s and any offsets from %d on", lost, d.Lost.Start)
	case d.Lost.Len() == 0:
		return lost + ", but no offset"
	case endsTheLog(r, d): // it is known only up to the recovery point
		return lost + " and at least " + describeOffsets(d.Lost)
	}
	return lost + " and " + describeOffsets(d.Lost)
}

// endsTheLog reports whether no good batch follows a stretch in the whole partition.
func endsTheLog(r *kafka.FileReport, d kafka.Damage) bool { return d.NextGoodOffset < 0 && !r.Closed }

func describeOffsets(r kafka.Range) string {
	if r.Len() == 1 {
		return fmt.Sprintf("1 offset (%d)", r.Start)
	}
	return fmt.Sprintf("%d offsets (%d to %d)", r.Len(), r.Start, r.End-1)
}

// kafkaTotals is the last line of the report on a folder.
type kafkaTotals struct {
	files, failed, gaps, salvaged     int64
	batches, records                  int64
	stretches, lostBytes, lostOffsets int64
	unbounded                         bool // a stretch has lost an unknown number of offsets
}

func (t *kafkaTotals) add(r *kafka.FileReport) {
	if r.Failed() {
		t.failed++
	}
	if !errors.Is(r.Err, kafka.ErrNoFiles) {
		t.files++
	}
	if r.Kind != kafka.Segment {
		return
	}
	t.batches += r.Batches
	t.records += r.Records
	t.stretches += r.Stretches
	t.lostBytes += r.LostBytes
	t.lostOffsets += r.LostOffsets
	if gapIsNoted(r) {
		t.gaps++
	}
	for _, d := range r.Damage {
		if d.Lost.Start < 0 || d.Lost.End < 0 || endsTheLog(r, d) {
			t.unbounded = true
		}
	}
}

func (t *kafkaTotals) String() string {
	line := fmt.Sprintf("total: %s, %s", verdictOf(t.failed == 0), plural(t.files, "file", "files"))
	if t.failed > 0 {
		line += fmt.Sprintf(" (%d failed)", t.failed)
	}
	line += ", " + describeCounts(t.batches, t.records)
	if t.stretches > 0 {
		atLeast := ""
		if t.unbounded {
			atLeast = "at least "
		}
		line += fmt.Sprintf("; lost %s and %s%s in %s", plural(t.lostBytes, "byte", "bytes"),
			atLeast, plural(t.lostOffsets, "offset", "offsets"), plural(t.stretches, "stretch", "stretches"))
	}
	if t.gaps > 0 {
		line += "; " + plural(t.gaps, "gap", "gaps") + " noted"
	}
	if t.salvaged > 0 {
		line += "; " + plural(t.salvaged, "segment", "segments") + " salvaged"
	}
	return line
}
