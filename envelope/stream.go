package envelope

import (
	"cmp"
	"context"
	"io"

	"github.com/crc32c/crc32c/internal/parallel"
)

// A stream is the state of the section that Write appends to. Small writes gather
// until they make a tile, which a goroutine of its own then puts.
type stream struct {
	section  *draft
	gathered int64            // bytes that are still to be put, which are the last of the section
	tile     *parallel.Buffer // where they are, unless the output is memory
	putting  parallel.Group
	slots    chan struct{} // holds a token for each tile that is being put
}

// A Write of leastShare bytes for each of two cores or more is shared out at once.
// Shares of mostShare bytes copy a third faster than single tiles do, on Zen 5.
const (
	leastShare = 2 * tileSize
	mostShare  = 8 * tileSize
)

// BeginSection adds a section for [Writer.Write] to append to. Write adds one itself
// at the start and after Reserve, so this is needed only between streamed sections.
func (w *Writer) BeginSection() {
	if drafts, err := w.addSections(0); err == nil { // or else the next Write or Seal returns it
		w.stream.section = drafts[0]
	}
}

// Write appends p to the section being streamed, using all cores. It buffers, so
// small writes are cheap, and an error may come from a later call.
func (w *Writer) Write(p []byte) (n int, err error) {
	if err := w.beginStream(); err != nil {
		return 0, err
	}
	if w.goesThrough(len(p)) {
		if err := w.writeThrough(p); err != nil {
			return 0, err
		}
		return len(p), nil
	}
	for n < len(p) && err == nil {
		copied := copy(w.space(), p[n:])
		n += copied
		err = w.advance(copied)
	}
	return n, err
}

// goesThrough reports whether a Write of n bytes is best put at once, which copies and
// sums in one pass. Gathering is for small writes, and to keep other cores hashing: but
// a section's first Write is often its only one.
func (w *Writer) goesThrough(n int) bool {
	if n >= 2*leastShare {
		return true
	}
	feedsHashers := w.hashing && w.stream.section.size > 0
	return n >= 2*BlockSize && w.out.file == nil && !feedsHashers
}

// ReadFrom is like Write for all that r holds, but reads straight into the Writer's
// buffers. An error from r fails the Writer, so that half an input is never sealed.
func (w *Writer) ReadFrom(r io.Reader) (total int64, err error) {
	if err := w.beginStream(); err != nil {
		return 0, err
	}
	for {
		n, errRead := r.Read(w.space())
		total += int64(n)
		if err := w.advance(n); err != nil {
			return total, w.fail(err)
		}
		if errRead == io.EOF {
			return total, nil
		}
		if errRead != nil {
			return total, w.fail(errRead)
		}
	}
}

func (w *Writer) beginStream() error {
	if w.stream.section == nil {
		w.BeginSection()
	}
	return w.err()
}

// space returns where the next bytes go. It is not empty, and ends no later than the
// section's next multiple of the tile size, so that tiles hold whole blocks.
func (w *Writer) space() []byte {
	s := &w.stream
	n := tileSize - s.section.size%tileSize
	if w.out.file == nil {
		free := w.out.memory[s.section.end():]
		return free[:min(n, int64(len(free)))]
	}
	if s.tile == nil {
		s.tile = parallel.Borrow(tileSize)
	}
	return s.tile.Bytes[s.gathered:][:n]
}

// advance adds to the section the n bytes that were put in space.
func (w *Writer) advance(n int) error {
	s := &w.stream
	if err := w.extend(s.section, int64(n)); err != nil {
		return err
	}
	s.gathered += int64(n)
	if n == 0 || s.section.size%tileSize != 0 {
		return nil
	}
	put := w.takeGathered()
	onlySums := w.out.file == nil && !w.hashing // which costs less than moving the bytes to another core
	if onlySums || parallel.Workers(w.workers) == 1 {
		return put()
	}
	if s.slots == nil {
		s.slots = make(chan struct{}, w.tilesInFlight())
	}
	s.slots <- struct{}{}
	s.putting.Go(func() error {
		defer func() { <-s.slots }()
		return put()
	})
	return w.err()
}

// tilesInFlight is by default enough to keep every core busy, within 16 MiB.
func (w *Writer) tilesInFlight() int {
	if w.workers > 0 {
		return w.workers
	}
	return min(2*parallel.Workers(0), 64)
}

// takeGathered empties the stream, and returns the job of putting what it had gathered.
func (w *Writer) takeGathered() (put func() error) {
	s := &w.stream
	section := s.section
	tile := s.tile
	off := s.section.size - s.gathered
	p := w.out.window(section.start+off, s.gathered)
	if tile != nil {
		p = tile.Bytes[:s.gathered]
	}
	s.tile, s.gathered = nil, 0
	return func() error {
		defer tile.Return()
		return section.put(p, off, true)
	}
}

// writeThrough appends p without gathering it.
func (w *Writer) writeThrough(p []byte) error {
	s := w.stream.section
	start := s.size
	putGathered := w.takeGathered()
	if err := cmp.Or(putGathered(), w.stream.putting.Wait(), w.extend(s, int64(len(p)))); err != nil {
		return err
	}
	workers := min(parallel.Workers(w.workers), len(p)/leastShare)
	if workers <= 1 {
		return s.put(p, start, false)
	}
	const sharesPerWorker = 8 // so that none waits long for the last
	wholeTiles := (len(p) / workers / sharesPerWorker) &^ (tileSize - 1)
	share := int64(min(max(wholeTiles, tileSize), mostShare))
	base := start - start%tileSize
	shares := int((s.size - base + share - 1) / share)
	return parallel.For(context.Background(), workers, shares, func(_, i int) error {
		from := max(base+int64(i)*share, start)
		to := min(base+int64(i+1)*share, s.size)
		return s.put(p[from-start:to-start], from, false)
	})
}

// endStream ends the section being streamed, if any.
func (w *Writer) endStream() {
	s := &w.stream
	if s.section == nil {
		return
	}
	put := w.takeGathered()
	_ = put() // the Writer has any error, here and from Wait
	_ = s.putting.Wait()
	s.section = nil
}
