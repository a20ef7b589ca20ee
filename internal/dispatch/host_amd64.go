//go:build !purego

package dispatch

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// Host describes the CPU that this program runs on.
func Host() CPU {
	// GODEBUG switches off one flag and leaves those that imply it, so each is named.
	x := &cpu.X86
	host := CPU{Arch: "amd64", Features: SSE42.If(x.HasSSE41 && x.HasSSE42) |
		PCLMULQDQ.If(x.HasPCLMULQDQ) |
		AVX2.If(x.HasAVX && x.HasAVX2) |
		VPCLMULQDQ.If(x.HasVPCLMULQDQ) |
		AVX512.If(x.HasAVX512 && x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasAVX512VPCLMULQDQ) |
		GFNI.If(x.HasAVX512GFNI),
	}
	if cpuid.CPU.VendorID == cpuid.AMD {
		host.Core = Core{AMD, cpuid.CPU.Family}
	}
	return host
}
