package crc

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/dispatch"
)

// s390x is the target for IBM Z, which has no CRC instruction and is big-endian.
// Rows are byte-reversed as they are loaded, so that a vector holds the same
// 128-bit number as on the other targets. Its element 0 is the most significant.
type s390x struct {
	machine
	reverse, inverse, polynomial operand // constants that prepare loads
}

func newS390X(f *asm.File, features dispatch.Features) target {
	// Go reserves R0, R10, R11 and R13 to R15.
	t := &s390x{machine: machine{
		File: f, features: features, crc: "R2", ptr: "R3", length: "R4", table: "R5", width: 16, batch: 4,
		scalars: asm.NewPool("R1", "R6", "R7", "R8", "R9"),
		vectors: asm.NewPool(asm.Numbered("V", 0, 31)...),
	}}
	t.reverse, t.inverse, t.polynomial = t.vectors.Take(), t.vectors.Take(), t.vectors.Take()
	t.gate(func(op string, _ []operand) (dispatch.Features, bool) { return listed(s390xFeatures, op) })
	return t
}

var s390xFeatures = map[dispatch.Features]string{
	0:             "ADD AND BEQ BGE BLT BRCTG CMPBEQ CMPU JMP MOVBZ MOVD MOVW MOVWZ RET SLD SRD SUB XORW",
	dispatch.VX:   "VAB VGFMAG VGFMG VL VLEF VLGVF VLL VLM VLVGB VLVGF VPERM VREPB VX VZERO",
	dispatch.VXE2: "VLBRQ",
}

// near returns an address for a vector load, whose offset would wrap outside 12 bits.
func near(base operand, offset int) operand {
	if offset < 0 || offset > 4095 {
		panic(fmt.Sprintf("a vector cannot be loaded from offset %d", offset))
	}
	return asm.At(base, offset)
}

func (t *s390x) loadArgs() {
	t.Op("MOVWZ", "crc+0(FP)", t.crc)
	t.Op("MOVD", "p_base+8(FP)", t.ptr)
	t.Op("MOVD", "p_len+16(FP)", t.length)
	t.Op("XORW", "$-1", t.crc)
}

func (t *s390x) prepare() {
	polynomial, inverse := barrett()
	t.point("constants", []uint64{0x0706050403020100, 0x0f0e0d0c0b0a0908, inverse, 0, polynomial, 0}, 0)
	t.Op("VLM", near(t.table, 0), t.reverse, t.polynomial)
}

func (t *s390x) returnCRC() {
	t.Op("XORW", "$-1", t.crc)
	t.Op("MOVW", t.crc, "ret+32(FP)")
	t.Op("RET")
}

func (t *s390x) loadKernel(dst operand) { t.Op("MOVBZ", "·kernel(SB)", dst) }

func (t *s390x) jumpIf(register operand, c condition, n int, label operand) {
	t.Op("CMPU", register, asm.Imm(n))
	t.Op([]string{below: "BLT", atLeast: "BGE", equal: "BEQ"}[c], label)
}

// while counts its rounds first, so that the loop ends in one branch on count.
func (t *s390x) while(step, reserve int, body func()) {
	if reserve != 0 {
		panic("s390x has no loop with a reserve")
	}
	t.countedLoop(t.divide(step), "loop", func() {
		body()
		t.Op("MOVD", "$"+asm.At(t.ptr, step), t.ptr)
	})
}

// divide returns a register with length/n, and leaves the remainder in length.
func (t *s390x) divide(n int) operand {
	if n&(n-1) != 0 {
		panic("s390x needs strides that are powers of two")
	}
	count := t.scalars.Take()
	t.Op("SRD", asm.Imm(bits.TrailingZeros(uint(n))), t.length, count)
	t.Op("AND", asm.Imm(n-1), t.length)
	return count
}

func (t *s390x) countedLoop(count operand, name string, body func()) {
	loop, done := t.NewLabel(name), t.NewLabel("done")
	t.Op("CMPBEQ", count, "$0", done)
	t.Place(loop)
	body()
	t.Op("BRCTG", count, loop)
	t.Place(done)
}

func (t *s390x) advance(n int) {
	t.Op("ADD", asm.Imm(n), t.ptr)
	t.Op("SUB", asm.Imm(n), t.length)
}

// The middle path takes any length, and loads need no alignment.
func (t *s390x) short(int) {}
func (t *s390x) head()     {}

func (t *s390x) eachStripe(stride, size int, sum operand, body func()) {
	defer t.scope()()
	if stride != t.width {
		panic("s390x needs middle stripes of one row")
	}
	stripes, offset := t.divide(stride), t.scalars.Take()
	t.Op("SLD", "$4", stripes, offset)
	t.Op("SUB", offset, t.table)
	t.front(sum)
	t.countedLoop(stripes, "stripe", func() {
		body()
		t.Op("MOVD", "$"+asm.At(t.ptr, stride), t.ptr)
		t.Op("MOVD", "$"+asm.At(t.table, size), t.table)
	})
}

// front adds the length bytes at ptr to sum, as the end of a row that starts with zeros.
func (t *s390x) front(sum operand) {
	defer t.scope()()
	none := t.NewLabel("no_front")
	row, order, factors, n := t.vectors.Take(), t.vectors.Take(), t.vectors.Take(), t.scalars.Take()
	t.Comment("Load the bytes in front of the whole rows, then reverse and rotate them in one step.")
	t.Op("CMPBEQ", t.length, "$0", none)
	t.Op("MOVD", "$"+asm.At(t.length, -1), n)
	t.Op("VLL", n, near(t.ptr, 0), row)
	t.Op("VLVGB", "$0", t.length, order)
	t.Op("VREPB", "$0", order, order)
	t.Op("VAB", t.reverse, order, order)
	t.Op("VPERM", row, row, order, row)
	t.Op("MOVD", "$"+asm.At(t.table, -t.width), n)
	t.Op("VL", near(n, 0), factors)
	t.multiplyAdd(sum, row, factors, sum)
	t.Op("ADD", t.length, t.ptr)
	t.Place(none)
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
		t.Op("VL", near(base, offset), dst[0])
	} else {
		t.Op("VLM", near(base, offset), dst[0], dst[len(dst)-1])
	}
	return dst
}

func (t *s390x) load(dst []operand, offset int) {
	if t.features.Has(dispatch.VXE2) {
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
	v, base := number(dst), number(t.ptr)
	t.Raw("VLBRQ", []operand{near(t.ptr, offset), dst},
		0xe6, byte(v<<4), byte(base<<4|offset>>8), byte(offset), byte(0x40|v>>4<<3), 0x06)
}

func number(register operand) int {
	n, err := strconv.Atoi(string(register[1:]))
	if err != nil {
		panic(err)
	}
	return n
}

func (t *s390x) rows(offset, n int) []operand {
	dst := t.vectors.TakeN(n)
	t.load(dst, offset)
	return dst
}

func (t *s390x) factors(offset, n int) []operand {
	return t.loadFrom(t.table, t.vectors.TakeN(n), offset)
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
	v := t.vectors.Take()
	t.Op("VZERO", v)
	if inMemory(src) {
		t.Op("VLEF", "$3", src, v)
	} else {
		t.Op("VLVGF", "$3", src, v)
	}
	return v
}

func (t *s390x) add(dst, v operand) { t.Op("VX", v, dst, dst) }

func (t *s390x) carrySeed(sum operand) {
	defer t.scope()()
	offset := t.scalars.Take()
	t.Op("MOVD", "$·lengthFactors(SB)", t.table)
	t.Op("SLD", "$2", t.length, offset)
	t.multiplyAdd(sum, t.widen(t.crc), t.widen("("+t.table+")("+offset+"*1)"), "")
}

// reduce is Barrett's reduction. The constants' high words are zero, so that
// each product is of the low word alone.
func (t *s390x) reduce(sum operand) {
	defer t.scope()()
	quotient := t.vectors.Take()
	t.multiplyAdd(quotient, sum, t.inverse, "")
	t.multiplyAdd(sum, quotient, t.polynomial, sum)
	t.Op("VLGVF", "$1", sum, t.crc)
}

func (t *s390x) carryArgs() {
	t.prepare()
	sum := t.vectors.Take()
	t.Op("MOVWZ", "register+0(FP)", t.crc)
	t.Op("MOVWZ", "factor+4(FP)", t.length)
	t.multiplyAdd(sum, t.widen(t.crc), t.widen(t.length), "")
	t.reduce(sum)
	t.Op("MOVW", t.crc, "ret+8(FP)")
	t.Op("RET")
}

// Facilities returns the assembly with which package dispatch reads IBM Z's list of features.
func Facilities() []byte {
	f := asm.NewFile()
	f.Func("·storeFacilities", "func storeFacilities(list *[4]uint64)", 0, 8)
	f.Op("MOVD", "list+0(FP)", "R1")
	f.Op("MOVD", "$3", "R0") // the last word to store
	f.Raw("STFLE", []operand{"0(R1)"}, 0xb2, 0xb0, 0x10, 0x00)
	f.Op("XOR", "R0", "R0") // Go keeps R0 zero
	f.Op("RET")
	return f.Bytes()
}
