package crc

import (
	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// This file has the vector half of the ppc64le target. VPMSUMD multiplies both words
// of a vector and adds the products. Word 0 is the more significant.
//
// POWER9 loads a row from any address and offset. POWER8 needs the offset in a
// register, and gets the words of an unaligned row in the wrong order.

// Selectors for XXPERMDI, which takes one word from each of two vectors.
const bothHigh, lowThenHigh operand = "$0", "$2"

// heldOffsets is how many rows POWER8 reaches without an instruction for the offset.
const heldOffsets = 12

func (t *ppc64le) prepare() {
	t.offsets = map[int]operand{}
	for row := 1; row < heldOffsets && !t.features.Has(cpu.POWER9); row++ {
		t.offsets[row*t.width] = t.Scalars.Take()
		t.Op("MOVD", asm.Imm(row*t.width), t.offsets[row*t.width])
	}
	t.loadBarrett()
}

func (t *ppc64le) loadBarrett() {
	polynomial, inverse := barrett()
	t.point("barrett", []uint64{inverse, 0, polynomial, 0}, 0)
	t.loadVector(t.inverse, t.table, 0, false)
	t.loadVector(t.polynomial, t.table, t.width, false)
}

// short loads fewer than 16 bytes as a row that ends in zeros, whose factors
// depend on the length.
func (t *ppc64le) short(limit int) {
	defer t.Scope()()
	need(limit <= t.width, "ppc64le needs the straight path from one row on")
	row, n := t.Vectors.Take(), t.Scalars.Take()
	if t.features.Has(cpu.POWER9) {
		t.Op("SLD", "$56", t.length, n)
		t.Op("LXVL", t.ptr, n, row)
	} else {
		t.gather(row)
	}
	if t.stores != noStores {
		t.Op("STXVL", row, t.dst, n)
	}
	t.complement()
	t.add(row, t.widen(t.crc))
	t.point("short", partialRowFactors(t.width), 0)
	t.multiplyAdd(row, row, t.broadcastPair(t.length), "")
	t.reduce(row)
	t.complement()
	t.returnCRC()
}

// gather loads all that is left into the start of a row of zeros, through scalar registers.
func (t *ppc64le) gather(row operand) {
	defer t.Scope()()
	low, high, at, scratch := t.Scalars.Take(), t.Scalars.Take(), t.Scalars.Take(), t.Scalars.Take()
	bytes, nextByte, done := t.NewLabel("bytes"), t.NewLabel("next_byte"), t.NewLabel("gathered")
	t.jumpIf(t.length, below, 8, bytes)
	t.Comment("Two words overlap. A shift drops what the second repeats, which may be all of it.")
	t.Op("MOVD", asm.At(t.ptr, 0), low)
	t.Op("ADD", t.ptr, t.length, at)
	t.Op("MOVD", asm.At(at, -8), high)
	t.Op("SLD", "$3", t.length, scratch)
	t.Op("NEG", scratch, scratch)
	t.Op("ADD", "$128", scratch)
	t.Op("SRD", scratch, high)
	t.Op("JMP", done)

	t.Place(bytes)
	t.Op("MOVD", "$0", low)
	t.Op("MOVD", "$0", high)
	t.Op("MOVD", t.length, at)
	t.Place(nextByte)
	t.jumpIf(at, equal, 0, done)
	t.Op("ADD", "$-1", at)
	t.Op("MOVBZ", "("+t.ptr+")("+at+")", scratch)
	t.Op("SLD", "$8", low)
	t.Op("OR", scratch, low)
	t.Op("JMP", nextByte)

	t.Place(done)
	upper := t.Vectors.Take()
	t.Op("MTVSRD", low, row)
	t.Op("MTVSRD", high, upper)
	t.Op("XXPERMDI", upper, row, bothHigh, row)
}

func (t *ppc64le) loadVector(dst, base operand, offset int, aligned bool) operand {
	defer t.Scope()()
	if t.features.Has(cpu.POWER9) {
		t.Op("LXV", asm.At(base, offset), dst)
		return dst
	}
	address := "(" + base + ")"
	if offset != 0 {
		index, held := t.offsets[offset]
		if !held {
			index = t.Scalars.Take()
			t.Op("MOVD", asm.Imm(offset), index)
		}
		address += "(" + index + ")"
	}
	if aligned {
		t.Op("LVX", address, dst)
	} else {
		t.Op("LXVD2X", address, dst)
		t.Op("XXPERMDI", dst, dst, lowThenHigh, dst)
	}
	return dst
}

// copyRow loads a row from an offset from src and, in a Copy, stores it at that offset from dst.
func (t *ppc64le) copyRow(row, src, dst operand, offset int, aligned bool) {
	t.loadVector(row, src, offset, aligned)
	if t.stores != noStores {
		t.Op("STXV", row, asm.At(dst, offset))
	}
}

func (t *ppc64le) load(rows []operand, offset int) {
	t.copyRow(rows[0], t.ptr, t.dst, offset, t.aligned)
}

func (t *ppc64le) loadLast(row operand) {
	defer t.Scope()()
	srcEnd, dstEnd := t.Scalars.Take(), t.Scalars.Take()
	t.Op("ADD", t.length, t.ptr, srcEnd)
	if t.stores != noStores {
		t.Op("ADD", t.length, t.dst, dstEnd)
	}
	t.copyRow(row, srcEnd, dstEnd, -t.width, false)
}

func (t *ppc64le) rows(offset, _ int) []operand {
	rows := t.Vectors.TakeN(1)
	t.load(rows, offset)
	return rows
}

func (t *ppc64le) factors(offset, _ int) []operand {
	return []operand{t.loadVector(t.Vectors.Take(), t.table, offset, false)}
}

func (t *ppc64le) broadcastPair(index operand) operand {
	defer t.Scalars.Scope()()
	bytes := t.Scalars.Take()
	t.Op("SLD", "$4", index, bytes)
	t.moveTable(forward, bytes)
	return t.factors(0, 1)[0]
}

func (t *ppc64le) headFactors(pad operand, n int) []operand {
	factors := t.Vectors.TakeN(n)
	defer t.Scope()()
	base := t.Scalars.Take()
	t.findTable(base)
	t.Op("ADD", pad, base)
	for i, v := range factors {
		t.loadVector(v, base, i*t.width, false)
	}
	return factors
}

func (t *ppc64le) mask(dst, row, mask operand) { t.Op("VAND", mask, row, dst) }

func (t *ppc64le) hold(v operand) operand { return v }

func (t *ppc64le) multiplyAdd(dst, v, factors, addend operand) {
	if addend == "" {
		t.Op("VPMSUMD", v, factors, dst)
		return
	}
	t.Op("VPMSUMD", v, factors, v)
	t.Op("VXOR", v, addend, dst)
}

// widen takes its zeros from the high word of a constant.
func (t *ppc64le) widen(value operand) operand {
	v := t.Vectors.Take()
	t.Op("MTVSRWZ", value, v)
	t.Op("XXPERMDI", t.inverse, v, bothHigh, v)
	return v
}

func (t *ppc64le) add(dst operand, vectors ...operand) {
	for _, v := range vectors {
		t.Op("VXOR", v, dst, dst)
	}
}

// reduce is Barrett's reduction, as on s390x.
func (t *ppc64le) reduce(sum operand) {
	defer t.Scope()()
	quotient := t.Vectors.Take()
	t.multiplyAdd(quotient, sum, t.inverse, "")
	t.multiplyAdd(sum, quotient, t.polynomial, sum)
	t.Op("MFVSRWZ", sum, t.crc)
	t.aligning, t.aligned = false, false
}

func (t *ppc64le) carryArgs() {
	t.loadBarrett()
	t.Op("MOVWZ", "register+0(FP)", t.crc)
	t.Op("MOVWZ", "factor+4(FP)", t.length)
	sum := t.widen(t.crc)
	t.multiplyAdd(sum, sum, t.widen(t.length), "")
	t.reduce(sum)
	t.Op("MOVW", t.crc, "ret+8(FP)")
	t.Op("RET")
}
