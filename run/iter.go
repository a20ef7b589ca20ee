package run

import (
	"fmt"
	"iter"
)

// All yields every record in order. A record's Value is valid until the next is
// yielded. An error is yielded once, with an empty record, and ends the sequence.
func (r *Run) All() iter.Seq2[Record, error] { return r.Slice(0, r.count) }

// Range yields, as All does, the records with keys from from up to but not including to.
func (r *Run) Range(from, to Key) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		var j int64
		i, _, err := r.Search(from)
		if err == nil {
			j, _, err = r.Search(to)
		}
		if err != nil {
			yield(Record{}, err)
			return
		}
		r.Slice(i, max(i, j))(yield)
	}
}

// Slice yields, as All does, the records with ordinals from i up to but not including j.
func (r *Run) Slice(i, j int64) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		if i < 0 || i > j || j > r.count {
			yield(Record{}, fmt.Errorf("no records %d to %d in a run of %d", i, j, r.count))
			return
		}
		var b batch
		for next := i; next < j; next += int64(len(b.keys)) {
			if err := b.load(r, next, j); err != nil {
				yield(Record{}, err)
				return
			}
			for k, key := range b.keys {
				start, end := b.bounds[k]-b.bounds[0], b.bounds[k+1]-b.bounds[0]
				if !yield(Record{key, b.values[start:end:end]}, nil) {
					return
				}
			}
		}
	}
}

// batchBytes is how many bytes of values an iterator copies at once, unless one is longer.
const batchBytes = 64 << 10

// A batch is a copy of a few records, so that no caller's code runs under the guard.
type batch struct {
	keys   []Key
	values []byte
	bounds []int64 // of the values in the run, and of those that follow in the same group
	group  [groupKeys + 1]int64
}

// load replaces the batch with one or more of the records in [i, j).
func (b *batch) load(r *Run, i, j int64) (err error) {
	pin, err := r.keys.Enter()
	if err != nil {
		return err
	}
	defer pin.Leave(&err)

	if b.bounds = b.bounds[len(b.keys):]; len(b.bounds) < 2 {
		first := i - i%groupKeys
		group := b.group[:min(groupKeys, r.count-first)+1]
		if err := r.loadBounds(&r.boundaries, group, first); err != nil {
			return err
		}
		b.bounds = group[i-first : min(int64(len(group)), j-first+1)]
	}
	n := 1
	for n+1 < len(b.bounds) && b.bounds[n+1]-b.bounds[0] <= batchBytes {
		n++
	}
	values, err := r.values.Peek(b.bounds[0], int(b.bounds[n]-b.bounds[0]))
	if err != nil {
		return err
	}
	keys, err := r.sortedKeys(i, i+int64(n))
	b.keys, b.values = append(b.keys[:0], keys...), append(b.values[:0], values...)
	return err
}

// sortedKeys returns the keys of records [i, j) in place, after checking that
// each is after the one before it in the run. The caller holds the guard.
func (r *Run) sortedKeys(i, j int64) ([]Key, error) {
	from := max(i-1, 0)
	p, err := r.keys.Peek(from*KeySize, int(j-from)*KeySize)
	if err != nil {
		return nil, err
	}
	keys := keysOf(p)
	if !rising(keys) {
		for k := range keys[1:] {
			if keys[k].Compare(keys[k+1]) >= 0 {
				return nil, r.unsorted(from + int64(k) + 1)
			}
		}
	}
	return keys[i-from:], nil
}
