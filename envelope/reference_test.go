package envelope

// This file is a second reader. It follows docs/envelope.md and uses the standard
// library alone, to show that the page says enough.

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"
)

// referenceRead decodes and checks a whole file.
// A slice out of range is how it notices a bad length.
func referenceRead(file []byte) (c content, identity [32]byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("invalid envelope: %v", cause)
		}
	}()
	const magic = "\x89\x45\x4e\x56\x0d\x0a\x1a\x0a"
	le := binary.LittleEndian

	footer := file[len(file)-32:]
	require(string(file[:8]) == magic && string(footer[24:]) == magic, "magic")
	require(le.Uint32(footer[20:]) == maskedCRC(footer[:20]), "footer CRC")
	features := le.Uint32(footer[12:])
	require(le.Uint32(footer[16:]) == 1 && features <= 1, "version or features")
	require(le.Uint64(footer) <= uint64(len(file)-32), "trailer length")
	body := cursor(file[:len(file)-32-int(le.Uint64(footer))])
	trailer := cursor(file[len(body) : len(file)-32])
	require(le.Uint32(footer[8:]) == maskedCRC(trailer), "trailer CRC")

	counts := trailer.take(4)
	require(counts[0] > 0, "section count")
	lengths := trailer.take(8 * uint64(counts[0]))
	kind := trailer.take(uint64(counts[1]))
	c.kind = string(kind)
	c.metadata = trailer.take(uint64(le.Uint16(counts[2:])))
	hashed := slices.Concat([]byte(magic), counts, lengths, kind, c.metadata)

	body.takePadded(8)
	for length := range slices.Chunk(lengths, 8) {
		section := body.takePadded(le.Uint64(length))
		for block := range slices.Chunk(section, 16384) {
			require(le.Uint32(trailer.take(4)) == plainCRC(block), "block CRC")
			digest := sha256.Sum256(block)
			hashed = append(hashed, digest[:]...)
		}
		c.sections = append(c.sections, section)
	}
	if c.noIdentity = features == 0; !c.noIdentity {
		identity = [32]byte(trailer.take(32))
		require(identity == sha256.Sum256(hashed), "identity")
	}
	require(len(body) == 0 && len(trailer) == 0, "size")
	return c, identity, nil
}

type cursor []byte

func (r *cursor) take(n uint64) (p []byte) {
	p, *r = (*r)[:n], (*r)[n:]
	return p
}

func (r *cursor) takePadded(n uint64) []byte {
	p, padding := r.take(n), r.take(-n%64)
	require(bytes.Count(padding, []byte{0}) == len(padding), "padding")
	return p
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func plainCRC(p []byte) uint32 { return crc32.Checksum(p, castagnoli) }

func maskedCRC(p []byte) uint32 { return bits.RotateLeft32(plainCRC(p), -15) + 0xa282ead8 }

func require(ok bool, what string) {
	if !ok {
		panic("bad " + what)
	}
}
