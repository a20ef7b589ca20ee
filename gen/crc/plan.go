// Package crc generates the CRC kernels. docs/kernels.md explains their mathematics.
//
// All kernels follow one plan. shapes.go has their parameters, and each instruction
// set has a [target] that spells the plan's steps.
//
//   - file.go writes each function's entry point, which branches on the kernel.
//   - plan.go writes a kernel's part of a function, which branches on the length.
//   - straight.go writes the path for short input, and ring.go the loops.
//   - masked.go writes the first and last bytes of both, without a branch.
//
// A row is one vector of input, and a word is 8 bytes for the CRC instruction.
package crc

import (
	"fmt"
	"slices"
)

// A plan writes one kernel's part of one function.
type plan struct {
	*machine
	target   target
	shape    Shape
	function function
}

// A path is a kernel's code for the lengths from from, up to below.
type path struct {
	name        string
	from, below int

	// write writes the code. Either it returns from the function, and left is 0,
	// or it leaves fewer than left bytes to a shorter path.
	write func() (left int)
}

// kernel writes the paths, for all lengths from least on. The arguments are in registers.
func (p plan) kernel(paths []path, least int) {
	t, shortest := p.target, paths[0].from
	start, short := p.NewLabel("start"), p.NewLabel("short")
	p.prepare()
	if shortest > least {
		t.jumpIf(p.length, below, shortest, short)
	}
	p.Place(start)
	for _, path := range paths {
		p.path(path, func(left int) { p.passOn(left, shortest, start) })
	}
	p.jumpTo(p.function.tooLong)
	if shortest > least {
		p.Place(short)
		if p.function.hasShortPath {
			t.short(shortest)
		} else {
			p.jumpTo(p.function.fallback)
		}
	}
}

// prepare loads any constants that all paths use.
func (p plan) prepare() {
	if t, ok := p.target.(preparer); ok {
		t.prepare()
	}
}

// path writes a path, which lengths past it skip. passOn ends one that leaves some bytes.
func (p plan) path(path path, passOn func(left int)) {
	longer := p.NewLabel("past_" + path.name)
	release := p.Scope()
	p.target.jumpIf(p.length, atLeast, path.below, longer)
	p.target.complement()
	left := path.write()
	release()
	if left > 0 {
		passOn(left)
	}
	p.Place(longer)
}

// passOn ends a path that leaves fewer than left bytes. Paths take those from shortest on.
func (p plan) passOn(left, shortest int, paths operand) {
	t := p.target
	rest := p.NewLabel("rest")
	t.complement()
	t.jumpIf(p.length, atLeast, 1, rest)
	t.returnCRC()
	p.Place(rest)
	if left > shortest {
		t.jumpIf(p.length, atLeast, shortest, paths)
	}
	t.short(min(left, shortest))
}

// paths returns the kernel's paths, shortest first.
func (p plan) paths() []path {
	var paths []path
	add := func(name string, from int, write func(below int) int) {
		if from == 0 { // the shape has no such path
			return
		}
		i := len(paths)
		paths = append(paths, path{name, from, maxCall + 1, func() int { return write(paths[i].below) }})
	}
	add("straight", p.shape.Straight.From, p.straight)
	add("direct", p.shape.Direct, p.direct)
	add("middle", p.shape.Middle.From, func(int) int { return p.loop(p.shape.Middle) })
	add("long", p.shape.Long.From, func(int) int { return p.loop(p.shape.Long) })
	for i, next := range paths[1:] {
		paths[i].below = next.from
	}
	if upTo := p.shape.Straight.UpTo; upTo > 0 {
		need(len(paths) == 1, "only a straight path that no other follows has an upper limit")
		paths[0].below = upTo + 1
	}
	need(slices.IsSortedFunc(paths, func(a, b path) int { return a.from - b.from }), "paths must start in rising order")
	return paths
}

// eachInput writes a path that takes all of its input. body leaves the checksum
// in crc and calls done, in as many places as it likes. For AppendChunks it runs
// once for each chunk, and must keep the registers that were taken before it.
func (p plan) eachInput(body func(done func())) {
	t := p.target
	cleanUp := func() {
		if t, ok := t.(vectorCleaner); ok {
			t.cleanVectors()
		}
	}
	if !p.function.inChunks {
		body(func() {
			cleanUp()
			t.returnCRC()
		})
		return
	}
	next := as[chunker](t).chunkLoop(p.NewLabel("chunk"))
	body(func() {
		next()
		cleanUp()
		p.Op("RET")
	})
}

// checksum sets crc to the checksum that a sum of products stands for.
func (p plan) checksum(sum operand) {
	if t, ok := p.target.(complementer); ok {
		t.reduceAndComplement(sum)
		return
	}
	as[vectorTarget](p.target).reduce(sum)
	p.target.complement()
}

// direct writes a path that multiplies each whole row straight to the end. It is a
// ring of a single row that is never folded.
func (p plan) direct(below int) (left int) {
	r := p.newRing(Loop{From: p.shape.Direct, Rows: 1, Ring: 1})
	r.fill()
	r.inject(0, r.crc)
	return r.finish(below, r.From)
}

// loop writes a path that has a loop.
func (p plan) loop(loop Loop) (left int) {
	if loop.Rows == 0 {
		return (&ring{plan: p, Loop: loop}).chains()
	}
	r := p.newRing(loop)
	if _, ok := p.target.(masker); ok {
		r.masked()
		return 0
	}
	need(!loop.Align, "aligned rows need a target with masks")
	r.fill()
	r.inject(0, r.crc)
	return r.finish(r.turns(loop.From), 0)
}

// chains is the loop of a kernel without vectors. It takes the CRCs of several
// stripes side by side, and joins them by table.
func (r *ring) chains() (left int) {
	t := r.target
	size := r.Ring * r.stride()
	loop := r.NewLabel("loop")
	need(r.From >= size, "a loop needs the bytes of one step")
	t.point(fmt.Sprint("shift", r.stride()), shiftTables(r.stride()), 0)
	defer r.lookAhead()()
	r.startLoop(loop, size)
	var chains []chain
	for i, crc := range r.Scalars.TakeN(r.Ring) {
		chains = append(chains, chain{crc: crc, offset: i * r.stride()})
	}
	weave(r.wordCode(chains), r.prefetchCode(0, size))
	for _, c := range chains {
		as[scalarTarget](t).shiftAdd(c.crc)
	}
	t.advance(size)
	t.jumpIf(r.length, atLeast, size, loop)
	return size
}

// need refuses a shape that would give wrong code.
func need(ok bool, rule string) {
	if !ok {
		panic(rule)
	}
}
