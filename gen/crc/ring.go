package crc

import (
	"fmt"
	"slices"
)

// A ring keeps the latest rows of input in registers. Each stands for itself and
// for all that was folded into it. A step folds the oldest rows into later ones,
// and takes in as many new rows. Rows are numbered from the path's first.
type ring struct {
	plan
	Loop
	vector    vectorTarget // unless the loop has no rows
	registers []operand
	passed    int // the bytes that ptr has moved since the first row
}

func (p plan) newRing(loop Loop) *ring {
	return &ring{plan: p, Loop: loop, vector: as[vectorTarget](p.target), registers: p.Vectors.TakeN(loop.Ring)}
}

// stride returns the bytes in a stripe.
func (r *ring) stride() int { return r.Rows*r.width + 8*r.Words }

// start returns where a row starts, and end where the first n rows end.
func (r *ring) start(row int) int { return row/r.Rows*r.stride() + row%r.Rows*r.width }
func (r *ring) end(n int) int     { return r.start(n-1) + r.width }

// offset returns where a row starts, from ptr.
func (r *ring) offset(row int) int { return r.start(row) - r.passed }

// register returns the register that holds a row.
func (r *ring) register(row int) operand { return r.registers[row%r.Ring] }

// fill loads the first rows.
func (r *ring) fill() {
	t := r.vector
	r.Comment("Load the first rows.")
	need(r.From >= r.end(r.Ring), "a path needs the bytes to fill its ring")
	var loads []snippet
	for row, n := range batches(0, r.Ring, r.rowsPerLoad, r.Rows) {
		loads = append(loads, func() { t.load(r.registers[row:row+n], r.offset(row)) })
	}
	r.takeIn(0, r.Ring, loads)
}

// takeIn weaves the code for some new rows with the CRC instructions for
// the words among them. The CRC of a stripe's words enters the row after them.
func (r *ring) takeIn(first, n int, strands ...[]snippet) {
	defer r.Scope()()
	var chains []chain
	for row := max(first, 1); row < first+n; row++ {
		if row%r.Rows == 0 && r.Words > 0 {
			chains = append(chains, chain{r.Scalars.Take(), r.offset(row) - 8*r.Words, row})
		}
	}
	weave(append(strands, r.wordCode(chains))...)
	for _, c := range chains {
		r.inject(c.before, c.crc)
	}
}

// inject XORs a CRC register into the first four bytes of a row.
func (r *ring) inject(row int, crc operand) {
	defer r.Scope()()
	r.vector.add(r.register(row), r.vector.widen(crc))
}

// turns writes the loop, which takes steps while there is input for one. least is
// the shortest input. Fewer bytes than it returns are left after the ring.
//
// It is unrolled until the rows are back in their first registers. It can end
// after any step, and then puts the oldest row first again.
func (r *ring) turns(least int) (left int) {
	t := r.vector
	release := r.Scope()
	newFold := r.carrylessFold
	if r.Affine {
		newFold = r.affineFold
	}
	rows, fold := newFold()
	size, steps := rows/r.Rows*r.stride(), 1
	for steps*rows%r.Ring != 0 {
		steps++
	}
	r.passed = r.end(r.Ring)
	need(least >= r.passed+size, "a loop needs the bytes to fill its ring and take a step")
	t.advance(r.passed)
	stopPrefetching := r.lookAhead()

	loop := r.NewLabel("loop")
	exits := make([]operand, steps)
	r.startLoop(loop, steps*size)
	for i := range steps {
		if i > 0 {
			exits[i] = r.NewLabel("exit")
			t.jumpIf(r.length, below, (i+1)*size, exits[i])
		}
		r.Comment("Fold the oldest rows forward, and take in new ones.")
		r.takeIn(r.Ring+i*rows, rows, fold(r.Ring+i*rows), r.prefetchCode(i*size, (i+1)*size))
	}
	t.advance(steps * size)
	t.jumpIf(r.length, atLeast, size, loop)
	stopPrefetching()
	release()
	if steps > 1 {
		r.unrotate(exits, rows, size)
	}
	return size
}

// startLoop places the top of a loop. The model of its speed reads the comment.
func (r *ring) startLoop(label operand, bytes int) {
	r.Comment(fmt.Sprintf("A turn of this loop takes %d bytes.", bytes))
	if t, ok := r.target.(loopAligner); ok {
		t.alignLoop()
	}
	r.Place(label)
}

// unrotate writes the ends of a loop after each number of steps.
func (r *ring) unrotate(exits []operand, rows, size int) {
	ordered := r.Vectors.TakeN(r.Ring)
	done := r.NewLabel("done")
	for i, exit := range exits {
		if i > 0 {
			r.Op("JMP", done)
			r.Place(exit)
			r.target.advance(i * size)
		}
		for j, dst := range ordered {
			as[affineTarget](r.target).move(dst, r.register(i*rows+j))
		}
	}
	r.Place(done)
	r.registers = ordered
}

// carrylessFold loads the constant that moves a row once round the ring. It returns
// the rows in a step, and a function that gives the code of the step with a first new row.
func (r *ring) carrylessFold() (rows int, fold func(first int) []snippet) {
	t := r.vector
	distance := r.start(r.Ring)
	need(r.Ring%r.Rows == 0, "a carry-less ring needs whole stripes")
	t.point(fmt.Sprintf("fold%dby%d", r.width, distance), foldFactors(r.width, distance), 0)
	factors := t.hold(t.factors(0, 1)[0])
	return r.Ring, func(first int) (code []snippet) {
		for row, n := range batches(first, first+r.Ring, r.rowsPerLoad, r.Rows) {
			code = append(code, func() {
				defer r.Scope()()
				for i, input := range t.rows(r.offset(row), n) {
					t.multiplyAdd(r.register(row+i), r.register(row+i), factors, input)
				}
			})
		}
		return code
	}
}

// affineFold is like carrylessFold, for the fold that adds four images of a row
// to four later rows. A step folds one stripe's rows, all into the same four.
func (r *ring) affineFold() (rows int, fold func(first int) []snippet) {
	t, affine := r.vector, as[affineTarget](r.target)
	into, words := r.affineTargets()
	r.Comment(fmt.Sprintf("The first %d rows of a step fold into its rows %v.", r.Rows, into))
	t.point(fmt.Sprintf("matrices%dx%dof%d", r.Rows, r.Words, r.Ring), words, 0)
	matrices := affine.matrices(len(words))
	return r.Rows, func(first int) []snippet {
		oldest := first - r.Ring
		return []snippet{func() {
			defer r.Scope()()
			// A new row takes over an old one's register, so that image comes last.
			addends := make([][]operand, len(into))
			for i, row := range into {
				for old := range r.Rows {
					if row != old+r.Ring {
						addends[i] = append(addends[i], r.Vectors.Take())
						affine.affine(addends[i][len(addends[i])-1], r.register(oldest+old), matrices[4*old+i])
					}
				}
			}
			for i, row := range into {
				dst := r.register(oldest + row)
				if row >= r.Ring {
					affine.affine(dst, dst, matrices[4*(row-r.Ring)+i])
					addends[i] = append(t.rows(r.offset(oldest+row), 1), addends[i]...)
				}
				t.add(dst, addends[i]...)
			}
		}}
	}
}

// affineTargets returns four rows that each of the first stripe's can be folded
// into, and four matrices for each. They include the step's new rows, and are
// the latest that will do, which gives each product the most time to arrive.
func (r *ring) affineTargets() (into []int, matrices []uint64) {
	last := r.Ring + r.Rows - 1
	// Bit i of set stands for the row last-i.
	for set := 1<<r.Rows - 1; set < 1<<r.Ring; set += 1 << r.Rows {
		into, matrices = nil, nil
		for i := range r.Ring {
			if set>>i&1 != 0 {
				into = slices.Insert(into, 0, last-i)
			}
		}
		for old := 0; old < r.Rows && len(into) == 4; old++ {
			matrices = append(matrices, affineMatrices([4]int{
				r.start(into[0]) - r.start(old), r.start(into[1]) - r.start(old),
				r.start(into[2]) - r.start(old), r.start(into[3]) - r.start(old),
			})...)
		}
		if len(matrices) == 4*r.Rows {
			return into, matrices
		}
	}
	panic("no affine fold fits in this ring")
}

// finish is the end of a path for a target without masks. From ptr, there are at least
// least bytes, and fewer than limit. It multiplies the ring's rows and the whole rows
// among those to the end, and reduces their sum to the CRC register. Fewer bytes than
// it returns are left.
func (r *ring) finish(limit, least int) (left int) {
	t := r.vector
	ringEnd := r.end(r.Ring)
	sum := r.registers[0]

	// The table lies against the end of the last whole row, as the input does.
	most := (limit - 1) / r.width * r.width
	done := r.NewLabel("done")
	t.point(fmt.Sprint("factors", r.passed+most), wordFactors(r.passed+most, r.passed+most), most)
	as[directTarget](t).overWholeRows(func() {
		r.multiplyRing()
		for offset := ringEnd - r.passed; offset < most; offset += r.width {
			if offset+r.width > least {
				t.jumpIf(r.length, below, offset+r.width, done)
			}
			r.multiplyRow(offset)
		}
		r.Place(done)
	})
	t.reduce(sum)
	return r.width
}

// multiplyRing leaves the sum of the ring's rows, each multiplied to the end, in the
// first one's register. table has the factors from the first row on.
func (r *ring) multiplyRing() {
	r.Comment("Multiply each row to the end.")
	var sum operand
	for row, n := range batches(0, r.Ring, r.rowsPerLoad, r.Rows) {
		release := r.Scope()
		for i, factors := range r.vector.factors(r.start(row), n) {
			r.vector.multiplyAdd(r.registers[0], r.registers[row+i], factors, sum)
			sum = r.registers[0]
		}
		release()
	}
}

// multiplyRow does the same for the row at an offset from ptr, and adds it to that sum.
func (r *ring) multiplyRow(offset int) {
	defer r.Scope()()
	t, sum := r.vector, r.registers[0]
	t.multiplyAdd(sum, t.rows(offset, 1)[0], t.factors(r.passed+offset, 1)[0], sum)
}

// A chain is the CRC of one stripe's words.
type chain struct {
	crc    operand
	offset int // of the words, from ptr
	before int // the row that follows them
}

// wordCode advances the chains in turn.
func (r *ring) wordCode(chains []chain) (code []snippet) {
	for word, n := range batches(0, r.Words, r.wordsPerLoad, r.Words) {
		for _, c := range chains {
			code = append(code, func() { as[scalarTarget](r.target).words(c.crc, c.offset+8*word, n, word == 0) })
		}
	}
	return code
}

// lookAhead makes the prefetches reach Far ahead in a long input, until stop is called.
func (r *ring) lookAhead() (stop func()) {
	if r.Far == 0 {
		return func() {}
	}
	return as[prefetcher](r.target).lookFurther(r.Far - r.Near)
}

// prefetchCode prefetches once for each cache line's worth between two offsets.
func (r *ring) prefetchCode(from, to int) (code []snippet) {
	for offset := from; offset < to && r.Near > 0; offset += cacheLine {
		code = append(code, func() { as[prefetcher](r.target).prefetch(r.Near + offset) })
	}
	return code
}
