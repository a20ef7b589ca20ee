package runtext

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/extsort"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run"
)

// These keep a build under 256 MiB: each feed takes up to 24 MiB, and the longest
// line and its value 80.
const (
	chunkSize   = 8 << 20
	mostWorkers = 4

	// blockSize is the text that a worker takes at once. Any key fits, however it is spelled.
	blockSize = 512 << 10

	// maxLine lets every byte be spelled as an escape of four.
	maxLine = 4*MaxValue + blockSize
)

// A Builder turns text into a run.
type Builder struct {
	Format
	KeepLast bool   // a repeated key's last line wins, and is no error
	Dir      string // for the temporary file
	Workers  int    // zero means one for each core

	// Progress is told of the records that are written, as a share of the text's length.
	Progress func(n int64)
}

// Build adds the records of text to w, in key order whatever theirs is. It returns how many
// lines held one.
func (b *Builder) Build(ctx context.Context, w *run.Writer, text io.Reader) (int64, error) {
	CollectSooner()
	sorter := extsort.New(b.Dir, chunkSize)
	defer sorter.Close()
	workers := min(parallel.Workers(b.Workers), mostWorkers)
	size, records, err := b.parse(ctx, workers, sorter, text)
	if err != nil {
		return 0, err
	}
	var (
		previous extsort.Record // without its value
		seen     int64
	)
	return records, sorter.Each(ctx, workers, func(r *extsort.Record) error {
		const progressStep = 64 // records
		seen++
		if seen%progressStep == 0 {
			b.Progress(progressStep * size / records)
		}
		if seen > 1 && bytes.Equal(r.Key, previous.Key) {
			return b.repeated(r, previous.Line)
		}
		previous.Key = append(previous.Key[:0], r.Key...)
		previous.Line = r.Line
		if r.Tombstone {
			return w.AddTombstone(r.Key)
		}
		return w.Add(r.Key, r.Value)
	})
}

// repeated returns the error, if any, for a record whose key is also on a later line.
func (b *Builder) repeated(r *extsort.Record, laterLine int64) error {
	if b.KeepLast {
		return nil
	}
	err := fmt.Errorf("the key %s is also on line %d; --keep-last lets the last one win", b.QuoteKey(r.Key), r.Line)
	return lineError(laterLine, err)
}

// parse feeds the sorter from several workers. It returns the number of bytes and
// of records in the text, or the first of its errors.
func (b *Builder) parse(ctx context.Context, workers int, sorter *extsort.Sorter, text io.Reader) (size, records int64, err error) {
	source := newSource(text)
	parsers := make([]*parser, workers)
	for i := range parsers {
		parsers[i] = &parser{Format: b.Format, feed: sorter.NewFeed()}
	}
	errs := make([]error, workers)
	err = parallel.For(ctx, workers, workers, func(_, i int) error {
		errs[i] = parsers[i].parseAll(source)
		source.stopped.Store(true)
		return nil
	})
	failedAt := int64(math.MaxInt64)
	for i, p := range parsers {
		records += p.records
		if errs[i] != nil && p.line < failedAt {
			err, failedAt = errs[i], p.line
		}
	}
	return source.size, records, err
}
