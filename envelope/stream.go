package envelope

import (
	"cmp"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/crc32c/crc32c/internal/blocks"
)

// A stream is the state of the section that Write appends to. Small writes gather
// in a tile, and each full tile is put by a goroutine of its own.
type stream struct {
	section *section
	tile    *blocks.Tile
	held    int // bytes in tile, which are the last of the section
	busy    sync.WaitGroup
	slots   chan struct{} // bounds the tiles in flight
}

// largeWrite is the size from which a Write is shared out among the cores at once.
const largeWrite = 4 * blocks.TileSize

// BeginSection adds a section for [Writer.Write] to append to. Write adds one itself
// at the start and after Reserve, so this is needed only between streamed sections.
func (w *Writer) BeginSection() {
	w.stream.section, _ = w.addSection() // the next Write or Seal returns the error
}

// Write appends p to the section being streamed, using all cores. It buffers, so
// small writes are cheap, and an error may come from a later call.
func (w *Writer) Write(p []byte) (int, error) {
	if err := w.beginStream(); err != nil {
		return 0, err
	}
	total := len(p)
	if onlyCopy := w.out.file == nil && !w.hashing; total >= largeWrite || onlyCopy && total >= blocks.Size {
		if err := w.writeThrough(p); err != nil {
			return 0, err
		}
		return total, nil
	}
	for len(p) > 0 {
		n := copy(w.stream.space(), p)
		if err := w.advance(n); err != nil {
			return total - len(p), err
		}
		p = p[n:]
	}
	return total, nil
}

// ReadFrom is like Write for all that r holds, but reads straight into the Writer's
// buffers. An error from r fails the Writer, so that half an input is never sealed.
func (w *Writer) ReadFrom(r io.Reader) (total int64, err error) {
	for err = w.beginStream(); err == nil; {
		n, errRead := r.Read(w.stream.space())
		total += int64(n)
		if err = w.advance(n); errRead == io.EOF { //nolint:errorlint // a wrapped EOF is not a clean end
			break
		}
		err = w.fail(cmp.Or(err, errRead))
	}
	return total, err
}

func (w *Writer) beginStream() error {
	if w.stream.section == nil {
		w.BeginSection()
	}
	return w.err()
}

// space returns the free part of the tile. It ends where the section reaches a
// multiple of the tile size, so that tiles hold whole blocks.
func (s *stream) space() []byte {
	if s.tile == nil {
		s.tile = blocks.NewTile()
	}
	return s.tile[s.held:][:blocks.TileSize-s.section.size%blocks.TileSize]
}

// advance takes n bytes that were put in space into the section.
func (w *Writer) advance(n int) error {
	s := &w.stream
	if err := w.extend(s.section, int64(n)); err != nil {
		return err
	}
	if s.held += n; n == 0 || s.section.size%blocks.TileSize != 0 {
		return nil
	}
	if s.slots == nil {
		s.slots = make(chan struct{}, tilesInFlight())
	}
	s.slots <- struct{}{}
	section, tile, held, end := s.section, s.tile, s.held, s.section.size
	s.tile, s.held = nil, 0
	s.busy.Go(func() {
		_ = section.put(tile[:held], end-int64(held)) // recorded in the Writer
		tile.Free()
		<-s.slots
	})
	return w.err()
}

// writeThrough appends p without buffering it.
func (w *Writer) writeThrough(p []byte) error {
	w.stream.flush()
	s := w.stream.section
	start := s.size
	if err := w.extend(s, int64(len(p))); err != nil {
		return err
	}
	var next atomic.Int64
	next.Store(start - start%blocks.TileSize)
	work := func() {
		for {
			end := next.Add(blocks.TileSize)
			from, to := max(end-blocks.TileSize, start), min(end, s.size)
			if from >= to || s.put(p[from-start:to-start], from) != nil {
				return
			}
		}
	}
	for range min(runtime.GOMAXPROCS(0), 2*len(p)/largeWrite) - 1 {
		w.stream.busy.Go(work)
	}
	work()
	w.stream.busy.Wait()
	return w.err()
}

// flush puts what the tile holds.
func (s *stream) flush() {
	if s.held > 0 {
		_ = s.section.put(s.tile[:s.held], s.section.size-int64(s.held)) // recorded in the Writer
		s.held = 0
	}
}

// endStream ends the section being streamed, if any.
func (w *Writer) endStream() {
	s := &w.stream
	s.flush()
	s.busy.Wait()
	if s.tile != nil {
		s.tile.Free()
	}
	s.section, s.tile = nil, nil
}
