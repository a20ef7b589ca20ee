package envelope

import (
	"bytes"
	"context"
	"io"

	"github.com/crc32c/crc32c/envelope/internal/mapping"
	"github.com/crc32c/crc32c/internal/parallel"
)

// Verify checks every byte of the envelope afresh, its size, and its identity if it
// has one. Of several damaged blocks it reports the first. It sums and hashes on all
// cores, but on Windows their reads of a file take turns.
func (r *Reader) Verify(ctx context.Context) error { return r.VerifyWith(ctx, PassOptions{}) }

// VerifyWith is [Reader.Verify] with options.
func (r *Reader) VerifyWith(ctx context.Context, opts PassOptions) error {
	return r.NewPass(ctx, opts).Finish()
}

// Extract is [Reader.Verify] that also writes the sections to w, one after another.
// It writes no block before checking its CRC. The identity is checked over what was
// written, so at the end: if w cannot take bytes back, call Verify first.
func (r *Reader) Extract(ctx context.Context, w io.Writer) error {
	return r.ExtractWith(ctx, w, PassOptions{})
}

// ExtractWith is [Reader.Extract] with options.
func (r *Reader) ExtractWith(ctx context.Context, w io.Writer, opts PassOptions) error {
	return r.NewPass(ctx, opts).finish(w)
}

// Finish checks the blocks that no read has covered, all the bytes outside the
// sections, the size, and then the identity. Call it once every read has returned.
func (p *Pass) Finish() error { return p.finish(nil) }

// finish is Finish that also writes the blocks to out, unless that is nil.
func (p *Pass) finish(out io.Writer) error {
	r := p.reader
	computed, err := (&scan{Pass: p, out: out}).run()
	if err == nil {
		err = r.recheckEnds()
	}
	if err != nil {
		return err
	}
	if p.ledger != nil && computed != r.Identity() {
		return wrongIdentity(r.Name(), computed, r.Identity())
	}
	p.advance(r.Size() - p.checked.Load())
	return nil
}

func wrongIdentity(path string, computed, stored Identity) *DamageError {
	return damaged(path, 0, 0, "its CRCs hold, but its content has the identity %v, not the stored %v", computed, stored)
}

// recheckEnds checks that the header, the tail and the size are still what was opened.
func (r *Reader) recheckEnds() error {
	source, t := r.source, r.trailer
	buf := parallel.Borrow(max(min(len(t.tail), mapping.RequestSize), alignment))
	defer buf.Return()
	if err := source.Fill(buf.Bytes[:alignment], 0); err != nil {
		return err
	}
	if damage := headerDamage(r.Name(), buf.Bytes[:alignment]); damage != nil {
		return damage
	}
	for done := 0; done < len(t.tail); done += len(buf.Bytes) {
		now := buf.Bytes[:min(len(buf.Bytes), len(t.tail)-done)]
		if err := source.Fill(now, t.tailStart+int64(done)); err != nil {
			return err
		}
		if !bytes.HasPrefix(t.tail[done:], now) {
			return damaged(r.Name(), t.tailStart, int64(len(t.tail)), "its trailer has changed since it was opened")
		}
	}
	switch size, err := source.SizeNow(); {
	case err != nil:
		return err
	case size < r.Size():
		return source.Error("read", ErrFault)
	case size > r.Size():
		return addedTo(r.Name(), r.Size(), size)
	}
	return nil
}
