package run

import "unsafe"

// mergeTile writes the records of the worker's tile.
func (m *merge) mergeTile(w *worker, p *part) error {
	first := w.keys.position() / KeySize
	ends, err := m.writeRecords(w)
	if err != nil || m.directory == nil {
		return err
	}
	m.directory.Put(first+1, ends)
	p.varied = p.varied || !even(ends, first, m.width)
	return nil
}

// writeRecords returns where each value ends, if the output may need a directory.
func (m *merge) writeRecords(w *worker) (ends []int64, err error) {
	for i := range w.inputs {
		if c, other := &w.inputs[i], &w.inputs[1-i]; other.from == other.to && !c.packed {
			return m.writeStretch(w, c)
		}
	}
	order, err := w.sort()
	if err != nil {
		return nil, err
	}
	keys := keysOf(w.keys.room(len(order) * KeySize))
	if err := w.writeKeys(keys, gatherKeys(keys, w.keySources(), order)); err != nil {
		return nil, err
	}
	return w.ends[:len(order)], m.writeValues(w, order)
}

func (w *worker) writeKeys(keys []Key, rising bool) error {
	if !rising || !w.edges.extend(keys[0], keys[len(keys)-1]) {
		return errDisorder
	}
	return w.keys.write(bytesOf(keys))
}

// writeStretch writes a tile of records that lie side by side in one input.
func (m *merge) writeStretch(w *worker, c *cursor) (ends []int64, err error) {
	keys := c.keys[c.from:c.to]
	if err := w.writeKeys(keys, rising(keys)); err != nil {
		return nil, err
	}
	start, end, err := m.span(w, c, c.from, c.to)
	if err != nil {
		return nil, err
	}
	if m.directory != nil {
		ends = w.ends[:len(keys)]
		shift(ends, w.bounds[int(c.side)+c.from+1:], w.values.position()-start)
	}
	return ends, m.copyValues(w, c, start, end)
}

// span returns where the values of slots [from, to) of a block start and end.
func (m *merge) span(w *worker, c *cursor, from, to int) (start, end int64, err error) {
	if m.directory == nil {
		return (c.first + int64(from)) * m.width, (c.first + int64(to)) * m.width, nil
	}
	bounds, err := c.bounds(w)
	return bounds[from], bounds[to], err
}

// copyValues writes a range of an input's values, of any length.
func (m *merge) copyValues(w *worker, c *cursor, start, end int64) error {
	for ; start < end; start += maxWrite {
		if end-start > maxWrite && m.ctx.Err() != nil {
			return m.ctx.Err()
		}
		p, err := c.valueScan.Peek(start, int(min(end-start, maxWrite)))
		if err != nil {
			return err
		}
		if err := w.values.write(p); err != nil {
			return err
		}
	}
	return nil
}

// writeValues writes the values of the slots in order, and sets w.ends if the
// output may need a directory.
func (m *merge) writeValues(w *worker, order []slot) error {
	if a, b := &w.inputs[0], &w.inputs[1]; a.packed || b.packed {
		for _, c := range []*cursor{a, b} {
			if !c.packed {
				orderRest(w.origin[int(c.side)+c.from:], int(c.side)+c.from, int(c.side)+c.to, 0, 0)
			}
		}
		unpack(order, &w.origin)
	}

	// Short values are verified all at once, and moved with no regard for their ends.
	var spans [2]struct{ start, end int64 }
	size, short := int64(shortValue), true
	for i := range w.inputs {
		c, span := &w.inputs[i], &spans[i]
		if c.from == c.to {
			continue
		}
		from, to := c.from, c.to
		if c.packed {
			from, to = int(w.origin[int(c.side)+from]-c.side), int(w.origin[int(c.side)+to-1]-c.side)+1
		}
		var err error
		if span.start, span.end, err = m.span(w, c, from, to); err != nil {
			return err
		}
		size += span.end - span.start
		short = short && span.end+shortValue <= int64(cap(c.run.values.data))
	}
	if !short || size > maxWrite {
		return m.writeLongValues(w, order)
	}
	var sources pair
	for i, span := range spans {
		c := &w.inputs[i]
		if _, err := c.valueScan.Peek(span.start, int(span.end-span.start)); err != nil {
			return err
		}
		sources[i] = unsafe.Pointer(unsafe.SliceData(c.run.values.data))
	}
	room := w.values.room(int(size))
	if m.directory == nil && m.width <= shortValue {
		for i := range sources {
			sources[i] = unsafe.Add(sources[i], w.inputs[i].first*w.inputs[i].run.width)
		}
		gatherFixed(room, &sources, m.width, order)
		return w.values.write(room[:int64(len(order))*m.width])
	}
	if err := w.loadBounds(); err != nil {
		return err
	}
	start := w.values.position()
	gatherShort(room, w.ends[:], start, &sources, &w.bounds, order)
	return w.values.write(room[:w.ends[len(order)-1]-start])
}

func (w *worker) loadBounds() error {
	for i := range w.inputs {
		if c := &w.inputs[i]; c.from < c.to {
			if _, err := c.bounds(w); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeLongValues takes the values one by one, so that each block is still in
// cache from its check, and blocks of cancelled values are not read.
func (m *merge) writeLongValues(w *worker, order []slot) error {
	if err := w.loadBounds(); err != nil {
		return err
	}
	for k, s := range order {
		if err := m.copyValues(w, &w.inputs[s/newerSlot%2], w.bounds[s%slots], w.bounds[s%slots+1]); err != nil {
			return err
		}
		w.ends[k] = w.values.position()
	}
	return nil
}
