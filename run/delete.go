package run

import (
	"cmp"
	"slices"

	"github.com/crc32c/crc32c/internal/keysort"
)

// Keys to delete are sorted first, so that one search serves all that lie close
// together, and the runs are read forward.

const (
	// A task has enough keys to pay for waking a thread, and few enough to sort in 32 MiB.
	leastDeletes = 1 << 10
	mostDeletes  = 1 << 20

	// nearKeys is how many keys past a search's result are tried before searching again.
	nearKeys = 128
)

type bareKey = keysort.Item[struct{}]

// cancelKeys adds the records that have the given keys to cancelled.
func cancelKeys(c *crew, cancelled [2]bitmap, keys []Key) error {
	tasks := max(min(c.workers(), len(keys)/leastDeletes), (len(keys)+mostDeletes-1)/mostDeletes)
	if tasks == 0 {
		return nil
	}
	round := min(c.workers(), tasks)
	tasks = (tasks + round - 1) / round * round // as many for each worker
	shares := slices.Collect(slices.Chunk(keys, (len(keys)+tasks-1)/tasks))
	return c.do(len(shares), func(_ *worker, task int) error {
		sorted := make([]bareKey, len(shares[task]))
		for k := range sorted {
			sorted[k] = keysort.NewItem((*[KeySize]byte)(&shares[task][k]), struct{}{})
		}
		keysort.Sort(sorted, make([]bareKey, len(sorted)))
		for side, r := range c.runs {
			for batch := range slices.Chunk(sorted, 16*leastDeletes) {
				if err := cmp.Or(c.ctx.Err(), r.mark(cancelled[side], batch)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// mark adds the ordinals of some keys, which never fall, to found. The caller holds the guard.
func (r *Run) mark(found bitmap, sorted []bareKey) error {
	for len(sorted) > 0 {
		var first Key
		sorted[0].PutKey((*[KeySize]byte)(&first))
		i, _, err := r.search(&first)
		if err != nil || i == r.count {
			return err
		}
		p, err := r.keys.Peek(i*KeySize, int(min(nearKeys, r.count-i))*KeySize)
		if err != nil {
			return err
		}
		near, at := keysOf(p), 0
		last := numberOf(&near[len(near)-1])
		for more := true; more; {
			want := number{sorted[0].Hi, sorted[0].Lo}
			for at < len(near)-1 && numberOf(&near[at]).less(want) {
				at++
			}
			if numberOf(&near[at]) == want {
				found.set(i + int64(at))
			}
			sorted = sorted[1:]
			more = len(sorted) > 0 && !last.less(number{sorted[0].Hi, sorted[0].Lo})
		}
	}
	return nil
}
