package crc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/dispatch"
)

// amd64 is the target for x86-64. This file has its scalar half.
type amd64 struct {
	machine
	index operand // if set, an offset that is added to table
	ahead operand // if set, the address to prefetch, which moves with ptr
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
	0: "ADDQ ANDL CMOVQCC CMPQ IMUL3Q JAE JB JEQ JMP JNE LEAL LEAQ MOVBLZX MOVL MOVO MOVOU MOVQ NEGL NEGQ NOTL " +
		"PCALIGN PREFETCHT0 PXOR RET SHLQ SHRL SHRQ SUBQ TESTL XORL XORQ",
	dispatch.SSE42:                  "CRC32B CRC32W CRC32L CRC32Q PEXTRD",
	dispatch.PCLMULQDQ:              "PCLMULQDQ",
	dispatch.AVX2:                   "VEXTRACTI128 VMOVD VMOVDQU VMOVQ VPEXTRD VPXOR VZEROUPPER",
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
	t.Op("NOTL", t.crc)
	t.Op("MOVL", t.crc, "ret+32(FP)")
	t.Op("RET")
}

func (t *amd64) loadKernel(dst operand) { t.Op("MOVBLZX", "·kernel(SB)", dst) }

func (t *amd64) jumpIf(register operand, c condition, n int, label operand) {
	t.Op("CMPQ", register, asm.Imm(n))
	t.Op([]string{below: "JB", atLeast: "JAE", equal: "JEQ"}[c], label)
}

func (t *amd64) while(step, reserve int, body func()) {
	loop, done := t.NewLabel("loop"), t.NewLabel("done")
	t.Op("SUBQ", asm.Imm(step+reserve), t.length)
	t.Op("JB", done)
	t.Op("PCALIGN", "$32")
	t.Place(loop)
	body()
	t.advance(step)
	t.Op("JAE", loop)
	t.Place(done)
	t.Op("ADDQ", asm.Imm(step+reserve), t.length)
}

// advance leaves the flags of the length's subtraction.
func (t *amd64) advance(n int) {
	if t.ahead != "" {
		t.Op("ADDQ", asm.Imm(n), t.ahead)
	}
	t.Op("ADDQ", asm.Imm(n), t.ptr)
	t.Op("SUBQ", asm.Imm(n), t.length)
}

func (t *amd64) lookAhead(near, far int) {
	t.ahead = t.scalars.Take()
	t.Op("LEAQ", asm.At(t.ptr, near), t.ahead)
	t.Op("LEAQ", asm.At(t.ptr, far), "CX")
	t.Op("CMPQ", t.length, asm.Imm(farFrom))
	t.Op("CMOVQCC", "CX", t.ahead)
}

func (t *amd64) prefetch(offset int) { t.Op("PREFETCHT0", asm.At(t.ahead, offset)) }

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

func (t *amd64) short(limit int) {
	tiny := t.NewLabel("tiny")
	t.Comment("Sum the last bytes in one chain.")
	t.jumpIf(t.length, below, 8, tiny)
	t.chain(t.length, limit, false)
	t.returnCRC()
	t.Place(tiny)
	for _, size := range []int{4, 2, 1} {
		t.ifBits(t.length, size, func() {
			t.Op(map[int]string{4: "CRC32L", 2: "CRC32W", 1: "CRC32B"}[size], asm.At(t.ptr, 0), t.crc)
			t.Op("ADDQ", asm.Imm(size), t.ptr)
		})
	}
}

func (t *amd64) head() {
	defer t.scope()()
	count := t.scalars.Take()
	t.Op("MOVL", t.ptr, count)
	t.Op("NEGL", count)
	t.ifBits(count, t.width-1, func() {
		t.Op("ANDL", asm.Imm(t.width-1), count)
		t.Op("SUBQ", count, t.length)
		t.chain(count, t.width, false)
	})
}

// chain feeds count bytes, fewer than limit, to the register, in blocks chosen by
// the bits of count. A whole word must be readable. It moves ptr, but not length.
func (t *amd64) chain(count operand, limit int, fresh bool) {
	if fresh {
		t.Op("XORL", t.crc, t.crc)
	}
	t.ifBits(count, 7, func() { t.partWord(count, fresh) })
	for size := 8; size < limit; size *= 2 {
		t.ifBits(count, size, func() {
			t.words(t.crc, 0, size/8, false)
			t.Op("ADDQ", asm.Imm(size), t.ptr)
		})
	}
}

// partWord feeds count%8 bytes to the register with no further branch. It shifts
// them to the end of a word, as zeros in front do not change a zero register.
func (t *amd64) partWord(count operand, fresh bool) {
	defer t.scope()()
	word, crc := t.scalars.Take(), t.scalars.Take()
	t.Op("MOVQ", asm.At(t.ptr, 0), word)
	t.Op("MOVL", count, "CX")
	t.Op("ANDL", "$7", "CX")
	t.Op("ADDQ", "CX", t.ptr)
	t.Op("SHLQ", "$3", "CX")
	if !fresh {
		t.Op("XORQ", t.crc, word)
		t.Op("SHRQ", "CX", t.crc) // the register's bytes that the input does not reach
	}
	t.Op("NEGL", "CX")
	t.Op("SHLQ", "CX", word)
	if fresh {
		t.Op("CRC32Q", word, t.crc)
		return
	}
	t.Op("XORL", crc, crc)
	t.Op("CRC32Q", word, crc)
	t.Op("XORL", crc, t.crc)
}

// ifBits runs body if register has any of the bits in mask.
func (t *amd64) ifBits(register operand, mask int, body func()) {
	skip := t.NewLabel(fmt.Sprint("no", mask))
	t.Op("TESTL", asm.Imm(mask), register)
	t.Op("JEQ", skip)
	body()
	t.Place(skip)
}

func (t *amd64) eachStripe(stride, size int, _ operand, body func()) {
	defer t.scope()()
	t.index = t.scalars.Take()
	t.Comment("Sum the bytes in front of the whole stripes.")
	t.Op("IMUL3Q", asm.Imm(reciprocal(stride)), t.length, t.index)
	t.Op("SHRQ", asm.Imm(reciprocalBits), t.index)
	t.Op("IMUL3Q", asm.Imm(stride), t.index, "CX")
	t.Op("IMUL3Q", asm.Imm(-size), t.index, t.index)
	t.Op("SUBQ", "CX", t.length)
	t.chain(t.length, stride, true)

	loop := t.NewLabel("stripe")
	t.Place(loop)
	body()
	t.Op("ADDQ", asm.Imm(stride), t.ptr)
	t.Op("ADDQ", asm.Imm(size), t.index)
	t.Op("JNE", loop)
	t.index = ""
}
