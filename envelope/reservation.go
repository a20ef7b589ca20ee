package envelope

import "fmt"

// A Reservation is a section of known length. Any number of goroutines may fill it
// at once, at any offsets, as long as each byte is written exactly once.
type Reservation draft

// WriteAt writes p at off in the section, and does all the checksumming and hashing
// that this allows on the calling goroutine. Whole blocks are fastest.
func (r *Reservation) WriteAt(p []byte, off int64) (int, error) {
	if err := r.write(p, off, false); err != nil {
		return 0, err
	}
	return len(p), nil
}

// WritePrivate is WriteAt for memory that nothing can change during the call, as a
// mapped file could. It spares the copy that WriteAt makes before it sums and writes.
func (r *Reservation) WritePrivate(p []byte, off int64) error { return r.write(p, off, true) }

func (r *Reservation) write(p []byte, off int64, private bool) error {
	if off < 0 || int64(len(p)) > r.size-off {
		return r.writer.fail(fmt.Errorf("envelope: %d bytes at offset %d are outside section %d, of %d bytes",
			len(p), off, r.index, r.size))
	}
	if err := r.writer.err(); err != nil {
		return err
	}
	if file := r.writer.out.file; file != nil && r.size >= leastAllocated {
		r.allocated.Do(func() { file.Allocate(r.start, r.size) })
	}
	return (*draft)(r).put(p, off, private)
}

// leastAllocated is the shortest reservation that repays asking for its space on the disk.
const leastAllocated = 1 << 20

// Flush ends the section being streamed, if any, and gives back the Writer's buffers.
// It is for a caller that keeps many Writers waiting for Seal.
func (w *Writer) Flush() error {
	w.endStream()
	if err := w.err(); err != nil {
		return err
	}
	w.queue.flush()
	return nil
}

// Window returns the memory that the n bytes at off belong in. Bytes produced there
// and then passed to WriteAt are not copied, and must not be changed afterwards. The
// window is valid until the next call of one of the Writer's methods. It is nil if
// the envelope is a file, or if the range is not within the section.
func (r *Reservation) Window(off, n int64) []byte {
	isWithin := off >= 0 && n >= 0 && n <= r.size-off
	if !isWithin || r.writer.err() != nil {
		return nil
	}
	return r.writer.out.window(r.start+off, n)
}
