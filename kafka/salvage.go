package kafka

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
)

// An origin is all that is needed to find a segment again, and to judge it as it was.
type origin struct {
	folder *folder
	fileState
	segment       segment // without its bytes
	abortsUnknown bool    // it is damaged, and so is its transaction index
}

// CanSalvage returns why [Options.Salvage] refuses the file that r reports on, or nil.
func (r *FileReport) CanSalvage() error {
	switch {
	case r.origin == nil:
		return errors.New("only a segment that has been checked can be salvaged")
	case r.origin.segment.place.metadataLog:
		return errors.New("KRaft's metadata with a part missing is wrong metadata; fetch the log from the quorum instead")
	case r.origin.isStream:
		return errors.New("a pipe cannot be read again to salvage it")
	case r.Batches == r.BadBatches && !parseName(path.Base(r.origin.path)).loaded:
		return errors.New("it has neither a good batch nor a segment's name, so it may not be Kafka's")
	case r.origin.abortsUnknown:
		return errors.New("its .txnindex fails too, so a copy might commit an aborted transaction; " +
			"use a replica, or move the .txnindex away to take that risk")
	}
	return nil
}

// Salvage writes the good batches of the segment that r reports on to dst, in
// order and unchanged, and nothing else. It guesses nothing: a batch with a damaged
// length or offset is left out, even if its records are intact. The result is a
// segment for the same name, with gaps in its offsets as after compaction. The old
// indexes do not fit it. Salvage returns the report on what it has written.
//
// It also leaves out the batches of each aborted transaction whose marker is lost, in
// this segment or in a later one, so that nothing can commit them. So salvage the
// segments in [FileReport.AlsoSalvage] too, before any file is replaced.
//
// It reads the segment again, and verifies the very bytes that it writes. The error
// is [ErrChanged] if the file is no longer as it was checked. After any error,
// discard what was written.
func (o Options) Salvage(ctx context.Context, dst io.Writer, r *FileReport) (Report, error) {
	if err := r.CanSalvage(); err != nil {
		return noVerdict(), err
	}
	written, err := newChecker(ctx, o).salvage(dst, r)
	if err != nil {
		return noVerdict(), err
	}
	return written, nil
}

func (c checker) salvage(dst io.Writer, r *FileReport) (Report, error) {
	from := r.origin
	a := c.newAttempt(from.folder).aside()
	later, err := a.laterLostAborts(&from.segment.place)
	if err != nil {
		return Report{}, err
	}
	stretches, err := a.allStretches(r)
	if err != nil {
		return Report{}, err
	}

	f, err := open(c.ctx, from.folder.fsys, from.path)
	if err != nil {
		return Report{}, err
	}
	defer f.Close()
	newSource, done := f.asSegment(segment{Options: c.Options}).sources()
	defer done()
	to := copier{
		window:  newWindow(newSource(), windowSize),
		aborted: newAbortSet(slices.Concat(r.LostAborts, later)),
		out:     bufio.NewWriterSize(dst, windowSize),
		written: emptyReport(),
	}
	defer to.release()
	if err := to.copyAround(stretches, &r.Report); err != nil {
		return Report{}, f.explain(err)
	}

	now, err := fs.Stat(from.folder.fsys, from.path)
	if err != nil {
		return Report{}, err
	}
	if !from.is(now) {
		return Report{}, ErrChanged
	}
	return to.written, to.out.Flush()
}

// allStretches returns those of a segment. If r lists only some, that takes another check.
func (a *attempt) allStretches(r *FileReport) ([]Damage, error) {
	if r.Stretches == int64(len(r.Damage)) {
		return r.Damage, nil
	}
	s := r.origin.segment
	s.Options = Options{Workers: a.Workers, AllDamage: true}
	again := a.checkAgain(path.Base(r.origin.path), s, unknownSize)
	return again.report.Damage, again.err
}

// A copier copies the good batches of a segment.
type copier struct {
	window
	aborted abortSet // to be left out
	out     *bufio.Writer

	batches int64 // that it has read
	written Report
}

// copyAround copies all but the stretches, and requires that to be what r says.
func (c *copier) copyAround(stretches []Damage, r *Report) error {
	var position int64
	first := r.FirstOffset
	for _, d := range stretches {
		if err := c.copyBetween(position, d.Position, first, d.LastGoodOffset); err != nil {
			return err
		}
		position = d.Position + d.Length
		first = d.NextGoodOffset
	}
	if err := c.copyBetween(position, r.EndPosition, first, r.LastOffset); err != nil {
		return err
	}
	if c.batches != r.Batches-r.BadBatches {
		return ErrChanged
	}
	return nil
}

// copyBetween copies any batches between two positions. Their offsets must rise from first to last.
func (c *copier) copyBetween(start, end, first, last int64) error {
	if start >= end {
		return nil
	}
	var h header
	previous := first - 1
	for position := start; position < end; position = h.end() {
		c.forgetBefore(position)
		p := c.from(position, headerSize)
		if h.parse(p, position) != nil || h.end() > end {
			return cmp.Or(c.err, ErrChanged)
		}
		startsWrong := position == start && h.Offset != first
		if startsWrong || h.Offset <= previous {
			return ErrChanged
		}
		previous = h.LastOffset
		c.batches++
		if c.aborted.contains(&h, p) {
			continue
		}
		if err := c.copyBatch(&h); err != nil {
			return err
		}
	}
	if previous != last {
		return ErrChanged
	}
	return nil
}

// copyBatch writes the batch whose header has just been read, and verifies what it writes.
func (c *copier) copyBatch(h *header) error {
	kind, coveredFrom := h.covered()
	var crc uint32
	for position := h.Position; position < h.end(); {
		p := c.from(position, 1)
		if len(p) == 0 {
			return cmp.Or(c.err, ErrChanged)
		}
		p = p[:min(int64(len(p)), h.end()-position)]
		uncovered := max(coveredFrom-position, 0) // all in the first p, which holds the header
		crc = kind.update(crc, p[uncovered:])
		if _, err := c.out.Write(p); err != nil {
			return err
		}
		position += int64(len(p))
	}
	if crc != h.crc {
		return ErrChanged
	}

	w := &c.written
	if w.Batches == 0 {
		w.FirstOffset = h.Offset
	}
	w.LastOffset = h.LastOffset
	w.Batches++
	w.Records += h.Records
	w.EndPosition += h.Size
	return nil
}
