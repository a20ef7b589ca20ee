package merge

import (
	"sync"

	"github.com/crc32c/crc32c/run/internal/column"
)

// The columns, as indexes.
const (
	keys = iota
	values
)

// A reader is one worker's place in one input.
type reader struct {
	*Input
	columns    [2]column.Scanner
	tombstones column.Window

	// While tiles are taken from a partition:
	next, end int64        // the records that are left
	ahead     column.Batch // the keys from next on
}

// open readies the reader for a task, in which it takes the keys from the given column.
func (r *reader) open(keyColumn *column.Column) {
	r.columns[keys].Reset(keyColumn, r.readAhead(&keyColumn.Directory))
	r.columns[values].Reset(r.Values, r.readAhead(&r.Values.Directory))
	r.tombstones.Reset(&r.Tombstones, r.readAhead(&r.Tombstones))
}

// expect says that the task will read the items of column c up to the offset end, and how
// many bytes to read at once.
func (r *reader) expect(c int, end int64, size int) {
	if s := &r.columns[c]; !isHeld(&s.Data) {
		s.Expect(end, size)
	}
}

// A worker is the memory of one goroutine.
type worker struct {
	tile   // the one in hand, with the readers that it is taken from
	sorter sorter
	out    writer
}

// Workers are reused because the first touch of fresh memory stalls every core.
var idleWorkers = sync.Pool{New: func() any { return new(worker) }}

func newWorker(inputs []Input) *worker {
	w := idleWorkers.Get().(*worker)
	w.readers = resize(w.readers, len(inputs))
	for j := range inputs {
		w.readers[j].Input = &inputs[j]
	}
	return w
}

// release lets go of the inputs and the output, and keeps the worker for another merge.
func (w *worker) release() {
	for j := range w.readers {
		r := &w.readers[j]
		r.columns[keys].Release()
		r.columns[values].Release()
		r.tombstones.Release()
		r.Input = nil
		r.ahead = column.Batch{}
	}
	w.out.release()
	w.prefetcher.reset()
	w.portions = nil
	w.items.Data = nil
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
