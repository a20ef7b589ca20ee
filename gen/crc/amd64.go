package crc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
	"github.com/crc32c/crc32c/internal/gf2"
)

// amd64 is the target for x86-64. This file has its scalar half.
type amd64 struct {
	machine
	ahead    operand // what prefetches count from, if not ptr
	highOnly bool    // no vector register below 16 is in use
}

// The registers that an entry point leaves for a kernel, besides those of the machine.
const (
	amd64ToCopy  operand = "BX" // in a Copy, the distance from ptr to dst
	amd64Sums    operand = "BX" // in sumChunks, the place for the next checksum,
	amd64SumsEnd operand = "R8" // and the end of those places
)

func newAMD64(f *asm.File, features cpu.Features) target {
	f.Assume(features)
	t := &amd64{machine: machine{
		File: f, features: features, crc: "AX", ptr: "SI", length: "DX", table: "DI", rowsPerLoad: 1, wordsPerLoad: 1,
	}}
	t.Scalars.Claim(t.crc, t.ptr, t.length, t.table, "CX") // CX is kept as scratch
	switch {
	case features.Has(cpu.AVX512):
		t.width, t.hasMaskRegisters = 64, true
		t.hasTailStores = features.Has(cpu.VBMI2)
	case features.Has(cpu.AVX2):
		t.width = 32
	case features.Has(cpu.PCLMULQDQ):
		t.width = 16
	}
	return t
}

func (t *amd64) loadArgs() {
	t.Op("MOVL", "crc+0(FP)", t.crc)
	t.Op("MOVQ", "p_base+8(FP)", t.ptr)
	t.Op("MOVQ", "p_len+16(FP)", t.length)
}

func (t *amd64) complement() { t.Op("NOTL", t.crc) }

func (t *amd64) returnCRC() {
	if t.stores == pastCache {
		t.Op("SFENCE") // orders these stores before the caller's
	}
	t.Op("MOVL", t.crc, t.result())
	t.Op("RET")
}

func (t *amd64) loadKernel(dst operand) { t.Op("MOVBLZX", "·kernel(SB)", dst) }

func (t *amd64) jumpIf(register operand, c condition, n int, label operand) {
	t.Op("CMPQ", register, asm.Imm(n))
	t.Op([]string{below: "JB", atLeast: "JAE", equal: "JEQ"}[c], label)
}

func (t *amd64) alignLoop() { t.Op("PCALIGN", "$32") }

func (t *amd64) advance(n int) {
	if t.ahead != "" {
		t.Op("ADDQ", asm.Imm(n), t.ahead)
	}
	t.Op("ADDQ", asm.Imm(n), t.ptr)
	t.Op("SUBQ", asm.Imm(n), t.length)
}

func (t *amd64) lookFurther(bytes int) (stop func()) {
	if t.width == 0 {
		// Cold input often misses the TLB too. This starts the walk for its last page,
		// as the load of the tail does in a kernel with vectors.
		t.Op("PREFETCHT0", asm.Indexed(t.ptr, t.length, 1, -1))
	}
	t.ahead = t.Scalars.Take()
	t.Op("LEAQ", asm.At(t.ptr, bytes), t.ahead)
	t.Op("CMPQ", t.length, asm.Imm(farFrom))
	t.Op("CMOVQCS", t.ptr, t.ahead)
	return func() { t.ahead = "" }
}

func (t *amd64) prefetch(offset int) {
	t.Op("PREFETCHT0", asm.At(cmp.Or(t.ahead, t.ptr), offset))
}

func (t *amd64) words(crc operand, offset, n int, fresh bool) {
	if fresh {
		t.Op("XORL", crc, crc)
	}
	for i := range n {
		t.feedOne(crc, offset+8*i, 8)
	}
}

func (t *amd64) shiftAdd(crc operand) {
	for i := range 4 {
		t.Op("MOVBLZX", []operand{"AL", "AH"}[i%2], "CX")
		t.Op("XORL", asm.Indexed(t.table, "CX", 4, 1024*i), crc)
		if i == 1 {
			t.Op("SHRL", "$16", t.crc)
		}
	}
	t.Op("MOVL", crc, t.crc)
}

// On a length that repeats, one chain of CRC instructions beats the straight path up to
// about 110 bytes on Zen 5. But where lengths vary, the jump to an ending is a second
// unpredictable branch, and those from 1 to 300 bytes would take 5% longer.
const longestEnding, pastEndings = 88, longestEnding + 1

// short takes longestEnding bytes at a time, and then jumps to an ending.
func (t *amd64) short(limit int) {
	if limit > pastEndings {
		blocks := t.NewLabel("blocks")
		t.jumpIf(t.length, atLeast, pastEndings, blocks)
		t.short(pastEndings)
		t.Place(blocks)
		t.extend(longestEnding)
		t.advance(longestEnding)
		if limit > longestEnding+pastEndings {
			t.jumpIf(t.length, atLeast, pastEndings, blocks)
		}
	}
	t.findEnding()
	t.jumpToEnding()
}

func (t *amd64) findEnding() {
	t.Op("LEAQ", operand(t.endingName()+"<>(SB)"), t.table)
	t.Op("MOVBLZX", t.length, "CX")
	t.Op("MOVQ", asm.Indexed(t.table, "CX", 8, 0), "CX")
}

func (t *amd64) jumpToEnding() { t.Op("JMP", "CX") }

// endingName names the table of endings, and with a length after it, each of them.
func (t *amd64) endingName() string {
	if t.stores != noStores {
		return "copyAndSum_last"
	}
	return "update_last"
}

// endings writes the end of a function for each length up to longestEnding. One jump
// to straight code beats any tests of the length, whether it is predicted or not.
func (t *amd64) endings(args int) {
	var names []string
	for n := range pastEndings {
		names = append(names, fmt.Sprintf("·%s%d<>", t.endingName(), n))
		t.Func(names[n], fmt.Sprintf("The last %d bytes.", n), 0, args)
		t.extend(n)
		t.returnCRC()
	}
	unused := slices.Repeat(names[:1], 256-len(names)) // for findEnding to read
	t.Addresses(t.endingName(), append(names, unused...))
}

// extend extends a checksum by n bytes. By linearity, one constant does the work
// of both complements, which shortens a series of dependent calls by a cycle each.
func (t *amd64) extend(n int) {
	t.feed(n)
	t.Op("XORL", operand(fmt.Sprintf("$%#x", gf2.Update(0, make([]byte, n)))), t.crc)
}

// feed feeds the register the n bytes at ptr.
func (t *amd64) feed(n int) {
	offset := 0
	for size := 8; size > 0; size /= 2 {
		for ; offset+size <= n; offset += size {
			t.feedOne(t.crc, offset, size)
		}
		if n-offset == 7 && offset > 0 && t.stores == noStores {
			// One step on a word that starts with a zero byte is done sooner than three.
			t.Op("MOVQ", asm.At(t.ptr, offset-1), "CX")
			t.Op("ANDQ", "$-256", "CX")
			t.Op("SHLQ", "$8", t.crc)
			t.Op("XORQ", t.crc, "CX")
			t.Op("XORL", t.crc, t.crc)
			t.Op("CRC32Q", "CX", t.crc)
			return
		}
	}
}

// feedOne feeds crc the 1, 2, 4 or 8 bytes at an offset from ptr.
func (t *amd64) feedOne(crc operand, offset, size int) {
	suffix := map[int]string{1: "B", 2: "W", 4: "L", 8: "Q"}[size]
	source := asm.At(t.ptr, offset)
	if t.stores != noStores {
		t.Op(map[int]string{1: "MOVBLZX", 2: "MOVWLZX", 4: "MOVL", 8: "MOVQ"}[size], source, "CX")
		source = "CX"
		t.Op("MOV"+suffix, source, asm.Indexed(t.ptr, amd64ToCopy, 1, offset))
	}
	t.Op("CRC32"+suffix, source, crc)
}

func (t *amd64) startCopying(s stores) {
	t.stores = s
	t.Scalars.Claim(amd64ToCopy)
}

func (t *amd64) loadCopyArgs(unfit operand) {
	t.Op("MOVL", "crc+0(FP)", t.crc)
	t.Op("MOVQ", "dst_base+8(FP)", amd64ToCopy)
	t.Op("MOVQ", "src_base+32(FP)", t.ptr)
	t.Op("MOVQ", "src_len+40(FP)", t.length)
	t.Op("CMPQ", t.length, "dst_len+16(FP)")
	t.Op("JHI", unfit)
	// They overlap if the distance is above -length and below length.
	t.Op("SUBQ", t.ptr, amd64ToCopy)
	t.Op("LEAQ", asm.Indexed(amd64ToCopy, t.length, 1, -1), "CX")
	t.Op("LEAQ", asm.Indexed(t.length, t.length, 1, -1), t.table)
	t.Op("CMPQ", "CX", t.table)
	t.Op("JB", unfit)
}

func (t *amd64) startChunks() { t.Scalars.Claim(amd64Sums, amd64SumsEnd) }

func (t *amd64) loadChunkArgs() {
	t.Op("MOVQ", "sums_base+0(FP)", amd64Sums)
	t.Op("MOVQ", "sums_len+8(FP)", amd64SumsEnd)
	t.Op("LEAQ", asm.Indexed(amd64Sums, amd64SumsEnd, 4, 0), amd64SumsEnd)
	t.Op("MOVQ", "p_base+24(FP)", t.ptr)
	t.Op("MOVQ", "size+48(FP)", t.length)
	t.Op("XORL", t.crc, t.crc)
}

func (t *amd64) chunkLoop(top operand) (next func()) {
	start, length := t.Scalars.Take(), t.Scalars.Take()
	t.Op("MOVQ", t.ptr, start)
	t.Op("MOVQ", t.length, length)
	t.alignLoop()
	t.Place(top)
	return func() {
		t.Op("MOVL", t.crc, asm.At(amd64Sums, 0))
		t.Op("ADDQ", "size+48(FP)", start)
		t.Op("MOVQ", start, t.ptr)
		t.Op("MOVQ", length, t.length)
		t.Op("ADDQ", "$4", amd64Sums)
		t.Op("CMPQ", amd64Sums, amd64SumsEnd)
		t.Op("JB", top)
	}
}
