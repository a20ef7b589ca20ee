// Package baseline holds the peers of the merge: one thread, one record at a time,
// bare arrays in and out, and no checks or checksums.
//
// Each is written for one shape of keys and values, and was the fastest of those tried for
// it. [Stack] and [Scheduled] return the one that suits the inputs.
package baseline

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A Column is byte strings, end to end.
type Column struct {
	Bytes []byte
	Ends  []int
}

// Add appends a string.
func (c *Column) Add(p []byte) {
	c.Bytes = append(c.Bytes, p...)
	c.Ends = append(c.Ends, len(c.Bytes))
}

// At returns string i.
func (c *Column) At(i int) []byte {
	if i == 0 {
		return c.Bytes[:c.Ends[0]]
	}
	return c.Bytes[c.Ends[i-1]:c.Ends[i]]
}

// areShorts reports whether every string has 16 bytes.
func (c *Column) areShorts() bool {
	for i, end := range c.Ends {
		if end != (i+1)*len(short{}) {
			return false
		}
	}
	return true
}

// A Table is records in key order.
type Table struct{ Keys, Values Column }

// Append adds a record.
func (t *Table) Append(key, value []byte) {
	t.Keys.Add(key)
	t.Values.Add(value)
}

// Len returns the number of records.
func (t *Table) Len() int { return len(t.Keys.Ends) }

// Each calls do for each record, until it fails.
func (t *Table) Each(do func(key, value []byte) error) error {
	for i := range t.Len() {
		if err := do(t.Keys.At(i), t.Values.At(i)); err != nil {
			return err
		}
	}
	return nil
}

// A Merge is one way to merge some inputs. Its memory is allocated beforehand.
type Merge struct {
	Name string
	Run  func()

	// Output returns the arrays that the last Run wrote.
	Output func() [][]byte

	// Record returns record i of those, and false if there are fewer.
	Record func(i int) (key, value []byte, ok bool)
}

// A short is a key or a value that moves in one instruction.
type short = [16]byte

var greatestKey = short(bytes.Repeat([]byte{0xff}, len(short{})))

func words(key *short) (hi, lo uint64) {
	return binary.BigEndian.Uint64(key[:8]), binary.BigEndian.Uint64(key[8:])
}

// below returns 1 if a < b and otherwise 0, without a branch.
func below(a, b *short) int {
	aHi, aLo := words(a)
	bHi, bLo := words(b)
	_, borrow := bits.Sub64(aLo, bLo, 0)
	_, borrow = bits.Sub64(aHi, bHi, borrow)
	return int(borrow)
}

// choose returns a if takeA is 1 and b if it is 0, without a branch.
func choose(takeA, a, b int) int { return b ^ (a^b)&-takeA }

// at is &s[i] with no bounds check.
func at[T any](s []T, i int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(s[0])))
}

// cast returns the memory of s as a slice of another type. Neither may hold pointers.
func cast[To, From any](s []From) []To {
	var to To
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(s[0])/unsafe.Sizeof(to))
}

// pointer is the address of p[i], with no bounds check.
func pointer(p []byte, i int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(p)), i)
}
