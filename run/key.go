package run

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/bits"
	"unsafe"
)

// KeySize is the length of a key in bytes.
const KeySize = 16

// A Key names a record. Keys are ordered byte by byte, as [bytes.Compare] orders them.
type Key [KeySize]byte

var errKeySyntax = errors.New("a key is 32 hex digits or a UUID")

// ParseKey reads a key from 32 hex digits or a UUID, in either letter case.
func ParseKey(s string) (Key, error) {
	var k Key
	err := k.UnmarshalText([]byte(s))
	return k, err
}

// UnmarshalText reads a key as [ParseKey] does.
func (k *Key) UnmarshalText(text []byte) error {
	var digits [2 * KeySize]byte
	if len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' {
		uuid := text
		text = digits[:0]
		for _, part := range [][]byte{uuid[:8], uuid[9:13], uuid[14:18], uuid[19:23], uuid[24:]} {
			text = append(text, part...)
		}
	}
	if len(text) != len(digits) {
		return errKeySyntax
	}
	var parsed Key
	if _, err := hex.Decode(parsed[:], text); err != nil {
		return errKeySyntax
	}
	*k = parsed
	return nil
}

// MarshalText returns what String does.
func (k Key) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, k[:]), nil }

// String returns the key as 32 hex digits in lower case.
func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Compare returns -1, 0 or +1 as k is before, equal to or after other.
func (k Key) Compare(other Key) int {
	a, b := numberOf(&k), numberOf(&other)
	return cmp.Compare(b.below(a), a.below(b))
}

// A number is a key read as a big-endian integer, which has the same order.
type number struct{ hi, lo uint64 }

func numberOf(k *Key) number {
	return number{binary.BigEndian.Uint64(k[:8]), binary.BigEndian.Uint64(k[8:])}
}

// below returns 1 if n < m and 0 if not, without a branch.
func (n number) below(m number) int {
	_, borrow := bits.Sub64(n.lo, m.lo, 0)
	_, borrow = bits.Sub64(n.hi, m.hi, borrow)
	return int(borrow)
}

// less is for a comparison that decides a branch.
func (n number) less(m number) bool { return n.hi < m.hi || n.hi == m.hi && n.lo < m.lo }

// keysOf returns the memory of p as keys.
func keysOf(p []byte) []Key {
	return unsafe.Slice((*Key)(unsafe.Pointer(unsafe.SliceData(p))), len(p)/KeySize)
}

// bytesOf returns the memory of keys as bytes.
func bytesOf(keys []Key) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(keys))), len(keys)*KeySize)
}
