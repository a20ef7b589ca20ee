//go:build !purego

package eliasfano

import "github.com/crc32c/crc32c/internal/cpu"

var useAssembly = cpu.Has(cpu.MergeVBMI2)

// GroupsAreCheap reports whether a whole group decodes about as fast as a few of its numbers.
func GroupsAreCheap() bool { return useAssembly }

func scan(dst *positions, p []byte, mask, lastMask uint64) (count int) {
	if useAssembly {
		return scanVBMI2(dst, p, mask, lastMask)
	}
	return scanGo(dst, p, mask, lastMask)
}

func join(dst []int64, positions *positions, base int64, low []byte, width uint) bool {
	if useAssembly && len(dst) == GroupSize {
		return joinVBMI2((*[GroupSize]int64)(dst), positions, base, low, width)
	}
	return joinGo(dst, positions, base, low, width)
}

//go:noescape
func scanVBMI2(dst *positions, p []byte, mask, lastMask uint64) (count int)

//go:noescape
func joinVBMI2(dst *[GroupSize]int64, positions *positions, base int64, low []byte, width uint) bool
