// Package isal calls Intel's ISA-L, if it is installed. The loop that is timed
// runs in C, so that the library is not charged for calls from Go.
package isal

// A Buffer is some bytes of an arena.
type Buffer struct{ Offset, Length int64 }

// A Sum adds up the checksums of n buffers from first on, going round the list,
// whose length is a power of two.
type Sum func(arena []byte, buffers []Buffer, first, n int) uint32
