package merge

import (
	"errors"
	"fmt"
	"math/bits"
	"sync"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/index"
)

// MaxInputs is how many inputs a byte can number.
const MaxInputs = 256

// ErrInconsistent says that some input is malformed, or has changed. Which one, and
// how, is for the caller to find out: the merge only sees that they cannot all be right.
var ErrInconsistent = errors.New("an input is malformed, or changed during the merge")

// A RepeatError is for a key that two inputs have, when [Options.Unique] is set.
type RepeatError struct {
	Key          []byte
	Older, Newer int // the inputs
}

func (e *RepeatError) Error() string {
	return fmt.Sprintf("runs %d and %d both have the key %x, and it is cancelled in neither", e.Older, e.Newer, e.Key)
}

// An Input is sorted records. Its readers check all that they hand out.
type Input struct {
	Keys, Values *column.Column
	Index        *index.Index
	Tombstones   column.Section // a bit for each record, or empty
	RequestSize  int            // the least read that suits its source

	// Cancelled is records to treat as if the input did not have them. It may be nil.
	Cancelled Bitmap

	// Erases says that the records only hide older ones, and are never written.
	Erases bool
}

// A Bitmap is a set of ordinals.
type Bitmap []uint64

// NewBitmap returns an empty set of ordinals below n.
func NewBitmap(n int64) Bitmap { return make(Bitmap, n/64+2) }

// Add puts i in the set.
func (b Bitmap) Add(i int64) { b[i/64] |= 1 << (i % 64) }

// from returns a bit for each of the 64 ordinals from i on.
func (b Bitmap) from(i int64) uint64 { return b[i/64]>>(i%64) | b[i/64+1]<<1<<(63-i%64) }

// hasAny reports whether any of the n ordinals from i on is in the set.
func (b Bitmap) hasAny(i int64, n int) bool {
	for k := 0; b != nil && k < n; k += 64 {
		if bits.TrailingZeros64(b.from(i+int64(k))) < min(n-k, 64) {
			return true
		}
	}
	return false
}

// skip returns the first ordinal from i on that is not in the set, or else end.
func (b Bitmap) skip(i, end int64) int64 {
	for n := 64; b != nil && n == 64 && i < end; i += int64(n) {
		n = bits.TrailingZeros64(^b.from(i))
	}
	return min(i, end)
}

// A reader is one worker's place in one input.
type reader struct {
	*Input
	columns    [2]column.Scanner // keys, values
	tombstones column.Window

	next, end int64        // while planning: the records of the part that are left
	ahead     column.Batch // while planning: the keys from next on
}

// The columns, as indexes.
const (
	keys = iota
	values
)

// A worker is the memory of one goroutine.
type worker struct {
	readers []reader // oldest first
	loaded           // the tile in hand
	sorter  sorter
	sinks   [2]sink
	ends    []int64 // in the output, of the items just gathered
}

// Workers are reused because the first touch of fresh memory stalls every core.
var idleWorkers = sync.Pool{New: func() any { return new(worker) }}

func newWorker(inputs []Input) *worker {
	w := idleWorkers.Get().(*worker)
	w.readers = resize(w.readers, len(inputs))
	for j := range inputs {
		r := &w.readers[j]
		r.Input = &inputs[j]
		readAhead := column.ReadAhead{Least: max(r.RequestSize, envelope.BlockSize)}
		readAhead.Most = readAhead.Least
		r.columns[keys].Reset(r.Keys, readAhead)
		r.columns[values].Reset(r.Values, readAhead)
		r.tombstones.Reset(&r.Tombstones, readAhead)
	}
	return w
}

func (w *worker) release() {
	for j := range w.readers {
		r := &w.readers[j]
		r.columns[keys].Release()
		r.columns[values].Release()
		r.tombstones.Release()
		r.Input, r.ahead = nil, column.Batch{}
	}
	for c := range w.sinks {
		w.sinks[c].reset(nil, 0, 0)
	}
	w.pieces, w.items.Data = nil, nil
	if cap(w.memory) <= 4*mostLoaded { // small merges would keep a larger one alive for ever
		idleWorkers.Put(w)
	}
}

// resize returns s with length n, and with arbitrary contents if it had to grow.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}
