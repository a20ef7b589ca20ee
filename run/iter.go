package run

import "iter"

// All yields every record in order, tombstones too. A record's Value is valid until the
// next is yielded, so the last stays valid. An error is yielded once, with an empty record,
// and ends the sequence.
func (r *Run) All() iter.Seq2[Record, error] { return r.Range(nil, nil) }

// Range yields, as All does, the records with keys from from up to but not including to.
// A nil bound is open. An empty one that is not nil is the empty key.
func (r *Run) Range(from, to []byte) iter.Seq2[Record, error] {
	return Stack{r}.iterate(CursorOptions{From: from, To: to, Tombstones: true})
}

// Slice yields, as All does, the records with ordinals from i up to but not including j.
func (r *Run) Slice(i, j int64) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		c := r.Cursor()
		c.err = r.checkSlice(i, j)
		c.records.slice = ordinals{i, j}
		c.yieldAll(yield)
	}
}

// All yields, as [Run.All] does, the newest record of each key that is not deleted.
//
// It yields no tombstones. So a copy made with it brings deleted keys back, if older runs
// are read with that copy. To copy records, use [Merge] or [CursorOptions.Tombstones].
func (s Stack) All() iter.Seq2[Record, error] { return s.Range(nil, nil) }

// Range is [Run.Range] for the records of [Stack.All].
func (s Stack) Range(from, to []byte) iter.Seq2[Record, error] {
	return s.iterate(CursorOptions{From: from, To: to})
}

// iterate returns the records of a cursor as a sequence.
func (s Stack) iterate(opts CursorOptions) iter.Seq2[Record, error] {
	opts.cloneBounds()
	return func(yield func(Record, error) bool) { NewCursor(s, opts).yieldAll(yield) }
}

// yieldAll yields the records of a new cursor, and closes it.
func (c *Cursor) yieldAll(yield func(Record, error) bool) {
	defer c.Close()
	c.records.keepRecords = true
	for c.Next() {
		if !yield(Record{c.key, c.value, c.tombstone}, nil) {
			return
		}
		// As Next would, but storing no pointers, which is slow while the garbage collector runs.
		for ; c.ready > 0; c.ready-- {
			key, value := c.at.nextReady()
			if !yield(Record{Key: key, Value: value}, nil) {
				return
			}
		}
	}
	if c.err != nil {
		yield(Record{}, c.err)
	}
}
