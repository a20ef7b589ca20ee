package column

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/crc32c/crc32c/run/internal/eliasfano"
)

// A Batch is some items in memory, end to end.
type Batch struct {
	Data  []byte
	Len   int
	Width int // of each item, or Varied

	// Bounds has Len+1 numbers if the width is Varied. Item k runs from Bounds[k] to
	// Bounds[k+1], where Data starts at Bounds[0].
	Bounds []int64
}

// Item returns item k.
func (b *Batch) Item(k int) []byte {
	from, to := b.Offset(k), b.Offset(k+1)
	return b.Data[from:to:to]
}

// Offset returns where in Data item k starts, or for k == Len, where the last ends.
func (b *Batch) Offset(k int) int {
	if b.Width != Varied {
		return k * b.Width
	}
	return int(b.Bounds[k] - b.Bounds[0])
}

// Slice returns the items from i up to j.
func (b *Batch) Slice(i, j int) Batch {
	some := Batch{Data: b.Data[b.Offset(i):b.Offset(j)], Len: j - i, Width: b.Width}
	if b.Width == Varied {
		some.Bounds = b.Bounds[i : j+1]
	}
	return some
}

// Rank returns how many items of a sorted batch are before key. With inclusive
// set, an item that equals key counts too.
func (b *Batch) Rank(key []byte, inclusive bool) int { return b.RankWithin(0, b.Len, key, inclusive) }

// RankWithin is Rank for an answer that is known to lie from lo to hi.
func (b *Batch) RankWithin(lo, hi int, key []byte, inclusive bool) int {
	prefix := Prefix64(key)
	least := 0 // the least result of bytes.Compare for an item that does not count
	if inclusive {
		least = 1
	}
	// Branches here would be mispredicted half of the time. The plain form is:
	//
	//	if bytes.Compare(item, key) < least { lo = middle + 1 } else { hi = middle }
	for lo < hi {
		middle := int(uint(lo+hi) / 2)
		item := b.Item(middle)
		itemPrefix := Prefix64(item)
		_, counts := bits.Sub64(itemPrefix, prefix, 0)
		if itemPrefix == prefix {
			counts = uint64(bytes.Compare(item, key)-least) >> 63
		}
		mask := -int(counts)
		lo += (middle + 1 - lo) & mask
		hi = middle + (hi-middle)&mask
	}
	return lo
}

// Disorder returns the first item that is not after the one before it, or 0 if there is
// none. The batch is not empty.
func (b *Batch) Disorder() int {
	if 8 <= b.Width && b.Width <= 16 {
		return disorderOfShort(b.Data, b.Width)
	}
	for k := 1; k < b.Len; k++ {
		if bytes.Compare(b.Item(k-1), b.Item(k)) >= 0 {
			return k
		}
	}
	return 0
}

// disorderOfShort is Disorder for items of 8 to 16 bytes. It takes the first 8 bytes and the
// last 8 as one number, in which an overlap does no harm, and so compares without a branch.
func disorderOfShort(data []byte, width int) int {
	number := func(item []byte) (high, low uint64) {
		return binary.BigEndian.Uint64(item), binary.BigEndian.Uint64(item[len(item)-8:])
	}
	high, low := number(data[:width])
	for rest := data[width:]; len(rest) >= width && width >= 8; rest = rest[width:] {
		nextHigh, nextLow := number(rest[:width])
		_, borrow := bits.Sub64(low, nextLow, 0)
		_, rises := bits.Sub64(high, nextHigh, borrow)
		if rises == 0 {
			return (len(data) - len(rest)) / width
		}
		high, low = nextHigh, nextLow
	}
	return 0
}

// Prefix64 returns the first eight bytes of key as a number, with zeros for any that
// it lacks. Keys whose prefixes differ are in the order of their prefixes.
func Prefix64(key []byte) (prefix uint64) {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	for k, c := range key {
		prefix |= uint64(c) << ((56 - 8*k) & 63)
	}
	return prefix
}

// CommonPrefix returns how many bytes a and b start with alike.
func CommonPrefix(a, b []byte) int {
	most := min(len(a), len(b))
	for n := 0; n < most; n += 8 {
		if differ := Prefix64(a[n:]) ^ Prefix64(b[n:]); differ != 0 {
			return min(n+bits.LeadingZeros64(differ)/8, most)
		}
	}
	return most
}

// Append adds an item to a batch that is being built. The zero Batch is empty, and
// its width follows from its items.
func (b *Batch) Append(item []byte) {
	if b.Len == 0 {
		b.Width = len(item)
	}
	if b.Width != Varied && b.Width != len(item) {
		b.Bounds = b.Bounds[:0]
		for k := range b.Len + 1 {
			b.Bounds = append(b.Bounds, int64(k*b.Width))
		}
		b.Width = Varied
	}
	b.Data = append(b.Data, item...)
	b.Len++
	if b.Width == Varied {
		b.Bounds = append(b.Bounds, int64(len(b.Data)))
	}
}

// Directory returns the directory of a batch that was built by Append. It is empty
// if the items have one width.
func (b *Batch) Directory() []byte {
	if b.Width != Varied {
		return nil
	}
	var directory eliasfano.Builder
	directory.Reset(Shape{int64(b.Len), int64(len(b.Data)), Varied}.Encoding())
	directory.Put(0, b.Bounds)
	return directory.Finish()
}
