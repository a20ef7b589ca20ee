// Package crc32c computes CRC32C, the Castagnoli checksum of iSCSI, ext4,
// Kafka, LevelDB, Amazon S3 and Google Cloud Storage.
//
// It gives the same values as [hash/crc32] with the Castagnoli table, faster.
// It also computes with checksums: see [Combine]. Its functions are safe for
// concurrent use, and those that take a slice do not allocate, unless
// [AppendChunks] must grow its result.
//
// A program that uses hash/crc32 need only change that import path to
// [github.com/crc32c/crc32c/crc32].
//
// A CRC detects accidents. Anyone can forge one, so it is no defence against
// an attacker, and 32 bits are too few to name content by.
//
// The fastest kernel that the CPU can run is chosen at init. The environment
// variable CRC32C_KERNEL picks another of [Kernels], GODEBUG=cpu.NAME=off rules
// out those that need a feature, and the build tag purego leaves out all assembly.
package crc32c

import (
	"math/bits"
	"unsafe"
)

//go:generate go run ./gen

// Size is the size of a checksum in bytes.
const Size = 4

// Checksum returns the checksum of p.
func Checksum(p []byte) uint32 {
	return update(0, p)
}

// ChecksumString returns the checksum of s, without copying it.
func ChecksumString(s string) uint32 {
	return update(0, bytesOf(s))
}

// Update returns the checksum of some bytes followed by p, where crc is the
// checksum of those bytes. The checksum of no bytes is 0.
func Update(crc uint32, p []byte) uint32 {
	return update(crc, p)
}

// bytesOf returns the bytes of s, which must only be read.
func bytesOf(s string) []byte {
	return unsafe.Slice(unsafe.StringData(s), len(s))
}

const (
	maskRotation = 15
	maskOffset   = 0xa282ead8
)

// Mask returns crc as LevelDB, RocksDB, Snappy and TFRecord store it. Any bytes
// followed by their own plain checksum have one and the same checksum, and
// masking avoids that.
func Mask(crc uint32) uint32 {
	return bits.RotateLeft32(crc, -maskRotation) + maskOffset
}

// Unmask undoes [Mask].
func Unmask(masked uint32) uint32 {
	return bits.RotateLeft32(masked-maskOffset, maskRotation)
}
