package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run/internal/merge"
)

// MergeSplit is [Merge] into runs of at most about size bytes, in key order. name gives the
// path of run 0, 1 and so on. It is called once for each, in order, on the caller's goroutine.
//
// Read as a stack, the runs hold what one Merge would. None is empty, so there may be no runs
// at all. A record that is longer than size gets a run to itself. The cuts do not depend on
// the workers.
//
// No run is published before all are written and the inputs' identities hold. After an
// error there is none, unless it is [envelope.ErrNotDurable], which comes with all receipts.
// Several files cannot appear in one step, so a crash may leave some of them, each whole.
// For the same reason it makes only new files, and refuses [Options.Replace].
func MergeSplit(ctx context.Context, name func(i int) string, size int64, inputs Stack, opts MergeOptions) ([]envelope.Receipt, error) {
	if size <= 0 {
		return nil, fmt.Errorf("run: cannot split a merge into runs of %d bytes: the size must be positive", size)
	}
	if opts.Output.Replace {
		return nil, errors.New("run: a split merge cannot replace files, as a failure halfway would lose them: give its runs new names, and leave Replace unset")
	}
	if err := opts.prepare(inputs); err != nil {
		return nil, err
	}
	opts.limitAccess(inputs)

	outputs := &splitOutputs{name: name, options: &opts.Output, used: map[string]bool{}}
	defer outputs.close()
	err := withMerger(ctx, inputs, &opts, func(m *merge.Merger) error {
		c, err := newCutter(ctx, inputs, &opts)
		if err != nil {
			return err
		}
		for !c.done {
			if err := planOneRun(m, c, size); err != nil {
				return err
			}
			if err := outputs.write(m); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return outputs.publish(ctx, opts.Workers)
}

// planOneRun plans the records of the next run. Only the plan shows which records stay, and it
// cannot be taken back. So each step takes what would fit if every record stayed, and steps
// follow until the run is seven eighths full, or the next key's records might not fit.
func planOneRun(m *merge.Merger, c *cutter, size int64) error {
	for !c.done {
		isEmpty := m.Planned.Keys.Count == 0
		room := size - estimateSize(m.Planned, c.options)
		if !isEmpty && room <= size/8 {
			return nil
		}
		next, err := c.find(room, size/64)
		if err != nil {
			return err
		}
		if !isEmpty && next.size > room { // an empty run takes one key, however long its records
			return nil
		}
		if err := m.Plan(next.key); err != nil {
			return err
		}
		c.advance(next)
	}
	return nil
}

// splitOutputs is the runs that MergeSplit has written.
type splitOutputs struct {
	name    func(i int) string
	options *Options

	used    map[string]bool // the paths, as a set
	paths   []string
	writers []*envelope.Writer
}

// write writes what m has planned as the next run, and does not seal it.
func (o *splitOutputs) write(m *merge.Merger) error {
	if m.Planned.Keys.Count == 0 {
		// No file, but Emit must still check the keys from which the plan left everything out.
		nowhere := envelope.NewWriter(nil, envelope.Options{NoIdentity: true})
		defer nowhere.Close()
		return writePlanned(nowhere, m, o.options)
	}
	path := o.name(len(o.paths))
	if o.used[path] {
		return &fs.PathError{Op: "create", Path: path, Err: errors.New("two runs of a split merge have this path")}
	}
	o.used[path] = true
	out, err := envelope.Create(path, o.options.forEnvelope())
	if err != nil {
		return err
	}
	o.paths = append(o.paths, path)
	o.writers = append(o.writers, out)
	if err := writePlanned(out, m, o.options); err != nil {
		return err
	}
	return out.Flush()
}

// sealsAtOnce lets a file system commit several runs together.
const sealsAtOnce = 8

// publish seals every run. If one fails, it removes the others, which have replaced nothing.
func (o *splitOutputs) publish(ctx context.Context, workers int) ([]envelope.Receipt, error) {
	if workers <= 0 {
		workers = sealsAtOnce
	}
	receipts := make([]envelope.Receipt, len(o.writers))
	notDurable := make([]error, len(o.writers))
	published := make([]bool, len(o.writers))
	err := parallel.For(ctx, workers, len(o.writers), func(_, i int) (err error) {
		receipts[i], err = o.writers[i].Seal()
		if errors.Is(err, envelope.ErrNotDurable) {
			notDurable[i] = err
		} else if err != nil {
			return err
		}
		published[i] = true
		return nil
	})
	if err == nil {
		return receipts, errors.Join(notDurable...)
	}
	for i, path := range o.paths {
		if published[i] {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return nil, err
}

// close abandons the runs that have not been sealed.
func (o *splitOutputs) close() {
	for _, w := range o.writers {
		_ = w.Close() // it has work only after an error, which says more
	}
}
