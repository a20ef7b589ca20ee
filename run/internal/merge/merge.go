package merge

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run/internal/derived"
)

// MaxInputs is how many inputs a byte can number.
const MaxInputs = 256

// ErrInconsistent says that some input is malformed, or has changed. Which one, and
// how, is for the caller to find out: the merge only sees that they cannot all be right.
var ErrInconsistent = errors.New("an input is malformed, or changed during the merge")

// A RepeatError is for a key that two inputs have, when [Options.Unique] is set.
type RepeatError struct {
	Key          []byte
	Older, Newer int // the inputs
}

func (e *RepeatError) Error() string {
	return fmt.Sprintf("runs %d and %d both have the key %x, and it is cancelled in neither", e.Older, e.Newer, e.Key)
}

// Options adjust a merge.
type Options struct {
	From           []byte // the merge starts at the first key that is not before this one
	Workers        int    // zero means GOMAXPROCS
	DropTombstones bool   // leave them out, once they have hidden older records
	Unique         bool   // a key in two inputs is a [RepeatError]
}

// A Merger goes through its inputs in key order. [Merger.Plan] adds the next records to
// the plan, and [Merger.Emit] writes those that are planned. Release it when done.
type Merger struct {
	Planned derived.Summary // of the records that Emit would write

	ctx     context.Context
	inputs  []Input
	options Options
	workers []*worker    // made when first needed
	seed    maphash.Seed // of the fingerprints

	// oneVisit says that the plan only measures the records, and Emit orders them.
	oneVisit bool

	next       position    // where the plan ends
	partitions []partition // the plan
	emitted    keyRange    // of the partitions that have been emitted
}

// A position has the ordinal of a record for each input.
type position []int64

// New starts a merge of the inputs, which go from oldest to newest. It keeps ctx.
func New(ctx context.Context, inputs []Input, options Options) (*Merger, error) {
	m := &Merger{
		ctx:      ctx,
		inputs:   inputs,
		options:  options,
		workers:  make([]*worker, parallel.Workers(options.Workers)),
		seed:     maphash.MakeSeed(),
		oneVisit: suitsOneVisit(inputs, options),
		next:     make(position, len(inputs)),
	}
	err := m.prepareInputs()
	if err == nil && len(options.From) > 0 {
		m.next, err = m.locateEnd(options.From)
	}
	if err != nil {
		m.Release()
		return nil, err
	}
	return m, nil
}

// Release gives back the merger's memory.
func (m *Merger) Release() {
	for _, w := range m.workers {
		if w != nil {
			w.release()
		}
	}
	m.dropPlan()
}

func (m *Merger) dropPlan() {
	for i := range m.partitions {
		m.partitions[i].release()
	}
	m.partitions = nil
	m.Planned = derived.Summary{}
}

// each does tasks 0 to n-1 in parallel, and lends each a worker.
func (m *Merger) each(n int, task func(w *worker, i int) error) error {
	return parallel.For(m.ctx, len(m.workers), n, func(number, i int) error {
		if m.workers[number] == nil {
			m.workers[number] = newWorker(m.inputs)
		}
		return task(m.workers[number], i)
	})
}

// Plan extends the plan up to but not including the key to, or to the end if to is nil.
// If that would take it back over a record, the error is [ErrInconsistent].
func (m *Merger) Plan(to []byte) error {
	end, err := m.locateEnd(to)
	if err != nil {
		return err
	}
	added, err := m.divide(m.next, end)
	if err != nil {
		return err
	}
	plan := m.planPartition
	if m.oneVisit {
		plan = m.measurePartition
	}
	err = m.each(len(added), func(w *worker, i int) error { return plan(w, &added[i]) })
	for i := range added {
		m.Planned = m.Planned.Plus(added[i].size)
	}
	m.partitions = append(m.partitions, added...)
	m.next = end
	return err
}

// Emit writes the records that are planned, and empties the plan.
func (m *Merger) Emit(out Output) error {
	defer m.dropPlan()
	emit := m.emitPlanned
	if m.oneVisit {
		emit = m.orderAndEmit
	}
	if err := emit(out); err != nil {
		return err
	}
	// Each partition has checked the order of its own keys. What is left is the order between them.
	for i := range m.partitions {
		if err := m.emitted.extend(m.partitions[i].keys); err != nil {
			return err
		}
	}
	return nil
}
