package merge

import (
	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// EliasFano returns the loops of package eliasfano.
func EliasFano() []byte {
	f := newFile()
	f.scan()
	f.join()
	return f.Bytes()
}

// scan uses each word as a mask on the numbers 0 to 63.
func (f file) scan() {
	f.begin("scanVBMI2", cpu.MergeVBMI2, 56)
	dst, p, last := f.argument("dst+0"), f.argument("p_base+8"), f.argument("p_len+16")
	mask, lastMask := f.argument("mask+32"), f.argument("lastMask+40")
	word, count := f.Scalars.Take(), f.Scalars.Take()
	set := f.Masks.Take()
	base := f.zero()
	step := f.broadcast("VPBROADCASTW", asm.Imm(64))
	indexes := f.Vectors.Take()
	halves := f.Vectors.TakeN(2)
	f.Op("LEAQ", asm.Indexed(p, last, 1, -8), last)
	f.Op("VMOVDQU64", f.table("indexes", 64, func(i int) int { return i }), indexes)
	f.Op("XORL", count, count)
	done := f.NewLabel("done")
	loop := f.loop()
	f.Op("ANDQ", asm.At(p, 0), mask)
	f.Op("MOVQ", mask, word)
	f.Op("ANDQ", lastMask, mask)
	f.Op("CMPQ", p, last)
	f.Op("CMOVQEQ", mask, word)
	f.Op("KMOVQ", word, set)
	f.Op("VPCOMPRESSB.Z", indexes, set, halves[0])
	f.Op("VEXTRACTI64X4", asm.Imm(1), halves[0], asm.YMM(halves[1]))
	for n, half := range halves {
		f.Op("VPMOVZXBW", asm.YMM(half), half)
		f.Op("VPADDW", base, half, half)
		f.Op("VMOVDQU64", half, asm.Indexed(dst, count, 2, 64*n))
	}
	f.Op("VPADDW", step, base, base)
	f.Op("POPCNTQ", word, word)
	f.Op("ADDQ", word, count)
	f.Op("CMPQ", count, "$const_GroupSize")
	f.Op("JGT", done)
	f.Op("MOVQ", asm.Imm(-1), mask)
	f.Op("ADDQ", asm.Imm(8), p)
	f.Op("CMPQ", p, last)
	f.Op("JLS", loop)
	f.Place(done)
	f.Op("MOVQ", count, "count+48(FP)")
	f.end()
}

// join makes a whole group, eight numbers at a time. Their low bits are width whole bytes.
func (f file) join() {
	f.begin("joinVBMI2", cpu.MergeVBMI2, 57)
	dst, positions, low, width := f.argument("dst+0"), f.argument("positions+8"), f.argument("low_base+24"), f.argument("width+48")
	index, lowBytes := f.Scalars.Take(), f.Masks.Take()
	f.Op("MOVQ", asm.Imm(-1), index)
	f.Op("BZHIQ", width, index, index)
	f.Op("KMOVQ", index, lowBytes)
	lowMask, widths := f.broadcast("VPBROADCASTQ", index), f.broadcast("VPBROADCASTQ", width)

	f.Comment("Lane k takes eight bytes from the one that holds bit k·width, and shifts them.")
	lanes, picks, shifts := f.Vectors.Take(), f.Vectors.Take(), f.Vectors.Take()
	f.Op("VMOVDQU64", f.Data("lanes", []uint64{0, 1, 2, 3, 4, 5, 6, 7}, 0), lanes)
	f.Op("VPMULUDQ", lanes, widths, shifts)
	f.Op("VPSRLQ", asm.Imm(3), shifts, picks)
	f.Op("VPSHUFB", f.table("spread", 64, func(i int) int { return i & 8 }), picks, picks)
	f.Op("VPADDB", f.table("ramp", 64, func(i int) int { return i % 8 }), picks, picks)
	f.Op("VPSLLQ", asm.Imm(61), shifts, shifts)
	f.Op("VPSRLQ", asm.Imm(61), shifts, shifts)

	base, eight := f.broadcast("VPBROADCASTQ", "base+16(FP)"), f.broadcast("VPBROADCASTQ", asm.Imm(8))
	previous, fell := f.zero(), f.zero()
	numbers, scratch := f.Vectors.Take(), f.Vectors.Take()
	f.Op("VPSUBQ", lanes, base, base)
	f.Op("XORL", index, index)
	loop := f.loop()
	f.Op("VPMOVZXWQ", asm.Indexed(positions, index, 2, 0), numbers)
	f.Op("VPADDQ", base, numbers, numbers)
	f.Op("VPSLLVQ", widths, numbers, numbers)
	f.Op("VMOVDQU8.Z", asm.At(low, 0), lowBytes, scratch)
	f.Op("VPERMB", scratch, picks, scratch)
	f.Op("VPSRLVQ", shifts, scratch, scratch)
	f.Op("VPTERNLOGQ", "$0xf8", lowMask, scratch, numbers) // numbers | scratch&lowMask
	f.Op("VMOVDQU64", numbers, asm.Indexed(dst, index, 8, 0))
	f.Op("VALIGNQ", asm.Imm(7), previous, numbers, scratch)
	f.Op("VMOVDQA64", numbers, previous)
	f.Op("VPSUBQ", scratch, numbers, scratch)
	f.Op("VPORQ", scratch, fell, fell)
	f.Op("VPSUBQ", eight, base, base)
	f.Op("ADDQ", width, low)
	f.Op("ADDQ", asm.Imm(8), index)
	f.Op("CMPQ", index, "$const_GroupSize")
	f.Op("JLT", loop)
	f.Op("VPSRLQ", asm.Imm(63), fell, fell)
	f.Op("VPTESTMQ", fell, fell, lowBytes)
	f.Op("KORTESTW", lowBytes, lowBytes)
	f.Op("SETEQ", "ret+56(FP)")
	f.end()
}
