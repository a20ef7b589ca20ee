// Package swap generates the vector loops of package byteswap. Each copies 128 bytes
// or more, shuffling every 16 in the order that it is given.
package swap

import (
	"strings"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// step is the bytes in one turn of an amd64 loop.
const step = 128

// begin starts a function, and loads its arguments with the instruction move.
func begin(f *asm.File, name, move string) (dst, src, length, order asm.Operand) {
	dst, src, length, order = f.Scalars.Take(), f.Scalars.Take(), f.Scalars.Take(), f.Scalars.Take()
	f.Func("·"+name, "func "+name+"(dst, src *byte, length int, order *[16]byte)", 0, 32)
	f.Op(move, "dst+0(FP)", dst)
	f.Op(move, "src+8(FP)", src)
	f.Op(move, "length+16(FP)", length)
	f.Op(move, "order+24(FP)", order)
	return dst, src, length, order
}

// AMD64 returns the loops for AVX2 and for AVX-512.
func AMD64() []byte {
	f := asm.AMD64.NewFile()
	f.Assume(cpu.SwapAVX2)
	amd64(f, "shuffleAVX2", "VBROADCASTI128", "VMOVDQU", 32)
	f.Assume(cpu.SwapAVX512)
	amd64(f, "shuffleAVX512", "VBROADCASTI32X4", "VMOVDQU64", 64)
	return f.Bytes()
}

// amd64 writes one loop, for vectors of the given width and the instructions that load them.
func amd64(f *asm.File, name, broadcast, move string, width int) {
	dst, src, last, order := begin(f, name, "MOVQ")
	offset := f.Scalars.Take()
	pattern := f.Vectors.Take()
	rows := f.Vectors.TakeN(step / width)
	copyStep := func(index asm.Operand) {
		for i, row := range rows {
			f.Op(move, asm.At(src, i*width)+index, row)
			f.Op("VPSHUFB", pattern, row, row)
			f.Op(move, row, asm.At(dst, i*width)+index)
		}
	}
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

// list returns arm64 vectors as a list of registers of bytes.
func list(vectors ...asm.Operand) asm.Operand {
	var names []string
	for _, v := range vectors {
		names = append(names, string(v)+".B16")
	}
	return asm.Operand("[" + strings.Join(names, ", ") + "]")
}

// ARM64 returns the loop for Advanced SIMD.
func ARM64() []byte {
	const size = 64
	f := asm.ARM64.NewFile()
	dst, src, left, order := begin(f, "shuffle", "MOVD")
	rows := f.Vectors.TakeN(size / 16)
	pattern := f.Vectors.Take() + ".B16"
	copyRows := func() {
		f.Op("VLD1.P", asm.At(src, size), list(rows...))
		for _, row := range rows {
			f.Op("VTBL", pattern, list(row), row+".B16")
		}
		f.Op("VST1.P", list(rows...), asm.At(dst, size))
	}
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
