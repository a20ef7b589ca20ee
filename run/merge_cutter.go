package run

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/derived"
	"github.com/crc32c/crc32c/run/internal/merge"
)

// A cutter finds the keys at which [MergeSplit] cuts its inputs, from their indexes and
// directories. They only decide the sizes of the runs: the merge checks each cut for itself.
type cutter struct {
	ctx     context.Context
	runs    Stack
	options *Options
	workers int

	start []int64 // for each run, the first record that is left
	end   cut
	done  bool // whether the end has been taken. Ordinals cannot tell, as an index may be wrong
}

// A cut is a place between keys.
type cut struct {
	key      []byte  // the records before the cut are those before this key. nil is after all
	ordinals []int64 // for each run, the first record after the cut
	size     int64   // about how many bytes the records from start up to the cut add to a file
	isEnd    bool    // whether it is the end of the merge
}

func newCutter(ctx context.Context, runs Stack, opts *MergeOptions) (*cutter, error) {
	c := &cutter{ctx: ctx, runs: runs, options: &opts.Output, workers: 1}
	if slices.ContainsFunc(runs, (*Run).remote) {
		c.workers = mergeWorkers(runs, opts.Workers)
	}
	first := make([]int64, len(runs))
	last := make([]int64, len(runs))
	for j, r := range runs {
		last[j] = r.count
	}
	start, err := c.search(opts.From, first, last)
	if err != nil {
		return nil, err
	}
	c.start = start
	c.end = cut{key: opts.To, ordinals: last, isEnd: true}
	c.done = !opts.isBeforeEnd(opts.From)
	if opts.To != nil {
		c.end.ordinals, err = c.search(opts.To, start, last)
	}
	return c, err
}

// advance takes the records before a cut.
func (c *cutter) advance(next cut) {
	c.start = next.ordinals
	c.done = next.isEnd
}

// find returns the next cut. The records up to it fit in room, and where their sizes allow,
// leave at most spare bytes of it free. If the records of the first key alone do not fit, it
// returns the cut after them.
func (c *cutter) find(room, spare int64) (cut, error) {
	fits := cut{ordinals: c.start}
	tooFar, err := c.measure(c.end)
	if err != nil || tooFar.size <= max(room, 0) {
		return tooFar, err
	}
	for step := 0; fits.size == 0 || fits.size < room-spare; step++ {
		// Interpolating mostly ends the search at once. Halving bounds it, whatever the sizes.
		fraction := 0.5
		if step%2 == 0 {
			fraction = float64(room-spare/2-fits.size) / float64(tooFar.size-fits.size)
		}
		middle, found, err := c.between(fits, tooFar, fraction)
		if err != nil {
			return cut{}, err
		}
		if !found {
			break
		}
		if middle.size <= room {
			fits = middle
		} else {
			tooFar = middle
		}
	}
	if slices.Equal(fits.ordinals, c.start) {
		return tooFar, nil
	}
	return fits, nil
}

// between returns a cut about that fraction of the way from a to b, with records on both
// sides of it. There is none if the records between a and b are all of one key.
func (c *cutter) between(a, b cut, fraction float64) (middle cut, found bool, err error) {
	// Each run proposes a key. Their median narrows the search in at least half of the runs.
	keys := make([][]byte, len(c.runs))
	err = parallel.For(c.ctx, c.workers, len(c.runs), func(_, j int) (err error) {
		count := b.ordinals[j] - a.ordinals[j]
		if count == 0 {
			return nil
		}
		i := a.ordinals[j] + min(max(int64(fraction*float64(count)), 0), count-1)
		r := c.runs[j]
		keys[j], err = r.appendItem([]byte{}, r.keys, keysSection, i)
		return err
	})
	if err != nil {
		return cut{}, false, err
	}
	keys = slices.DeleteFunc(keys, func(key []byte) bool { return key == nil })
	slices.SortFunc(keys, bytes.Compare)
	median := keys[len(keys)/2]

	// If no record lies before the median, cut after it.
	for _, key := range [][]byte{median, append(slices.Clip(median), 0)} {
		ordinals, err := c.search(key, a.ordinals, b.ordinals)
		if err != nil || slices.Equal(ordinals, b.ordinals) {
			return cut{}, false, err
		}
		if !slices.Equal(ordinals, a.ordinals) {
			middle, err = c.measure(cut{key: key, ordinals: ordinals})
			return middle, true, err
		}
	}
	return cut{}, false, merge.ErrInconsistent // a search has missed a key that a run has
}

// search returns for each run the first record from lo up to hi that is not before key, or else hi.
func (c *cutter) search(key []byte, lo, hi []int64) ([]int64, error) {
	ordinals := slices.Clone(lo)
	err := parallel.For(c.ctx, c.workers, len(c.runs), func(_, j int) error {
		if len(key) == 0 || lo[j] == hi[j] {
			return nil
		}
		i, _, err := c.runs[j].Search(key)
		ordinals[j] = min(max(i, lo[j]), hi[j])
		return err
	})
	return ordinals, err
}

// measure returns the cut with its size.
func (c *cutter) measure(at cut) (cut, error) {
	sizes := make([]float64, len(c.runs))
	err := parallel.For(c.ctx, c.workers, len(c.runs), func(_, j int) error {
		r := c.runs[j]
		records := at.ordinals[j] - c.start[j]
		if records == 0 {
			return nil
		}
		size, err := r.SliceBytes(c.start[j], at.ordinals[j])
		sizes[j] = float64(size) + float64(records)*c.overhead(r)
		return err
	})
	at.size = 0
	for _, size := range sizes {
		at.size += int64(math.Ceil(size))
	}
	return at, err
}

// overhead returns about how many bytes a record like those of r may take in derived sections.
func (c *cutter) overhead(r *Run) float64 {
	s := derived.Summary{Keys: r.keys.Shape, Values: r.values.Shape, Tombstones: r.count}
	s.Keys.Width, s.Values.Width = column.Varied, column.Varied // as they may be in the output
	return float64(s.EstimateSize(c.options.Filter)) / float64(r.count)
}
