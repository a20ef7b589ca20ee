//go:build !purego && (amd64 || arm64)

package byteswap

import "golang.org/x/sys/cpu"

const (
	step    = 128     // bytes per turn of the vector loop
	maxCall = 1 << 20 // assembly cannot be preempted
)

var hasVectors = cpu.X86.HasAVX && cpu.X86.HasAVX2 || cpu.ARM64.HasASIMD

// orders holds the shuffles for widths 2, 4 and 8, by width/4.
var orders = [3][16]byte{
	{1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14},
	{3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12},
	{7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8},
}

func swap(dst, src []byte, width int) {
	for hasVectors && len(src) >= step {
		n := min(len(src)&^(step-1), maxCall)
		swapVectors(dst[:n], src[:n], width)
		dst, src = dst[n:], src[n:]
	}
	swapPortable(dst, src, width)
}

// swapVectors is not inlined, so that its entry is a point where the goroutine can stop.
//
//go:noinline
func swapVectors(dst, src []byte, width int) {
	shuffle(&dst[0], &src[0], len(src), &orders[width/4])
}

//go:noescape
func shuffle(dst, src *byte, length int, order *[16]byte)
