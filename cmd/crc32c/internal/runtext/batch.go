package runtext

import (
	"math"
	"sync"

	"github.com/crc32c/crc32c/run"
)

// A batch is full at either of these. With a quarter of the bytes, two workers spent
// so long waiting for their turn at the cursor that they were no faster than one.
const (
	batchBytes   = 512 << 10
	batchRecords = 16 << 10
)

// A batch is some records of a dump, and then their text.
type batch struct {
	data   []byte // each key, and then its value
	shapes []shape
	text   []byte
}

// A shape says what a record takes of a batch's data.
type shape struct {
	valueSize uint32
	keySize   uint16
	tombstone bool
}

// A batch starts with room for all that it may get, as growing would leave garbage.
// What it never uses costs no memory.
var spareBatches = sync.Pool{New: func() any {
	const (
		mostData         = batchBytes + math.MaxUint16 + longValue // one record past full
		mostTextOfByte   = len(`\x00`)
		mostTextOfRecord = len("\\N\t\\N\n")
	)
	return &batch{
		data:   make([]byte, 0, mostData),
		shapes: make([]shape, 0, batchRecords),
		text:   make([]byte, 0, mostData*mostTextOfByte+batchRecords*mostTextOfRecord),
	}
}}

func newBatch() *batch {
	b := spareBatches.Get().(*batch)
	*b = batch{data: b.data[:0], shapes: b.shapes[:0], text: b.text[:0]}
	return b
}

func (b *batch) release() { spareBatches.Put(b) }

// add copies the record that the cursor is on.
func (b *batch) add(cursor *run.Cursor) {
	key := cursor.Key()
	value := cursor.Value()
	b.data = append(append(b.data, key...), value...)
	b.shapes = append(b.shapes, shape{uint32(len(value)), uint16(len(key)), cursor.Tombstone()})
}

func (b *batch) full() bool { return len(b.data) >= batchBytes || len(b.shapes) >= batchRecords }
