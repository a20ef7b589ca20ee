// Package derived builds the sections of a run that follow from its records: the
// directories, the tombstones, the filter and the index. The writer and the merge
// store them, and Verify compares them with those that are stored.
package derived

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/eliasfano"
	"github.com/crc32c/crc32c/run/internal/filter"
	"github.com/crc32c/crc32c/run/internal/index"
)

// A Summary is what must be known of a run's records before they are put.
type Summary struct {
	Keys, Values column.Shape
	Tombstones   int64
}

// Plus returns the summary of the records of both s and t.
func (s Summary) Plus(t Summary) Summary {
	return Summary{s.Keys.Plus(t.Keys), s.Values.Plus(t.Values), s.Tombstones + t.Tombstones}
}

// EstimateSize returns about how many bytes the derived sections of the records have.
func (s Summary) EstimateSize(withFilter bool) int64 {
	entries := index.EstimateShape(s.Keys)
	size := s.Values.DirectorySize() + s.Keys.DirectorySize() + entries.Size + entries.DirectorySize()
	if s.Tombstones > 0 {
		size += 8 * TombstoneWords(s.Keys.Count)
	}
	if withFilter {
		size += 8 * filter.Words(s.Keys.Count)
	}
	return size
}

// Sections are the results. One that the run does not need is empty.
type Sections struct {
	ValueDirectory, KeyDirectory, Tombstones, Filter, Index, IndexDirectory []byte
}

// A Builder takes the records of a run in any order, from any number of goroutines.
type Builder struct {
	// Keys and Values take the bounds of a column, and are nil unless its width is varied.
	Keys, Values *eliasfano.Builder

	records            int64
	directories        [2]eliasfano.Builder
	tombstones, filter []uint64

	index index.Builder
}

// mostPooled is the most records of a builder that is kept. Small runs would keep a
// larger one alive for ever.
const mostPooled = 1 << 20

// Builders are reused because the first touch of fresh memory stalls every core.
var builders = sync.Pool{New: func() any { return new(Builder) }}

// NewBuilder starts on the sections of a run.
func NewBuilder(s Summary, withFilter bool) *Builder {
	b := builders.Get().(*Builder)
	b.Keys = startDirectory(&b.directories[0], s.Keys)
	b.Values = startDirectory(&b.directories[1], s.Values)
	b.records = s.Keys.Count
	b.index.Reset(s.Keys)
	b.tombstones, b.filter = b.tombstones[:0], b.filter[:0]
	if s.Tombstones > 0 {
		b.tombstones = zeros(b.tombstones, TombstoneWords(s.Keys.Count))
	}
	if withFilter {
		b.filter = zeros(b.filter, filter.Words(s.Keys.Count))
	}
	return b
}

// Release ends the use of b and of its Sections.
func (b *Builder) Release() {
	if b.records <= mostPooled {
		builders.Put(b)
	}
}

// TombstoneWords returns the length in words of the tombstones of count records.
func TombstoneWords(count int64) int64 { return (count + 63) / 64 }

// startDirectory readies a directory for items of the given shape, or returns nil if they need none.
func startDirectory(directory *eliasfano.Builder, s column.Shape) *eliasfano.Builder {
	if s.Width != column.Varied {
		return nil
	}
	directory.Reset(s.Encoding())
	directory.Put(0, []int64{0})
	return directory
}

func zeros(words []uint64, n int64) []uint64 {
	words = slices.Grow(words, int(n))[:n]
	clear(words)
	return words
}

// PutTombstone says that record i is a tombstone.
func (b *Builder) PutTombstone(i int64) { atomic.OrUint64(&b.tombstones[i/64], 1<<(i%64)) }

// PutKeys takes the keys of the n records from first on, for the index and the filter.
func (b *Builder) PutKeys(first int64, n int, key func(k int) []byte) {
	b.index.Put(first, n, key)
	if len(b.filter) > 0 {
		filter.Add(b.filter, n, key)
	}
}

// Finish returns the sections, once every record has been put.
func (b *Builder) Finish() (s Sections) {
	if b.Values != nil {
		s.ValueDirectory = b.Values.Finish()
	}
	if b.Keys != nil {
		s.KeyDirectory = b.Keys.Finish()
	}
	s.Tombstones, s.Filter = eliasfano.LittleEndian(b.tombstones), eliasfano.LittleEndian(b.filter)
	s.Index, s.IndexDirectory = b.index.Finish()
	return s
}
