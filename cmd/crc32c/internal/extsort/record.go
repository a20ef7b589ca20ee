package extsort

import (
	"encoding/binary"
	"math"
)

// A Record is sorted by its key.
type Record struct {
	Key       []byte // at most 65,535 bytes
	Value     []byte // shorter than 2 GiB
	Tombstone bool   // if so, there is no value
	Line      int64  // where it came from: unique, and below 2^48
}

// An encoded record is a header, the key and the value. The header is a 64-bit word,
// with the line above 16 bits for the length of the key, and then 32 bits for the
// length of the value, all ones for a tombstone.
const (
	headerSize = 12
	tombstone  = math.MaxUint32
)

func (r *Record) size() int { return headerSize + len(r.Key) + len(r.Value) }

// appendWithoutValue appends all but the value.
func (r *Record) appendWithoutValue(dst []byte) []byte {
	length := uint32(len(r.Value))
	if r.Tombstone {
		length = tombstone
	}
	dst = binary.LittleEndian.AppendUint64(dst, uint64(r.Line)<<16|uint64(len(r.Key)))
	return append(binary.LittleEndian.AppendUint32(dst, length), r.Key...)
}

// An encoded is bytes that start with an encoded record.
type encoded []byte

func (e encoded) keyEnd() int       { return headerSize + int(binary.LittleEndian.Uint16(e)) }
func (e encoded) key() []byte       { return e[headerSize:e.keyEnd()] }
func (e encoded) line() int64       { return int64(binary.LittleEndian.Uint64(e) >> 16) }
func (e encoded) isTombstone() bool { return binary.LittleEndian.Uint32(e[8:]) == tombstone }

func (e encoded) size() int {
	if e.isTombstone() {
		return e.keyEnd()
	}
	return e.keyEnd() + int(binary.LittleEndian.Uint32(e[8:]))
}

// prefixOf returns a number that sorts as key does, as far as its first seven bytes
// tell. They are its high bytes. Its lowest is the key's length, up to eight.
func prefixOf(key []byte) uint64 {
	if len(key) > prefixBytes {
		return binary.BigEndian.Uint64(key)&^0xff | (prefixBytes + 1)
	}
	prefix := uint64(len(key))
	for i, b := range key {
		prefix |= uint64(b) << (56 - 8*i)
	}
	return prefix
}

// prefixBytes is how many bytes of a key are in its prefix.
const prefixBytes = 7

// holdsWholeKey reports whether keys that share a prefix are equal.
func holdsWholeKey(prefix uint64) bool { return uint8(prefix) <= prefixBytes }
