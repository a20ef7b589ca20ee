package merge

import "github.com/crc32c/crc32c/gen/asm"

// EliasFano returns the loops of package eliasfano.
func EliasFano() []byte {
	f := newFile()
	f.scan()
	f.join()
	return f.Bytes()
}

// scan uses each word as a mask on the numbers 0 to 63.
func (f file) scan() {
	const dst, p, last, mask, lastMask, word, count = "DI", "SI", "R8", "R9", "R10", "AX", "BX"
	const indexes, base, step = "Z4", "Z5", "Z6"
	f.begin("scan", 56)
	f.Op("MOVQ", "dst+0(FP)", dst)
	f.Op("MOVQ", "p_base+8(FP)", p)
	f.Op("MOVQ", "p_len+16(FP)", last)
	f.Op("MOVQ", "mask+32(FP)", mask)
	f.Op("MOVQ", "lastMask+40(FP)", lastMask)
	f.Op("LEAQ", asm.Indexed(p, last, 1, -8), last)
	f.Op("VMOVDQU64", f.table("indexes", func(i int) int { return i }), indexes)
	f.Op("VPXORQ", base, base, base)
	f.Op("MOVL", "$64", word)
	f.Op("VPBROADCASTW", word, step)
	f.Op("XORL", count, count)
	done := f.NewLabel("done")
	loop := f.loop("loop")
	f.Op("ANDQ", asm.At(p, 0), mask)
	f.Op("MOVQ", mask, word)
	f.Op("ANDQ", lastMask, mask)
	f.Op("CMPQ", p, last)
	f.Op("CMOVQEQ", mask, word)
	f.Op("KMOVQ", word, "K1")
	f.Op("VPCOMPRESSB.Z", indexes, "K1", "Z0")
	f.Op("VEXTRACTI64X4", "$1", "Z0", "Y1")
	for n, half := range []op{"0", "1"} {
		f.Op("VPMOVZXBW", "Y"+half, "Z"+half)
		f.Op("VPADDW", base, "Z"+half, "Z"+half)
		f.Op("VMOVDQU64", "Z"+half, asm.Indexed(dst, count, 2, 64*n))
	}
	f.Op("VPADDW", step, base, base)
	f.Op("POPCNTQ", word, word)
	f.Op("ADDQ", word, count)
	f.Op("CMPQ", count, "$const_GroupSize")
	f.Op("JGT", done)
	f.Op("MOVQ", "$-1", mask)
	f.Op("ADDQ", "$8", p)
	f.Op("CMPQ", p, last)
	f.Op("JLS", loop)
	f.Place(done)
	f.Op("MOVQ", count, "count+48(FP)")
	f.Op("VZEROUPPER")
	f.Op("RET")
}

// join makes eight numbers at a time, whose low bits are width whole bytes.
func (f file) join() {
	const dst, positions, low, width, index, tmp = "DI", "SI", "R8", "DX", "CX", "AX"
	const lanes, widths, picks, shifts, lowMask, base, eight, previous, fell = "Z4", "Z5", "Z6", "Z7", "Z8", "Z9", "Z10", "Z11", "Z12"
	f.begin("join", 73)
	f.Op("CMPQ", "dst_len+8(FP)", "$const_GroupSize")
	f.Op("JEQ", "2(PC)")
	f.Op("JMP", "·joinGo(SB)")
	f.Op("MOVQ", "dst_base+0(FP)", dst)
	f.Op("MOVQ", "positions+24(FP)", positions)
	f.Op("MOVQ", "low_base+40(FP)", low)
	f.Op("MOVQ", "width+64(FP)", width)
	f.Op("MOVQ", "$-1", tmp)
	f.Op("BZHIQ", width, tmp, tmp)
	f.Op("KMOVQ", tmp, "K1")
	f.Op("VPBROADCASTQ", tmp, lowMask)
	f.Op("VPBROADCASTQ", width, widths)

	f.Comment("Lane k takes eight bytes from the one that holds bit k·width, and shifts them.")
	f.Op("VMOVDQU64", f.Data("lanes", []uint64{0, 1, 2, 3, 4, 5, 6, 7}, 0), lanes)
	f.Op("VPMULUDQ", lanes, widths, shifts)
	f.Op("VPSRLQ", "$3", shifts, picks)
	f.Op("VPSHUFB", f.table("spread", func(i int) int { return i & 8 }), picks, picks)
	f.Op("VPADDB", f.table("ramp", func(i int) int { return i % 8 }), picks, picks)
	f.Op("VPSLLQ", "$61", shifts, shifts)
	f.Op("VPSRLQ", "$61", shifts, shifts)

	f.Op("MOVQ", "base+32(FP)", tmp)
	f.Op("VPBROADCASTQ", tmp, base)
	f.Op("VPSUBQ", lanes, base, base)
	f.Op("MOVL", "$8", tmp)
	f.Op("VPBROADCASTQ", tmp, eight)
	f.Op("VPXORQ", previous, previous, previous)
	f.Op("VPXORQ", fell, fell, fell)
	f.Op("XORL", index, index)
	loop := f.loop("loop")
	f.Op("VPMOVZXWQ", asm.Indexed(positions, index, 2, 0), "Z0")
	f.Op("VPADDQ", base, "Z0", "Z0")
	f.Op("VPSLLVQ", widths, "Z0", "Z0")
	f.Op("VMOVDQU8.Z", asm.At(low, 0), "K1", "Z1")
	f.Op("VPERMB", "Z1", picks, "Z1")
	f.Op("VPSRLVQ", shifts, "Z1", "Z1")
	f.Op("VPTERNLOGQ", "$0xf8", lowMask, "Z1", "Z0") // Z0 | Z1&lowMask
	f.Op("VMOVDQU64", "Z0", asm.Indexed(dst, index, 8, 0))
	f.Op("VALIGNQ", "$7", previous, "Z0", "Z1")
	f.Op("VMOVDQA64", "Z0", previous)
	f.Op("VPSUBQ", "Z1", "Z0", "Z1")
	f.Op("VPORQ", "Z1", fell, fell)
	f.Op("VPSUBQ", eight, base, base)
	f.Op("ADDQ", width, low)
	f.Op("ADDQ", "$8", index)
	f.Op("CMPQ", index, "$const_GroupSize")
	f.Op("JLT", loop)
	f.Op("VPSRLQ", "$63", fell, fell)
	f.Op("VPTESTMQ", fell, fell, "K1")
	f.Op("KORTESTW", "K1", "K1")
	f.Op("SETEQ", "ret+72(FP)")
	f.Op("VZEROUPPER")
	f.Op("RET")
}
