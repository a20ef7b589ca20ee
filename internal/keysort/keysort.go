// Package keysort sorts 16-byte keys in memory, by radix.
package keysort

import (
	"cmp"
	"encoding/binary"
	"math/bits"
)

// An Item is a key, read as a big-endian number, and a tag that moves with it.
type Item[T any] struct {
	Tag    T // first, as an empty last field would be padded
	Hi, Lo uint64
}

// NewItem returns the Item of a key.
func NewItem[T any](key *[16]byte, tag T) Item[T] {
	return Item[T]{tag, binary.BigEndian.Uint64(key[:]), binary.BigEndian.Uint64(key[8:])}
}

// PutKey stores the item's key.
func (e *Item[T]) PutKey(key *[16]byte) {
	binary.BigEndian.PutUint64(key[:], e.Hi)
	binary.BigEndian.PutUint64(key[8:], e.Lo)
}

func (e *Item[T]) before(f *Item[T]) bool { return e.Hi < f.Hi || e.Hi == f.Hi && e.Lo < f.Lo }

// Sort orders items by key, and keeps the order of equal keys. Scratch is at least
// as long as items, and is not touched if they are in order already.
func Sort[T any](items, scratch []Item[T]) {
	if len(items) <= 32 {
		insertionSort(items)
		return
	}
	for i := 1; i < len(items); i++ {
		if items[i].before(&items[i-1]) {
			radixSort(items, scratch)
			return
		}
	}
}

func insertionSort[T any](items []Item[T]) {
	for i, item := range items {
		for ; i > 0 && item.before(&items[i-1]); i-- {
			items[i] = items[i-1]
		}
		items[i] = item
	}
}

// radixSort splits items by the first eight bits in which their keys differ,
// and then sorts each share.
func radixSort[T any](items, scratch []Item[T]) {
	var hi, lo uint64 // the bits that differ
	for i := range items {
		hi, lo = hi|(items[i].Hi^items[0].Hi), lo|(items[i].Lo^items[0].Lo)
	}
	shift := max(bits.Len64(cmp.Or(hi, lo))-8, 0) & 63
	digit := func(e *Item[T]) byte {
		if hi != 0 {
			return byte(e.Hi >> shift)
		}
		return byte(e.Lo >> shift)
	}
	var next [256]int
	for i := range items {
		next[digit(&items[i])]++
	}
	start := 0
	for d, count := range next {
		next[d], start = start, start+count
	}
	for i := range items {
		d := digit(&items[i])
		scratch[next[d]] = items[i]
		next[d]++
	}
	copy(items, scratch)
	start = 0
	for _, end := range next {
		if end-start > 1 {
			Sort(items[start:end], scratch)
		}
		start = end
	}
}
