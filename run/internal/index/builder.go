package index

import (
	"slices"
	"sync"

	"github.com/crc32c/crc32c/run/internal/column"
)

// A Builder makes the index of a run from its keys, which may come in any order and
// from any number of goroutines. The zero value is ready for Reset.
type Builder struct {
	entries column.Batch // if the keys have one width, the lowest level is put here directly

	// Otherwise an entry's place is not known until Finish.
	mu      sync.Mutex
	arrived []byte   // the entries, in the order in which they came
	places  []uint64 // of each entry in arrived: its offset times 256, plus its length
}

// Reset starts on the index of keys of this shape, reusing the memory of the last.
func (b *Builder) Reset(keys column.Shape) {
	count := int(levels(keys.Count)[0])
	e := &b.entries
	e.Data, e.Len = e.Data[:0], 0
	b.arrived, b.places = b.arrived[:0], b.places[:0]
	if keys.Width == column.Varied {
		b.places = slices.Grow(b.places, count)[:count]
		likelyLength := min(keys.Size/keys.Count*17/16+1, LongestEntry)
		b.arrived = slices.Grow(b.arrived, count*int(likelyLength))
		return
	}
	e.Len, e.Width = count, int(min(keys.Width, LongestEntry))
	e.Data = slices.Grow(e.Data, int(Entries(keys.Count))*e.Width)[:count*e.Width]
}

// Put takes the keys of the n records from first on.
func (b *Builder) Put(first int64, n int, key func(k int) []byte) {
	varied := len(b.places) > 0
	if varied {
		b.mu.Lock()
		defer b.mu.Unlock()
	}
	toNextEntry := int(-first & (stride - 1))
	for k := toNextEntry; k < n; k += stride {
		e := entry(key(k))
		number := int((first + int64(k)) / stride)
		if varied {
			b.places[number] = uint64(len(b.arrived))<<8 | uint64(len(e))
			b.arrived = append(b.arrived, e...)
		} else {
			copy(b.entries.Item(number), e)
		}
	}
}

// Finish returns the index as a column, once every key has been put.
func (b *Builder) Finish() (data, directory []byte) {
	e := &b.entries
	e.Data = slices.Grow(e.Data, len(b.arrived)+len(b.arrived)/(fanout/2))
	e.Bounds = slices.Grow(e.Bounds[:0], len(b.places)+len(b.places)/(fanout/2))
	for _, place := range b.places {
		e.Append(b.arrived[place>>8:][:place&0xff])
	}
	for start, end := 0, e.Len; end-start > fanout; start, end = end, e.Len {
		for k := start; k < end; k += fanout {
			e.Append(e.Item(k))
		}
	}
	return e.Data, e.Directory()
}
