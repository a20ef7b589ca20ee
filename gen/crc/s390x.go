package crc

import (
	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// s390x is the target for IBM Z, which has no CRC instruction and is big-endian.
// Rows are byte-reversed as they are loaded, so that a vector holds the same
// 128-bit number as on the other targets. Its element 0 is the most significant.
type s390x struct {
	machine
	reverse, inverse, polynomial operand // constants that prepare loads
}

func newS390X(f *asm.File, features cpu.Features) target {
	f.Assume(features)
	t := &s390x{machine: machine{
		File: f, features: features, crc: "R2", ptr: "R3", length: "R4", table: "R5", width: 16, rowsPerLoad: 4,
	}}
	t.Scalars.Claim(t.crc, t.ptr, t.length, t.table)
	t.reverse, t.inverse, t.polynomial = t.Vectors.Take(), t.Vectors.Take(), t.Vectors.Take()
	return t
}

func (t *s390x) loadArgs() {
	t.Op("MOVWZ", "crc+0(FP)", t.crc)
	t.Op("MOVD", "p_base+8(FP)", t.ptr)
	t.Op("MOVD", "p_len+16(FP)", t.length)
}

func (t *s390x) complement() { t.Op("XORW", "$-1", t.crc) }

func (t *s390x) prepare() {
	polynomial, inverse := barrett()
	t.point("constants", []uint64{0x0706050403020100, 0x0f0e0d0c0b0a0908, inverse, 0, polynomial, 0}, 0)
	t.Op("VLM", asm.At(t.table, 0), t.reverse, t.polynomial)
}

func (t *s390x) returnCRC() {
	t.Op("MOVW", t.crc, "ret+32(FP)")
	t.Op("RET")
}

func (t *s390x) loadKernel(dst operand) { t.Op("MOVBZ", "·kernel(SB)", dst) }

func (t *s390x) jumpIf(register operand, c condition, n int, label operand) {
	if n < 128 { // fits a compare and branch
		t.Op([]string{below: "CMPUBLT", atLeast: "CMPUBGE", equal: "CMPUBEQ"}[c], register, asm.Imm(n), label)
		return
	}
	t.Op("CMPU", register, asm.Imm(n))
	t.Op([]string{below: "BLT", atLeast: "BGE", equal: "BEQ"}[c], label)
}

func (t *s390x) advance(n int) {
	t.Op("ADD", asm.Imm(n), t.ptr)
	t.Op("SUB", asm.Imm(n), t.length)
}

// short loads fewer than 16 bytes as a row that ends in zeros, whose factors
// depend on the length.
func (t *s390x) short(limit int) {
	defer t.Scope()()
	need(limit <= t.width, "s390x needs the direct path from one row on")
	row := t.Vectors.Take()
	n := t.Scalars.Take()
	empty := t.NewLabel("empty")
	t.jumpIf(t.length, equal, 0, empty)
	t.Op("MOVD", "$"+asm.At(t.length, -1), n)
	t.Op("VLL", n, asm.At(t.ptr, 0), row)
	t.Op("VPERM", row, row, t.reverse, row)
	t.complement()
	t.add(row, t.widen(t.crc))
	t.point("short", partialRowFactors(t.width), 0)
	t.Op("SLD", "$4", t.length, n)
	t.Op("ADD", n, t.table)
	t.multiplyAdd(row, row, t.factors(0, 1)[0], "")
	t.reduce(row)
	t.complement()
	t.Place(empty)
	t.returnCRC()
}

func (t *s390x) overWholeRows(body func()) {
	defer t.Scope()()
	whole := t.Scalars.Take()
	t.Op("MOVD", t.length, whole)
	t.Op("AND", asm.Imm(-t.width), whole)
	t.Op("SUB", whole, t.table)
	body()
	t.Op("ADD", whole, t.ptr)
	t.Op("SUB", whole, t.length)
}

// point stores each vector with its high word first.
func (t *s390x) point(name string, words []uint64, offset int) {
	swapped := make([]uint64, len(words))
	for i, word := range words {
		swapped[i^1] = word
	}
	t.Op("MOVD", "$"+t.Data(name, swapped, offset), t.table)
}

func (t *s390x) loadFrom(base operand, dst []operand, offset int) []operand {
	if len(dst) == 1 {
		t.Op("VL", asm.At(base, offset), dst[0])
	} else {
		t.Op("VLM", asm.At(base, offset), dst[0], dst[len(dst)-1])
	}
	return dst
}

func (t *s390x) load(dst []operand, offset int) {
	if t.features.Has(cpu.VXE2) {
		for i, v := range dst {
			t.loadReversed(v, offset+i*t.width)
		}
		return
	}
	for _, v := range t.loadFrom(t.ptr, dst, offset) {
		t.Op("VPERM", v, v, t.reverse, v)
	}
}

// loadReversed writes VLBRQ, which Go's assembler does not know.
func (t *s390x) loadReversed(dst operand, offset int) {
	v, base := asm.Number(dst), asm.Number(t.ptr)
	t.Raw("VLBRQ", []operand{asm.At(t.ptr, offset), dst},
		0xe6, byte(v<<4), byte(base<<4|offset>>8), byte(offset), byte(0x40|v>>4<<3), 0x06)
}

func (t *s390x) rows(offset, n int) []operand {
	dst := t.Vectors.TakeN(n)
	t.load(dst, offset)
	return dst
}

func (t *s390x) factors(offset, n int) []operand {
	return t.loadFrom(t.table, t.Vectors.TakeN(n), offset)
}

func (t *s390x) hold(v operand) operand { return v }

func (t *s390x) multiplyAdd(dst, v, factors, addend operand) {
	if addend == "" {
		t.Op("VGFMG", v, factors, dst)
	} else {
		t.Op("VGFMAG", v, factors, addend, dst)
	}
}

func (t *s390x) widen(src operand) operand {
	v := t.Vectors.Take()
	t.Op("VZERO", v)
	t.Op("VLVGF", "$3", src, v)
	return v
}

func (t *s390x) add(dst operand, vectors ...operand) {
	for _, v := range vectors {
		t.Op("VX", v, dst, dst)
	}
}

// reduce is Barrett's reduction. The constants' high words are zero, so that
// each product is of the low word alone.
func (t *s390x) reduce(sum operand) {
	defer t.Scope()()
	quotient := t.Vectors.Take()
	t.multiplyAdd(quotient, sum, t.inverse, "")
	t.multiplyAdd(sum, quotient, t.polynomial, sum)
	t.Op("VLGVF", "$1", sum, t.crc)
}

func (t *s390x) carryArgs() {
	t.prepare()
	sum := t.Vectors.Take()
	t.Op("MOVWZ", "register+0(FP)", t.crc)
	t.Op("MOVWZ", "factor+4(FP)", t.length)
	t.multiplyAdd(sum, t.widen(t.crc), t.widen(t.length), "")
	t.reduce(sum)
	t.Op("MOVW", t.crc, "ret+8(FP)")
	t.Op("RET")
}

// Facilities returns the assembly with which package cpu reads IBM Z's list of features.
func Facilities() []byte {
	f := asm.S390X.NewFile()
	f.Func("·storeFacilities", "func storeFacilities(list *[4]uint64)", 0, 8)
	f.Op("MOVD", "list+0(FP)", f.Scalars.Claim("R1")[0])
	// STFLE reads the number of its last word from R0, which Go keeps zero. So this is
	// LGHI $3, R0; STFLE 0(R1); LGHI $0, R0.
	f.Raw("STFLE", []operand{"0(R1)"}, 0xa7, 0x09, 0x00, 0x03, 0xb2, 0xb0, 0x10, 0x00, 0xa7, 0x09, 0x00, 0x00)
	f.Op("RET")
	return f.Bytes()
}
