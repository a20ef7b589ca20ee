package merge

import (
	"cmp"
	"context"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/prefetch"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/derived"
	"github.com/crc32c/crc32c/run/internal/eliasfano"
)

// An Output is where a merge's records go. Its sizes are those of [Merger.Planned].
type Output struct {
	Keys, Values *envelope.Reservation
	Derived      *derived.Builder
}

// A writer fills a range of the output, a tile at a time. It refuses whatever does not fit
// that range, as the rest is other workers'.
type writer struct {
	ctx     context.Context
	sinks   [2]sink
	derived *derived.Builder

	next, end  int64 // the ordinals in the output that are left
	tombstones int64 // how many of those are tombstones

	ends []int64 // in the output, of the items just written
}

// open starts on the range that follows the records of start, up to those of end.
func (w *writer) open(ctx context.Context, out Output, start, end derived.Summary) {
	w.ctx = ctx
	w.sinks[keys].open(out.Keys, start.Keys.Size, end.Keys.Size)
	w.sinks[values].open(out.Values, start.Values.Size, end.Values.Size)
	w.derived = out.Derived
	w.next, w.end = start.Keys.Count, end.Keys.Count
	w.tombstones = end.Tombstones - start.Tombstones
}

// close ends the range, which must be full.
func (w *writer) close() error {
	if w.next != w.end || w.tombstones != 0 {
		return ErrInconsistent
	}
	return cmp.Or(w.sinks[keys].close(), w.sinks[values].close())
}

// release lets go of the output.
func (w *writer) release() {
	w.ctx = nil
	w.derived = nil
	w.sinks[keys].release()
	w.sinks[values].release()
}

// position returns where the next key and the next value go.
func (w *writer) position() offsets {
	return offsets{keys: w.sinks[keys].position(), values: w.sinks[values].position()}
}

// write writes the given slots of a tile. Its keys must be loaded, and so must its kinds if
// one of those slots is a tombstone.
func (w *writer) write(t *tile, order []uint16) error {
	if len(order) == 0 {
		return nil
	}
	if int64(len(order)) > w.end-w.next {
		return ErrInconsistent
	}
	w.derived.PutKeys(w.next, len(order), func(k int) []byte { return t.items.Item(int(order[k])) })
	if err := w.writeLoaded(t, keys, order); err != nil {
		return err
	}
	if err := w.writeValues(t, order); err != nil {
		return err
	}
	if err := w.writeTombstones(t, order); err != nil {
		return err
	}
	w.next += int64(len(order))
	return nil
}

// load loads the size bytes of column c, after loadBounds. If nothing moves, they go straight
// to where writeLoaded needs them.
func (w *writer) load(t *tile, c int, order []uint16, size int64) error {
	if t.isWhole(order) {
		return t.loadItems(c, w.sinks[c].reserve(int(size)))
	}
	return t.loadItems(c, t.scratch(size))
}

// writeLoaded writes the items of column c, which the tile has loaded.
func (w *writer) writeLoaded(t *tile, c int, order []uint16) error {
	sink := &w.sinks[c]
	base := sink.position()
	output := t.items.Data
	if !t.isWhole(order) {
		output = w.gatherAll(sink.reserve(len(output)+slack), t, order, base)
	}
	if err := sink.write(output); err != nil {
		return err
	}
	if t.isWhole(order) || t.items.Width != column.Varied {
		w.findAndPutEnds(t, c, order, base)
	} else if directory := w.directory(c); directory != nil {
		directory.Put(w.next+1, w.ends) // which gather has found in passing
	}
	return nil
}

// gatherAll is gather in steps, between which it prefetches both input and output.
func (w *writer) gatherAll(dst []byte, t *tile, order []uint16, base int64) []byte {
	n := 0
	w.ends = resize(w.ends, len(order))
	step := t.slotsPerBurst()
	for k := 0; k < len(order); k += step {
		t.prefetcher.step()
		prefetch.Slice(dst[min(n+burst, len(dst)):min(n+2*burst, len(dst))])
		some := order[k:min(k+step, len(order))]
		n += gather(dst[n:], &t.items, some, w.ends[k:], base+int64(n))
	}
	return dst[:n]
}

// directory returns the builder of column c's directory, or nil if it has none.
func (w *writer) directory(c int) *eliasfano.Builder {
	if c == keys {
		return w.derived.Keys
	}
	return w.derived.Values
}

// findAndPutEnds adds to the directory of column c the items just written from base on.
func (w *writer) findAndPutEnds(t *tile, c int, order []uint16, base int64) {
	directory := w.directory(c)
	if directory == nil {
		return
	}
	ends := resize(w.ends, len(order))
	bounds := t.items.Bounds
	switch width := int64(t.items.Width); {
	case width != column.Varied:
		for k := range ends {
			ends[k] = base + int64(k+1)*width
		}
	case t.isWhole(order):
		for k, bound := range bounds[1:][:len(ends)] {
			ends[k] = base + bound
		}
	default:
		for k, slot := range order {
			base += bounds[int(slot)+1] - bounds[slot]
			ends[k] = base
		}
	}
	directory.Put(w.next+1, ends)
	w.ends = ends
}

const (
	// A stretch is items in the output that lie side by side in one input. From this length
	// on average, copying each by itself is cheaper than loading and gathering them.
	longStretch = 8 << 10

	// mostLoaded bounds a worker's memory, whatever the lengths of the values.
	mostLoaded = 2 * mostTile * valueBytes
)

// writeValues leaves the bounds of the values loaded.
func (w *writer) writeValues(t *tile, order []uint16) error {
	size, err := t.loadBounds(values)
	if err != nil {
		return err
	}
	stretchesPay := !t.isWhole(order) && hasLongStretches(order, size)
	if stretchesPay || size > mostLoaded {
		return w.copyStretches(t, order)
	}
	if err := w.load(t, values, order, size); err != nil {
		return err
	}
	return w.writeLoaded(t, values, order)
}

// hasLongStretches reports whether items of size bytes in all are best copied in stretches.
func hasLongStretches(order []uint16, size int64) bool {
	allowed := size / longStretch
	for k := 1; k < len(order) && allowed > 0; k++ {
		if order[k] != order[k-1]+1 {
			allowed--
		}
	}
	return allowed > 0
}

// copyStretches writes values straight from their inputs, and takes those that lie side
// by side there together. Its memory does not depend on their lengths.
func (w *writer) copyStretches(t *tile, order []uint16) error {
	t.loadOwners()
	base := w.sinks[values].position()
	for rest := order; len(rest) > 0; {
		slot := int(rest[0])
		owner := t.owners[slot]
		p := &t.portions[owner]
		n := 1
		for n < len(rest) && int(rest[n]) == slot+n && slot+n < p.end() {
			n++
		}
		rest = rest[n:]

		window := &t.readers[p.input].columns[values].Window
		shift := t.starts[owner] - t.offset(int(p.slot))
		if err := w.copyStretch(window, t.offset(slot)+shift, t.offset(slot+n)+shift); err != nil {
			return err
		}
	}
	w.findAndPutEnds(t, values, order, base)
	return nil
}

// copyStretch writes the bytes of an input's values from off up to end.
func (w *writer) copyStretch(window *column.Window, off, end int64) error {
	sink := &w.sinks[values]
	for off < end {
		n := min(end-off, flushSize-off%envelope.BlockSize)
		if n < end-off && w.ctx.Err() != nil {
			return w.ctx.Err()
		}
		dst := sink.reserve(int(n))
		following := dst[len(dst):cap(dst)]
		prefetch.Slice(following[:min(len(following), len(dst), 2*burst)])
		if err := window.Read(dst, off); err != nil {
			return err
		}
		off += n
		window.Prefetch(2*burst, off+2*envelope.BlockSize)
		if err := sink.write(dst); err != nil {
			return err
		}
	}
	return nil
}

// writeTombstones also checks that none has a value. The bounds of the values are loaded.
func (w *writer) writeTombstones(t *tile, order []uint16) error {
	if !t.hasSpecial {
		return nil
	}
	for k, slot := range order {
		if t.kinds[slot] != tombstone {
			continue
		}
		hasValue := t.offset(int(slot)+1) > t.offset(int(slot))
		if hasValue || w.tombstones == 0 {
			return ErrInconsistent
		}
		w.derived.PutTombstone(w.next + int64(k))
		w.tombstones--
	}
	return nil
}
