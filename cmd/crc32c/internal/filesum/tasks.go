package filesum

import (
	"context"
	"iter"

	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/internal/readat"
)

const (
	// taskSize is the most that a worker reads before it hands in its checksums.
	taskSize = 4 * bufferSize

	// partsPerTask bounds the memory that the checksums of tiny parts can take.
	partsPerTask = 1 << 10
)

// A task is a stretch of the range for one worker to read, and then its chunks' checksums.
type task struct {
	pos, size int64
	hole      bool

	sums []chunkSum
	err  error
}

// readInParallel adds the first n bytes of the range, with all workers if they are many.
// If the file ends before that, the error is [io.ErrUnexpectedEOF].
func (r *reading) readInParallel(ctx context.Context, n int64) error {
	workers, done := r.file.Share(r.Workers, n)
	defer done()
	queue := parallel.Queue{Workers: workers, Waiting: 4 * workers}
	return parallel.Ordered(ctx, queue, r.tasks(n), r.do, func(t task) error {
		if t.hole {
			r.cutZeros(t.size, t.pos, r.add)
			r.file.Count(t.size)
		}
		for _, chunk := range t.sums {
			r.add(chunk)
		}
		return t.err
	})
}

// tasks yields tasks that cover the first n bytes of the range, in order.
func (r *reading) tasks(n int64) iter.Seq[task] {
	shortestPart := min(r.toPartEnd(0), taskSize)
	most := min(taskSize, shortestPart*partsPerTask)
	sparse := r.file.HasHoles()
	return func(yield func(task) bool) {
		for pos := int64(0); pos < n; {
			from, to := pos, n
			if sparse {
				from, to = r.file.NextData(r.Offset+pos, r.Offset+n)
				from, to = from-r.Offset, to-r.Offset
			}
			if from > pos && !yield(task{pos: pos, size: from - pos, hole: true}) {
				return
			}
			for pos = from; pos < to; pos += min(to-pos, most) {
				if !yield(task{pos: pos, size: min(to-pos, most)}) {
					return
				}
			}
		}
	}
}

func (r *reading) do(t task) task {
	if t.hole {
		return t
	}
	buf := parallel.Borrow(bufferSize)
	defer buf.Return()
	end := t.pos + t.size
	for pos := t.pos; pos < end && t.err == nil; pos += bufferSize {
		var got int
		got, t.err = readat.Full(r.file, buf.Bytes[:min(end-pos, bufferSize)], r.Offset+pos)
		r.cut(buf.Bytes[:got], pos, func(chunk chunkSum) { t.sums = append(t.sums, chunk) })
	}
	return t
}
