//go:build !amd64 || purego

package eliasfano

// GroupsAreCheap reports whether a whole group decodes about as fast as a few of its numbers.
func GroupsAreCheap() bool { return false }

func scan(dst *positions, p []byte, mask, lastMask uint64) (count int) {
	return scanGo(dst, p, mask, lastMask)
}

func join(dst []int64, positions *positions, base int64, low []byte, width uint) bool {
	return joinGo(dst, positions, base, low, width)
}
