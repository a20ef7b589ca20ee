package asm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/internal/cpu"
)

// refusal returns what write panics with, or "" if it does not.
func refusal(write func()) (message string) {
	defer func() {
		if r := recover(); r != nil {
			message = fmt.Sprint(r)
		}
	}()
	write()
	return ""
}

func TestOnlyMistakenInstructionsAreRefused(t *testing.T) {
	const (
		avx2, avx512 = cpu.AVX2 | cpu.VPCLMULQDQ, cpu.AVX2 | cpu.AVX512
		feature      = "needs a feature"
	)
	for _, c := range []struct {
		arch       *Arch
		features   cpu.Features
		line, want string
	}{
		{AMD64, 0, "FSINCOS", "add it to gen/asm/amd64.go"},
		{AMD64, cpu.SSE42, "VMOVDQU X0 X1", feature},
		{AMD64, avx2, "VMOVDQU X0 X1", ""},
		{AMD64, avx2, "BZHIQ AX BX AX", feature},
		{AMD64, avx2, "VPXORQ X0 X1 X0", feature},
		{AMD64, avx2, "VMOVD AX X16", feature},
		{AMD64, avx2, "VPCLMULQDQ $0 Z0 Z1 Z0", feature},
		{AMD64, avx2, "VPADDD.BCST 0(AX) Y0 Y0", feature},
		{AMD64, avx2, "VPCMPEQQ Y0 Y1 K1", feature},
		{AMD64, avx2, "VPBROADCASTQ AX Y0", feature},
		{AMD64, avx2, "VPBROADCASTQ 0(AX) Y0", ""},
		{AMD64, avx512, "VPCOMPRESSB Z0 Z1", feature},
		{AMD64, avx512, "VPADDD.BCST 0(AX) Y0 Y1", ""},
		{AMD64, avx512, "VPCMPEQQ Y0 Y1 K1", "K1 is not taken"},
		{AMD64, avx512, "VMOVDQU X0 X2", "X2 is not taken"},
		{AMD64, 0, "MOVQ 8(AX)(CX*8) BX", "CX is not taken"},
		{AMD64, 0, "MOVBLZX CL AX", "CL is not taken"},
		{AMD64, 0, "MOVBLZX AH BX", ""},
		{AMD64, 0, "MOVQ AX BP", "BP is reserved"},
		{AMD64, 0, "MOVB R15B 0(AX)", "R15B is reserved"},

		{ARM64, cpu.CRC32, "VPMULL V0.D1 V1.D1 V0.Q1", feature},
		{ARM64, cpu.CRC32 | cpu.PMULL, "VEOR3", feature},
		{ARM64, 0, "MOVD R0 R27", "R27 is reserved"},
		{ARM64, 0, "MOVD R0 g", "g is reserved"},
		{ARM64, 0, "FMOVD R0 F2", "F2 is not taken"},
		{ARM64, 0, "LDP 504(R0) (R0,R1)", ""},
		{ARM64, 0, "LDP 512(R0) (R0,R1)", "out of its range"},
		{ARM64, 0, "FSTPQ (F0,F1) 8(R0)", "out of its range"},

		{S390X, cpu.VX, "VLBRQ 0(R1) V0", feature},
		{S390X, cpu.VX, "VL 4095(R1) V0", ""},
		{S390X, cpu.VX, "VL 4096(R1) V0", "out of its range"},
		{S390X, 0, "MOVD R1 R10", "R10 is reserved"},
	} {
		f := c.arch.NewFile()
		f.Assume(c.features)
		f.Scalars.TakeN(2)
		if len(f.Vectors.all) > 0 {
			f.Vectors.TakeN(2)
		}
		words := strings.Fields(c.line)
		var args []Operand
		for _, word := range words[1:] {
			args = append(args, Operand(word))
		}
		got := refusal(func() { f.Op(words[0], args...) })
		wronglyRefused := c.want == "" && got != ""
		if wronglyRefused || !strings.Contains(got, c.want) {
			t.Errorf("%s on %s: got %q, want %q", c.line, c.arch.Name, got, c.want)
		}
	}
}

func TestMisuseOfAFileIsRefused(t *testing.T) {
	for want, mistake := range map[string]func(f *File){
		"out of registers":    func(f *File) { f.Vectors.TakeN(17) },
		"R15 is reserved":     func(f *File) { f.Scalars.Claim("R15") },
		"AX is already taken": func(f *File) { f.Scalars.Claim(f.Scalars.Take()) },
		"AX is already free":  func(f *File) { f.Scalars.Free("AX") },
		"must start with ·":   func(f *File) { f.Func("loop<>", "", 0, 0) },
		"BX is not taken": func(f *File) {
			kept := f.Scalars.Take()
			release := f.Scope()
			released := f.Scalars.Take()
			release()
			f.Op("MOVQ", kept, released)
		},
	} {
		if got := refusal(func() { mistake(AMD64.NewFile()) }); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
