package extsort

import (
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
	"unsafe"
)

// A chunk is records in memory.
type chunk struct {
	entries, scratch []entry
	values           []byte
}

// An entry is a record without its value. It has no pointer, so moving it needs
// no write barrier and the collector never reads it.
type entry struct {
	hi, lo        uint64 // the key, big-endian
	line          int64
	start, length uint32 // of the value in its chunk
}

func (e *entry) key() (key [16]byte) {
	binary.BigEndian.PutUint64(key[:], e.hi)
	binary.BigEndian.PutUint64(key[8:], e.lo)
	return key
}

func (e *entry) before(f *entry) bool {
	return e.hi < f.hi || e.hi == f.hi && (e.lo < f.lo || e.lo == f.lo && e.line < f.line)
}

func (c *chunk) add(r Record) {
	hi, lo := binary.BigEndian.Uint64(r.Key[:]), binary.BigEndian.Uint64(r.Key[8:])
	c.entries = append(c.entries, entry{hi, lo, r.Line, uint32(len(c.values)), uint32(len(r.Value))})
	c.values = append(c.values, r.Value...)
}

func (c *chunk) size() int { return len(c.entries)*int(unsafe.Sizeof(entry{})) + len(c.values) }

func (c *chunk) writeSorted(w io.Writer) error {
	c.scratch = slices.Grow(c.scratch[:0], len(c.entries))[:len(c.entries)]
	radixSort(c.entries, c.scratch)
	header, be := make([]byte, headerSize), binary.BigEndian
	for _, e := range c.entries {
		header = be.AppendUint32(be.AppendUint64(be.AppendUint64(be.AppendUint64(header[:0], e.hi), e.lo), uint64(e.line)), e.length)
		if _, err := w.Write(header); err != nil {
			return err
		}
		if _, err := w.Write(c.values[e.start:][:e.length]); err != nil {
			return err
		}
	}
	return nil
}

// radixSort splits entries by the first eight bits in which their keys differ,
// and then each share in turn. It keeps the order of equal keys.
func radixSort(entries, scratch []entry) {
	if len(entries) <= 32 {
		for i := range entries {
			for j := i; j > 0 && entries[j].before(&entries[j-1]); j-- {
				entries[j], entries[j-1] = entries[j-1], entries[j]
			}
		}
		return
	}
	var hi, lo uint64 // the bits that differ
	for _, e := range entries {
		hi, lo = hi|(e.hi^entries[0].hi), lo|(e.lo^entries[0].lo)
	}
	if hi|lo == 0 {
		return
	}
	shift := max(bits.Len64(cmp.Or(hi, lo))-8, 0)
	digit := func(e *entry) byte {
		if hi != 0 {
			return byte(e.hi >> shift)
		}
		return byte(e.lo >> shift)
	}
	var next [256]int
	for i := range entries {
		next[digit(&entries[i])]++
	}
	start := 0
	for d, count := range next {
		next[d], start = start, start+count
	}
	for i := range entries {
		d := digit(&entries[i])
		scratch[next[d]] = entries[i]
		next[d]++
	}
	copy(entries, scratch)
	start = 0
	for _, end := range next {
		radixSort(entries[start:end], scratch)
		start = end
	}
}
