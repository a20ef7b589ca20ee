// Package extsort sorts more records than fit in memory.
//
// Each worker collects records in a chunk, which it sorts by radix (chunk.go) and
// appends to one temporary file. At the end the chunks are merged (merge.go), in
// several passes if they are too many for one. Of records with equal keys, the one
// from the last line comes first.
package extsort

import (
	"context"
	"slices"
	"sync"

	"github.com/crc32c/crc32c/internal/durable"
	"github.com/crc32c/crc32c/internal/parallel"
)

const (
	// fanIn is the most chunks in one merge. Their buffers take 56 MiB.
	fanIn = 512

	// batchSize is how many bytes of records a merge hands on at a time.
	batchSize = 1 << 20
)

// A Sorter sorts one set of records.
type Sorter struct {
	chunkSize int
	feeds     []*Feed

	mu     sync.Mutex // guards the rest while records are added
	spool  *durable.Spool
	chunks []spooledChunk // in spool
}

// A spooledChunk is where a sorted chunk lies in the spool.
type spooledChunk struct{ start, end int64 }

// New returns a Sorter that has its temporary file in dir. Each of its feeds holds
// up to three times chunkSize bytes, and its merge twice the longest record.
func New(dir string, chunkSize int) *Sorter {
	return &Sorter{chunkSize: chunkSize, spool: &durable.Spool{Dir: dir, Memory: chunkSize / 8}}
}

// A Feed is one worker's way into a Sorter.
type Feed struct {
	sorter *Sorter
	chunk  chunk
}

// NewFeed returns a Feed. Several may be in use at once, but not during this call.
func (s *Sorter) NewFeed() *Feed {
	s.feeds = append(s.feeds, &Feed{sorter: s})
	return s.feeds[len(s.feeds)-1]
}

// Add copies a record in. Its line is later than those that this feed has had.
func (f *Feed) Add(r *Record) error {
	limit := f.sorter.chunkSize
	if r.size() > limit {
		return f.sorter.addChunk(r.appendWithoutValue(nil), r.Value)
	}
	if !f.chunk.fits(r, limit) {
		if err := f.flush(); err != nil {
			return err
		}
	}
	f.chunk.add(r, limit)
	return nil
}

func (f *Feed) flush() error {
	if len(f.chunk.entries) == 0 {
		return nil
	}
	return f.sorter.addChunk(f.chunk.drain())
}

// addChunk spools sorted records, which come in parts.
func (s *Sorter) addChunk(parts ...[]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	start := s.spool.Len()
	for _, part := range parts {
		if _, err := s.spool.Write(part); err != nil {
			return err
		}
	}
	s.chunks = append(s.chunks, spooledChunk{start, s.spool.Len()})
	return nil
}

// Each ends the feeds, and calls do for every record in order, until that fails or
// ctx ends. The record is valid only during the call. With two workers or more, the
// merge runs beside the calls.
func (s *Sorter) Each(ctx context.Context, workers int, do func(*Record) error) error {
	err := parallel.For(ctx, workers, len(s.feeds), func(_, i int) error {
		defer func() { s.feeds[i].chunk = chunk{} }()
		return s.feeds[i].flush()
	})
	for err == nil && len(s.chunks) > fanIn {
		err = s.reduce(ctx, workers)
	}
	if err != nil || len(s.chunks) == 0 {
		return err
	}
	var r Record
	return s.merge(ctx, workers, s.chunks, func(batch encoded) error {
		for len(batch) > 0 {
			size := batch.size()
			r = Record{Key: batch.key(), Value: batch[batch.keyEnd():size], Tombstone: batch.isTombstone(), Line: batch.line()}
			if err := do(&r); err != nil {
				return err
			}
			batch = batch[size:]
		}
		return nil
	})
}

// reduce merges the chunks in groups, into a new temporary file.
func (s *Sorter) reduce(ctx context.Context, workers int) error {
	next := &durable.Spool{Dir: s.spool.Dir}
	var merged []spooledChunk
	for group := range slices.Chunk(s.chunks, fanIn) {
		start := next.Len()
		err := s.merge(ctx, workers, group, func(batch encoded) error {
			_, err := next.Write(batch)
			return err
		})
		if err != nil {
			next.Close()
			return err
		}
		merged = append(merged, spooledChunk{start, next.Len()})
	}
	s.spool.Close()
	s.spool, s.chunks = next, merged
	return nil
}

// merge passes batches of records to use, and meanwhile makes the next.
func (s *Sorter) merge(ctx context.Context, workers int, chunks []spooledChunk, use func(batch encoded) error) error {
	readers := make([]*chunkReader, len(chunks))
	for i, c := range chunks {
		readers[i] = newChunkReader(s.spool.Section(c.start, c.end), c.end-c.start)
	}
	m, err := newMerger(readers)
	if err != nil {
		return err
	}
	var coming []byte
	ready, err := m.next(nil)
	for err == nil && len(ready) > 0 {
		err = parallel.For(ctx, workers, 2, func(_, task int) (err error) {
			if task == 0 {
				return use(ready)
			}
			coming, err = m.next(coming)
			return err
		})
		ready, coming = coming, ready
	}
	return err
}

// Close removes the temporary file.
func (s *Sorter) Close() { s.spool.Close() }
