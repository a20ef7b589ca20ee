package crc

import (
	"fmt"
	"math/bits"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// arm64 is the target for 64-bit Arm. This file has its scalar half.
type arm64 struct{ machine }

// The registers that an entry point leaves for a kernel, besides those of the machine.
const (
	arm64Dst     operand = "R19" // in a Copy, where the byte at ptr goes
	arm64Sums    operand = "R19" // in sumChunks, the place for the next checksum,
	arm64SumsEnd operand = "R20" // the end of those places,
	arm64Size    operand = "R21" // and the size of a chunk
)

func newARM64(f *asm.File, features cpu.Features) target {
	f.Assume(features)
	t := &arm64{machine{
		File: f, features: features, crc: "R0", ptr: "R1", length: "R2", table: "R3", rowsPerLoad: 2, wordsPerLoad: 2,
	}}
	t.Scalars.Claim(t.crc, t.ptr, t.length, t.table)
	if features.Has(cpu.PMULL) {
		t.width = 16
	}
	return t
}

func both(a, b operand) operand { return "(" + a + ", " + b + ")" }

func (t *arm64) loadArgs() {
	t.Op("MOVWU", "crc+0(FP)", t.crc)
	t.Op("LDP", "p_base+8(FP)", both(t.ptr, t.length))
}

func (t *arm64) complement() { t.Op("MVNW", t.crc, t.crc) }

func (t *arm64) returnCRC() {
	t.Op("MOVW", t.crc, t.result())
	t.Op("RET")
}

func (t *arm64) loadKernel(dst operand) { t.Op("MOVBU", "·kernel(SB)", dst) }

func (t *arm64) jumpIf(register operand, c condition, n int, label operand) {
	if c == equal && n == 0 {
		t.Op("CBZ", register, label)
		return
	}
	t.Op("CMP", asm.Imm(n), register)
	t.Op([]string{below: "BLO", atLeast: "BHS", equal: "BEQ"}[c], label)
}

func (t *arm64) alignLoop() { t.Op("PCALIGN", "$16") }

func (t *arm64) advance(n int) {
	t.Op("ADD", asm.Imm(n), t.ptr)
	t.ifCopying("ADD", asm.Imm(n), arm64Dst)
	t.Op("SUB", asm.Imm(n), t.length)
}

func (t *arm64) words(crc operand, offset, n int, fresh bool) {
	defer t.Scope()()
	words := t.Scalars.TakeN(n)
	if n == 2 {
		t.Op("LDP", asm.At(t.ptr, offset), both(words[0], words[1]))
		t.ifCopying("STP", both(words[0], words[1]), asm.At(arm64Dst, offset))
	} else {
		t.Op("MOVD", asm.At(t.ptr, offset), words[0])
		t.ifCopying("MOVD", words[0], asm.At(arm64Dst, offset))
	}
	for i, word := range words {
		if fresh && i == 0 {
			t.Op("CRC32CX", word, "ZR", crc)
		} else {
			t.Op("CRC32CX", word, crc)
		}
	}
}

func (t *arm64) shiftAdd(crc operand) {
	defer t.Scope()()
	entries := t.Scalars.TakeN(4)
	for i, entry := range entries {
		t.Op("UBFX", asm.Imm(8*i), t.crc, "$8", entry)
		if i > 0 {
			t.Op("ADD", asm.Imm(256*i), entry)
		}
		t.Op("MOVWU", "("+t.table+")("+entry+"<<2)", entry)
	}
	for _, entry := range entries[:3] {
		t.Op("EORW", entry, crc)
	}
	t.Op("EORW", entries[3], crc, t.crc)
}

// short takes the input in blocks that the bits of its length choose.
func (t *arm64) short(limit int) {
	defer t.Scope()()
	a, b := t.Scalars.Take(), t.Scalars.Take()
	t.complement()
	for bit := bits.Len(uint(limit-1)) - 1; bit >= 0; bit-- {
		size := 1 << bit
		skip := t.NewLabel(fmt.Sprint("no", 1<<bit))
		t.Op("TBZ", asm.Imm(bit), t.length, skip)
		if size < 16 {
			t.Op([]string{"MOVBU.P", "MOVHU.P", "MOVWU.P", "MOVD.P"}[bit], asm.At(t.ptr, size), a)
			t.ifCopying([]string{"MOVB.P", "MOVH.P", "MOVW.P", "MOVD.P"}[bit], a, asm.At(arm64Dst, size))
			t.Op([]string{"CRC32CB", "CRC32CH", "CRC32CW", "CRC32CX"}[bit], a, t.crc)
		}
		for range size / 16 {
			t.Op("LDP.P", asm.At(t.ptr, 16), both(a, b))
			t.ifCopying("STP.P", both(a, b), asm.At(arm64Dst, 16))
			t.Op("CRC32CX", a, t.crc)
			t.Op("CRC32CX", b, t.crc)
		}
		t.Place(skip)
	}
	t.complement()
	t.returnCRC()
}

func (t *arm64) startCopying(s stores) {
	need(s == toCache, "arm64 has no stores past the cache")
	t.stores = s
	t.Scalars.Claim(arm64Dst)
}

// ifCopying writes an instruction that only a Copy needs.
func (t *arm64) ifCopying(op string, args ...operand) {
	if t.stores != noStores {
		t.Op(op, args...)
	}
}

func (t *arm64) loadCopyArgs(unfit operand) {
	defer t.Scope()()
	n := t.Scalars.Take()
	t.Op("MOVWU", "crc+0(FP)", t.crc)
	t.Op("LDP", "dst_base+8(FP)", both(arm64Dst, n))
	t.Op("LDP", "src_base+32(FP)", both(t.ptr, t.length))
	notBelowLength := func() {
		t.Op("CMP", t.length, n)
		t.Op("BLO", unfit)
	}
	notBelowLength()
	t.Op("SUB", t.ptr, arm64Dst, n)
	notBelowLength()
	t.Op("NEG", n, n)
	notBelowLength()
}

func (t *arm64) startChunks() { t.Scalars.Claim(arm64Sums, arm64SumsEnd, arm64Size) }

func (t *arm64) loadChunkArgs() {
	t.Op("LDP", "sums_base+0(FP)", both(arm64Sums, arm64SumsEnd))
	t.Op("ADD", arm64SumsEnd+"<<2", arm64Sums, arm64SumsEnd)
	t.Op("MOVD", "p_base+24(FP)", t.ptr)
	t.Op("MOVD", "size+48(FP)", arm64Size)
	t.Op("MOVD", arm64Size, t.length)
	t.Op("MOVD", "ZR", t.crc)
}

func (t *arm64) chunkLoop(top operand) (next func()) {
	start, length := t.Scalars.Take(), t.Scalars.Take()
	t.Op("MOVD", t.ptr, start)
	t.Op("MOVD", t.length, length)
	t.alignLoop()
	t.Place(top)
	return func() {
		t.Op("MOVW.P", t.crc, asm.At(arm64Sums, 4))
		t.Op("ADD", arm64Size, start)
		t.Op("MOVD", start, t.ptr)
		t.Op("MOVD", length, t.length)
		t.Op("CMP", arm64SumsEnd, arm64Sums)
		t.Op("BLO", top)
	}
}

func (t *arm64) point(name string, words []uint64, offset int) {
	t.Op("MOVD", "$"+t.Data(name, words, offset), t.table)
}
