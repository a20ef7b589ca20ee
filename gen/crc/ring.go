package crc

import (
	"fmt"
	"slices"
)

// A ring is the vector registers of the long loop, one for each row of a round.
// Rows are numbered from the round's first, so those of the round before are negative.
type ring struct {
	plan
	registers []operand

	// folds says, for each row of a stripe, how it is folded into later rows.
	folds [][]fold
}

// A fold adds a row, times a constant, to the row that is lag rows on.
type fold struct {
	lag      int
	constant operand
}

// loadFolds works out the folds, and loads their constants.
func (r *ring) loadFolds() {
	t := r.target
	if !r.Affine {
		t.point(fmt.Sprintf("fold%dby%d", r.width, r.round()), foldFactors(r.width, r.round()), 0)
		r.folds = slices.Repeat([][]fold{{{len(r.registers), t.hold(t.factors(0, 1)[0])}}}, r.Long.Rows)
		return
	}
	r.folds = make([][]fold, r.Long.Rows)
	for row := range r.folds {
		lags, matrices := affineFold(len(r.registers), func(lag int) int { return r.offset(row+lag) - r.offset(row) })
		r.Comment(fmt.Sprintf("A stripe's row %d folds into the rows %v further on.", row, lags))
		t.point(fmt.Sprintf("matrices%dof%d", row, r.round()), matrices, 0)
		for i, lag := range lags {
			r.folds[row] = append(r.folds[row], fold{lag, t.(affineTarget).matrix(8 * i)})
		}
	}
}

// offset returns where a row starts.
func (r *ring) offset(row int) int {
	return row/r.Long.Rows*r.stride(r.Long) + row%r.Long.Rows*r.width
}

// terms returns what is folded into a row from the rows that pass takes, oldest first.
func (r *ring) terms(row int, takes func(from int) bool) (terms []term) {
	size := len(r.registers)
	for from := row - size; from < row; from++ {
		for _, f := range r.folds[(from+size)%r.Long.Rows] {
			if from+f.lag == row && takes(from) {
				terms = append(terms, term{r.registers[(from+size)%size], f.constant})
			}
		}
	}
	return terms
}

// write writes one round, into which the rows that pass takes are folded.
//
// The CRC of a stripe's words enters the row that follows them. Where stripes do
// not fold into each other they are woven together, so that a core with a small
// scheduler sees several chains of CRC instructions at once.
func (r *ring) write(takes func(from int) bool) {
	t, rows, stride := r.target, r.Long.Rows, r.stride(r.Long)
	hasCRC := r.Long.Words > 0 || !takes(-1) // the first round has the seed
	group := r.Depth
	if r.Affine {
		group = 1
	}
	for first := 0; first < r.Depth; first += group {
		release := r.scope()
		var folds []step
		for stripe := first; stripe < first+group; stripe++ {
			for row, n := range batches(rows, r.batch) {
				folds = append(folds, func() { r.fold(stripe*rows+row, n, takes, hasCRC && stripe == first && row == 0) })
			}
		}
		folds[0]() // uses r.crc, before the last chain starts over in it
		crcs := append(r.scalars.TakeN(group-1), r.crc)
		weave(folds[1:], r.chainSteps(r.Long, first, crcs), r.prefetchSteps(first*stride, (first+group)*stride))
		for i := 1; i < group && r.Long.Words > 0; i++ {
			t.add(r.registers[(first+i)*rows], t.widen(crcs[i-1]))
		}
		release()
	}
}

// fold sets the registers of n rows to their input plus their terms. The first
// also takes the CRC register, if withCRC.
func (r *ring) fold(first, n int, takes func(from int) bool, withCRC bool) {
	defer r.scope()()
	t, dst := r.target, r.registers[first:first+n]
	var crc []operand
	if withCRC {
		crc = append(crc, t.widen(r.crc))
	}
	switch terms := r.terms(first, takes); {
	case len(terms) == 0:
		t.load(dst, r.offset(first))
	case r.Affine:
		t.(affineTarget).affineAdd(dst[0], terms, append(t.rows(r.offset(first), 1), crc...))
		return
	default:
		for i, row := range t.rows(r.offset(first), n) {
			t.multiplyAdd(dst[i], dst[i], terms[0].constant, row)
		}
	}
	if withCRC {
		t.add(dst[0], crc[0])
	}
}
