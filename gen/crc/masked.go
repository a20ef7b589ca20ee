package crc

import "fmt"

// This file has the steps that deal with a part of a row. They load a whole row that
// lies inside the input, and clear the bytes that other rows cover.
//
// In a Copy such a row is stored before those others, which overwrite the bytes that
// it clears. So each byte of dst ends up with the very value that was summed.

// headMasks returns the masks for a unit of n rows that clear its last pad bytes.
func (p plan) headMasks(pad operand, n int) (masks []operand) {
	if p.hasMaskRegisters {
		return []operand{as[maskRegisters](p.target).byteMask(pad, back)}
	}
	t := as[masker](p.target)
	t.point("masks", maskWords(), 2*maxUnit-n*p.width)
	t.moveTable(forward, pad)
	return p.holdAll(n)
}

// tailMask returns the mask for a row that clears its first pad bytes.
func (p plan) tailMask(pad operand) operand {
	if p.hasMaskRegisters {
		return as[maskRegisters](p.target).byteMask(pad, forward)
	}
	t := as[masker](p.target)
	t.point("masks", maskWords(), maxUnit)
	t.moveTable(back, pad)
	return t.factors(0, 1)[0]
}

// holdAll returns the first n vectors at table, in registers.
func (p plan) holdAll(n int) (held []operand) {
	t := as[vectorTarget](p.target)
	for first, count := range batches(0, n, p.rowsPerLoad, n) {
		for _, v := range t.factors(first*p.width, count) {
			held = append(held, t.hold(v))
		}
	}
	return held
}

// pointAtDistance sets table to the factor for a word that starts d bytes before some end.
func (p plan) pointAtDistance(d int) { p.target.point("distances", distanceTables(), maxDistance-d) }

// masked writes a loop that takes all of its input. The last bytes, the tail, are the
// end of a row that ends with the input.
func (r *ring) masked() {
	t := as[masker](r.target)
	register := t.widen(r.crc)
	r.eachInput(func(done func()) {
		tail := r.Vectors.Take()
		least := r.From
		first := register
		if r.storesTailLast() {
			as[maskRegisters](t).peekLast(tail)
		} else {
			t.loadLast(tail)
		}
		release := r.Vectors.Scope()
		if r.Align {
			least -= r.width
			first = r.foldHead(register)
		}
		r.fill()
		t.add(r.register(0), first)
		release()
		r.finishWithTail(r.turns(least), tail)
		done()
	})
}

// storesTailLast reports whether a Copy stores the tail by itself, at an aligned address.
// On Zen 5, a whole row that crosses a page takes as long to store as 2 KiB.
func (r *ring) storesTailLast() bool {
	return r.stores != noStores && r.Align && r.hasTailStores
}

// foldHead takes the 1 to width bytes before an aligned row, with the CRC register
// before them. It returns what to add to that row in their place.
func (r *ring) foldHead(register operand) operand {
	t := as[masker](r.target)
	head := r.Vectors.Take()
	defer r.Scope()()
	r.Comment("Fold the bytes before an aligned row into it.")
	pad := r.Scalars.Take()
	t.misalignment(pad)
	t.mask(head, t.rows(0, 1)[0], r.headMasks(pad, 1)[0])
	t.add(head, register)
	t.point(fmt.Sprint("foldHead", r.width), headFolds(r.width), 0)
	t.multiplyAdd(head, head, t.broadcastPair(pad), "")
	t.rewind(pad)
	t.lengthen(r.length, pad)
	t.advance(r.width)
	return head
}

// finishWithTail multiplies the ring's rows and all that is left, fewer than limit
// bytes, to the end. It leaves the checksum in crc.
func (r *ring) finishWithTail(limit int, tail operand) {
	t := as[masker](r.target)
	sum := r.registers[0]
	done := r.NewLabel("done")
	need(r.passed+limit <= maxDistance, "a ring and a step cannot be longer than the table of distances")
	r.pointAtDistance(r.passed)
	t.moveTable(back, r.length)
	t.pickTable()
	r.multiplyRing()
	t.jumpIf(r.length, below, 1, done)

	last := r.NewLabel("tail")
	for offset := 0; offset+r.width < limit-1; offset += r.width {
		t.jumpIf(r.length, below, offset+r.width+1, last)
		r.multiplyRow(offset)
	}
	r.Place(last)
	release := r.Scope()
	pad := r.Scalars.Take()
	t.padding(pad, r.width)
	mask := r.tailMask(pad)
	if r.storesTailLast() {
		as[maskRegisters](t).storeTail(tail, mask, pad)
	}
	t.mask(tail, tail, mask)
	r.pointAtDistance(r.width)
	t.multiplyAdd(sum, tail, t.factors(0, 1)[0], sum)
	release()
	r.Place(done)
	r.checksum(sum)
}
