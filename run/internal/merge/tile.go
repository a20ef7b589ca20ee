package merge

import (
	"sync"

	"github.com/crc32c/crc32c/run/internal/column"
)

// offsets has an offset in each of the two columns.
type offsets [2]int64

// A portion is the records that one input gives to a tile.
type portion struct {
	first int64   // the ordinal of the first
	ends  offsets // in the input, once loadBounds has found them
	count uint16
	slot  uint16 // of the first
	input uint8
}

// end returns the slot after the portion's last.
func (p *portion) end() int { return int(p.slot) + int(p.count) }

// The kinds of records.
const (
	ordinary = iota
	tombstone
	erasure // a key to delete
)

// slack is how far the inner loops may read or write past the end of a column's bytes.
const slack = fence * headSize

// A tile is the records that a worker has in hand. It loads one column of them at a time.
type tile struct {
	readers  []reader  // one for each input, oldest first
	portions []portion // in the order of their slots
	slots    int

	items  column.Batch // of the column that is loaded, by slot
	starts []int64      // for each portion, where those items start in its input

	owners    []uint8 // for each slot, the portion that it is in
	hasOwners bool    // whether loadOwners has filled that in

	kinds      []uint8 // for each slot
	hasSpecial bool    // whether loadKinds has found a record that is not ordinary

	prefetcher prefetcher

	// Memory, for the methods that are named.
	taken  []portion // takeTile
	kept   []uint16  // dropSpecial
	won    []bool    // markErased
	memory []byte    // scratch
}

// begin makes the tile that of these portions.
func (t *tile) begin(portions []portion) {
	t.portions = portions
	t.slots = portions[len(portions)-1].end()
	t.hasOwners = false
	t.hasSpecial = false
}

// isWhole reports whether order is all of a single portion, so that nothing moves.
func (t *tile) isWhole(order []uint16) bool { return len(t.portions) == 1 && len(order) == t.slots }

// firstSlots returns the slots from 0 up to n. The caller does not change them.
func firstSlots(n int) []uint16 { return allSlots()[:n] }

var allSlots = sync.OnceValue(func() []uint16 {
	slots := make([]uint16, mostTile)
	for k := range slots {
		slots[k] = uint16(k)
	}
	return slots
})

// loadOwners fills in owners, unless that has been done.
func (t *tile) loadOwners() {
	if t.hasOwners {
		return
	}
	t.owners = resize(t.owners, t.slots)
	for k := range t.portions {
		p := &t.portions[k]
		fill(t.owners[p.slot:p.end()], uint8(k))
	}
	t.hasOwners = true
}

func fill(dst []uint8, value uint8) {
	n := 0
	for ; n < min(len(dst), 16); n++ {
		dst[n] = value
	}
	for n < len(dst) {
		n += copy(dst[n:], dst[:n])
	}
}

// loadKinds fills in kinds and hasSpecial.
func (t *tile) loadKinds() error {
	t.kinds = resize(t.kinds, t.slots)
	clear(t.kinds)
	for i := range t.portions {
		p := &t.portions[i]
		r := &t.readers[p.input]
		kinds := t.kinds[p.slot:p.end()]
		if r.eraser != nil {
			fill(kinds, erasure)
			t.hasSpecial = true
		}
		err := r.tombstones.EachBit(p.first, len(kinds), func(k int) {
			kinds[k] = tombstone
			t.hasSpecial = true
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// dropSpecial returns order without the erasures, and without the tombstones if asked.
func (t *tile) dropSpecial(order []uint16, tombstones bool) []uint16 {
	if !t.hasSpecial {
		return order
	}
	stays := [...]int{ordinary: 1, tombstone: oneIf(!tombstones), erasure: 0}
	t.kept = resize(t.kept, len(order))
	n := 0
	for _, slot := range order {
		// This is "if it stays, append it", without a branch that nothing could predict.
		t.kept[n] = slot
		n += stays[t.kinds[slot]]
	}
	return t.kept[:n]
}

// countTombstones returns how many of the given slots are tombstones.
func (t *tile) countTombstones(order []uint16) int64 {
	if !t.hasSpecial {
		return 0
	}
	n := 0
	for _, slot := range order {
		n += oneIf(t.kinds[slot] == tombstone)
	}
	return int64(n)
}

// maxFixedWidth keeps the offsets that a Batch works out from its width within 32 bits.
const maxFixedWidth = 1 << 15

// commonWidth returns the width that column c has in all portions, or else [column.Varied].
func (t *tile) commonWidth(c int) int {
	width := t.readers[t.portions[0].input].columns[c].Width
	for i := range t.portions {
		if t.readers[t.portions[i].input].columns[c].Width != width {
			return column.Varied
		}
	}
	if width > maxFixedWidth {
		return column.Varied
	}
	return int(width)
}

// loadBounds finds where the items of column c lie: in their inputs, and when the
// portions are laid end to end. It returns their length in all.
func (t *tile) loadBounds(c int) (size int64, err error) {
	t.items.Len = t.slots
	t.items.Width = t.commonWidth(c)
	if t.items.Width == column.Varied {
		t.items.Bounds = resize(t.items.Bounds, t.slots+1)
	}
	t.starts = resize(t.starts, len(t.portions))
	for k := range t.portions {
		p := &t.portions[k]
		start, end, err := t.loadPortionBounds(p, &t.readers[p.input].columns[c], size)
		if err != nil {
			return 0, err
		}
		t.starts[k], p.ends[c] = start, end
		size += end - start
	}
	return size, nil
}

// loadPortionBounds returns where a portion's items lie in their input. If the tile's items
// need bounds, it fills in the portion's, which start at base.
func (t *tile) loadPortionBounds(p *portion, s *column.Scanner, base int64) (start, end int64, err error) {
	if s.Width != column.Varied {
		if t.items.Width == column.Varied {
			dst := t.items.Bounds[p.slot : p.end()+1]
			for i := range dst {
				dst[i] = base + int64(i)*s.Width
			}
		}
		return p.first * s.Width, (p.first + int64(p.count)) * s.Width, nil
	}
	bounds, err := s.Bounds(p.first, int(p.count))
	if err != nil {
		return 0, 0, err
	}
	dst := t.items.Bounds[p.slot:][:len(bounds)]
	shift := base - bounds[0]
	for i, bound := range bounds {
		dst[i] = bound + shift
	}
	return bounds[0], bounds[p.count], nil
}

// scratch returns the tile's own space for the size bytes of a column, and slack.
func (t *tile) scratch(size int64) []byte {
	t.memory = resize(t.memory, int(size)+slack)
	return t.memory[:size]
}

// loadItems reads the bytes of column c into dst, after loadBounds.
func (t *tile) loadItems(c int, dst []byte) error {
	t.items.Data = dst
	t.prefetcher.reset()
	for k := range t.portions {
		p := &t.portions[k]
		content := dst[t.items.Offset(int(p.slot)):t.items.Offset(p.end())]
		window := &t.readers[p.input].columns[c].Window
		if err := window.Read(content, t.starts[k]); err != nil {
			return err
		}
		t.prefetcher.add(window, p.ends[c]+int64(len(content))) // as much again
	}
	return nil
}

// offset returns where the item in a slot starts, when the portions lie end to end. Unlike
// a Batch's Offset, it suits items that are too long to be loaded.
func (t *tile) offset(slot int) int64 {
	if t.items.Width == column.Varied {
		return t.items.Bounds[slot]
	}
	return int64(slot * t.items.Width)
}

// measure returns the shape of the items in the given slots, after loadBounds.
func (t *tile) measure(order []uint16) column.Shape {
	count := int64(len(order))
	if count == 0 {
		return column.Shape{}
	}
	if t.items.Width != column.Varied {
		return column.Fixed(count, int64(t.items.Width))
	}
	bounds := t.items.Bounds
	size := bounds[t.slots]
	if len(order) < t.slots {
		size = 0
		for _, slot := range order {
			size += bounds[int(slot)+1] - bounds[slot]
		}
	}
	shape := column.Shape{Count: count, Size: size, Width: size / count}
	for _, slot := range order {
		if bounds[int(slot)+1]-bounds[slot] != shape.Width {
			shape.Width = column.Varied
			break
		}
	}
	return shape
}

// slotsPerBurst returns how many of the items that are loaded make a burst of the prefetcher.
func (t *tile) slotsPerBurst() int { return max(burst*t.slots/(len(t.items.Data)+1), 1) }
