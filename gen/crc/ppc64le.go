package crc

import (
	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// ppc64le is the target for POWER, which has no CRC instruction. This file has its
// scalar half.
type ppc64le struct {
	machine
	dst                 operand // in a Copy, where the byte at ptr goes
	sums, sumsEnd, size operand // in sumChunks, the places for checksums, and the size of a chunk
	inverse, polynomial operand // constants that prepare loads

	// For POWER8's loads.
	offsets           map[int]operand // registers that prepare fills with multiples of a row
	aligning, aligned bool            // ptr is about to be, and is until the path's end
}

func newPPC64LE(f *asm.File, features cpu.Features) target {
	f.Assume(features)
	r := f.Scalars
	return &ppc64le{
		machine: machine{
			File: f, features: features, crc: r.Take(), ptr: r.Take(), length: r.Take(), table: r.Take(), width: 16, rowsPerLoad: 1,
		},
		inverse: f.Vectors.Take(), polynomial: f.Vectors.Take(),
	}
}

func (t *ppc64le) loadArgs() {
	t.Op("MOVWZ", "crc+0(FP)", t.crc)
	t.Op("MOVD", "p_base+8(FP)", t.ptr)
	t.Op("MOVD", "p_len+16(FP)", t.length)
}

func (t *ppc64le) complement() { t.Op("NOR", t.crc, t.crc, t.crc) }

func (t *ppc64le) returnCRC() {
	t.Op("MOVW", t.crc, t.result())
	t.Op("RET")
}

func (t *ppc64le) loadKernel(dst operand) { t.Op("MOVBZ", "·kernel(SB)", dst) }

func (t *ppc64le) jumpIf(register operand, c condition, n int, label operand) {
	defer t.Scope()()
	bound := asm.Imm(n)
	if n >= 1<<15 { // too large for a compare
		bound = t.Scalars.Take()
		t.Op("MOVD", asm.Imm(n), bound)
	}
	t.Op("CMPU", register, bound)
	t.Op([]string{below: "BLT", atLeast: "BGE", equal: "BEQ"}[c], label)
}

func (t *ppc64le) alignLoop() { t.Op("PCALIGN", "$32") }

func (t *ppc64le) advance(n int) {
	t.Op("ADD", asm.Imm(n), t.ptr)
	if t.stores != noStores {
		t.Op("ADD", asm.Imm(n), t.dst)
	}
	t.Op("ADD", asm.Imm(-n), t.length)
}

func (t *ppc64le) rewind(pad operand) {
	t.Op("SUB", pad, t.ptr)
	if t.stores != noStores {
		t.Op("SUB", pad, t.dst)
	}
	t.aligned = t.aligning
}

func (t *ppc64le) lengthen(dst, pad operand) { t.Op("ADD", pad, t.length, dst) }

func (t *ppc64le) padding(pad operand, unit int) {
	t.Op("NEG", t.length, pad)
	t.Op("ANDCC", asm.Imm(unit-1), pad)
}

func (t *ppc64le) misalignment(pad operand) {
	if t.stores != noStores {
		t.Op("ANDCC", asm.Imm(t.width-1), t.dst, pad)
		return
	}
	t.Op("ANDCC", asm.Imm(t.width-1), t.ptr, pad)
	t.aligning = true
}

func (t *ppc64le) addCRC(other operand) { t.Op("XOR", other, t.crc) }

func (t *ppc64le) point(name string, words []uint64, offset int) {
	t.Op("MOVD", "$"+t.Data(name, words, offset), t.table)
}

func (t *ppc64le) moveTable(d direction, bytes operand) {
	t.Op([]string{forward: "ADD", back: "SUB"}[d], bytes, t.table)
}

// findTable sets dst to table plus the tableOffset of length.
func (t *ppc64le) findTable(dst operand) {
	defer t.Scope()()
	odd := t.Scalars.Take()
	t.Op("ANDCC", "$7", t.length, odd)
	t.Op("MULLD", asm.Imm(tableOffset(1)), odd)
	t.Op("ADD", odd, t.table, dst)
}

func (t *ppc64le) pickTable() { t.findTable(t.table) }

func (t *ppc64le) startCopying(s stores) {
	need(s == toCache, "ppc64le has no stores past the cache")
	t.stores = s
	t.dst = t.Scalars.Take()
}

func (t *ppc64le) loadCopyArgs(unfit operand) {
	defer t.Scope()()
	room := t.Scalars.Take()
	t.Op("MOVWZ", "crc+0(FP)", t.crc)
	t.Op("MOVD", "dst_base+8(FP)", t.dst)
	t.Op("MOVD", "dst_len+16(FP)", room)
	t.Op("MOVD", "src_base+32(FP)", t.ptr)
	t.Op("MOVD", "src_len+40(FP)", t.length)
	needRoom := func() {
		t.Op("CMPU", room, t.length)
		t.Op("BLT", unfit)
	}
	needRoom()
	t.Op("SUB", t.ptr, t.dst, room)
	needRoom()
	t.Op("NEG", room, room)
	needRoom()
}

func (t *ppc64le) startChunks() {
	t.sums, t.sumsEnd, t.size = t.Scalars.Take(), t.Scalars.Take(), t.Scalars.Take()
}

func (t *ppc64le) loadChunkArgs() {
	t.Op("MOVD", "sums_base+0(FP)", t.sums)
	t.Op("MOVD", "sums_len+8(FP)", t.sumsEnd)
	t.Op("SLD", "$2", t.sumsEnd)
	t.Op("ADD", t.sums, t.sumsEnd)
	t.Op("MOVD", "p_base+24(FP)", t.ptr)
	t.Op("MOVD", "size+48(FP)", t.size)
	t.Op("MOVD", t.size, t.length)
	t.Op("MOVD", "$0", t.crc)
}

func (t *ppc64le) chunkLoop(top operand) (next func()) {
	start, length := t.Scalars.Take(), t.Scalars.Take()
	t.Op("MOVD", t.ptr, start)
	t.Op("MOVD", t.length, length)
	t.alignLoop()
	t.Place(top)
	return func() {
		t.Op("MOVW", t.crc, asm.At(t.sums, 0))
		t.Op("ADD", "$4", t.sums)
		t.Op("ADD", t.size, start)
		t.Op("MOVD", start, t.ptr)
		t.Op("MOVD", length, t.length)
		t.Op("CMPU", t.sums, t.sumsEnd)
		t.Op("BLT", top)
	}
}
