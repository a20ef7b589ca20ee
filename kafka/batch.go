// Package kafka stamps and verifies the CRCs of Kafka's record batches, and
// checks the log segments that hold them.
//
// It knows all three formats: magic 2, whose CRC is a CRC32C, and the messages
// of magics 0 and 1, whose CRC is CRC-32 IEEE and which count here as batches of
// one record. A CRC covers the bytes as stored, so nothing is decompressed.
//
// No format's CRC covers a batch's offset or length. Magic 2's leaves out the
// leader epoch and the magic too.
package kafka

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/crc32c/crc32c"
)

// The ways in which a batch can be wrong. They are returned as they are, unwrapped.
var (
	ErrChecksum = errors.New("CRC mismatch")
	ErrMagic    = errors.New("magic is not 0, 1 or 2")
	ErrLength   = errors.New("impossible batch length")
	ErrPartial  = errors.New("partial batch")
	ErrOffset   = errors.New("offset does not rise")
)

// Where the fields are in a batch. All are big-endian.
const (
	offsetAt  = 0
	lengthAt  = 8
	lengthEnd = 12 // the length counts the bytes from here on
	magicAt   = 16

	oldCRCAt = 12 // magics 0 and 1; it covers the bytes from magicAt on

	crcAt     = 17 // magic 2
	coveredAt = 21
	deltaAt   = 23 // the last record's offset, less the first's
	countAt   = 57

	headerSize = 61 // of magic 2; the others' are shorter
)

var leastLength = [...]int32{0: 14, 1: 22, 2: headerSize - lengthEnd}

func uint32At(p []byte, at int) uint32 { return binary.BigEndian.Uint32(p[at:]) }
func int32At(p []byte, at int) int64   { return int64(int32(uint32At(p, at))) }
func baseOffset(p []byte) int64        { return int64(binary.BigEndian.Uint64(p[offsetAt:])) }

// frame returns the size that the batch at the start of p claims.
func frame(p []byte) (size int64, err error) {
	if len(p) <= magicAt {
		return 0, ErrPartial
	}
	length, magic := int32At(p, lengthAt), p[magicAt]
	if magic > 2 {
		return 0, ErrMagic
	}
	if length < int64(leastLength[magic]) {
		return 0, ErrLength
	}
	return lengthEnd + length, nil
}

// isWholeV2 is the usual case, tested in few enough steps to be inlined.
func isWholeV2(p []byte) bool {
	return len(p) >= headerSize && p[magicAt] == 2 && int32At(p, lengthAt) == int64(len(p)-lengthEnd)
}

// whyNotWhole returns nil if p is exactly one batch.
func whyNotWhole(p []byte) error {
	switch size, err := frame(p); {
	case err != nil:
		return err
	case size > int64(len(p)):
		return ErrPartial
	case size < int64(len(p)):
		return ErrLength
	}
	return nil
}

// Verify checks the CRC of exactly one batch. The error is [ErrChecksum],
// [ErrMagic], [ErrLength], or [ErrPartial] if batch is shorter than it claims.
// To check several in a row, use a [Scanner].
func Verify(batch []byte) error {
	if !isWholeV2(batch) {
		return verifyOld(batch)
	}
	if crc32c.Checksum(batch[coveredAt:]) == uint32At(batch, crcAt) {
		return nil
	}
	return ErrChecksum
}

func verifyOld(batch []byte) error {
	err := whyNotWhole(batch)
	if err == nil && crc32.ChecksumIEEE(batch[magicAt:]) != uint32At(batch, oldCRCAt) {
		return ErrChecksum
	}
	return err
}

// Stamp computes the CRC of exactly one batch, whose other fields are all set,
// and stores it in the batch. On [ErrMagic], [ErrLength] or [ErrPartial] it
// changes nothing.
func Stamp(batch []byte) error {
	if !isWholeV2(batch) {
		return stampOld(batch)
	}
	binary.BigEndian.PutUint32(batch[crcAt:], crc32c.Checksum(batch[coveredAt:]))
	return nil
}

func stampOld(batch []byte) error {
	err := whyNotWhole(batch)
	if err == nil {
		binary.BigEndian.PutUint32(batch[oldCRCAt:], crc32.ChecksumIEEE(batch[magicAt:]))
	}
	return err
}
