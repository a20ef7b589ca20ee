package asm

import (
	"strings"

	"github.com/crc32c/crc32c/internal/cpu"
)

// S390X is IBM Z.
var S390X = &Arch{
	Name: "s390x",
	instructions: map[cpu.Features]string{
		0: `ADD AND CMPU SLD SRD SUB XORW MOVBZ MOVD MOVW MOVWZ STFLE
			BEQ BGE BLT BNE CMPUBEQ CMPUBGE CMPUBLT CMPUBNE JMP RET`,
		cpu.VX:   `VGFMAG VGFMG VL VLGVF VLL VLM VLVGF VN VPERM VST VSTM VX VZERO`,
		cpu.VXE2: `VLBRQ`,
	},
	// Go reserves R0, R10, R11 and R13 to R15.
	registers: func(cpu.Features) (scalars, vectors, masks []Operand) {
		return append(Numbered("R", 1, 9), "R12"), Numbered("V", 0, 31), nil
	},
	register: scalarOrVector,
	// The assembler would wrap a vector's offset to 12 bits.
	reaches: func(op string, offset int) bool {
		fits := offset >= 0 && offset <= 4095
		return fits || !strings.HasPrefix(op, "V")
	},
}
