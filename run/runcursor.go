package run

import (
	"bytes"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
)

// ordinals are the records from lo up to but not including hi.
type ordinals struct{ lo, hi int64 }

func (o ordinals) has(i int64) bool { return o.lo <= i && i < o.hi }

// A traversal is what the cursors in all the runs of a stack share.
type traversal struct {
	CursorOptions
	direction int64    // from one ordinal to the next: 1, or -1 when going backward
	slice     ordinals // the records of [Run.Slice], or else all

	// keepRecords is for the iterators, whose callers may keep every key and the last value.
	keepRecords bool
	hasValue    *runCursor // the one whose buffer has the latest value

	longValue column.LongItem // one for all runs, so that memory is that of one value
}

// compare is [bytes.Compare] in the order in which keys are visited.
func (t *traversal) compare(a, b []byte) int { return bytes.Compare(a, b) * int(t.direction) }

// remaining returns how many of some records a cursor on record i has yet to visit, that one
// included. It is zero if record i is not among them.
func (t *traversal) remaining(some ordinals, i int64) int64 {
	switch {
	case !some.has(i):
		return 0
	case t.Backward:
		return i + 1 - some.lo
	}
	return some.hi - i
}

// A runCursor moves through the records of one run, tombstones included.
type runCursor struct {
	*traversal
	run *Run // nil while it is closed
	age int  // the run's position in the stack: higher is newer

	i     int64 // the ordinal of the record that it is on
	key   []byte
	infix column.Infix // of key, for the queue

	inBounds ordinals // shrinks when a batch reaches From or To
	searched ordinals // the keys that the latest seek has searched, and so has read

	keys, values column.Scanner
	batch        column.Batch // keys that are in order, and within the bounds
	batchStart   int64        // the ordinal of the first of them

	readyValues column.Batch // see countReady. With KeysOnly it is zero, and so all its items are empty
	readyStart  int64        // the ordinal of the first of them
}

const (
	// Many loops stop early. So after a seek a cursor loads firstBatch keys, and then
	// twice as many each time.
	firstBatch   = 8
	longestBatch = 256

	// firstRead is the stretch that a short read of an envelope has to sum anyway.
	firstRead   = 512
	longestRead = 64 << 10
)

// readAhead returns how much a cursor is to read of the run at once.
func (r *Run) readAhead() column.ReadAhead {
	switch {
	case r.remote():
		return column.ReadAhead{Least: envelope.BlockSize, Most: r.envelope.RequestSize()}
	case r.inPass: // which hashes whole blocks, and 16 of them side by side
		return column.ReadAhead{Least: envelope.BlockSize, Most: 16 * envelope.BlockSize}
	}
	return column.ReadAhead{Least: firstRead, Most: longestRead}
}

func (c *runCursor) open(r *Run, age int, t *traversal) {
	c.traversal = t
	c.run, c.age = r, age
	c.keys.Reset(r.keys, r.readAhead())
	c.values.Reset(r.values, r.readAhead())
	c.keys.Backward, c.values.Backward = t.Backward, t.Backward
}

// close gives the cursor's buffers back. It may be opened again.
func (c *runCursor) close() {
	if c.keepRecords && c.hasValue == c {
		c.values.Abandon()
	}
	c.keys.Release()
	c.values.Release()
	c.run, c.key = nil, nil
	c.batch, c.readyValues = column.Batch{}, column.Batch{}
}

// A target is where a seek is to go.
type target struct {
	key      []byte
	excluded bool // whether a record with that very key is to be passed over
}

// seekStart moves to the first record in the cursor's direction. Like every move, it closes
// the cursor if there is no such record.
func (c *runCursor) seekStart() error {
	c.searched = ordinals{}
	if c.Backward {
		return c.jump(min(c.slice.hi, c.run.count) - 1)
	}
	return c.jump(c.slice.lo)
}

// beginSeek asks the index where the target is, and starts loading that part of the run.
func (c *runCursor) beginSeek(to target) (err error) {
	c.searched.lo, c.searched.hi, err = c.run.narrow(to.key, !c.KeysOnly)
	return err
}

// finishSeek moves to the target of beginSeek.
func (c *runCursor) finishSeek(to target) error {
	i, found, err := c.keys.Search(to.key, c.searched.lo, c.searched.hi)
	if err != nil {
		return err
	}
	onTarget := found && !to.excluded
	if c.Backward && !onTarget {
		i--
	}
	if !c.KeysOnly && 0 <= i && i < c.run.count {
		c.values.PrefetchItem(i)
	}
	return c.jump(i)
}

// jump moves to record i.
func (c *runCursor) jump(i int64) error {
	if err := c.run.stillOpen(); err != nil { // as all that follows may be in memory
		return err
	}
	c.i = i
	c.inBounds = ordinals{c.slice.lo, min(c.slice.hi, c.run.count)}
	c.batch.Len = 0
	return c.loadBatch()
}

// advance moves to the next record.
func (c *runCursor) advance() error {
	c.i += c.direction
	k := c.i - c.batchStart
	if k < 0 || k >= int64(c.batch.Len) {
		return c.loadBatch()
	}
	c.key = c.batch.Item(int(k))
	return nil
}

// farKey returns the key of the batch that the cursor will reach last.
func (c *runCursor) farKey() []byte {
	if c.Backward {
		return c.batch.Item(0)
	}
	return c.batch.Item(c.batch.Len - 1)
}

// countReady returns how many of the next records are in memory, and are not tombstones.
// nextReady moves through those in half the time that advance and readValue would take.
// The cursor's own value must have been read.
func (c *runCursor) countReady() int64 {
	held := ordinals{c.i, c.batchStart + int64(c.batch.Len)} // this record, and the rest of the batch
	if c.Backward {
		held = ordinals{c.batchStart, c.i + 1}
	}
	if !c.KeysOnly {
		c.readyStart = c.values.Held(&c.readyValues, held.lo, held.hi)
		held = ordinals{c.readyStart, c.readyStart + int64(c.readyValues.Len)}
	}
	ready := max(c.remaining(held, c.i)-1, 0)
	if c.run.tombstones == 0 {
		return ready
	}
	for n := range ready {
		deleted, err := c.run.isTombstone(c.i + (n+1)*c.direction)
		if deleted || err != nil { // the cursor will meet the error again when it gets there
			return n
		}
	}
	return ready
}

// nextReady moves to a record that countReady has counted, and returns it. It leaves c.key
// behind, which the next advance sets again.
func (c *runCursor) nextReady() (key, value []byte) {
	c.i += c.direction
	return c.batch.Item(int(c.i - c.batchStart)), c.readyValues.Item(int(c.i - c.readyStart))
}

// ended reports whether the latest move found no record.
func (c *runCursor) ended() bool { return c.run == nil }

// loadBatch loads the key of record i and some that follow. If that record is out of
// bounds, it closes the cursor.
func (c *runCursor) loadBatch() error {
	if c.inBounds.has(c.i) {
		if err := c.readKeys(); err != nil {
			return err
		}
		c.trimBatch()
	}
	if !c.inBounds.has(c.i) {
		c.close()
		return nil
	}
	if c.batch.Data == nil { // the empty key is not nil, which would mean an open end
		c.batch.Data = []byte{}
	}
	if c.keepRecords {
		c.batch.Data = bytes.Clone(c.batch.Data)
	}
	c.key = c.batch.Item(int(c.i - c.batchStart))
	return nil
}

// readKeys fills the batch, and checks its order.
func (c *runCursor) readKeys() (err error) {
	const size = 2 * MaxKey // any two keys fit
	n := int64(min(max(2*c.batch.Len, firstBatch), longestBatch))
	from := c.i
	if c.batch.Len > 0 {
		from -= c.direction // the key before is read again, to check the order across batches
	} else if c.searched.has(from) {
		n = min(n, c.remaining(c.searched, from)) // those are in memory
	}
	n = min(n, c.remaining(c.inBounds, from))
	if c.Backward {
		err = c.keys.LoadBefore(&c.batch, from+1, int(n), size)
		c.batchStart = from + 1 - int64(c.batch.Len)
	} else {
		err = c.keys.Load(&c.batch, from, int(n), size)
		c.batchStart = from
	}
	if err != nil {
		return err
	}
	if k := c.batch.Disorder(); k > 0 {
		return c.run.unsorted(c.batchStart + int64(k))
	}
	return nil
}

// trimBatch cuts off the keys that are past the bound which the cursor moves towards.
func (c *runCursor) trimBatch() {
	b := &c.batch
	switch {
	case c.Backward && bytes.Compare(c.farKey(), c.From) < 0:
		below := b.Rank(c.From, false)
		*b = b.Slice(below, b.Len)
		c.batchStart += int64(below)
		c.inBounds.lo = c.batchStart
	case !c.Backward && c.To != nil && bytes.Compare(c.farKey(), c.To) >= 0:
		*b = b.Slice(0, b.Rank(c.To, false))
		c.inBounds.hi = c.batchStart + int64(b.Len)
	}
}

func (c *runCursor) isTombstone() (bool, error) { return c.run.isTombstone(c.i) }

// readValue returns the record's value, which is valid until the next is read in any run.
func (c *runCursor) readValue() ([]byte, error) {
	c.hasValue = c
	return c.values.Item(c.i, &c.longValue)
}

// loadInfix sets infix to the bytes of the key from skip on, so that those of a key that
// is visited sooner are lower.
func (c *runCursor) loadInfix(skip int) {
	c.batch.LoadInfix(&c.infix, int(c.i-c.batchStart), skip)
	if c.Backward {
		for k := range c.infix {
			c.infix[k] = ^c.infix[k]
		}
	}
}
