//go:build !linux

package column

// discard leaves p to the garbage collector.
func discard([]byte) {}
