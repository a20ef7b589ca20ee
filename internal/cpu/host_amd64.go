//go:build !purego

package cpu

import (
	"os"
	"slices"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

func all(flags ...bool) bool { return !slices.Contains(flags, false) }

func detect() CPU {
	x := &cpu.X86
	id := &cpuid.CPU
	godebug := os.Getenv("GODEBUG")
	// GODEBUG switches off one flag and leaves those that imply it, so each is named.
	avx512 := all(x.HasAVX512, x.HasAVX512F, x.HasAVX512BW, x.HasAVX512CD, x.HasAVX512DQ, x.HasAVX512VL)
	multipliesAtFullWidth := !avx512 || x.HasAVX512VPCLMULQDQ
	features := SSE42.If(all(x.HasSSE3, x.HasSSSE3, x.HasSSE41, x.HasSSE42)) |
		PCLMULQDQ.If(x.HasPCLMULQDQ) |
		SHA.If(id.Has(cpuid.SHA) && allows(godebug, "sha")) |
		AVX2.If(x.HasAVX && x.HasAVX2) |
		BMI2.If(all(x.HasBMI1, x.HasBMI2, x.HasPOPCNT, id.Has(cpuid.LZCNT), id.Has(cpuid.MOVBE))) |
		VPCLMULQDQ.If(id.Has(cpuid.VPCLMULQDQ) && allows(godebug, "vpclmulqdq") && multipliesAtFullWidth) |
		AVX512.If(avx512) |
		VBMI2.If(x.HasAVX512VBMI && x.HasAVX512VBMI2) |
		GFNI.If(x.HasAVX512GFNI)

	core := Core{Family: id.Family, Model: id.Model}
	switch id.VendorID {
	case cpuid.AMD:
		core.Vendor = AMD
	case cpuid.Intel:
		core.Vendor = Intel
	}
	return CPU{"amd64", features, core}
}
