// Package filesum checksums a file of any kind, whole or a range, by the fastest
// means that reads it to its real end.
//
// One reading serves any number of methods. The bytes are cut into chunks that no
// method's part ends within. Each chunk is checksummed once for each algorithm, and each
// method's tally combines those checksums in order (tally.go). Workers share out a large
// file, and pass over its holes (tasks.go).
package filesum

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/internal/parallel"
)

const (
	// ToEnd is the Length of a range that runs to the end of the file.
	ToEnd = -1

	// bufferSize keeps the bytes in the L2 cache from the read to the checksum.
	bufferSize = 256 << 10
)

// Options say what to read, and how.
type Options struct {
	Offset, Length int64 // a range that the file must hold
	Workers        int   // for a large file
}

// Within returns how much of the range lies within a file of the given size.
func (o Options) Within(size int64) int64 { return min(max(size-o.Offset, 0), o.limit()) }

func (o Options) limit() int64 {
	if o.Length == ToEnd {
		return math.MaxInt64
	}
	return o.Length
}

// A Method is a way to checksum a range.
type Method struct {
	Algorithm crc.Algorithm
	PartSize  int64 // if not 0, the checksum is composite
}

// A Sum is the checksum of Size bytes.
type Sum struct {
	crc.Value
	Size, PartSize int64
}

// Read returns a Sum for each method. It fails if the file changes meanwhile,
// other than by growing. f must stand at its start.
func Read(ctx context.Context, f *input.File, o Options, methods ...Method) ([]Sum, error) {
	r := newReading(f, o, methods)
	if err := r.skipToOffset(); err != nil {
		return nil, err
	}
	// The stated size is only a hint: a stream takes over wherever it proves wrong.
	stated := o.Within(f.Size())
	if stated >= input.LargeSize {
		if err := r.readInParallel(ctx, stated); ignore(err, io.ErrUnexpectedEOF) != nil {
			return nil, err
		}
		if err := f.MoveTo(o.Offset + r.size); err != nil {
			return nil, err
		}
	}
	if err := r.stream(o.limit() - r.size); err != nil {
		return nil, err
	}
	sums := r.results()
	err := f.Confirm(r.size < stated, func() (bool, error) {
		again := newReading(f, o, methods)
		err := again.readInParallel(ctx, r.size)
		return slices.Equal(again.results(), sums), err
	})
	if err != nil {
		return nil, err
	}
	if r.size < o.Length {
		return nil, fmt.Errorf("the range of %d bytes passes the end of the file, which has %d from offset %d", o.Length, r.size, o.Offset)
	}
	return sums, nil
}

// A reading is one pass over the range.
type reading struct {
	Options
	cutter
	file    *input.File
	tallies []tally
	size    int64 // bytes added so far
}

func newReading(f *input.File, o Options, methods []Method) reading {
	r := reading{Options: o, cutter: methods, file: f, tallies: make([]tally, len(methods))}
	for i, m := range methods {
		r.tallies[i].Method = m
	}
	return r
}

func (r *reading) add(chunk chunkSum) {
	for i := range r.tallies {
		r.tallies[i].add(chunk)
	}
	r.size += chunk.size
}

func (r *reading) results() []Sum {
	sums := make([]Sum, len(r.tallies))
	for i := range sums {
		sums[i] = r.tallies[i].result()
	}
	return sums
}

// skipToOffset seeks as far as the stated size goes, and reads the rest of the way.
func (r *reading) skipToOffset() error {
	sought := min(r.Offset, r.file.Size())
	if sought > 0 {
		if err := r.file.MoveTo(sought); err != nil {
			return err
		}
	}
	if sought == r.Offset {
		return nil
	}
	skipped := reading{Options: Options{Offset: sought}, file: r.file}
	if err := skipped.stream(r.Offset - sought); err != nil {
		return err
	}
	if end := sought + skipped.size; end < r.Offset {
		return fmt.Errorf("offset %d is past the end of the file, which has %d bytes", r.Offset, end)
	}
	return nil
}

// stream adds up to n bytes from the file's position.
func (r *reading) stream(n int64) error {
	buf := parallel.Borrow(bufferSize)
	defer buf.Return()
	for n > 0 {
		wanted := min(n, bufferSize)
		got, err := r.file.Unchecked().Read(buf.Bytes[:wanted])
		r.cut(buf.Bytes[:got], r.size, r.add)
		n -= int64(got)
		// A read that stops short at just the stated size has found the end, and a small
		// file is spared another to be told so.
		atEnd := int64(got) < wanted && r.Offset+r.size == r.file.Size()
		if err != nil || atEnd {
			return ignore(err, io.EOF)
		}
	}
	return nil
}

func ignore(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
