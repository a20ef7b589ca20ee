package merge

import (
	"hash/maphash"
	"unsafe"

	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run/internal/derived"
)

// A plannedTile is what the plan keeps of a tile.
type plannedTile struct {
	portions    []portion
	order       []uint16 // the slots of its output
	size        derived.Summary
	fingerprint uint64 // of the keys that the order was taken from
}

// planPartition orders the tiles of a partition, and measures their output.
func (m *Merger) planPartition(w *worker, p *partition) error {
	for j := range w.readers {
		r := &w.readers[j]
		r.open(r.planKeys)
		r.expect(keys, r.Keys.Size, r.planRead())
	}
	return m.eachTile(w, p, func(order []uint16) error {
		t := plannedTile{order: p.keepOrder(order, &w.tile), fingerprint: m.fingerprint(&w.tile)}
		t.size.Keys = w.measure(order)
		t.size.Tombstones = w.countTombstones(order)
		if _, err := w.loadBounds(values); err != nil {
			return err
		}
		t.size.Values = w.measure(order)
		t.portions = p.keepPortions(w.portions)
		p.tiles = append(p.tiles, t)
		p.size = p.size.Plus(t.size)
		return nil
	})
}

// fingerprint returns a seeded hash of the keys that are loaded. It returns zero if none is
// needed, as the plan reads all of them through the same readers as Emit.
//
// The plan checks only the CRCs of its copy of the keys, and Emit's copy is the one that is
// checked against the identity. Equal fingerprints show that the two are the same. They
// cover the keys that are left out, as a check of the output's order would not.
func (m *Merger) fingerprint(t *tile) uint64 {
	for i := range t.portions {
		if in := &m.inputs[t.portions[i].input]; in.planKeys != in.Keys {
			// As a string they are hashed in one call, where maphash.Bytes makes one for every 128.
			return maphash.Comparable(m.seed, unsafe.String(unsafe.SliceData(t.items.Data), len(t.items.Data)))
		}
	}
	return 0
}

// keepOrder returns a copy of a tile's order that lasts as long as the plan.
func (p *partition) keepOrder(order []uint16, t *tile) []uint16 {
	if t.isWhole(order) {
		return firstSlots(len(order))
	}
	if len(p.spareSlots) < len(order) {
		b := parallel.Borrow(max(64<<10, 8*len(order)))
		p.buffers = append(p.buffers, b)
		p.spareSlots = unsafe.Slice((*uint16)(unsafe.Pointer(&b.Bytes[0])), cap(b.Bytes)/2)
	}
	n := copy(p.spareSlots, order)
	kept := p.spareSlots[:n]
	p.spareSlots = p.spareSlots[n:]
	return kept
}

// keepPortions returns a copy of a tile's portions that lasts as long as the plan.
func (p *partition) keepPortions(portions []portion) []portion {
	if len(p.sparePortions) < len(portions) {
		tiles := min(len(p.tiles)+4, 64)
		p.sparePortions = make([]portion, tiles*len(portions))
	}
	n := copy(p.sparePortions, portions)
	kept := p.sparePortions[:n]
	p.sparePortions = p.sparePortions[n:]
	return kept
}
