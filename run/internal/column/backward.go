package column

import (
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/internal/readat"
)

// holds reports whether the window has the bytes from off to end.
func (w *Window) holds(off, end int64) bool { return w.start <= off && end <= w.end() }

// unit returns the power of two that the next read is rounded out to. A short read is
// rounded as little as may be, so that it takes about what was prefetched for it.
func (w *Window) unit() int64 {
	if w.step >= envelope.BlockSize {
		return envelope.BlockSize
	}
	return int64(w.readAhead.Least)
}

// peekBackward is [Window.Peek] for reads that mostly move backward, so it reads ahead
// towards the start of the section.
func (w *Window) peekBackward(off int64, n int) ([]byte, error) {
	if end := off + int64(n); n > 0 && !w.holds(off, end) {
		if err := w.fillBackward(off, end); err != nil {
			return nil, err
		}
	}
	return w.Peek(off, n)
}

// fillBackward makes the window hold the bytes from off to end, and keeps those that it has.
func (w *Window) fillBackward(off, end int64) error {
	var kept []byte
	var readEnd int64
	if len(w.held) > 0 && w.holds(end, end) {
		kept = w.held[:end-w.start]
		readEnd = w.start
		w.step = min(2*w.step, w.readAhead.Most)
	} else {
		w.step = w.readAhead.Least
		readEnd = min((end+w.unit()-1)&^(w.unit()-1), w.section.Size)
	}
	start := max(min(off, readEnd-int64(w.step)), 0) &^ (w.unit() - 1)

	missing := int(readEnd - start)
	size := missing + len(kept)
	if w.buffer == nil || cap(w.buffer.Bytes) < size {
		defer w.buffer.Return() // once kept has been copied out of it
		w.buffer = parallel.Borrow(size)
	}
	w.held = nil
	held := w.buffer.Bytes[:size]
	copy(held[missing:], kept)
	if _, err := readat.Full(w.section.Reader, held[:missing], start); err != nil {
		return err
	}
	w.held, w.start = held, start
	return nil
}
