// Package index leads from a key to the few records of a run that may hold it.
//
// An index is a tree in levels. The lowest has an entry for every 32nd key of
// the run. Each level is cut into nodes of fanout entries, and the level above has
// the first entry of each node, until one node is enough. An entry is the start of
// a key, of at most [LongestEntry] bytes. The levels are stored as one column,
// lowest first.
package index

import (
	"bytes"
	"math"
	"slices"

	"github.com/crc32c/crc32c/run/internal/column"
)

const (
	// stride is how many records share an entry: 512 bytes of 16-byte keys, which is
	// the least that a verified read has to sum.
	stride = 32

	// LongestEntry keeps an index under four bytes a record.
	LongestEntry = 128

	// fanout lets two nodes lead to any of 33 million records.
	fanout = 1024
)

// levels returns how many entries each level has, lowest first.
func levels(records int64) []int64 {
	counts := []int64{(records + stride - 1) / stride}
	for n := counts[0]; n > fanout; {
		n = (n + fanout - 1) / fanout
		counts = append(counts, n)
	}
	return counts
}

// Entries returns how many entries the index of a run has in all.
func Entries(records int64) (total int64) {
	for _, n := range levels(records) {
		total += n
	}
	return total
}

// EstimateShape returns about what the entries of the index of some keys measure.
func EstimateShape(keys column.Shape) column.Shape {
	count := (keys.Count + stride - 1) / stride // the higher levels add a thousandth
	size := min(keys.Size/stride, count*LongestEntry)
	return column.Shape{Count: count, Size: size, Width: min(keys.Width, LongestEntry)}
}

// entry returns the entry for key.
func entry(key []byte) []byte { return key[:min(len(key), LongestEntry)] }

// An Index is a stored index. It reads a node when it first needs it, and keeps
// it. It is safe for concurrent use.
type Index struct {
	records int64
	entries *column.Column
	levels  []level // highest first
}

type level struct {
	first, count int64 // which entries of the column it is
	nodes        column.LazyList[node]
}

// New returns the index in entries, of a run with that many records. For a run
// that has none, entries is nil, and the Index narrows nothing.
func New(records int64, entries *column.Column) *Index {
	x := &Index{records: records, entries: entries}
	if entries == nil || records == 0 {
		return x
	}
	counts := levels(records)
	first := int64(0)
	x.levels = make([]level, len(counts))
	for k, count := range counts {
		l := &x.levels[len(counts)-1-k]
		l.first, l.count = first, count
		l.nodes.Len = (count + fanout - 1) / fanout
		first += count
	}
	return x
}

// Narrow returns the records among which to look for key, as [column.Scanner.Search] takes them.
func (x *Index) Narrow(key []byte) (lo, hi int64, err error) {
	if len(key) == 0 { // so a scan from the start needs no index
		return 0, min(1, x.records), nil
	}
	if x.levels == nil {
		return 0, x.records, nil
	}
	upTo, err := x.rank(entry(key), true)
	before := upTo
	if err == nil && len(key) >= LongestEntry { // an equal entry may be that of a later key
		before, err = x.rank(entry(key), false)
	}
	return max(before-1, 0) * stride, min(upTo*stride, x.records), err
}

// rank is [column.Batch.Rank] over the lowest level.
func (x *Index) rank(key []byte, inclusive bool) (int64, error) {
	rank := int64(1)
	for k := 0; k < len(x.levels) && rank > 0; k++ {
		l := &x.levels[k]
		number := rank - 1 // of the node
		lazy := l.nodes.At(number)
		n := lazy.Get()
		if n == nil {
			var err error
			n, err = lazy.Load(func() (node, error) { return x.readNode(l, number) })
			if err != nil {
				return 0, err
			}
		}
		rank = number*fanout + int64(n.rank(key, inclusive))
	}
	return rank, nil
}

// readNode reads the node of a level that has the given number.
func (x *Index) readNode(l *level, number int64) (node, error) {
	var s column.Scanner
	s.Reset(x.entries, column.Exact)
	defer s.Release()
	count := min(fanout, l.count-number*fanout)
	entries := new(column.Batch)
	if err := s.Load(entries, l.first+number*fanout, int(count), math.MaxInt32); err != nil {
		return node{}, err
	}
	entries.Data, entries.Bounds = bytes.Clone(entries.Data), slices.Clone(entries.Bounds)
	n := newNode(entries, 0, entries.Len)
	n.addInner()
	return n, nil
}
