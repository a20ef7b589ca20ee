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

	oldCRCAt       = 12 // magics 0 and 1; it covers the bytes from magicAt on
	oldTimestampAt = 18 // magic 1

	crcAt       = 17 // magic 2
	coveredAt   = 21
	flagsAt     = 22 // the lower byte of the attributes
	deltaAt     = 23 // the last record's offset, less the first's
	timestampAt = 35 // the greatest of the records'
	producerAt  = 43
	countAt     = 57

	headerSize = 61 // of magic 2; the others' are shorter
	leastSize  = 26 // of a message of magic 0
)

// The flags of magic 2.
const (
	transactionalFlag = 0x10
	controlFlag       = 0x20
)

// oldKeyAt is where the length of the key is in a message of magic 0 or 1.
var oldKeyAt = [...]int64{0: 18, 1: 26}

var leastLength = [...]int32{0: leastSize - lengthEnd, 1: 22, 2: headerSize - lengthEnd}

func uint32At(p []byte, at int) uint32 { return binary.BigEndian.Uint32(p[at:]) }
func int32At(p []byte, at int) int64   { return int64(int32(uint32At(p, at))) }
func int64At(p []byte, at int) int64   { return int64(binary.BigEndian.Uint64(p[at:])) }

// frame returns the size that the batch at the start of p claims.
func frame(p []byte) (size int64, err error) {
	if len(p) <= magicAt {
		return 0, ErrPartial
	}
	length := int32At(p, lengthAt)
	magic := p[magicAt]
	if magic > 2 {
		return 0, ErrMagic
	}
	if length < int64(leastLength[magic]) {
		return 0, ErrLength
	}
	return lengthEnd + length, nil
}

// A header is what the first bytes of a batch claim. Only a Scanner sets its Err.
type header struct {
	Batch
	crc       uint32
	timestamp int64 // -1 if there is none
}

// parse sets h from p, which starts at position and has headerSize bytes unless
// the segment ends sooner. On an error only h.Position is set, and h.Size is 0.
func (h *header) parse(p []byte, position int64) error {
	size, err := frame(p)
	if err == nil && int64(len(p)) < min(size, headerSize) {
		err = ErrPartial
	}
	if err != nil {
		*h = header{Batch: Batch{Position: position, Offset: -1, LastOffset: -1}}
		return err
	}
	h.Position = position
	h.Size = size
	h.Magic = int8(p[magicAt])
	h.Offset = int64At(p, offsetAt)
	if h.Magic == 2 {
		h.LastOffset = h.Offset + int32At(p, deltaAt)
		h.Records = max(int32At(p, countAt), 0)
		h.crc = uint32At(p, crcAt)
		h.timestamp = int64At(p, timestampAt)
		return nil
	}
	h.LastOffset = h.Offset
	h.Records = 1
	h.crc = uint32At(p, oldCRCAt)
	h.timestamp = -1
	if h.Magic == 1 {
		h.timestamp = int64At(p, oldTimestampAt)
	}
	return nil
}

func (h *header) end() int64 { return h.Position + h.Size }

// covered returns the kind of the batch's CRC, and the position from which it counts.
func (h *header) covered() (kind *crcKind, from int64) {
	if h.Magic == 2 {
		return &castagnoli, h.Position + coveredAt
	}
	return &ieee, h.Position + magicAt
}

// compare is the verdict on a batch, given its computed CRC and whether it is all there.
func (h *header) compare(crc uint32, whole bool) error {
	switch {
	case !whole:
		return ErrPartial
	case crc != h.crc:
		return ErrChecksum
	}
	return nil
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
