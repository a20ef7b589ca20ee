package mapping

import "math"

// CanAllocate reports whether the system would give this process n more bytes. The
// Go runtime ends the process when it is refused memory, so ask before a large make.
func CanAllocate(n int64) bool {
	const surely = 64 << 20 // not worth the system calls
	if n <= surely {
		return true
	}
	return n <= math.MaxInt-surely && n <= systemMemory() && tryAllocate(int(n+surely))
}
