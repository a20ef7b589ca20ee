package crc

import (
	"fmt"
	"math/bits"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// loong64 is the target for LoongArch, which has a CRC instruction and no carry-less
// multiply. Words are loaded from any address, as Go's compiler loads them.
type loong64 struct {
	machine
	dst operand // in a Copy, where the byte at ptr goes
}

// loong64Zero is the register that always holds zero.
const loong64Zero operand = "R0"

func newLoong64(f *asm.File, features cpu.Features) target {
	f.Assume(features)
	r := f.Scalars
	return &loong64{machine: machine{File: f, features: features, crc: r.Take(), ptr: r.Take(), length: r.Take(), table: r.Take(), wordsPerLoad: 1}}
}

func (t *loong64) loadArgs() {
	t.Op("MOVWU", "crc+0(FP)", t.crc)
	t.Op("MOVV", "p_base+8(FP)", t.ptr)
	t.Op("MOVV", "p_len+16(FP)", t.length)
}

func (t *loong64) complement() { t.Op("NOR", loong64Zero, t.crc) }

func (t *loong64) returnCRC() {
	t.Op("MOVW", t.crc, t.result())
	t.Op("RET")
}

func (t *loong64) loadKernel(dst operand) { t.Op("MOVBU", "·kernel(SB)", dst) }

func (t *loong64) jumpIf(register operand, c condition, n int, label operand) {
	defer t.Scope()()
	bound := loong64Zero
	if n != 0 {
		bound = t.Scalars.Take()
		t.Op("MOVV", asm.Imm(n), bound)
	}
	t.Op([]string{below: "BLTU", atLeast: "BGEU", equal: "BEQ"}[c], register, bound, label)
}

func (t *loong64) alignLoop() { t.Op("PCALIGN", "$16") }

func (t *loong64) advance(n int) {
	t.movePointers(n)
	t.Op("ADDV", asm.Imm(-n), t.length)
}

func (t *loong64) movePointers(n int) {
	t.Op("ADDV", asm.Imm(n), t.ptr)
	if t.stores != noStores {
		t.Op("ADDV", asm.Imm(n), t.dst)
	}
}

func (t *loong64) point(name string, words []uint64, offset int) {
	t.Op("MOVV", "$"+t.Data(name, words, offset), t.table)
}

// feed takes the CRC register over the 1, 2, 4 or 8 bytes at an offset from ptr.
func (t *loong64) feed(after, before operand, offset, size int) {
	defer t.Scope()()
	value := t.Scalars.Take()
	log := bits.TrailingZeros(uint(size))
	t.Op([]string{"MOVBU", "MOVHU", "MOVWU", "MOVV"}[log], asm.At(t.ptr, offset), value)
	if t.stores != noStores {
		t.Op([]string{"MOVB", "MOVH", "MOVW", "MOVV"}[log], value, asm.At(t.dst, offset))
	}
	t.Op([]string{"CRCCWBW", "CRCCWHW", "CRCCWWW", "CRCCWVW"}[log], before, value, after)
}

func (t *loong64) words(crc operand, offset, n int, fresh bool) {
	for i := range n {
		if fresh && i == 0 {
			t.feed(crc, loong64Zero, offset, 8)
		} else {
			t.feed(crc, crc, offset+8*i, 8)
		}
	}
}

func (t *loong64) shiftAdd(crc operand) {
	defer t.Scope()()
	entry := t.Scalars.Take()
	for i := range 4 {
		t.Op("BSTRPICKV", asm.Imm(8*i+7), t.crc, asm.Imm(8*i), entry)
		t.Op("SLLV", "$2", entry)
		if i > 0 {
			t.Op("OR", asm.Imm(1024*i), entry)
		}
		t.Op("MOVWU", "("+t.table+")("+entry+")", entry)
		t.Op("XOR", entry, crc)
	}
	t.Op("MOVV", crc, t.crc)
}

// short feeds the register blocks that the bits of the length choose.
func (t *loong64) short(limit int) {
	defer t.Scope()()
	bit := t.Scalars.Take()
	t.complement()
	for size := 1 << (bits.Len(uint(limit-1)) - 1); size > 0; size /= 2 {
		skip := t.NewLabel(fmt.Sprint("no", size))
		t.Op("AND", asm.Imm(size), t.length, bit)
		t.jumpIf(bit, equal, 0, skip)
		for offset := 0; offset < size; offset += 8 {
			t.feed(t.crc, t.crc, offset, min(size, 8))
		}
		if size > 1 {
			t.movePointers(size)
		}
		t.Place(skip)
	}
	t.complement()
	t.returnCRC()
}

func (t *loong64) startCopying(s stores) {
	need(s == toCache, "loong64 has no stores past the cache")
	t.stores = s
	t.dst = t.Scalars.Take()
}

func (t *loong64) loadCopyArgs(unfit operand) {
	defer t.Scope()()
	room := t.Scalars.Take()
	t.Op("MOVWU", "crc+0(FP)", t.crc)
	t.Op("MOVV", "dst_base+8(FP)", t.dst)
	t.Op("MOVV", "dst_len+16(FP)", room)
	t.Op("MOVV", "src_base+32(FP)", t.ptr)
	t.Op("MOVV", "src_len+40(FP)", t.length)
	t.Op("BLTU", room, t.length, unfit)
	for _, pair := range [][2]operand{{t.ptr, t.dst}, {t.dst, t.ptr}} {
		t.Op("SUBV", pair[0], pair[1], room)
		t.Op("BLTU", room, t.length, unfit)
	}
}
