package kafkatest

import (
	"encoding/binary"
	"math/rand/v2"
)

// These segments, of about size bytes, make a search for the next good batch work hardest.

// Numbers returns a good batch, a byte 0xff, and little-endian int32s below 200. Three
// positions in four look like the start of a message of magic 0.
func Numbers(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	segment := append(Append(make([]byte, 0, size+4), 2, 0, 1, 100), 0xff)
	for len(segment) < size {
		segment = binary.LittleEndian.AppendUint32(segment, random.Uint32N(200))
	}
	return segment
}

// FalsePairs returns pairs of 128 bytes: a false header whose length reaches the end of
// the segment, and a good batch.
func FalsePairs(size int) []byte {
	size -= size % 128
	segment := make([]byte, 0, size)
	good := Append(nil, 2, 0, 1, 64)
	for offset := int64(0); len(segment) < size; offset += 2 {
		segment = appendFalse(segment, good, offset, size-len(segment))
		segment = appendWithOffset(segment, good, offset+1)
	}
	return segment
}

// FalseClaims returns a good batch, and then the shortest false headers of a magic, with
// rising offsets. Each claims so many bytes.
func FalseClaims(size int, magic byte, claim int) []byte {
	segment := Append(make([]byte, 0, size+61), 2, 0, 1, 100)
	model := Append(nil, magic, 0, 1, []int{26, 34, 61}[magic])
	for offset := int64(1); len(segment) < size; offset++ {
		segment = appendFalse(segment, model, offset, claim)
	}
	return segment
}

func appendWithOffset(segment, batch []byte, offset int64) []byte {
	return append(binary.BigEndian.AppendUint64(segment, uint64(offset)), batch[8:]...)
}

// appendFalse appends a batch whose length claims so many bytes, and whose CRC is wrong.
func appendFalse(segment, batch []byte, offset int64, claim int) []byte {
	start := len(segment)
	segment = appendWithOffset(segment, batch, offset)
	binary.BigEndian.PutUint32(segment[start+8:], uint32(claim-12))
	switch b := segment[start:]; b[16] {
	case 0:
		putOnlyValue(b[18:], claim-26)
	case 1:
		putOnlyValue(b[26:], claim-34)
	default:
		b[20]++ // in the CRC
	}
	return segment
}
