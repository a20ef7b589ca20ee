package run

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/derived"
	"github.com/crc32c/crc32c/run/internal/merge"
)

// MaxInputs is the most runs in one merge.
const MaxInputs = merge.MaxInputs - 1 // the keys to delete are one more

// MergeOptions adjust a merge. With the zero value, each key gets its newest record, even
// if that is a tombstone.
type MergeOptions struct {
	// Output says how the result is made. It gets no filter or metadata from the inputs.
	// A file is no more open to other users than the inputs are.
	Output Options

	// From and To limit the merge to the keys in [From, To). nil is an open end, and From
	// after To is an empty range. An identity covers a whole input, so to check it the
	// merge still reads all of that.
	From, To []byte

	// DropTombstones leaves tombstones out, along with the records that they hide. That
	// is right only if no run older than the inputs will be read with the output.
	DropTombstones bool

	// Delete lists keys to leave out, from whichever input has them, in any order. It
	// leaves no tombstones.
	Delete [][]byte

	// Unmatched, if set, is told of each key of Delete in [From, To) for which no input has a
	// record or a tombstone. It is called in key order, after the inputs have been checked and
	// before the output is published.
	Unmatched func(key []byte)

	// Schedule, if set, says exactly which records to leave out, so the newest no longer
	// wins: a key that stays in two inputs is an error. It cannot be combined with Delete.
	Schedule *Schedule

	// Workers limits how many goroutines merge at once. Zero means Output.Workers, and if
	// that is zero too, GOMAXPROCS, or at least 8 if an input is behind an [io.ReaderAt].
	// The output does not depend on it.
	Workers int

	// Progress, if set, is told of every n more bytes of input that are done, perhaps by
	// several goroutines at once. They add up to the sizes of the inputs' envelopes.
	Progress func(n int64)
}

// Merge writes the records of 1 to [MaxInputs] runs to path in key order, as a sealed run.
// path may be that of an input, with [Options.Replace], except on Windows.
//
// It works from copies that it has checked against their checksums. If the output gets an
// identity, it also checks that of each input that has one. If ctx ends, or after any error
// but [envelope.ErrNotDurable], nothing is published.
func Merge(ctx context.Context, path string, inputs Stack, opts MergeOptions) (envelope.Receipt, error) {
	if err := opts.prepare(inputs); err != nil {
		return envelope.Receipt{}, err
	}
	opts.limitAccess(inputs)
	out, err := envelope.Create(path, opts.Output.forEnvelope())
	if err != nil {
		return envelope.Receipt{}, err
	}
	return mergeInto(ctx, out, inputs, &opts)
}

// MergeBytes is Merge into memory. It overwrites buf up to its capacity, and
// allocates if that is too little, or if an input lies there.
func MergeBytes(ctx context.Context, buf []byte, inputs Stack, opts MergeOptions) ([]byte, envelope.Receipt, error) {
	if err := opts.prepare(inputs); err != nil {
		return nil, envelope.Receipt{}, err
	}
	if slices.ContainsFunc(inputs, func(r *Run) bool { return r.envelope.Overlaps(buf) }) {
		buf = nil
	}
	out := envelope.NewWriter(buf, opts.Output.forEnvelope())
	receipt, err := mergeInto(ctx, out, inputs, &opts)
	return out.Bytes(), receipt, err
}

// prepare fills in the workers, and refuses what cannot be done.
func (o *MergeOptions) prepare(inputs Stack) error {
	o.Workers = cmp.Or(o.Workers, o.Output.Workers)
	o.Output.Workers = cmp.Or(o.Output.Workers, o.Workers)
	switch {
	case len(inputs) == 0 || len(inputs) > MaxInputs:
		return fmt.Errorf("run: a merge takes from 1 to %d runs, not %d", MaxInputs, len(inputs))
	case o.Schedule != nil && len(o.Delete) > 0:
		return fmt.Errorf("%w: it cannot be combined with keys to delete", ErrSchedule)
	case o.Schedule != nil && !o.Schedule.suits(inputs):
		return fmt.Errorf("%w: it was made for other runs", ErrSchedule)
	}
	return o.Output.check()
}

// limitAccess keeps out of the output whoever an input keeps out.
func (o *MergeOptions) limitAccess(inputs Stack) {
	for _, r := range inputs {
		o.Output.Access = o.Output.Access.And(r.envelope.Access())
	}
}

// isBeforeEnd reports whether key is before To.
func (o *MergeOptions) isBeforeEnd(key []byte) bool {
	return o.To == nil || bytes.Compare(key, o.To) < 0
}

// mergeInto merges the runs into one envelope, and seals it.
func mergeInto(ctx context.Context, out *envelope.Writer, runs Stack, opts *MergeOptions) (envelope.Receipt, error) {
	defer out.Close() // it has work only after an error, which says more
	err := withMerger(ctx, runs, opts, func(m *merge.Merger) error {
		if opts.isBeforeEnd(opts.From) {
			if err := m.Plan(opts.To); err != nil {
				return err
			}
		}
		return writePlanned(out, m, &opts.Output)
	})
	if err != nil {
		return envelope.Receipt{}, err
	}
	return out.Seal()
}

// writePlanned writes all sections of a run, with the records that m has planned.
func writePlanned(out *envelope.Writer, m *merge.Merger, opts *Options) error {
	summary := m.Planned
	reserved, err := out.ReserveAll(summary.Values.Size, summary.Keys.Size)
	if err != nil {
		return err
	}
	b := derived.NewBuilder(summary, opts.Filter)
	defer b.Release()
	if err := m.Emit(merge.Output{Keys: reserved[keysSection], Values: reserved[valuesSection], Derived: b}); err != nil {
		return err
	}
	return writeDerived(out, summary, b, opts)
}
