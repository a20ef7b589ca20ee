// Package crc generates the CRC kernels. docs/kernels.md explains their mathematics.
//
// This file and ring.go are the plan that all kernels follow, shapes.go has
// their parameters, and each instruction set has a [target] that spells the
// plan's steps.
package crc

import (
	"fmt"
	"slices"
)

// A plan writes one kernel.
type plan struct {
	*machine
	target target
	shape  Shape
}

// A path is a kernel's code for a range of lengths.
type path struct {
	Loop
	label operand
	below int // the next path's From, if there is one
}

// kernel writes the rest of update, for lengths from least on. The arguments are in registers.
func (p plan) kernel(least int) {
	t, paths := p.target, p.paths()
	choose, short, inCalls := p.NewLabel("choose"), p.NewLabel("short"), p.NewLabel("in_calls")
	t.prepare()
	p.Place(choose)
	if paths[0].From > least {
		t.jumpIf(p.length, below, paths[0].From, short)
	}
	for _, path := range slices.Backward(paths[1:]) {
		t.jumpIf(p.length, atLeast, path.From, path.label)
	}
	for _, path := range paths {
		p.Place(path.label)
		if path.below == 0 {
			t.jumpIf(p.length, atLeast, maxCall+1, inCalls)
		}
		t.complement()
		left := p.write(path)
		t.complement()
		if left > paths[0].From {
			t.jumpIf(p.length, atLeast, paths[0].From, choose)
		}
		t.jumpIf(p.length, atLeast, 1, short)
		t.returnCRC()
	}
	p.Place(short)
	p.Comment("Sum what is too short for a path, or was left by one.")
	t.short(paths[0].From)
	p.Place(inCalls)
	p.Op("JMP", "·updateInCalls(SB)")
}

// paths returns the kernel's paths, shortest first. The direct one is a ring of
// a single row that is never folded.
func (p plan) paths() []path {
	paths := slices.DeleteFunc([]path{
		{Loop: Loop{From: p.shape.Direct, Rows: 1, Ring: 1}, label: "direct"},
		{Loop: p.shape.Middle, label: "middle"},
		{Loop: p.shape.Long, label: "long"},
	}, func(path path) bool { return path.From == 0 })
	for i, next := range paths[1:] {
		paths[i].below = next.From
	}
	return paths
}

// write writes a path. Fewer bytes than it returns are left after it.
func (p plan) write(path path) (left int) {
	defer p.scope()()
	r := ring{plan: p, Loop: path.Loop}
	if path.Rows == 0 {
		return r.chains()
	}
	r.registers = p.vectors.TakeN(path.Ring)
	if path.label == "direct" {
		r.fill()
		return r.finish(path.below, path.From)
	}
	least := path.From
	if path.label == "long" {
		least -= p.target.head()
	}
	r.lookAhead()
	r.fill()
	return r.finish(r.loop(least), 0)
}

// chains is the loop of a kernel without vectors. It takes the CRCs of several
// stripes side by side, and joins them by table.
func (r *ring) chains() (left int) {
	t, step, loop := r.target, r.Ring*r.stride(), r.NewLabel("loop")
	need(r.From >= step, "a loop needs the bytes of one step")
	t.point(fmt.Sprint("shift", r.stride()), shiftTables(r.stride()), 0)
	r.lookAhead()
	r.startLoop(loop, step)
	var chains []chain
	for i, crc := range r.scalars.TakeN(r.Ring) {
		chains = append(chains, chain{crc: crc, offset: i * r.stride()})
	}
	weave(r.wordSteps(chains), r.prefetchSteps(0, step))
	for _, c := range chains {
		t.(scalarTarget).shiftAdd(c.crc)
	}
	t.advance(step)
	t.jumpIf(r.length, atLeast, step, loop)
	return step
}

// need refuses a shape that would give wrong code.
func need(ok bool, rule string) {
	if !ok {
		panic(rule)
	}
}
