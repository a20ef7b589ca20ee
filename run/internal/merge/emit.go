package merge

import (
	"math"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/derived"
)

// A task is tiles in a row, which one worker emits.
type task struct {
	tiles      []*plannedTile
	start, end derived.Summary // the output before the task, and up to its end
}

// emitPlanned writes the tiles of the plan.
func (m *Merger) emitPlanned(out Output) error {
	tasks := m.tasks()
	return m.each(len(tasks), func(w *worker, i int) error {
		t := &tasks[i]
		w.openFor(t)
		w.out.open(m.ctx, out, t.start, t.end)
		for _, planned := range t.tiles {
			if err := m.emitTile(w, planned); err != nil {
				return err
			}
		}
		return w.out.close()
	})
}

// weight estimates the work of emitting records, in bytes.
func weight(s derived.Summary) int64 { return 16*s.Keys.Count + s.Keys.Size + s.Values.Size }

// tasks shares out the tiles. Later tasks are smaller, so that the workers finish together.
func (m *Merger) tasks() []task {
	least := int64(flushSize)
	for j := range m.inputs { // a task reads a little past its ends in each column
		least += 4 * int64(max(m.inputs[j].RequestSize, envelope.BlockSize))
	}
	var tiles []*plannedTile
	for i := range m.partitions {
		p := &m.partitions[i]
		for k := range p.tiles {
			tiles = append(tiles, &p.tiles[k])
		}
	}

	var tasks []task
	var done derived.Summary
	for len(tiles) > 0 {
		start := done
		left := weight(m.Planned) - weight(start)
		share := max(left/int64(2*len(m.workers)), least)
		if len(m.workers) == 1 || left < 2*least {
			share = math.MaxInt64
		}
		n := 0
		for n < len(tiles) && weight(done)-weight(start) < share {
			done = done.Plus(tiles[n].size)
			n++
		}
		tasks = append(tasks, task{tiles[:n], start, done})
		tiles = tiles[n:]
	}
	return tasks
}

// openFor readies the worker's readers for a task.
func (w *worker) openFor(t *task) {
	var ends [MaxInputs]offsets
	for _, planned := range t.tiles {
		for i := range planned.portions {
			p := &planned.portions[i]
			ends[p.input] = p.ends
		}
	}
	w.openUpTo(ends[:])
}

// openUpTo readies the worker's readers to emit each input's records up to its end.
func (w *worker) openUpTo(ends []offsets) {
	for j := range w.readers {
		r := &w.readers[j]
		r.open(r.Keys)
		r.expect(keys, ends[j][keys], r.longRead)
		r.expect(values, ends[j][values], r.longRead)
	}
}

// emitTile reads a tile again, and writes it in the order of the plan. It is needed even if no
// record stays, as only the fingerprint shows that the plan left out the right ones.
func (m *Merger) emitTile(w *worker, t *plannedTile) error {
	if err := m.ctx.Err(); err != nil {
		return err
	}
	w.begin(t.portions)
	size, err := w.loadBounds(keys)
	if err != nil {
		return err
	}
	if err := w.out.load(&w.tile, keys, t.order, size); err != nil {
		return err
	}
	if m.fingerprint(&w.tile) != t.fingerprint {
		return ErrInconsistent
	}
	if t.size.Tombstones > 0 {
		if err := w.loadKinds(); err != nil {
			return err
		}
	}
	before := w.out.position()
	if err := w.out.write(&w.tile, t.order); err != nil {
		return err
	}
	// If a directory has changed, the records may no longer have the lengths of the plan.
	planned := offsets{keys: before[keys] + t.size.Keys.Size, values: before[values] + t.size.Values.Size}
	if w.out.position() != planned {
		return ErrInconsistent
	}
	return nil
}
