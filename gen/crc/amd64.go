package crc

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/dispatch"
)

// amd64 is the target for x86-64. This file has its scalar half.
type amd64 struct {
	machine
	toCopy operand // if set, the distance from ptr to where rows are copied
	near   int     // how far ahead to prefetch,
	ahead  operand // from this address if it is set, and else from ptr
}

func newAMD64(f *asm.File, features dispatch.Features) target {
	// CX is kept for shifts. Go reserves BP and R14, and R15 when it links dynamically.
	t := &amd64{machine: machine{
		File: f, features: features, crc: "AX", ptr: "SI", length: "DX", table: "DI", batch: 1, pair: 1,
		scalars: asm.NewPool(append([]operand{"BX"}, asm.Numbered("R", 8, 13)...)...),
		vectors: asm.NewPool(),
	}}
	switch {
	case features.Has(dispatch.AVX512):
		t.width, t.vectors = 64, asm.NewPool(asm.Numbered("Z", 0, 31)...)
	case features.Has(dispatch.AVX2):
		t.width, t.vectors = 32, asm.NewPool(asm.Numbered("Y", 0, 15)...)
	case features.Has(dispatch.PCLMULQDQ):
		t.width, t.vectors = 16, asm.NewPool(asm.Numbered("X", 0, 15)...)
	}
	t.gate(amd64Needs)
	return t
}

var amd64Features = map[dispatch.Features]string{
	0: "ADDL ADDQ ANDL CMOVQCS CMPQ JAE JB JEQ JMP JNE LEAL LEAQ MOVBLZX MOVL MOVO MOVOU MOVQ NEGL NEGQ NOTL " +
		"PCALIGN PREFETCHT0 PXOR RET SFENCE SHLQ SHRL SHRQ SUBQ TESTL XORL XORQ",
	dispatch.SSE42:                  "CRC32B CRC32W CRC32L CRC32Q PEXTRD",
	dispatch.PCLMULQDQ:              "PCLMULQDQ",
	dispatch.AVX2:                   "VEXTRACTI128 VMOVD VMOVDQU VMOVNTDQ VMOVQ VPEXTRD VPXOR VZEROUPPER",
	dispatch.VPCLMULQDQ:             "VPCLMULQDQ",
	dispatch.AVX512:                 "VEXTRACTI32X4 VEXTRACTI64X4 VMOVDQU64 VPBROADCASTQ VPTERNLOGQ VPXORQ",
	dispatch.AVX512 | dispatch.GFNI: "VGF2P8AFFINEQB",
}

func amd64Needs(op string, args []operand) (dispatch.Features, bool) {
	features, known := listed(amd64Features, op)
	return features | dispatch.AVX512.If(slices.ContainsFunc(args, func(arg operand) bool {
		var class rune
		var number int
		_, err := fmt.Sscanf(string(arg), "%c%d", &class, &number)
		return err == nil && (class == 'Z' || strings.ContainsRune("XY", class) && number > 15)
	})), known
}

func (t *amd64) loadArgs() {
	t.Op("MOVL", "crc+0(FP)", t.crc)
	t.Op("MOVQ", "p_base+8(FP)", t.ptr)
	t.Op("MOVQ", "p_len+16(FP)", t.length)
	t.Op("NOTL", t.crc)
}

func (t *amd64) returnCRC() {
	t.ahead = ""
	t.Op("NOTL", t.crc)
	t.Op("MOVL", t.crc, "ret+32(FP)")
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

func (t *amd64) lookAhead(near, far int) {
	// Cold input often misses the TLB too. This starts the walk for its last page.
	t.Op("PREFETCHT0", asm.At(t.ptr, -1)+"("+t.length+"*1)")
	t.near = near
	if far == 0 {
		return
	}
	t.ahead = t.scalars.Take()
	t.Op("LEAQ", asm.At(t.ptr, far-near), t.ahead)
	t.Op("CMPQ", t.length, asm.Imm(farFrom))
	t.Op("CMOVQCS", t.ptr, t.ahead)
}

func (t *amd64) prefetch(offset int) {
	t.Op("PREFETCHT0", asm.At(cmp.Or(t.ahead, t.ptr), t.near+offset))
}

func (t *amd64) words(crc operand, offset, n int, fresh bool) {
	if fresh {
		t.Op("XORL", crc, crc)
	}
	for i := range n {
		t.Op("CRC32Q", asm.At(t.ptr, offset+8*i), crc)
	}
}

func (t *amd64) shiftAdd(crc operand) {
	for i := range 4 {
		t.Op("MOVBLZX", []operand{"AL", "AH"}[i%2], "CX")
		t.Op("XORL", asm.At(t.table, 1024*i)+"(CX*4)", crc)
		if i == 1 {
			t.Op("SHRL", "$16", t.crc)
		}
	}
	t.Op("MOVL", crc, t.crc)
}

func (t *amd64) short(limit int, inputOnly bool) {
	const block = 64
	tiny, blocks := t.NewLabel("tiny"), t.NewLabel("blocks")
	t.jumpIf(t.length, atLeast, block, blocks)
	if inputOnly {
		t.jumpIf(t.length, below, 8, tiny)
		t.words(t.crc, 0, 1, false)
		t.chain(t.length, 8, block)
	} else {
		t.chain(t.length, 0, block)
	}
	t.returnCRC()

	t.Place(blocks)
	t.words(t.crc, 0, block/8, false)
	t.advance(block)
	if limit > 2*block {
		t.jumpIf(t.length, atLeast, block, blocks)
	}
	t.chain(t.length, 0, block)
	if !inputOnly {
		return
	}
	t.returnCRC()

	t.Place(tiny)
	for i, op := range []string{"CRC32L", "CRC32W", "CRC32B"} {
		t.ifBits(t.length, 4>>i, func() {
			t.Op(op, asm.At(t.ptr, 0), t.crc)
			t.Op("ADDQ", asm.Imm(4>>i), t.ptr)
		})
	}
}

// head takes at least a word, if anything, so that chain has one to read.
func (t *amd64) head() int {
	defer t.scope()()
	count, aligned := t.scalars.Take(), t.NewLabel("aligned")
	t.Comment("Sum the bytes up to an aligned row.")
	t.Op("TESTL", asm.Imm(t.width-1), t.ptr)
	t.Op("JEQ", aligned)
	t.Op("MOVL", "$-8", count)
	t.Op("SUBQ", t.ptr, count)
	t.Op("ANDL", asm.Imm(t.width-1), count)
	t.Op("ADDL", "$8", count)
	t.Op("SUBQ", count, t.length)
	t.chain(count, 0, t.width+8)
	t.Op("ADDQ", count, t.ptr)
	t.Place(aligned)
	return t.width + 7
}

// chain feeds the register the count bytes at ptr, fewer than limit, from an
// offset on. On input of random lengths, only one of its branches is mispredicted.
func (t *amd64) chain(count operand, from, limit int) {
	last := t.NewLabel("last")
	for offset := from; offset+8 < limit; offset += 8 {
		t.jumpIf(count, below, offset+8, last)
		t.words(t.crc, offset, 1, false)
	}
	t.Place(last)
	t.ifBits(count, 7, func() { t.partWord(count) })
}

// partWord feeds the register the last count%8 bytes with no further branch. It
// makes them the end of a word, as zeros in front leave a zero register alone.
func (t *amd64) partWord(count operand) {
	defer t.scope()()
	word, reached := t.scalars.Take(), t.scalars.Take()
	t.Op("MOVQ", asm.At(t.ptr, -8)+"("+count+"*1)", word)
	t.Op("LEAL", "0("+count+"*8)", "CX")
	t.Op("MOVL", t.crc, reached)
	t.Op("SHRQ", "CX", t.crc) // what these bytes do not reach
	t.Op("NEGL", "CX")
	t.Op("SHRQ", "CX", word)
	t.Op("XORQ", reached, word)
	t.Op("SHLQ", "CX", word)
	t.Op("XORL", "CX", "CX")
	t.Op("CRC32Q", word, "CX")
	t.Op("XORL", "CX", t.crc)
}

// ifBits runs body if register has any of the bits in mask.
func (t *amd64) ifBits(register operand, mask int, body func()) {
	skip := t.NewLabel("skip")
	t.Op("TESTL", asm.Imm(mask), register)
	t.Op("JEQ", skip)
	body()
	t.Place(skip)
}

func (t *amd64) overWholeRows(body func()) {
	defer t.scope()()
	whole := t.scalars.Take()
	t.Op("MOVL", t.length, whole)
	t.Op("ANDL", asm.Imm(-t.width), whole)
	t.Op("SUBQ", whole, t.table)
	body()
	t.Op("ADDQ", whole, t.ptr)
	t.Op("SUBQ", whole, t.length)
}
