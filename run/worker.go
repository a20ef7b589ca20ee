package run

import (
	"context"
	"errors"
	"sort"
	"unsafe"
)

// errDisorder means that the merged keys do not rise. The cause is found afterwards.
var errDisorder = errors.New("merged keys do not rise")

// A worker is what one goroutine needs to merge a part, tile by tile. A tile is
// as many records as can be put in order from the two blocks in hand.
type worker struct {
	inputs       [2]cursor
	keys, values sink
	edges        edges
	branch       bool // the last tile's order was guessable

	order  order
	packed [2][blockKeys]Key   // the live keys of blocks that have gaps
	origin [slots]slot         // the slots that packed keys came from
	bounds [slots + 1]int64    // where each slot's value starts, and so where the one before ends
	ends   [len(order{})]int64 // where each of the tile's values ends in the output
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
		if err := errors.Join(ctx.Err(), a.refill(w), b.refill(w)); err != nil {
			return err
		}
		a.to, b.to = len(a.keys), len(b.keys)
		if a.from == a.to && b.from == b.to {
			return nil
		}
		if a.from < a.to && b.from < b.to {
			// The block that ends first ends the tile.
			ends, other := a, b
			if b.keys[b.to-1].Compare(a.keys[a.to-1]) < 0 {
				ends, other = b, a
			}
			last, waiting := numberOf(&ends.keys[ends.to-1]), other.keys[other.from:]
			other.to = other.from + sort.Search(len(waiting), func(k int) bool { return last.less(numberOf(&waiting[k])) })
		}
		if err := do(); err != nil {
			return err
		}
	}
}

// sort returns the slots of the tile's keys in order.
func (w *worker) sort() ([]slot, error) {
	a, b := &w.inputs[0], &w.inputs[1]
	if w.branch {
		orderByBranch(&w.order, a.keys[:a.to], b.keys[:b.to], uint(a.from), uint(b.from))
	} else if !orderByArithmetic(&w.order, a.keys[:a.to], b.keys[:b.to], a.from, b.from) {
		return nil, errDisorder
	}
	order := w.order[:a.to-a.from+b.to-b.from]
	if len(order) >= 128 {
		w.branch = guessable(order[len(order)/2:])
	}
	return order, nil
}

// keySources returns where each input's slots start.
func (w *worker) keySources() *pair {
	return &pair{unsafe.Pointer(unsafe.SliceData(w.inputs[0].keys)), unsafe.Pointer(unsafe.SliceData(w.inputs[1].keys))}
}
