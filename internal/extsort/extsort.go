// Package extsort sorts more records than fit in memory.
//
// Records collect in a chunk. A full chunk is sorted and spooled by another
// goroutine while the next one fills, and at the end all are merged at once.
package extsort

import (
	"bufio"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/crc32c/crc32c/internal/spool"
)

// A Record is sorted by its key. Records with equal keys keep their order.
type Record struct {
	Key   [16]byte
	Line  int64  // where it came from, rising from one record to the next
	Value []byte // shorter than 2 GiB
}

// headerSize is a spooled record's key, line and length of value.
const headerSize = 16 + 8 + 4

// A Sorter sorts one set of records.
type Sorter struct {
	chunkSize         int
	filling, spooling chunk
	spool             spool.Spool
	ends              []int64 // of the spooled chunks
	busy              sync.WaitGroup
	err               error
}

// New returns a Sorter that has its temporary file in dir. It holds about four
// times chunkSize bytes in memory, and twice the longest value.
func New(dir string, chunkSize int) *Sorter {
	return &Sorter{chunkSize: chunkSize, spool: spool.Spool{Dir: dir, Memory: chunkSize / 32}}
}

// Add copies a record in.
func (s *Sorter) Add(r Record) error {
	if s.filling.add(r); s.filling.size() < s.chunkSize {
		return nil
	}
	return s.handOver()
}

// handOver starts spooling the chunk that was filling.
func (s *Sorter) handOver() error {
	if s.busy.Wait(); s.err != nil {
		return s.err
	}
	s.filling.entries, s.spooling.entries = s.spooling.entries[:0], s.filling.entries
	s.filling.values, s.spooling.values = s.spooling.values[:0], s.filling.values
	s.busy.Go(func() {
		s.err = s.spooling.writeSorted(&s.spool)
		s.ends = append(s.ends, s.spool.Len())
	})
	return nil
}

// Each calls do for every record in order, until it fails. The value is valid
// only during the call.
func (s *Sorter) Each(do func(Record) error) error {
	if err := s.handOver(); err != nil {
		return err
	}
	if s.busy.Wait(); s.err != nil {
		return s.err
	}
	s.filling, s.spooling = chunk{}, chunk{}

	var heads heads
	start := int64(0)
	for _, end := range s.ends {
		if start < end {
			h := &head{Reader: bufio.NewReaderSize(s.spool.Section(start, end), min(s.chunkSize/len(s.ends), 64<<10))}
			if err := h.next(); err != nil {
				return err
			}
			heap.Push(&heads, h)
		}
		start = end
	}
	var r Record
	for len(heads) > 0 {
		h := heads[0]
		r.Key, r.Line, r.Value = h.key(), h.line, slices.Grow(r.Value[:0], int(h.length))[:h.length]
		if _, err := io.ReadFull(h, r.Value); err != nil {
			return err
		}
		if err := do(r); err != nil {
			return err
		}
		switch err := h.next(); {
		case errors.Is(err, io.EOF):
			heap.Pop(&heads)
		case err != nil:
			return err
		default:
			heap.Fix(&heads, 0)
		}
	}
	return nil
}

// Close removes the temporary file.
func (s *Sorter) Close() {
	s.busy.Wait()
	s.spool.Close()
}

// A head is the next record of a spooled chunk, whose value is still to be read.
type head struct {
	*bufio.Reader
	entry
	header [headerSize]byte
}

func (h *head) next() error {
	_, err := io.ReadFull(h, h.header[:])
	p, be := h.header[:], binary.BigEndian
	h.entry = entry{hi: be.Uint64(p), lo: be.Uint64(p[8:]), line: int64(be.Uint64(p[16:])), length: be.Uint32(p[24:])}
	return err
}

type heads []*head

func (h heads) Len() int           { return len(h) }
func (h heads) Less(i, j int) bool { return h[i].before(&h[j].entry) }
func (h heads) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *heads) Push(x any)        { *h = append(*h, x.(*head)) }
func (h *heads) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }
