package asm

import (
	"slices"
	"strings"

	"github.com/crc32c/crc32c/internal/cpu"
)

// AMD64 is x86-64. Its pool names vectors at the widest that the features allow.
var AMD64 = &Arch{
	Name: "amd64",
	instructions: map[cpu.Features]string{
		0: `ADCQ ADDL ADDQ ANDL ANDQ DECL DECQ IMUL3Q IMULQ INCL INCQ LEAL LEAQ MULQ NEGL NEGQ NOTL NOTQ ORL ORQ
			SBBL SBBQ SUBL SUBQ XORL XORQ
			BSFQ BSRQ BSWAPL BSWAPQ BTQ BTSQ ROLQ ROLW RORQ SARQ SHLL SHLQ SHRL SHRQ
			CMPB CMPL CMPQ CMPW TESTB TESTL TESTQ SETCC SETCS SETEQ SETHI SETLS SETNE
			CMOVQCC CMOVQCS CMOVQEQ CMOVQGE CMOVQGT CMOVQHI CMOVQLE CMOVQLS CMOVQLT CMOVQNE
			CALL JA JAE JB JBE JCC JCS JEQ JGE JGT JHI JLE JLS JLT JMI JMP JNE JNZ JPL JZ PCALIGN RET
			MOVB MOVBLZX MOVBQZX MOVL MOVLQSX MOVLQZX MOVQ MOVW MOVWLZX MOVWQZX XCHGQ
			PREFETCHNTA PREFETCHT0 PREFETCHT1 PREFETCHT2 SFENCE
			MOVNTO MOVO MOVOU PADDL PAND PANDN POR PSHUFD PUNPCKHQDQ PUNPCKLQDQ PXOR`,
		cpu.SSE42:     `CRC32B CRC32L CRC32Q CRC32W PALIGNR PBLENDW PEXTRD PEXTRQ PINSRD PINSRQ PSHUFB`,
		cpu.PCLMULQDQ: `PCLMULQDQ`,
		cpu.SHA:       `SHA256MSG1 SHA256MSG2 SHA256RNDS2`,
		cpu.BMI2: `ANDNL ANDNQ BLSIQ BLSRL BLSRQ BZHIL BZHIQ LZCNTL LZCNTQ MOVBEL MOVBEQ MOVBEW MULXQ PDEPQ PEXTQ
			POPCNTL POPCNTQ RORXL RORXQ SARXQ SHLXL SHLXQ SHRXL SHRXQ TZCNTL TZCNTQ`,
		cpu.AVX2: `VMOVD VMOVDQA VMOVDQU VMOVMSKPD VMOVNTDQ VMOVQ VPEXTRD VPEXTRQ VPINSRD VPINSRQ VPMOVMSKB VZEROUPPER
			VBROADCASTI128 VEXTRACTI128 VINSERTI128 VPBROADCASTB VPBROADCASTD VPBROADCASTQ VPERM2I128 VPERMD VPERMQ
			VPALIGNR VPSHUFB VPSHUFD VPUNPCKHDQ VPUNPCKHQDQ VPUNPCKLDQ VPUNPCKLQDQ
			VPMOVZXBD VPMOVZXBQ VPMOVZXDQ VPMOVZXWD VPMOVZXWQ VPGATHERDD VPGATHERDQ VPGATHERQQ
			VPADDD VPADDQ VPAND VPANDN VPCMPEQB VPCMPEQD VPCMPEQQ VPCMPGTQ VPMAXUD VPMINUD VPOR VPSUBD VPSUBQ VPXOR
			VPSLLD VPSLLQ VPSLLVD VPSLLVQ VPSRLD VPSRLQ VPSRLVD VPSRLVQ
			VBLENDVPD VPACKUSDW VPADDB VPADDW VPBLENDD VPBROADCASTW VPMOVZXBW VPMULUDQ`,
		cpu.AVX2 | cpu.VPCLMULQDQ: `VPCLMULQDQ`,
		cpu.AVX512: `VMOVDQA32 VMOVDQA64 VMOVDQU16 VMOVDQU32 VMOVDQU64 VMOVDQU8
			KANDB KANDW KMOVB KMOVD KMOVQ KMOVW KNOTB KNOTW KORB KORTESTB KORTESTW KORW KXNORB KXNORW
			VALIGND VALIGNQ VBROADCASTI32X4 VEXTRACTI32X4 VEXTRACTI64X4 VINSERTI32X4 VINSERTI64X4
			VPERMI2D VPERMI2Q VPERMT2D VPERMT2Q VSHUFI32X4 VSHUFI64X2 VPBLENDMD VPBLENDMQ
			VPCOMPRESSD VPCOMPRESSQ VPEXPANDD VPEXPANDQ VPMOVDB VPMOVDW VPMOVQB VPMOVQD VPMOVQW
			VPANDD VPANDNQ VPANDQ VPORD VPORQ VPRORD VPRORQ VPTERNLOGD VPTERNLOGQ VPXORD VPXORQ
			VPCMPUD VPCMPUQ VPMAXSQ VPMAXUQ VPMINSQ VPMINUQ VPMULLQ VPTESTMD VPTESTMQ VPTESTNMQ`,
		cpu.AVX512 | cpu.VBMI2: `VPCOMPRESSB VPCOMPRESSW VPERMB VPERMI2B VPERMT2B VPEXPANDB VPMULTISHIFTQB`,
		cpu.AVX512 | cpu.GFNI:  `VGF2P8AFFINEQB`,
	},
	registers:    amd64Registers,
	register:     amd64Register,
	operandNeeds: amd64OperandNeeds,
}

// amd64Registers leaves out BP, which profilers follow, and R15, which dynamic linking
// overwrites. Go restores R14 and X15 after a call to assembly.
func amd64Registers(features cpu.Features) (scalars, vectors, masks []Operand) {
	scalars = append([]Operand{"AX", "BX", "CX", "DX", "SI", "DI"}, Numbered("R", 8, 14)...)
	switch {
	case features.Has(cpu.AVX512):
		return scalars, Numbered("Z", 0, 31), Numbered("K", 1, 7)
	case features.Has(cpu.AVX2):
		return scalars, Numbered("Y", 0, 15), nil
	}
	return scalars, Numbered("X", 0, 15), nil
}

func amd64Register(word string) string {
	switch word {
	case "AX", "AL", "AH", "BX", "BL", "BH", "CX", "CL", "CH", "DX", "DL", "DH":
		return word[:1] + "X"
	case "SI", "SIB", "DI", "DIB", "BP", "BPB":
		return word[:2]
	}
	word = strings.TrimSuffix(word, "B") // as in R8B
	class, _, ok := numbered(word)
	if !ok {
		return ""
	}
	switch class {
	case "R", "K":
		return word
	case "X", "Y", "Z":
		return "Z" + word[1:]
	}
	return ""
}

// amd64OperandNeeds finds the AVX-512 forms of older instructions.
func amd64OperandNeeds(op string, args []Operand) cpu.Features {
	if strings.Contains(op, ".") { // as in VPADDD.BCST
		return cpu.AVX512
	}
	for _, arg := range args {
		if slices.ContainsFunc(registersIn(arg), isAVX512Register) {
			return cpu.AVX512
		}
	}
	if strings.HasPrefix(op, "VPBROADCAST") && len(args) > 0 {
		source := amd64Register(string(args[0]))
		fromScalar := source != "" && source[0] != 'Z'
		return cpu.AVX512.If(fromScalar)
	}
	return 0
}

func isAVX512Register(word string) bool {
	class, n, ok := numbered(word)
	if !ok {
		return false
	}
	if class == "X" || class == "Y" {
		return n > 15
	}
	return class == "Z" || class == "K"
}

// XMM returns the low 16 bytes of an x86 vector register.
func XMM(v Operand) Operand { return "X" + v[1:] }

// YMM returns the low 32 bytes of an x86 vector register.
func YMM(v Operand) Operand { return "Y" + v[1:] }
