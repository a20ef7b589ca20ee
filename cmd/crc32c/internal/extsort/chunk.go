package extsort

import (
	"bytes"
	"math/bits"
	"slices"
)

// A chunk is records in memory, in the order of their lines.
type chunk struct {
	records []byte // encoded
	entries []entry

	scratch []entry
	sorted  []byte
}

// An entry stands for a record while it is sorted. It has no pointer, so moving it
// needs no write barrier and the collector never reads it.
type entry struct {
	prefix      uint64 // of the part of the key that is being sorted on
	start, size uint32 // in records
}

// leastRecord is what a record counts for in a chunk, at least. It bounds the entries.
const leastRecord = 32

// fits reports whether r can join without the chunk passing limit.
func (c *chunk) fits(r *Record, limit int) bool {
	return len(c.records)+r.size() <= limit && len(c.entries) < limit/leastRecord
}

func (c *chunk) add(r *Record, limit int) {
	// Pages cost nothing until they are touched, and growing into them costs copies.
	if len(c.records)+r.size() > limit/64 && cap(c.records) < limit {
		c.records = append(make([]byte, 0, limit), c.records...)
		c.entries = append(make([]entry, 0, limit/leastRecord), c.entries...)
	}
	c.entries = append(c.entries, entry{prefixOf(r.Key), uint32(len(c.records)), uint32(r.size())})
	c.records = append(r.appendWithoutValue(c.records), r.Value...)
}

// drain empties the chunk. It returns the encoded records in order, valid until the next drain.
func (c *chunk) drain() []byte {
	c.scratch = slices.Grow(c.scratch[:0], cap(c.entries))[:len(c.entries)]
	c.sort(c.entries, 0)
	sorted := slices.Grow(c.sorted[:0], cap(c.records))
	for _, e := range c.entries {
		sorted = append(sorted, c.records[e.start:][:e.size]...)
	}
	c.records = c.records[:0]
	c.entries = c.entries[:0]
	c.sorted = sorted
	return sorted
}

func (c *chunk) key(e entry) []byte { return encoded(c.records[e.start:]).key() }

// sort orders entries whose keys agree before depth, and whose prefixes start there.
// Those that tie on their prefixes go round again, from where their keys first differ.
func (c *chunk) sort(entries []entry, depth int) {
	sortByPrefix(entries, c.scratch)
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].prefix == entries[0].prefix {
			n++
		}
		switch ties := entries[:n]; {
		case n == 1:
		case holdsWholeKey(ties[0].prefix):
			slices.Reverse(ties) // the last line first
		default:
			next := c.sharedBytes(ties, depth+prefixBytes)
			for i, e := range ties {
				ties[i].prefix = prefixOf(c.key(e)[next:])
			}
			c.sort(ties, next)
		}
		entries = entries[n:]
	}
}

// sharedBytes returns how many bytes the keys share, given that they share known.
func (c *chunk) sharedBytes(entries []entry, known int) int {
	common := c.key(entries[0])[known:]
	for i := 1; i < len(entries) && len(common) > 0; i++ {
		if key := c.key(entries[i])[known:]; !bytes.HasPrefix(key, common) {
			n := 0
			for n < len(key) && key[n] == common[n] {
				n++
			}
			common = common[:n]
		}
	}
	return known + len(common)
}

// sortByPrefix is a stable radix sort. It splits entries by the first eight bits in which
// their prefixes differ, and then sorts each bucket. With slices.SortFunc in its place,
// a build took 1.3 times as long.
func sortByPrefix(entries, scratch []entry) {
	if len(entries) <= 32 {
		insertionSort(entries)
		return
	}
	// This loop has no branch, which would be mispredicted. A borrow says that a prefix
	// is less than the one before.
	var differingBits, anyBorrow uint64
	for i, e := range entries[1:] {
		_, borrow := bits.Sub64(e.prefix, entries[i].prefix, 0)
		anyBorrow |= borrow
		differingBits |= e.prefix ^ entries[i].prefix
	}
	if anyBorrow == 0 { // they are in order
		return
	}
	shift := max(bits.Len64(differingBits)-8, 0) & 63 // the mask spares a check

	var next [256]int32 // each bucket's count, then where its next entry goes, and so at last its end
	for _, e := range entries {
		next[uint8(e.prefix>>shift)]++
	}
	start := int32(0)
	for bucket, count := range next {
		next[bucket] = start
		start += count
	}
	for _, e := range entries {
		bucket := uint8(e.prefix >> shift)
		scratch[next[bucket]] = e
		next[bucket]++
	}
	copy(entries, scratch)

	start = 0
	for _, end := range next {
		if end-start > 1 {
			sortByPrefix(entries[start:end], scratch)
		}
		start = end
	}
}

func insertionSort(entries []entry) {
	for i, e := range entries {
		for ; i > 0 && e.prefix < entries[i-1].prefix; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}
