package run

import (
	"cmp"
	"context"
	"errors"
	"sort"
)

// errDisorder means that the merged keys do not rise. The cause is found afterwards.
var errDisorder = errors.New("merged keys do not rise")

// A worker is what one goroutine needs to merge a part, tile by tile. A tile is
// as many records as can be put in order from the two blocks in hand.
type worker struct {
	inputs       [2]cursor
	keys, values sink
	edges        edges
	guessable    bool // the order of the last tile was

	packed [2]packing
	order  [tileKeys]slot   // the tile's records by rising key
	ends   [tileKeys]int64  // where each one's value ends in the output
	bounds [slots + 1]int64 // where each slot's value starts, and so where the one before ends
}

// edges are the first and last of some keys, if there were any.
type edges struct {
	first, last Key
	any         bool
}

// extend adds later keys, and reports whether they are later indeed.
func (e *edges) extend(first, last Key) bool {
	rises := !e.any || e.last.Compare(first) < 0
	if !e.any {
		e.first = first
	}
	e.last, e.any = last, true
	return rises
}

// start points the worker at the part between two cuts.
func (w *worker) start(runs [2]*Run, cancelled [2]bitmap, from, to cut) {
	for i := range w.inputs {
		w.inputs[i].reset(runs[i], slot(i*newerSlot), cancelled[i], from[i], to[i])
	}
	w.edges = edges{}
}

// forget drops the worker's hold on the inputs and the output.
func (w *worker) forget() {
	w.inputs = [2]cursor{}
	w.keys.section, w.keys.buf, w.values.section, w.values.buf = nil, nil, nil, nil
}

// eachTile calls do for each tile of the part.
func (w *worker) eachTile(ctx context.Context, do func() error) error {
	a, b := &w.inputs[0], &w.inputs[1]
	for {
		if err := cmp.Or(ctx.Err(), a.refill(w), b.refill(w)); err != nil {
			return err
		}
		switch {
		case a.waiting.len() == 0 && b.waiting.len() == 0:
			return nil
		case a.waiting.len() == 0 || b.waiting.len() == 0:
			a.take(a.waiting.len())
			b.take(b.waiting.len())
		default: // the block that ends first ends the tile
			ends, other := a, b
			if b.waiting.last().less(a.waiting.last()) {
				ends, other = b, a
			}
			last, keys := ends.waiting.last(), other.waiting.keys
			ends.take(ends.waiting.len())
			other.take(sort.Search(len(keys), func(k int) bool { return last.less(numberOf(&keys[k])) }))
		}
		if err := do(); err != nil {
			return err
		}
	}
}

// sort merges the tile's keys into room, which is long enough for them.
func (w *worker) sort(room []byte) (list, error) {
	a, b := w.inputs[0].tile, w.inputs[1].tile
	out := list{keysOf(room), w.order[:]}.slice(0, a.len()+b.len())
	if !mergeLists(out, a, b, w.guessable) {
		return list{}, errDisorder
	}
	if out.len() >= 128 {
		w.guessable = guessable(out.slots[out.len()/2:])
	}
	return out, nil
}
