// Package crc generates the CRC kernels. docs/kernels.md explains their mathematics.
//
// This file is the plan that all kernels follow, shapes.go has their parameters,
// and each instruction set has a [target] that spells the plan's steps.
package crc

import (
	"cmp"
	"fmt"
	"slices"
)

// A plan writes one kernel.
type plan struct {
	Shape
	*machine
	target target
}

// kernel writes the body of update for lengths from shortLimit to maxCall.
// The long path takes whole rounds, and leaves the rest to a shorter path.
func (p plan) kernel(shortLimit int) {
	t := p.target
	t.loadArgs()
	t.prepare()
	if p.width == 0 {
		p.chains()
		t.short(p.round())
		t.returnCRC()
		return
	}
	long, middle := p.NewLabel("long"), p.NewLabel("middle")
	t.jumpIf(p.length, atLeast, p.LongFrom, long)
	p.Place(middle)
	p.middle(shortLimit)
	t.returnCRC()

	p.Place(long)
	p.long()
	t.jumpIf(p.length, atLeast, max(shortLimit, 1), middle)
	t.short(shortLimit)
	t.returnCRC()
}

func (p plan) stride(s Stripe) int { return s.Rows*p.width + 8*s.Words }

// round returns the bytes in one iteration of the long loop.
func (p plan) round() int { return p.Depth * p.stride(p.Long) }

// middle multiplies each row straight to the end, so that no stripe waits for
// another. The seed gets there by a multiply of its own, which keeps a series of
// dependent calls from waiting on more than that.
func (p plan) middle(shortLimit int) {
	defer p.scope()()
	t, stride, size := p.target, p.stride(p.Middle), p.Middle.Rows*p.width
	if p.LongFrom > maxMiddle || p.Middle.Words > 0 && stride > shortLimit {
		panic("the middle path needs lengths from one stripe to maxMiddle")
	}
	sum := p.vectors.Take()
	p.Comment("Carry the seed to the end.")
	t.carrySeed(sum)
	stripes := (p.LongFrom + stride - 1) / stride
	p.pointAtFactors(p.Middle, stripes, stripes*size)
	t.eachStripe(stride, size, sum, func() {
		p.Comment("Multiply a stripe's rows to the end, and take the CRC of its words.")
		for row, n := range batches(p.Middle.Rows, p.batch) {
			release := p.scope()
			rows, factors := t.rows(row*p.width, n), t.factors(row*p.width, n)
			if row == 0 && p.Middle.Words > 0 {
				withCRC := t.widen(p.crc)
				t.add(withCRC, rows[0])
				rows[0] = withCRC
			}
			for i := range n {
				t.multiplyAdd(sum, rows[i], factors[i], sum)
			}
			release()
		}
		weave(p.chainSteps(p.Middle, 0, []operand{p.crc}))
	})
	p.Comment("Reduce the sum to 32 bits.")
	t.reduce(sum)
}

// pointAtFactors points into the factors for all rows of the last n stripes.
func (p plan) pointAtFactors(s Stripe, n, offset int) {
	var factors []uint64
	for left := n; left > 0; left-- {
		for row := range s.Rows {
			factors = append(factors, rowFactors(p.width, left*p.stride(s)-row*p.width)...)
		}
	}
	p.target.point(fmt.Sprintf("factors%dx%dw%dn%d", s.Rows, p.width, s.Words, n), factors, offset)
}

// chains is the long path of a kernel without vectors: it takes the CRCs of a
// round's stripes side by side, and joins them by table.
func (p plan) chains() {
	defer p.scope()()
	t, stride := p.target, p.stride(p.Long)
	t.point(fmt.Sprint("shift", stride), shiftTables(stride), 0)
	p.lookAhead()
	t.while(p.round(), 0, func() {
		crcs := p.scalars.TakeN(p.Depth)
		weave(p.chainSteps(p.Long, 0, crcs), p.prefetchSteps(0, p.round()))
		for _, crc := range crcs {
			t.(scalarTarget).shiftAdd(crc)
		}
	})
}

// long keeps the last round's rows in a ring of registers, and folds them into
// the next round's. What is in the ring at the end is multiplied as in middle.
func (p plan) long() {
	defer p.scope()()
	t := p.target
	r := ring{plan: p, registers: p.vectors.TakeN(p.Depth * p.Long.Rows)}

	// An affine fold reaches into the round that it is in, so its last round,
	// which must stay whole, is a special one.
	reserve := 0
	if p.Affine {
		reserve = p.round()
	}
	if p.LongFrom < p.round()+reserve+p.width*min(p.pair, 1) {
		panic("the long path needs a head and its first and last rounds")
	}

	p.Comment("Align the rows.")
	t.head()
	p.lookAhead()
	r.loadFolds()
	p.Comment("The first round has none before it.")
	r.write(func(from int) bool { return from >= 0 })
	t.advance(p.round())
	t.while(p.round(), reserve, func() {
		p.Comment("Fold earlier rows into this round's.")
		r.write(func(int) bool { return true })
	})
	if p.Affine {
		p.Comment("The last round is not folded away.")
		r.write(func(from int) bool { return from < 0 })
		t.advance(p.round())
	}

	p.Comment("Multiply the ring to the end, and reduce it.")
	p.pointAtFactors(p.Long, p.Depth, 0)
	var sum operand
	for first, n := range batches(len(r.registers), p.batch) {
		release := p.scope()
		for i, factors := range t.factors(first*p.width, n) {
			t.multiplyAdd(r.registers[0], r.registers[first+i], factors, sum)
			sum = r.registers[0]
		}
		release()
	}
	t.reduce(sum)
}

// chainSteps sets crcs to the CRCs of the words of consecutive stripes, in turns.
func (p plan) chainSteps(s Stripe, first int, crcs []operand) (steps []step) {
	for word, n := range batches(s.Words, p.pair) {
		for i, crc := range crcs {
			offset := (first+i)*p.stride(s) + s.Rows*p.width + 8*word
			steps = append(steps, func() { p.target.(scalarTarget).words(crc, offset, n, word == 0) })
		}
	}
	return steps
}

func (p plan) lookAhead() {
	if p.Near > 0 {
		p.target.(prefetcher).lookAhead(p.Near, p.Far)
	}
}

// prefetchSteps asks for one cache line for each that starts between two offsets.
func (p plan) prefetchSteps(from, to int) (steps []step) {
	const line = 64
	for offset := (from + line - 1) / line * line; offset < to && p.Near > 0; offset += line {
		steps = append(steps, func() { p.target.(prefetcher).prefetch(offset) })
	}
	return steps
}

// A step writes a few instructions.
type step func()

// weave runs all steps, with those of each strand in order and evenly spread.
func weave(strands ...[]step) {
	type placed struct {
		at float64
		step
	}
	var all []placed
	for _, strand := range strands {
		for i, s := range strand {
			all = append(all, placed{(float64(i) + 0.5) / float64(len(strand)), s})
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return cmp.Compare(a.at, b.at) })
	for _, p := range all {
		p.step()
	}
}

// batches yields the start and size of each batch of up to size out of n things.
func batches(n, size int) func(yield func(first, size int) bool) {
	return func(yield func(int, int) bool) {
		for first := 0; first < n && yield(first, min(size, n-first)); first += size {
		}
	}
}
