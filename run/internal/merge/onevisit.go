package merge

import (
	"math/bits"

	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/derived"
)

// If no record can hide another, the size of the output follows from the directories and
// the bitmaps. The plan then reads no keys, and each tile is ordered and written in one visit.

// longestOneVisit is the greatest mean length of values for one visit. With longer ones the
// keys are little of the work, and a full plan shares it out better: by bytes, not by records.
const longestOneVisit = 64

func suitsOneVisit(inputs []Input, options Options) bool {
	var all column.Shape
	for j := range inputs {
		all = all.Plus(inputs[j].Values.Shape)
	}
	hidesNothing := options.Unique || len(inputs) == 1
	return hidesNothing && all.Size/longestOneVisit <= all.Count
}

// measurePartition finds the size of a partition's output.
func (m *Merger) measurePartition(w *worker, p *partition) error {
	p.ends = make([]offsets, len(w.readers))
	for j := range w.readers {
		r := &w.readers[j]
		r.open(r.Keys)
		end := p.end[j]
		for first := r.Cancelled.skip(p.start[j], end); first < end; first = r.Cancelled.skip(first+groupSize, end) {
			if err := m.ctx.Err(); err != nil {
				return err
			}
			g := group{first: first, count: int(min(groupSize, end-first))}
			size, err := g.measure(r, m.options.DropTombstones)
			if err != nil {
				return err
			}
			p.size = p.size.Plus(size)
			p.ends[j] = g.ends
		}
	}
	return nil
}

const groupSize = 2048

// A group is records in a row of one input, which are measured together.
type group struct {
	first int64
	count int

	gone    [groupSize / 64]uint64 // a bit for each record that is left out
	staying int64                  // how many are not
	ends    offsets
}

// measure returns the size of the records that stay.
func (g *group) measure(r *reader, dropTombstones bool) (size derived.Summary, err error) {
	for k := 0; k < g.count; k += 64 {
		g.gone[k/64] = r.Cancelled.from(g.first+int64(k)) & lowBits(g.count-k)
	}
	err = r.tombstones.EachBit(g.first, g.count, func(k int) {
		if dropTombstones {
			g.gone[k/64] |= 1 << (k % 64)
		} else if g.stays(k) {
			size.Tombstones++
		}
	})
	if err != nil {
		return size, err
	}
	g.staying = int64(g.count)
	for _, word := range g.gone {
		g.staying -= int64(bits.OnesCount64(word))
	}
	size.Keys, err = g.measureColumn(r, keys)
	if err != nil {
		return size, err
	}
	size.Values, err = g.measureColumn(r, values)
	return size, err
}

func (g *group) stays(k int) bool { return g.gone[k/64]>>(k%64)&1 == 0 }

// measureColumn returns the shape of the items of column c that stay.
func (g *group) measureColumn(r *reader, c int) (column.Shape, error) {
	s := &r.columns[c]
	if s.Width != column.Varied {
		g.ends[c] = (g.first + int64(g.count)) * s.Width
		return column.Fixed(g.staying, s.Width), nil
	}
	bounds, err := s.Bounds(g.first, g.count)
	if err != nil {
		return column.Shape{}, err
	}
	g.ends[c] = bounds[g.count]

	size := bounds[g.count] - bounds[0]
	for i, word := range g.gone {
		for ; word != 0; word &= word - 1 {
			k := 64*i + bits.TrailingZeros64(word)
			size -= bounds[k+1] - bounds[k]
		}
	}
	shape := column.Shape{Count: g.staying, Size: size, Width: size / max(g.staying, 1)}
	for k := 0; k < g.count && g.staying > 0; k++ {
		if g.stays(k) && bounds[k+1]-bounds[k] != shape.Width {
			shape.Width = column.Varied
			break
		}
	}
	return shape, nil
}

// orderAndEmit writes the partitions, which have only been measured.
func (m *Merger) orderAndEmit(out Output) error {
	starts := make([]derived.Summary, len(m.partitions)+1)
	for i := range m.partitions {
		starts[i+1] = starts[i].Plus(m.partitions[i].size)
	}
	return m.each(len(m.partitions), func(w *worker, i int) error {
		p := &m.partitions[i]
		w.openUpTo(p.ends)
		w.out.open(m.ctx, out, starts[i], starts[i+1])
		err := m.eachTile(w, p, func(order []uint16) error { return w.out.write(&w.tile, order) })
		if err != nil {
			return err
		}
		return w.out.close()
	})
}
