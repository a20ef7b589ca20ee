// Package swap generates the vector loops of package byteswap. Each copies a
// multiple of 128 bytes, shuffling every 16 in the order that it is given.
package swap

import "github.com/crc32c/crc32c/gen/asm"

const step = 128

// begin starts the function, and loads its arguments with the instruction move.
func begin(move string, dst, src, length, order asm.Operand) *asm.File {
	f := asm.NewFile()
	f.Func("·shuffle", "func shuffle(dst, src *byte, length int, order *[16]byte)", 0, 32)
	f.Op(move, "dst+0(FP)", dst)
	f.Op(move, "src+8(FP)", src)
	f.Op(move, "length+16(FP)", length)
	f.Op(move, "order+24(FP)", order)
	return f
}

// AMD64 returns the loop for AVX2.
func AMD64() []byte {
	const dst, src, length, order, pattern = "DI", "SI", "CX", "AX", "Y4"
	f := begin("MOVQ", dst, src, length, order)
	f.Op("VBROADCASTI128", asm.At(order, 0), pattern)
	loop := f.NewLabel("loop")
	f.Place(loop)
	rows := asm.Numbered("Y", 0, 3)
	for i, row := range rows {
		f.Op("VMOVDQU", asm.At(src, 32*i), row)
		f.Op("VPSHUFB", pattern, row, row)
	}
	for i, row := range rows {
		f.Op("VMOVDQU", row, asm.At(dst, 32*i))
	}
	f.Op("ADDQ", asm.Imm(step), src)
	f.Op("ADDQ", asm.Imm(step), dst)
	f.Op("SUBQ", asm.Imm(step), length)
	f.Op("JNZ", loop)
	f.Op("VZEROUPPER")
	f.Op("RET")
	return f.Bytes()
}

// ARM64 returns the loop for Advanced SIMD.
func ARM64() []byte {
	const dst, src, length, order, pattern = "R0", "R1", "R2", "R3", "V4.B16"
	const rows = "[V0.B16, V1.B16, V2.B16, V3.B16]"
	f := begin("MOVD", dst, src, length, order)
	f.Op("VLD1", asm.At(order, 0), "["+pattern+"]")
	loop := f.NewLabel("loop")
	f.Place(loop)
	f.Op("VLD1.P", asm.At(src, step/2), rows)
	for _, row := range asm.Numbered("V", 0, 3) {
		f.Op("VTBL", pattern, "["+row+".B16]", row+".B16")
	}
	f.Op("VST1.P", rows, asm.At(dst, step/2))
	f.Op("SUB", asm.Imm(step/2), length)
	f.Op("CBNZ", length, loop)
	f.Op("RET")
	return f.Bytes()
}
