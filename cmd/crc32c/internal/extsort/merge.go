package extsort

import (
	"bytes"
	"io"
	"slices"
)

// readSize is the buffer of each chunk in a merge. A header and any key fit in it.
const readSize = 96 << 10

// A chunkReader reads the records of a spooled chunk.
type chunkReader struct {
	buffer []byte
	data   encoded // in buffer: the next record, at least to the end of its key; empty after the last
	prefix uint64  // of that key
	rest   io.Reader
	unread int64 // bytes in rest
}

func newChunkReader(chunk io.Reader, size int64) *chunkReader {
	return &chunkReader{buffer: make([]byte, min(size, readSize)), rest: chunk, unread: size}
}

// peek reads as far as the end of the next key, and reports whether there is one.
func (r *chunkReader) peek() (bool, error) {
	if len(r.data) < headerSize || len(r.data) < r.data.keyEnd() {
		kept := copy(r.buffer, r.data)
		room := int64(len(r.buffer) - kept)
		n, err := io.ReadFull(r.rest, r.buffer[kept:][:min(room, r.unread)])
		r.data = r.buffer[:kept+n]
		r.unread -= int64(n)
		if err != nil || len(r.data) == 0 {
			return false, err
		}
	}
	r.prefix = prefixOf(r.data.key())
	return true, nil
}

// pop appends the next record to batch.
func (r *chunkReader) pop(batch []byte) ([]byte, error) {
	size := r.data.size()
	held := min(size, len(r.data))
	batch = append(slices.Grow(batch, size), r.data[:held]...)
	r.data = r.data[held:]
	if held == size {
		return batch, nil
	}
	n, err := io.ReadFull(r.rest, batch[len(batch):][:size-held])
	r.unread -= int64(n)
	return batch[:len(batch)+n], err
}

// before reports whether the next record of r comes before that of other.
func (r *chunkReader) before(other *chunkReader) bool {
	if r.prefix != other.prefix {
		return r.prefix < other.prefix
	}
	if order := bytes.Compare(r.data.key(), other.data.key()); order != 0 {
		return order < 0
	}
	return r.data.line() > other.data.line()
}

// A merger is a binary heap of the chunks that have records left. The first has the next one.
type merger struct{ heap []*chunkReader }

func newMerger(chunks []*chunkReader) (*merger, error) {
	for _, r := range chunks {
		if _, err := r.peek(); err != nil { // no chunk is empty
			return nil, err
		}
	}
	m := &merger{heap: chunks}
	for i := len(chunks)/2 - 1; i >= 0; i-- {
		m.siftDown(i)
	}
	return m, nil
}

func (m *merger) siftDown(parent int) {
	heap := m.heap
	for child := 2*parent + 1; child < len(heap); child = 2*parent + 1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[parent]) {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
		parent = child
	}
}

// next overwrites batch with encoded records, until it has batchSize bytes or more.
// It is empty at the end.
func (m *merger) next(batch []byte) (_ []byte, err error) {
	batch = batch[:0]
	for len(m.heap) > 0 && len(batch) < batchSize {
		first := m.heap[0]
		if batch, err = first.pop(batch); err != nil {
			return nil, err
		}
		more, err := first.peek()
		if err != nil {
			return nil, err
		}
		if !more {
			last := len(m.heap) - 1
			m.heap[0] = m.heap[last]
			m.heap = m.heap[:last]
		}
		m.siftDown(0)
	}
	return batch, nil
}
