package crc

import (
	"fmt"
	"strings"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/gf2"
)

// This file has the vector half of the amd64 target, for all three widths.

// spell picks an instruction's name for 16-byte SSE, 32-byte VEX or 64-byte EVEX code.
func (t *amd64) spell(sse, vex, evex string) string {
	return map[int]string{16: sse, 32: vex, 64: evex}[t.width]
}

func inMemory(v operand) bool { return strings.Contains(string(v), "(") }

func (t *amd64) move(dst, src operand) {
	if dst != src {
		t.Op(t.spell("MOVOU", "VMOVDQU", "VMOVDQU64"), src, dst)
	}
}

func (t *amd64) hold(v operand) operand {
	if !inMemory(v) {
		return v
	}
	dst := t.Vectors.Take()
	t.move(dst, v)
	return dst
}

func (t *amd64) widen(value operand) operand {
	dst := t.Vectors.Take()
	t.Op(t.spell("MOVL", "VMOVD", "VMOVD"), value, asm.XMM(dst))
	return dst
}

func (t *amd64) add(dst operand, vectors ...operand) {
	defer t.Scope()()
	for ; t.width == 64 && len(vectors) >= 2; vectors = vectors[2:] {
		t.Op("VPTERNLOGQ", "$0x96", vectors[0], vectors[1], dst)
	}
	for _, v := range vectors {
		if t.width == 16 {
			t.Op("PXOR", t.hold(v), dst) // SSE faults on an unaligned operand
		} else {
			t.Op(t.spell("", "VPXOR", "VPXORQ"), v, dst, dst)
		}
	}
}

// multiply sets dst to the products of the low or the high words of a and b.
func (t *amd64) multiply(dst, a, b operand, high bool) {
	halves := map[bool]operand{false: "$0x00", true: "$0x11"}[high]
	if t.width == 16 {
		t.move(dst, a)
		t.Op("PCLMULQDQ", halves, b, dst)
		return
	}
	t.Op("VPCLMULQDQ", halves, b, a, dst)
}

func (t *amd64) point(name string, words []uint64, offset int) {
	t.Op("LEAQ", t.Data(name, words, offset), t.table)
}

func (t *amd64) rows(offset, _ int) []operand {
	if t.stores == noStores {
		return []operand{asm.At(t.ptr, offset)}
	}
	row := t.Vectors.TakeN(1)
	t.load(row, offset)
	return row
}

func (t *amd64) factors(offset, _ int) []operand { return []operand{asm.At(t.table, offset)} }

func (t *amd64) load(dst []operand, offset int) {
	t.move(dst[0], asm.At(t.ptr, offset))
	t.store(dst[0], t.ptr, offset)
}

// store copies a row that came from an offset from base, if the function copies.
func (t *amd64) store(row, base operand, offset int) {
	to := asm.Indexed(base, amd64ToCopy, 1, offset)
	switch t.stores {
	case toCache:
		t.move(to, row)
	case pastCache:
		t.Op("VMOVNTDQ", row, to)
	case noStores:
	}
}

func (t *amd64) peekLast(dst operand) { t.move(dst, asm.Indexed(t.ptr, t.length, 1, -t.width)) }

func (t *amd64) loadLast(dst operand) {
	t.peekLast(dst)
	if t.stores != noStores {
		t.Op("LEAQ", asm.Indexed(t.ptr, t.length, 1, 0), "CX")
		t.store(dst, "CX", -t.width)
	}
}

func (t *amd64) storeTail(row, mask, pad operand) {
	defer t.Scope()()
	tail := t.Vectors.Take()
	tailOnly := t.byteMask(pad, back)
	t.Op("VPCOMPRESSB", row, mask, tail)
	t.lengthen("CX", pad)
	t.Op("ADDQ", t.ptr, "CX")
	t.Op("VMOVDQU8", tail, tailOnly, asm.Indexed("CX", amd64ToCopy, 1, -t.width))
}

func (t *amd64) padding(pad operand, unit int) {
	t.Op("MOVL", t.length, pad)
	t.Op("NEGL", pad)
	t.Op("ANDL", asm.Imm(unit-1), pad)
}

func (t *amd64) misalignment(pad operand) {
	t.Op("MOVL", t.ptr, pad)
	if t.stores != noStores {
		t.Op("ADDL", amd64ToCopy, pad)
	}
	t.Op("ANDL", asm.Imm(t.width-1), pad)
}

func (t *amd64) rewind(pad operand) { t.Op("SUBQ", pad, t.ptr) }

func (t *amd64) lengthen(dst, pad operand) { t.Op("LEAQ", asm.Indexed(t.length, pad, 1, 0), dst) }

func (t *amd64) mask(dst, row, mask operand) {
	defer t.Scope()()
	switch {
	case t.width == 64:
		t.Op("VMOVDQU8.Z", row, mask, dst)
	case t.width == 16:
		t.move(dst, row)
		t.Op("PAND", t.hold(mask), dst)
	case inMemory(row):
		t.Op("VPAND", row, mask, dst)
	default:
		t.Op("VPAND", mask, row, dst)
	}
}

func (t *amd64) byteMask(pad operand, d direction) operand {
	mask := t.Masks.Take()
	t.Op("MOVQ", "$-1", "CX")
	t.Op([]string{forward: "SHLXQ", back: "SHRXQ"}[d], pad, "CX", "CX")
	t.Op("KMOVQ", "CX", mask)
	return mask
}

func (t *amd64) moveTable(d direction, bytes operand) {
	t.Op([]string{forward: "ADDQ", back: "SUBQ"}[d], bytes, t.table)
}

// tableOffset sets CX to the tableOffset of length.
func (t *amd64) tableOffset() {
	t.Op("MOVL", t.length, "CX")
	t.Op("ANDL", "$7", "CX")
	t.Op("IMUL3Q", asm.Imm(tableOffset(1)), "CX", "CX")
}

func (t *amd64) pickTable() {
	t.tableOffset()
	t.moveTable(forward, "CX")
}

func (t *amd64) headFactors(pad operand, n int) (factors []operand) {
	t.tableOffset()
	t.Op("ADDQ", pad, "CX")
	for i := range n {
		factors = append(factors, t.hold(asm.Indexed(t.table, "CX", 1, i*t.width)))
	}
	return factors
}

func (t *amd64) lookUpHead(pad operand) (mask, factors operand) {
	defer t.Scalars.Scope()()
	mask, factors = t.Masks.Take(), t.Vectors.Take()
	offset := t.Scalars.Take()
	t.Op("KMOVQ", asm.Indexed(t.table, pad, 8, packedMasks-packedEnd), mask)
	t.Op("MOVL", asm.Indexed(t.table, pad, 4, packedOffsets-packedEnd), offset)
	t.lengthen("CX", pad)
	t.Op("SHRL", "$1", "CX")
	t.moveTable(back, "CX")
	t.Op("VPMOVZXDQ", asm.Indexed(t.table, offset, 1, 0), factors)
	return mask, factors
}

func (t *amd64) unpack(offset int) operand {
	dst := t.Vectors.Take()
	t.Op("VPMOVZXDQ", asm.At(t.table, offset), dst)
	return dst
}

func (t *amd64) broadcastPair(index operand) operand {
	dst := t.Vectors.Take()
	t.Op("LEAQ", asm.Indexed(index, index, 1, 0), "CX")
	t.Op(t.spell("MOVOU", "VBROADCASTI128", "VBROADCASTI32X4"), asm.Indexed(t.table, "CX", 8, 0), dst)
	return dst
}

func (t *amd64) addCRC(other operand) { t.Op("XORL", other, t.crc) }

// cleanVectors clears the upper halves, which would slow the SSE code that runs next.
func (t *amd64) cleanVectors() {
	if t.width > 16 && !t.highOnly {
		t.Op("VZEROUPPER")
	}
}

// avoidCleaning sets aside the registers that SSE code can see.
func (t *amd64) avoidCleaning() (restore func()) {
	if t.highOnly = t.width == 64; t.highOnly {
		t.Vectors.Claim(asm.Numbered("Z", 0, 15)...)
	}
	return func() { t.highOnly = false }
}

func (t *amd64) multiplyAdd(dst, v, factors, addend operand) {
	defer t.Scope()()
	v, factors = t.hold(v), t.hold(factors)
	high := t.Vectors.Take()
	t.multiply(high, v, factors, true)
	t.multiply(v, v, factors, false)
	switch addend {
	case dst:
		t.add(dst, high, v)
	case "":
		t.move(dst, v)
		t.add(dst, high)
	default:
		t.move(dst, v)
		t.add(dst, addend, high)
	}
}

func (t *amd64) matrices(n int) []operand {
	matrices := t.Vectors.TakeN(n)
	for i, dst := range matrices {
		t.Op("VPBROADCASTQ", asm.At(t.table, 8*i), dst)
	}
	return matrices
}

func (t *amd64) affine(dst, v, matrix operand) { t.Op("VGF2P8AFFINEQB", "$0", matrix, v, dst) }

func (t *amd64) reduce(sum operand) { t.reduceFrom(0, sum) }

// reduceAndComplement starts from the register that the 8 bytes of a CRC instruction turn into all ones.
func (t *amd64) reduceAndComplement(sum operand) {
	t.reduceFrom((^gf2.Poly(0)).Times(gf2.X(-64)), sum)
}

func (t *amd64) reduceFrom(register gf2.Poly, sum operand) {
	defer t.Scope()()
	half, low, high := t.Vectors.Take(), t.Scalars.Take(), t.Scalars.Take()
	if t.width == 64 {
		t.Op("VEXTRACTI64X4", "$1", sum, asm.YMM(half))
		t.add(asm.YMM(sum), asm.YMM(half))
	}
	if t.width >= 32 {
		t.Op(t.spell("", "VEXTRACTI128", "VEXTRACTI32X4"), "$1", asm.YMM(sum), asm.XMM(half))
		t.add(asm.XMM(sum), asm.XMM(half))
	}
	t.Op(t.spell("MOVQ", "VMOVQ", "VMOVQ"), asm.XMM(sum), low)
	t.Op(t.spell("PEXTRD", "VPEXTRD", "VPEXTRD"), "$2", asm.XMM(sum), high)
	t.Op("MOVL", operand(fmt.Sprintf("$%#x", register)), t.crc)
	t.Op("CRC32Q", low, t.crc)
	t.Op("XORL", high, t.crc)
}

func (t *amd64) carryArgs() {
	sum := t.widen("register+0(FP)")
	t.multiply(sum, sum, t.widen("factor+4(FP)"), false)
	t.reduce(sum)
	t.Op("MOVL", t.crc, "ret+8(FP)")
	t.Op("RET")
}
