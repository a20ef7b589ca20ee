package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/internal/readat"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/derived"
	"github.com/crc32c/crc32c/run/internal/eliasfano"
	"github.com/crc32c/crc32c/run/internal/merge"
)

// Verify checks the whole run on all cores: its checksums and identity, that its keys
// rise, and that its directories, tombstones, filter and index are the very ones that its
// records call for. It needs a few bytes of memory a record.
func (r *Run) Verify(ctx context.Context) error { return r.VerifyWith(ctx, envelope.PassOptions{}) }

// VerifyWith is Verify with a choice of workers, and with progress.
func (r *Run) VerifyWith(ctx context.Context, opts envelope.PassOptions) error {
	pass := r.envelope.NewPass(ctx, opts)
	err := r.verifyRecords(ctx, pass, parallel.Workers(opts.Workers))
	if err == nil || errors.Is(err, ErrMalformed) { // damage would be the better explanation
		if err := pass.Finish(); err != nil {
			return err
		}
	}
	return err
}

// checkLayout checks that the run has no needless directory, which Open cannot always see.
func (r *Run) checkLayout() error { return cmp.Or(r.keys.CheckVaried(), r.values.CheckVaried()) }

// asInput returns the run's records as they are read in a pass.
func (r *Run) asInput(pass *envelope.Pass) merge.Input {
	section := func(i int) column.Section {
		s := r.sections[i]
		if s.Size > 0 {
			s.Reader = pass.Section(i)
		}
		return s
	}
	return merge.Input{
		Keys:        r.keys.Through(section(keysSection), section(keyDirectorySection)),
		Values:      r.values.Through(section(valuesSection), section(valueDirectorySection)),
		Tombstones:  section(tombstonesSection),
		Index:       r.index,
		RequestSize: r.envelope.RequestSize(),
	}
}

// A verifier works out the derived sections of a run afresh.
type verifier struct {
	*Run
	ctx       context.Context
	input     merge.Input
	readAhead column.ReadAhead
	derived   *derived.Builder

	mu    sync.Mutex
	found derived.Summary
}

const (
	verifyBatch = 2048      // records at a time
	verifyBytes = 256 << 10 // of keys at a time, which is more than any two take
)

func (r *Run) verifyRecords(ctx context.Context, pass *envelope.Pass, workers int) error {
	claimed := derived.Summary{Keys: r.keys.Shape, Values: r.values.Shape, Tombstones: r.tombstones}
	request := r.envelope.RequestSize()
	v := &verifier{Run: r, ctx: ctx, input: r.asInput(pass), readAhead: column.ReadAhead{Least: request, Most: max(request, verifyBytes)}}
	v.derived = derived.NewBuilder(claimed, r.hasFilter)
	defer v.derived.Release()

	share := max(r.count/int64(4*workers)+1, 4*int64(request)) // records
	err := parallel.For(ctx, workers, int((r.count+share-1)/share), func(_, i int) error {
		return v.check(int64(i)*share, min(int64(i+1)*share, r.count))
	})
	switch {
	case err != nil:
		return err
	case v.found.Tombstones != r.tombstones:
		return r.malformed(fmt.Errorf("%d tombstones, not %d", v.found.Tombstones, r.tombstones))
	case v.found != claimed:
		return r.malformed(column.ErrNeedlessDirectory)
	}
	for i, want := range bySection(v.derived.Finish()) {
		if i < valueDirectorySection || i >= r.envelope.NumSections() {
			continue
		}
		if err := v.compare(pass, i, want); err != nil {
			return err
		}
	}
	return nil
}

// check checks the records from i up to end, and puts them in the builder.
func (v *verifier) check(i, end int64) error {
	var (
		keys, values column.Scanner
		tombstones   column.Window
		batch        column.Batch
		found        derived.Summary
	)
	keys.Reset(v.input.Keys, v.readAhead)
	values.Reset(v.input.Values, v.readAhead)
	tombstones.Reset(&v.input.Tombstones, v.readAhead)
	defer keys.Release()
	defer values.Release()
	defer tombstones.Release()

	for i < end {
		if err := v.ctx.Err(); err != nil {
			return err
		}
		overlap := int(min(i, 1)) // the key before is loaded too, to check the order across batches
		first := i - int64(overlap)
		if err := keys.Load(&batch, first, overlap+int(min(verifyBatch, end-i)), verifyBytes); err != nil {
			return err
		}
		if k := batch.Disorder(); k > 0 {
			return v.unsorted(first + int64(k))
		}
		n := batch.Len - overlap
		v.derived.PutKeys(i, n, func(k int) []byte { return batch.Item(overlap + k) })

		keyShape, _, err := rebuild(v.derived.Keys, &keys, i, n)
		if err != nil {
			return err
		}
		valueShape, bounds, err := rebuild(v.derived.Values, &values, i, n)
		if err != nil {
			return err
		}
		found = found.Plus(derived.Summary{Keys: keyShape, Values: valueShape})
		hasValue := false
		err = tombstones.EachBit(i, n, func(k int) {
			v.derived.PutTombstone(i + int64(k))
			found.Tombstones++
			if bounds != nil && bounds[k+1] > bounds[k] { // Open has checked values of one width
				hasValue = true
			}
		})
		if err != nil {
			return err
		}
		if hasValue {
			return v.malformed(errTombstoneWithValue)
		}
		i += int64(n)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.found = v.found.Plus(found)
	return nil
}

// rebuild returns the shape of the n items from i on. If their column has a directory, it
// also returns their bounds, and puts those in the new directory.
func rebuild(directory *eliasfano.Builder, s *column.Scanner, i int64, n int) (column.Shape, []int64, error) {
	if directory == nil {
		return column.Fixed(int64(n), s.Width), nil, nil
	}
	bounds, err := s.Bounds(i, n)
	if err != nil {
		return column.Shape{}, nil, err
	}
	directory.Put(i+1, bounds[1:])
	shape := column.Shape{Count: int64(n), Size: bounds[n] - bounds[0], Width: bounds[1] - bounds[0]}
	for k := 1; k < n && shape.Width != column.Varied; k++ {
		if bounds[k+1]-bounds[k] != shape.Width {
			shape.Width = column.Varied
		}
	}
	return shape, bounds, nil
}

// compare checks that a section holds want.
func (v *verifier) compare(pass *envelope.Pass, section int, want []byte) error {
	same := v.sections[section].Size == int64(len(want))
	buf := parallel.Borrow(min(len(want), v.readAhead.Most))
	defer buf.Return()
	for off := 0; same && off < len(want); off += len(buf.Bytes) {
		stored := buf.Bytes[:min(len(buf.Bytes), len(want)-off)]
		if _, err := readat.Full(pass.Section(section), stored, int64(off)); err != nil {
			return err
		}
		same = bytes.HasPrefix(want[off:], stored)
	}
	if !same {
		return v.malformed(errors.New("its " + sectionNames[section] + " is not the one that its records call for"))
	}
	return nil
}
