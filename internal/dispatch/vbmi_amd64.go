//go:build !purego

package dispatch

import "golang.org/x/sys/cpu"

// HasVBMI2 reports whether the loops that merge runs may be used. They need
// AVX-512 up to VBMI2, and MOVBE, which every such core has.
var HasVBMI2 = cpu.X86.HasAVX && cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT &&
	cpu.X86.HasAVX512 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL &&
	cpu.X86.HasAVX512VBMI && cpu.X86.HasAVX512VBMI2
