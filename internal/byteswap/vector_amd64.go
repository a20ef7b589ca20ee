//go:build !purego

package byteswap

import "golang.org/x/sys/cpu"

var (
	hasVectors = cpu.X86.HasAVX && cpu.X86.HasAVX2

	// VBMI2 is not used, but rules out the cores that slow their clock for AVX-512.
	hasAVX512 = hasVectors && cpu.X86.HasAVX512 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2

	// The built-in copy moves 32 bytes at a time. On Zen 5, 64 save a sixth at 4 KiB.
	beatsCopy = hasAVX512
)

func shuffle(dst, src *byte, length int, order *[16]byte) {
	if hasAVX512 {
		shuffleAVX512(dst, src, length, order)
	} else {
		shuffleAVX2(dst, src, length, order)
	}
}

//go:noescape
func shuffleAVX2(dst, src *byte, length int, order *[16]byte)

//go:noescape
func shuffleAVX512(dst, src *byte, length int, order *[16]byte)
