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

// An origin is all that is needed to judge a segment again as it was.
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
	case isStream(r.origin.info):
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
	c := copier{to: bufio.NewWriterSize(dst, windowSize), written: emptyReport()}
	if err := c.salvage(newChecker(ctx, o), r); err != nil {
		return noVerdict(), err
	}
	return c.written, nil
}

// A copier copies the chains of a segment that the judge keeps.
type copier struct {
	window
	aborted abortSet // to be left out
	to      *bufio.Writer
	written Report
}

func (c *copier) salvage(with checker, r *FileReport) error {
	from := r.origin
	later, err := with.newAttempt(from.folder).aside().laterLostAborts(&from.segment.place)
	if err != nil {
		return err
	}
	c.aborted = newAbortSet(slices.Concat(r.LostAborts, later))

	f, err := open(with.ctx, from.folder.fsys, from.path)
	if err != nil {
		return err
	}
	defer f.Close()
	s := f.asSegment(from.segment)
	s.Options = with.Options
	newSource, done := s.sources()
	defer done()
	bytes := newSource()
	bytes.forget = nil // the copier comes after the walker
	c.window = newWindow(bytes, windowSize)
	defer c.release()

	again := s.walk(bytes, c.copyChain)
	if again.err != nil {
		return f.explain(again.err)
	}
	now, err := fs.Stat(from.folder.fsys, from.path)
	if err != nil {
		return err
	}
	sameVerdict := again.report.Batches == r.Batches && again.report.BadBatches == r.BadBatches && again.report.LostBytes == r.LostBytes
	if !from.is(now) || !sameVerdict {
		return ErrChanged
	}
	return c.to.Flush()
}

// copyChain writes the batches of a chain, and requires them to be that chain again.
func (c *copier) copyChain(chain *extent) error {
	var h header
	offset := chain.first
	for position := chain.start; position < chain.end; position = h.end() {
		p := c.from(position, headerSize)
		if h.parse(p, position) != nil || h.Offset != offset || h.end() > chain.end {
			return cmp.Or(c.err, ErrChanged)
		}
		offset = h.LastOffset + 1
		if c.aborted.contains(&h, p) {
			continue
		}
		if err := c.copyBatch(&h); err != nil {
			return err
		}
	}
	if offset != chain.last+1 {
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
		if _, err := c.to.Write(p); err != nil {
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
