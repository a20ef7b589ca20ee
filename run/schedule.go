package run

import (
	"context"
	"fmt"
	"math/bits"
	"sync/atomic"

	"github.com/crc32c/crc32c/envelope"
)

// A Schedule says which records of two runs their merge leaves out. It takes one
// bit a record, never changes, and suits only runs with the same content as
// those that it was made for.
type Schedule struct {
	runs      [2]fingerprint
	cancelled [2]bitmap
}

// NewSchedule cancels the records of each run that have the given ordinals, which
// must rise. Wherever both runs have a key, at least one of the two records must
// be cancelled, or the merge fails with [ErrSchedule].
func NewSchedule(older, newer *Run, cancelOlder, cancelNewer []int64) (*Schedule, error) {
	s := new(Schedule)
	lists := [2][]int64{cancelOlder, cancelNewer}
	for side, r := range [2]*Run{older, newer} {
		s.runs[side], s.cancelled[side] = r.fingerprint(), newBitmap(r.count)
		least := int64(0)
		for _, i := range lists[side] {
			if i < least || i >= r.count {
				return nil, fmt.Errorf("%w: ordinal %d is out of order, or outside a run of %d", ErrSchedule, i, r.count)
			}
			s.cancelled[side][i/64] |= 1 << (i % 64)
			least = i + 1
		}
	}
	return s, nil
}

// A fingerprint tells one run from another, even if they have no identity.
type fingerprint struct {
	identity                envelope.Identity
	keys, values, directory [32]byte
}

func (r *Run) fingerprint() fingerprint {
	f := fingerprint{identity: r.envelope.Identity(), keys: r.keys.Fingerprint(), values: r.values.Fingerprint()}
	if r.layout == Variable {
		f.directory = r.directory.Fingerprint()
	}
	return f
}

// cancellations returns the records to leave out of each run.
func (opts *MergeOptions) cancellations(c *crew, p *path) ([2]bitmap, error) {
	switch s := opts.Schedule; {
	case s == nil:
		return newerWins(c, p, opts.Delete)
	case len(opts.Delete) > 0:
		return [2]bitmap{}, fmt.Errorf("%w: it cannot be combined with keys to delete", ErrSchedule)
	case s.runs != [2]fingerprint{c.runs[0].fingerprint(), c.runs[1].fingerprint()}:
		return [2]bitmap{}, fmt.Errorf("%w: it was made for other runs", ErrSchedule)
	default:
		return s.cancelled, nil
	}
}

// newerWins cancels each older record that has a newer one, and every record of
// the deleted keys. On the way it checks the order of all keys.
func newerWins(c *crew, p *path, deleted []Key) ([2]bitmap, error) {
	cancelled := [2]bitmap{newBitmap(c.runs[0].count), newBitmap(c.runs[1].count)}
	err := c.do(p.parts, func(w *worker, i int) error {
		from, to, err := p.part(i)
		if err != nil {
			return err
		}
		for side, r := range c.runs { // no tile holds the keys on both sides of a cut
			if _, err := r.sortedKeys(from[side], min(from[side]+1, r.count)); err != nil {
				return err
			}
		}
		w.start(c.runs, [2]bitmap{}, from, to)
		return w.eachMatch(c.ctx, func(at cut) error {
			cancelled[0].set(at[0])
			return nil
		})
	})
	if err != nil {
		return cancelled, err
	}
	return cancelled, cancelKeys(c, cancelled, deleted)
}

// eachMatch calls do with the ordinals of each key that both inputs have in the
// worker's part, from which nothing may be cancelled.
func (w *worker) eachMatch(ctx context.Context, do func(at cut) error) error {
	a, b := &w.inputs[0], &w.inputs[1]
	return w.eachTile(ctx, func() error {
		tile, err := w.sort(w.keys.tile[:])
		if err != nil || !w.edges.extend(tile.keys[0], tile.keys[tile.len()-1]) {
			return errDisorder
		}
		if rising(tile.keys) {
			return nil
		}
		for _, k := range stalls(&w.ends, tile.keys) {
			older, newer := tile.slots[k-1], tile.slots[k]
			if older >= newerSlot || newer < newerSlot || tile.keys[k-1] != tile.keys[k] {
				return errDisorder
			}
			if err := do(cut{a.first + int64(older), b.first + int64(newer-newerSlot)}); err != nil {
				return err
			}
		}
		return nil
	})
}

// A bitmap is a set of ordinals. Those past its end are not in it.
type bitmap []uint64

func newBitmap(n int64) bitmap { return make(bitmap, (n+63)/64) }

// set is safe for concurrent use.
func (b bitmap) set(i int64) { atomic.OrUint64(&b[i/64], 1<<(i%64)) }

func (b bitmap) has(i int64) bool { return b.word(i/64)>>(i%64)&1 != 0 }

func (b bitmap) word(w int64) uint64 {
	if w < int64(len(b)) {
		return b[w]
	}
	return 0
}

// count returns how many ordinals of [from, to) are in the set.
func (b bitmap) count(from, to int64) int64 {
	n := bits.OnesCount64(b.word(to/64)&lowBits(int(to%64))) - bits.OnesCount64(b.word(from/64)&lowBits(int(from%64)))
	for _, word := range b[from/64 : to/64] {
		n += bits.OnesCount64(word)
	}
	return int64(n)
}
