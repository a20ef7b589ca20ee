// Package swap generates the vector loops of package byteswap. Each copies 128 bytes
// or more, shuffling every 16 in the order that it is given.
package swap

import "github.com/crc32c/crc32c/gen/asm"

const step = 128

// begin starts a function, and loads its arguments with the instruction move.
func begin(f *asm.File, name, move string, dst, src, length, order asm.Operand) {
	f.Func("·"+name, "func "+name+"(dst, src *byte, length int, order *[16]byte)", 0, 32)
	f.Op(move, "dst+0(FP)", dst)
	f.Op(move, "src+8(FP)", src)
	f.Op(move, "length+16(FP)", length)
	f.Op(move, "order+24(FP)", order)
}

// AMD64 returns the loops for AVX2 and for AVX-512.
func AMD64() []byte {
	f := asm.NewFile()
	amd64(f, "shuffleAVX2", "VBROADCASTI128", "VMOVDQU", "Y0", asm.Numbered("Y", 1, 4))
	amd64(f, "shuffleAVX512", "VBROADCASTI32X4", "VMOVDQU64", "Z0", asm.Numbered("Z", 1, 2))
	return f.Bytes()
}

func amd64(f *asm.File, name, broadcast, move string, pattern asm.Operand, rows []asm.Operand) {
	const dst, src, last, order, offset = "DI", "SI", "CX", "AX", "DX"
	copyStep := func(index asm.Operand) {
		for i, row := range rows {
			f.Op(move, asm.At(src, i*step/len(rows))+index, row)
			f.Op("VPSHUFB", pattern, row, row)
			f.Op(move, row, asm.At(dst, i*step/len(rows))+index)
		}
	}
	begin(f, name, "MOVQ", dst, src, last, order)
	f.Op(broadcast, asm.At(order, 0), pattern)
	f.Op("SUBQ", asm.Imm(step), last)
	copyStep("")

	f.Comment("Go back by whole groups, to where stores do not straddle cache lines.")
	loop, end := f.NewLabel("loop"), f.NewLabel("end")
	f.Op("MOVQ", dst, offset)
	f.Op("ANDQ", asm.Imm(56), offset)
	f.Op("NEGQ", offset)
	f.Op("JMP", end)
	f.Op("PCALIGN", asm.Imm(64))
	f.Place(loop)
	copyStep("(" + offset + "*1)")
	f.Place(end)
	f.Op("ADDQ", asm.Imm(step), offset)
	f.Op("CMPQ", offset, last)
	f.Op("JLT", loop)

	f.Comment("The last step may overlap the one before.")
	copyStep("(" + last + "*1)")
	f.Op("VZEROUPPER")
	f.Op("RET")
}

// ARM64 returns the loop for Advanced SIMD.
func ARM64() []byte {
	const dst, src, left, order, pattern = "R0", "R1", "R2", "R3", "V4.B16"
	const rows, size = "[V0.B16, V1.B16, V2.B16, V3.B16]", 64
	f := asm.NewFile()
	copyRows := func() {
		f.Op("VLD1.P", asm.At(src, size), rows)
		for _, row := range asm.Numbered("V", 0, 3) {
			f.Op("VTBL", pattern, "["+row+".B16]", row+".B16")
		}
		f.Op("VST1.P", rows, asm.At(dst, size))
	}
	begin(f, "shuffle", "MOVD", dst, src, left, order)
	f.Op("VLD1", asm.At(order, 0), "["+pattern+"]")
	f.Op("SUB", asm.Imm(size), left)
	loop := f.NewLabel("loop")
	f.Place(loop)
	copyRows()
	f.Op("SUBS", asm.Imm(size), left)
	f.Op("BGT", loop)

	f.Comment("The last rows may overlap the ones before.")
	f.Op("ADD", left, src)
	f.Op("ADD", left, dst)
	copyRows()
	f.Op("RET")
	return f.Bytes()
}
