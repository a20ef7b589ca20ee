package runtext

import (
	"context"

	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run"
)

// Dump writes the records of a new cursor, and tells progress of the bytes of their
// keys and values. Those before a damaged one are written too.
//
// The cursor's records are copied in batches, which workers turn into text. A long value
// is printed straight from the cursor, so that it is in memory only once.
func (p *Printer) Dump(ctx context.Context, cursor *run.Cursor, workers int, progress func(n int64)) error {
	queue := parallel.Queue{Workers: min(parallel.Workers(workers), mostWorkers)}
	write := func(b *batch) error {
		defer b.release()
		progress(int64(len(b.data)))
		_, err := p.Out.Write(b.text)
		return err
	}
	for {
		source := batcher{cursor: cursor}
		if err := parallel.Ordered(ctx, queue, source.batches, p.render, write); err != nil {
			return err
		}
		if !source.atLongValue {
			return cursor.Err()
		}
		if err := p.Print(&run.Record{Key: cursor.Key(), Value: cursor.Value()}); err != nil {
			return err
		}
		progress(int64(len(cursor.Key()) + len(cursor.Value())))
	}
}

// A batcher copies a cursor's records into batches, up to the end or to a long value.
type batcher struct {
	cursor      *run.Cursor
	atLongValue bool // the cursor has stopped at one
}

func (s *batcher) batches(yield func(*batch) bool) {
	b := newBatch()
	for s.cursor.Next() {
		s.atLongValue = len(s.cursor.Value()) > longValue
		if s.atLongValue {
			break
		}
		b.add(s.cursor)
		if b.full() {
			if !yield(b) {
				return
			}
			b = newBatch()
		}
	}
	yield(b)
}

// render makes the text of a batch.
func (f Format) render(b *batch) *batch {
	text, data := b.text, b.data
	for _, shape := range b.shapes {
		key, rest := data[:shape.keySize], data[shape.keySize:]
		record := run.Record{Key: key, Value: rest[:shape.valueSize], Tombstone: shape.tombstone}
		data = rest[shape.valueSize:]

		text = f.appendHead(text, &record)
		text = f.Values.append(text, record.Value)
		text = append(text, '\n')
	}
	b.text = text
	return b
}
