package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run/internal/merge"
)

// withMerger hands write a merger of the runs, and then checks their identities. What write
// has written may be sealed only if withMerger returns nil.
func withMerger(ctx context.Context, runs Stack, opts *MergeOptions, write func(*merge.Merger) error) error {
	in := &mergeInputs{ctx: ctx, runs: runs, opts: opts}
	if err := in.open(); err != nil {
		return err
	}
	m, err := merge.New(ctx, in.inputs, merge.Options{
		From:           opts.From,
		Workers:        mergeWorkers(runs, opts.Workers),
		DropTombstones: opts.DropTombstones,
		Unique:         opts.Schedule != nil,
	})
	if err != nil {
		return in.explain(err)
	}
	defer m.Release()
	if err := write(m); err != nil {
		return in.explain(err)
	}
	if err := in.checkIdentities(); err != nil {
		return err
	}
	in.report()
	return ctx.Err()
}

const (
	// leastRemoteWorkers is for inputs behind an [io.ReaderAt], where a worker mostly waits.
	leastRemoteWorkers = 8

	// leastShared is the fewest bytes of input that repay waking another core.
	leastShared = 512 << 10
)

// mergeWorkers turns a caller's choice into a number of workers.
func mergeWorkers(runs Stack, choice int) int {
	var size int64
	for _, r := range runs {
		size += r.envelope.Size()
	}
	switch {
	case choice > 0:
		return parallel.Workers(choice)
	case slices.ContainsFunc(runs, (*Run).remote):
		return max(parallel.Workers(0), leastRemoteWorkers)
	case size < leastShared:
		return 1
	}
	return parallel.Workers(0)
}

// mergeInputs is the runs of a merge, as it reads them.
type mergeInputs struct {
	ctx  context.Context
	runs Stack
	opts *MergeOptions

	inputs     []merge.Input
	hashing    []*envelope.Pass // the passes that check an identity
	eraser     *merge.Eraser    // nil if there are no keys to delete
	unreported atomic.Int64     // the bytes that Progress has not been told of
}

// open begins a pass over each run.
func (in *mergeInputs) open() error {
	options := envelope.PassOptions{Workers: in.opts.Workers, NoIdentity: in.opts.Output.NoIdentity}
	if in.opts.Progress != nil {
		options.Progress = func(n int64) {
			in.unreported.Add(-n)
			in.opts.Progress(n)
		}
	}
	in.inputs = make([]merge.Input, 0, len(in.runs)+1)
	for j, r := range in.runs {
		if err := cmp.Or(r.stillOpen(), r.checkLayout()); err != nil {
			return err
		}
		in.unreported.Add(r.envelope.Size())
		pass := r.envelope.NewPass(in.ctx, options)
		input := r.asInput(pass)
		input.SearchKeys = r.keys
		if !options.NoIdentity && !r.envelope.Identity().IsZero() {
			in.hashing = append(in.hashing, pass)
			input.UnhashedKeys = r.envelope.NewPass(in.ctx, envelope.PassOptions{NoIdentity: true}).Section(keysSection)
		}
		if in.opts.Schedule != nil {
			input.Cancelled = in.opts.Schedule.cancelled[j]
		}
		in.inputs = append(in.inputs, input)
	}

	if len(in.opts.Delete) > 0 {
		in.eraser = merge.NewEraser(in.opts.Delete)
		if in.opts.Unmatched != nil {
			in.eraser.TrackMatches()
		}
		in.inputs = append(in.inputs, in.eraser.Input())
	}
	return nil
}

// mostPassesAtOnce bounds the memory of checkIdentities, as each pass has workers of its own.
const mostPassesAtOnce = 8

// checkIdentities reads what the merge has not, and checks each identity.
func (in *mergeInputs) checkIdentities() error {
	// Each pass uses all workers if it has much left to read. Mostly it has little, and then
	// only several at once keep the cores busy, or hide the wait for a store.
	atOnce := 1
	if in.opts.Workers <= 0 {
		atOnce = min(mergeWorkers(in.runs, 0), mostPassesAtOnce)
	}
	return parallel.For(in.ctx, atOnce, len(in.hashing), func(_, i int) error { return in.hashing[i].Finish() })
}

// report tells the caller of the last progress, and of the keys that deleted nothing.
func (in *mergeInputs) report() {
	if n := in.unreported.Load(); n > 0 && in.opts.Progress != nil {
		in.opts.Progress(n)
	}
	if in.eraser == nil {
		return
	}
	for key := range in.eraser.Unmatched {
		if bytes.Compare(key, in.opts.From) >= 0 && in.opts.isBeforeEnd(key) {
			in.opts.Unmatched(key)
		}
	}
}

// explain turns an error of the merge into one that names its cause.
func (in *mergeInputs) explain(err error) error {
	if errors.As(err, new(*merge.RepeatError)) {
		return fmt.Errorf("%w: %w", ErrSchedule, err)
	}
	if !errors.Is(err, merge.ErrInconsistent) {
		return err
	}
	for _, r := range in.runs {
		if err := r.VerifyWith(in.ctx, envelope.PassOptions{Workers: in.opts.Workers}); err != nil {
			return err
		}
	}
	// Every input is sound now, so one was different when the merge read it.
	return fmt.Errorf("%w: %w", envelope.ErrDamaged, err)
}
