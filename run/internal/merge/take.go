package merge

import "bytes"

const (
	// A tile has room for portionRecords from each input, within these limits. Its slots
	// fit in 16 bits.
	portionRecords      = 256
	leastTile, mostTile = 4096, 32768

	// A portion is cut short if its keys are longer than this on average, or its values.
	// That keeps a tile in the core's second-level cache.
	keyBytes   = 128
	valueBytes = 32
)

// eachTile takes one tile after another from a partition, whose inputs the worker has opened.
// It calls visit with the tile's keys loaded, and with the slots that stay in key order.
func (m *Merger) eachTile(w *worker, p *partition, visit func(order []uint16) error) error {
	for j := range w.readers {
		r := &w.readers[j]
		r.next, r.end = p.start[j], p.end[j]
	}
	for m.ctx.Err() == nil {
		more, err := w.lookAhead()
		if !more {
			return err
		}
		w.takeTile()
		if err := w.loadKinds(); err != nil {
			return err
		}
		order, tileKeys, err := w.orderTile(m.options.Unique)
		if err != nil {
			return err
		}
		if err := p.keys.extend(tileKeys); err != nil {
			return err
		}
		w.markErased(order)
		if err := visit(w.dropSpecial(order, m.options.DropTombstones)); err != nil {
			return err
		}
	}
	return m.ctx.Err()
}

// lookAhead loads the keys that each input may give to the next tile, and reports
// whether there are any. Half of the tile is shared equally, and half by the records
// that each input has left.
func (w *worker) lookAhead() (more bool, err error) {
	var left, active int64
	for j := range w.readers {
		r := &w.readers[j]
		r.ahead.Len = 0
		r.next = r.Cancelled.skip(r.next, r.end)
		if r.next < r.end {
			left += r.end - r.next
			active++
		}
	}
	half := min(max(portionRecords*active, leastTile), mostTile) / 2
	for j := range w.readers {
		r := &w.readers[j]
		if r.next == r.end {
			continue
		}
		share := half/active + half*(r.end-r.next)/left
		meanValue := r.Values.Size/r.Values.Count + 1
		n := min(share, r.end-r.next, share*valueBytes/meanValue+1)
		if err := r.columns[keys].Load(&r.ahead, r.next, int(n), int(share)*keyBytes); err != nil {
			return false, err
		}
	}
	return active > 0, nil
}

// takeTile makes the worker's tile from the keys ahead. An input with more keys than those
// might have any key after its last one ahead, so the tile ends at the lowest such last key.
func (w *worker) takeTile() {
	var limiting *reader
	var limit []byte
	for j := range w.readers {
		r := &w.readers[j]
		if r.next+int64(r.ahead.Len) == r.end {
			continue
		}
		last := r.ahead.Item(r.ahead.Len - 1)
		if limiting == nil || bytes.Compare(last, limit) < 0 {
			limiting, limit = r, last
		}
	}

	w.taken = w.taken[:0]
	slot := 0
	for j := len(w.readers) - 1; j >= 0; j-- {
		r := &w.readers[j]
		n := r.ahead.Len
		if limiting != nil && r != limiting {
			n = r.ahead.Rank(limit, true)
		}
		if n > 0 {
			w.taken = append(w.taken, portion{first: r.next, count: uint16(n), slot: uint16(slot), input: uint8(j)})
			r.next += int64(n)
			slot += n
		}
	}
	w.begin(w.taken)
}

// orderTile loads the keys of the worker's tile, and returns its slots in their order. Of
// equal keys it has only the newest. The keys in the range are valid until the next load.
func (w *worker) orderTile(unique bool) ([]uint16, keyRange, error) {
	size, err := w.loadBounds(keys)
	if err != nil {
		return nil, keyRange{}, err
	}
	p := &w.portions[0]
	r := &w.readers[p.input]
	needsSorter := len(w.portions) > 1 || r.Cancelled.hasAny(p.first, w.slots)
	if !needsSorter && !w.hasSpecial {
		w.items.Data = r.ahead.Data[:size] // nothing will be gathered, so they need no slack
		w.prefetcher.add(&r.columns[keys].Window, p.ends[keys]+size)
	} else if err := w.loadItems(keys, w.scratch(size)); err != nil {
		return nil, keyRange{}, err
	}

	if needsSorter {
		return w.sorter.order(&w.tile, unique)
	}
	if !w.keysRise() {
		return nil, keyRange{}, ErrInconsistent
	}
	return firstSlots(w.slots), keyRange{true, w.items.Item(0), w.items.Item(w.slots - 1)}, nil
}

// keysRise reports whether the keys that are loaded are in order as they lie.
func (t *tile) keysRise() bool {
	step := t.slotsPerBurst() / 2 // to prefetch both the next keys and the next values
	for k := 0; k < t.slots; k += step + 1 {
		t.prefetcher.step()
		some := t.items.Slice(k, min(k+step+2, t.slots))
		if some.Disorder() > 0 {
			return false
		}
	}
	return true
}
