package merge

import (
	"fmt"

	"github.com/crc32c/crc32c/gen/asm"
)

// How far the loops prefetch. Input is one block ahead, so that the next is in
// cache for its check. Prefetching output too saved a tenth of the time on Zen 5.
const (
	ahead = 16 << 10
	soon  = 2 << 10
)

// Run returns the loops of package run.
func Run() []byte {
	f := newFile()
	f.mergeFront()
	f.mergeEnds()
	f.rising()
	f.pack()
	f.gatherFixed()
	f.gatherValues()
	return f.Bytes()
}

// A list is in registers. An index into it counts two for each record, and so
// reaches a key at scale 8 and a slot at scale 1.
type list struct{ keys, slots op }

func (l list) key(index op, offset int) op { return asm.Indexed(l.keys, index, 8, offset) }
func (l list) slot(index op) op            { return asm.Indexed(l.slots, index, 1, 0) }

// load fills l from a *list argument, and end with the index of its end.
func (f file) load(argument op, l list, end op) {
	f.Op("MOVQ", argument, end)
	f.Op("MOVQ", "list_keys("+end+")", l.keys)
	f.Op("MOVQ", "list_slots("+end+")", l.slots)
	f.Op("MOVQ", "list_keys+8("+end+")", end)
	f.Op("ADDQ", end, end)
}

func (f file) mergeFront() {
	// An input's index runs up to zero from its end. Its next key is in hi and lo.
	type input struct {
		list
		argument, index, hi, lo, result op
	}
	inputs := []input{
		{list{"R8", "R9"}, "a+8(FP)", "AX", "R12", "R13", "i+24(FP)"},
		{list{"R10", "R11"}, "b+16(FP)", "BX", "R14", "R15", "j+32(FP)"},
	}
	out, k, tmp := list{"DI", "SI"}, op("CX"), op("DX")
	readKey := func(in input) {
		f.Op("MOVBEQ", in.key(in.index, 0), in.hi)
		f.Op("MOVBEQ", in.key(in.index, 8), in.lo)
	}
	compare := func() { // sets the carry if b's key is below a's
		f.Op("CMPQ", inputs[1].lo, inputs[0].lo)
		f.Op("MOVQ", inputs[1].hi, tmp)
		f.Op("SBBQ", inputs[0].hi, tmp)
	}
	f.begin("mergeFront", 40)
	done, takeB := f.NewLabel("done"), f.NewLabel("takeB")
	take := func(in input) {
		f.Op("VMOVDQU", in.key(in.index, 0), "X0")
		f.Op("MOVWLZX", in.slot(in.index), tmp)
		f.Op("PREFETCHT1", in.key(in.index, ahead))
		f.Op("VMOVDQU", "X0", out.key(k, 0))
		f.Op("PREFETCHT0", out.key(k, soon))
		f.Op("MOVW", tmp, out.slot(k))
		f.Op("ADDQ", "$2", k)
		f.Op("ADDQ", "$2", in.index)
		f.Op("JEQ", done)
		readKey(in)
		compare()
	}

	f.load("out+0(FP)", out, k)
	f.Op("XORL", k, k)
	for _, in := range inputs {
		f.load(in.argument, in.list, in.index)
		f.Op("MOVQ", in.index, in.result)
		f.Op("LEAQ", in.key(in.index, 0), in.keys)
		f.Op("ADDQ", in.index, in.slots)
		f.Op("NEGQ", in.index)
		readKey(in)
	}
	compare()
	f.Op("JCS", takeB)
	takeA := f.loop("takeA")
	take(inputs[0])
	f.Op("JCC", takeA)
	f.Place(takeB)
	take(inputs[1])
	f.Op("JCC", takeA)
	f.Op("JMP", takeB)
	f.Place(done)
	for _, in := range inputs {
		f.Op("ADDQ", in.result, in.index)
		f.Op("SHRQ", "$1", in.index)
		f.Op("MOVQ", in.index, in.result)
	}
	f.Op("RET")
}

func (f file) mergeEnds() {
	const i, j, iLast, jLast, x, y, z = "AX", "BX", "CX", "DX", "R12", "R13", "R14"
	const left = "R15"
	a, b, out := list{"R8", "R9"}, list{"R10", "R11"}, list{"DI", "SI"}

	// step takes a record from one end, and moves that end by delta. The conditions
	// are on the carry, which is set if b's key is below a's.
	step := func(i, j op, delta int, ifA, ifB string) {
		f.Op("MOVBEQ", b.key(j, 8), x)
		f.Op("MOVBEQ", a.key(i, 8), y)
		f.Op("CMPQ", x, y)
		f.Op("MOVBEQ", b.key(j, 0), x)
		f.Op("MOVBEQ", a.key(i, 0), y)
		f.Op("SBBQ", y, x)
		f.Op("LEAQ", a.key(i, 0), x)
		f.Op("LEAQ", b.key(j, 0), y)
		f.Op("CMOVQ"+ifB, y, x)
		f.Op("VMOVDQU", asm.At(x, 0), "X0")
		f.Op("PREFETCHT1", asm.At(x, ahead))
		f.Op("MOVWLZX", a.slot(i), y)
		f.Op("CMOVW"+ifB, b.slot(j), y)
		f.Op("LEAQ", asm.Indexed(i, j, 1, max(-delta, 0)), z)
		f.Op("VMOVDQU", "X0", out.key(z, 0))
		f.Op("MOVW", y, out.slot(z))
		f.Op("LEAQ", asm.At(i, delta), x)
		f.Op("LEAQ", asm.At(j, delta), y)
		f.Op("CMOVQ"+ifA, x, i)
		f.Op("CMOVQ"+ifB, y, j)
	}

	f.begin("mergeEnds", 48)
	f.load("out+0(FP)", out, x)
	f.load("a+8(FP)", a, iLast)
	f.load("b+16(FP)", b, jLast)
	f.Op("MOVQ", "steps+24(FP)", left)
	f.Op("XORL", i, i)
	f.Op("XORL", j, j)
	f.Op("SUBQ", "$2", iLast)
	f.Op("SUBQ", "$2", jLast)
	f.Op("MOVQ", iLast, "back+40(FP)")
	loop := f.loop("loop")
	step(i, j, 2, "CC", "CS")
	step(iLast, jLast, -2, "CS", "CC")
	f.Op("DECQ", left)
	f.Op("JNE", loop)
	f.Op("SHRQ", "$1", i)
	f.Op("MOVQ", i, "front+32(FP)")
	f.Op("SUBQ", iLast, "back+40(FP)")
	f.Op("SHRQ", "$1", "back+40(FP)")
	f.Op("RET")
}

// rising compares eight keys with their successors at a time. The last eight may
// overlap the ones before.
func (f file) rising() {
	const keys, last, pickHi, pickLo, fell = "SI", "DI", "Z14", "Z13", "K4"
	eight := func(at op) {
		for n, half := range [][2]op{{"Z0", "Z1"}, {"Z2", "Z3"}} {
			f.Op("VMOVDQU64", asm.At(at, 16*n), half[0])
			f.Op("VMOVDQU64", asm.At(at, 16*n+64), "Z4")
			f.Op("VMOVDQA64", half[0], half[1])
			f.Op("VPERMT2B", "Z4", pickHi, half[0])
			f.Op("VPERMT2B", "Z4", pickLo, half[1])
		}
		const equal, notBelow, above = "$0", "$5", "$6"
		f.Op("VPCMPUQ", equal, "Z2", "Z0", "K1")
		f.Op("VPCMPUQ", notBelow, "Z3", "Z1", "K1", "K1")
		f.Op("VPCMPUQ", above, "Z2", "Z0", "K2")
		f.Op("KORW", "K1", "K2", "K1")
		f.Op("KORW", "K1", fell, fell)
	}
	f.begin("rising", 25)
	f.Op("MOVQ", "keys_len+8(FP)", last)
	f.Op("SUBQ", "$9", last)
	f.Op("JGE", "2(PC)")
	f.Op("JMP", "·risingGo(SB)")
	f.Op("MOVQ", "keys_base+0(FP)", keys)
	f.Op("SHLQ", "$4", last)
	f.Op("ADDQ", keys, last)
	f.Op("VMOVDQU64", f.table("highHalves", func(i int) int { return i/8*16 + 7 - i%8 }), pickHi)
	f.Op("VMOVDQU64", f.table("lowHalves", func(i int) int { return i/8*16 + 15 - i%8 }), pickLo)
	f.Op("KXORW", fell, fell, fell)
	loop := f.loop("loop")
	eight(keys)
	f.Op("ADDQ", "$128", keys)
	f.Op("CMPQ", keys, last)
	f.Op("JCS", loop)
	eight(last)
	f.Op("KORTESTW", fell, fell)
	f.Op("SETEQ", "ret+24(FP)")
	f.Op("VZEROUPPER")
	f.Op("RET")
}

// pack takes 32 records at a time. Masks keep it from reading keys that are not live.
func (f file) pack() {
	const src, live, bits, mask, spread, index, slots, step = "SI", "R8", "AX", "BX", "R9", "CX", "Z1", "Z2"
	out := list{"DI", "DX"}
	f.begin("pack", 42)
	f.Op("MOVQ", "dst+0(FP)", out.keys)
	f.Op("LEAQ", "packing_slots("+out.keys+")", out.slots)
	f.Op("MOVQ", "keys_base+8(FP)", src)
	f.Op("MOVQ", "live+32(FP)", live)
	f.Op("MOVWLZX", "side+40(FP)", bits)
	f.Op("VPBROADCASTW", bits, slots)
	f.Op("VPADDW", f.table("firstSlots", func(i int) int { return i / 2 * (1 - i%2) }), slots, slots)
	f.Op("MOVL", "$32", bits)
	f.Op("VPBROADCASTW", bits, step)
	f.Op("MOVQ", "$0x5555555555555555", spread)
	f.Op("XORL", index, index)
	loop := f.loop("loop")
	f.Op("MOVL", asm.Indexed(live, index, 4, 0), bits)
	f.Op("KMOVD", bits, "K1")
	f.Op("VPCOMPRESSW.Z", slots, "K1", "Z0")
	f.Op("VMOVDQU64", "Z0", asm.At(out.slots, 0))
	f.Op("VPADDW", step, slots, slots)
	f.Op("POPCNTL", bits, mask)
	f.Op("LEAQ", asm.Indexed(out.slots, mask, 2, 0), out.slots)
	f.Comment("A key is two lanes, so double each bit.")
	f.Op("PDEPQ", spread, bits, bits)
	f.Op("LEAQ", asm.Indexed(bits, bits, 2, 0), bits)
	for at := 0; at < 32*16; at += 64 {
		f.Op("MOVBLZX", bits, mask)
		f.Op("SHRQ", "$8", bits)
		f.Op("KMOVW", mask, "K1")
		f.Op("VMOVDQU64.Z", asm.At(src, at), "K1", "Z0")
		f.Op("PREFETCHT1", asm.At(src, at+ahead))
		f.Op("VPCOMPRESSQ.Z", "Z0", "K1", "Z0")
		f.Op("VMOVDQU64", "Z0", asm.At(out.keys, 0))
		f.Op("POPCNTL", mask, mask)
		f.Op("LEAQ", out.key(mask, 0), out.keys)
	}
	f.Op("ADDQ", asm.Imm(32*16), src)
	f.Op("INCL", index)
	f.Op("CMPL", index, "$(2*const_blockWords)")
	f.Op("JLT", loop)
	f.Op("VZEROUPPER")
	f.Op("RET")
}

// eachSlot emits a loop over the argument order, which is at the given offset. Its
// index runs up to zero. Body may jump to the label that follows the loop.
func (f file) eachSlot(offset int, index, slot op, prepare func(), body func(done op)) {
	const end = "SI"
	done := f.NewLabel("done")
	f.Op("MOVQ", op(fmt.Sprintf("order_base+%d(FP)", offset)), end)
	f.Op("MOVQ", op(fmt.Sprintf("order_len+%d(FP)", offset+8)), index)
	f.Op("LEAQ", asm.Indexed(end, index, 2, 0), end)
	prepare()
	f.Op("NEGQ", index)
	f.Op("JEQ", done)
	loop := f.loop("loop")
	f.Op("MOVWLZX", asm.Indexed(end, index, 2, 0), slot)
	body(done)
	f.Op("INCQ", index)
	f.Op("JNE", loop)
	f.Place(done)
}

func (f file) gatherFixed() {
	const dst, width, older, newer, slot, source = "DI", "DX", "R8", "R9", "AX", "BX"
	f.begin("gatherFixed", 64)
	f.eachSlot(40, "CX", slot, func() {
		f.Op("MOVQ", "dst_base+0(FP)", dst)
		f.Op("MOVQ", "width+32(FP)", width)
		f.Op("MOVQ", "sources+24(FP)", source)
		f.Op("MOVQ", asm.At(source, 0), older)
		f.Op("IMUL3Q", "$-const_newerSlot", width, newer)
		f.Op("ADDQ", asm.At(source, 8), newer)
	}, func(op) {
		f.Op("MOVQ", older, source)
		f.Op("CMPL", slot, "$const_newerSlot")
		f.Op("CMOVQCC", newer, source)
		f.Op("IMULL", width, slot)
		f.Op("VMOVDQU", asm.Indexed(source, slot, 1, 0), "X0")
		f.Op("PREFETCHT1", asm.Indexed(source, slot, 1, ahead))
		f.Op("VMOVDQU", "X0", asm.At(dst, 0))
		f.Op("PREFETCHT0", asm.At(dst, soon))
		f.Op("ADDQ", width, dst)
	})
	f.Op("RET")
}

func (f file) gatherValues() {
	const dst, last, ends, offset, g, bounds = "DI", "R8", "R9", "R10", "R11", "R12"
	const index, slot, from, length, next, done = "CX", "AX", "BX", "DX", "R13", "AX"
	f.begin("gatherValues", 104)
	f.eachSlot(64, index, slot, func() {
		f.Op("MOVQ", "dst_base+0(FP)", dst)
		f.Op("MOVQ", "dst_len+8(FP)", last)
		f.Op("LEAQ", "-const_overshoot("+dst+")("+last+"*1)", last)
		f.Op("MOVQ", "ends_base+24(FP)", ends)
		f.Op("LEAQ", asm.Indexed(ends, index, 8, 0), ends)
		f.Op("MOVQ", "end+48(FP)", offset)
		f.Op("MOVQ", "from+56(FP)", g)
		f.Op("MOVQ", "gathering_bounds("+g+")", bounds)
	}, func(stop op) {
		moved := f.NewLabel("moved")
		f.Op("MOVQ", asm.Indexed(bounds, slot, 8, 0), from)
		f.Op("MOVQ", asm.Indexed(bounds, slot, 8, 8), length)
		f.Op("SHRL", "$const_sideShift", slot)
		f.Op("CMPQ", length, "gathering_limits("+g+")("+slot+"*8)")
		f.Op("JGT", stop)
		f.Op("SUBQ", from, length)
		f.Op("LEAQ", asm.Indexed(dst, length, 1, 0), next)
		f.Op("CMPQ", next, last)
		f.Op("JGT", stop)
		f.Op("ADDQ", "gathering_sources("+g+")("+slot+"*8)", from)
		f.Op("VMOVDQU", asm.At(from, 0), "X0")
		f.Op("VMOVDQU", "X0", asm.At(dst, 0))
		f.Op("CMPQ", length, "$const_shortValue")
		f.Op("JLE", moved)
		f.Op("CMPQ", length, "$const_longValue")
		f.Op("JGT", stop)

		f.Comment("Go on from where stores fill whole cache lines.")
		f.Op("VMOVDQU64", asm.At(from, 0), "Z16")
		f.Op("VMOVDQU64", "Z16", asm.At(dst, 0))
		f.Op("PREFETCHT1", asm.At(from, ahead))
		f.Op("PREFETCHT0", asm.At(dst, soon))
		f.Op("MOVQ", dst, done)
		f.Op("NOTQ", done)
		f.Op("ANDL", "$63", done)
		f.Op("INCL", done)
		lines := f.NewLabel("lines")
		f.Op("CMPQ", done, length)
		f.Op("JGE", moved)
		f.Place(lines)
		f.Op("VMOVDQU64", asm.Indexed(from, done, 1, 0), "Z16")
		f.Op("PREFETCHT1", asm.Indexed(from, done, 1, ahead))
		f.Op("VMOVDQU64", "Z16", asm.Indexed(dst, done, 1, 0))
		f.Op("PREFETCHT0", asm.Indexed(dst, done, 1, soon))
		f.Op("ADDQ", "$const_overshoot", done)
		f.Op("CMPQ", done, length)
		f.Op("JLT", lines)
		f.Place(moved)
		f.Op("MOVQ", next, dst)
		f.Op("ADDQ", length, offset)
		f.Op("MOVQ", offset, asm.Indexed(ends, index, 8, 0))
	})
	f.Op("ADDQ", "order_len+72(FP)", index)
	f.Op("MOVQ", index, "count+88(FP)")
	f.Op("SUBQ", "dst_base+0(FP)", dst)
	f.Op("MOVQ", dst, "size+96(FP)")
	f.Op("RET")
}
