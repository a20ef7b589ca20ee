package run

import (
	"bytes"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
)

// A traversal is what the cursors in all the runs of a stack share.
type traversal struct {
	CursorOptions
	step int64 // from one ordinal to the next: 1, or -1 when going backward

	// lowest and end keep a cursor to the ordinals from lowest up to but not including end.
	lowest, end int64

	// keepRecords leaves every key, and the latest value, to the caller for good.
	keepRecords bool
	latest      *runCursor // that read the latest value

	longValue column.LongItem // one for all runs, so that memory is that of one value
}

// compare is [bytes.Compare] in the order in which keys are visited.
func (t *traversal) compare(a, b []byte) int { return bytes.Compare(a, b) * int(t.step) }

// A runCursor moves through the records of one run, tombstones included.
type runCursor struct {
	*traversal
	run *Run // nil while it is closed
	age int  // the run's position in the stack: higher is newer

	i     int64 // the ordinal of the record that it is on
	key   []byte
	infix column.Infix // of key, for the queue

	// The ordinals that are within the bounds lie from lo up to hi. These close in when a
	// batch reaches From or To.
	lo, hi int64

	keys, values column.Scanner
	batch        column.Batch // keys that are in order, and within the bounds
	batchStart   int64        // the ordinal of the first of them

	readyValues column.Batch // see countReady
	readyStart  int64        // the ordinal of the first of them

	candidates struct{ lo, hi int64 } // where the index says that a seek will end
}

const (
	// After a seek a cursor loads firstBatch keys, and then twice as many each time, as
	// many a loop stops early.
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
	c.run, c.age, c.traversal = r, age, t
	c.keys.Reset(r.keys, r.readAhead())
	c.values.Reset(r.values, r.readAhead())
}

// close gives the cursor's buffers back. It may be opened again.
func (c *runCursor) close() {
	if c.keepRecords && c.latest == c {
		c.values.Abandon()
	}
	c.keys.Release()
	c.values.Release()
	c.run, c.key = nil, nil
	c.batch, c.readyValues = column.Batch{}, column.Batch{}
}

// A target is where a seek is to go.
type target struct {
	key      []byte // nil for the very start
	excluded bool   // whether a record with that very key is to be passed over
}

// beginSeek asks the index where the target is, and starts loading that part of the run.
func (c *runCursor) beginSeek(to target) (err error) {
	if to.key == nil {
		return nil
	}
	c.candidates.lo, c.candidates.hi, err = c.run.narrow(to.key, !c.KeysOnly)
	return err
}

// finishSeek moves to the target of beginSeek. If no record is left there, it closes the cursor.
func (c *runCursor) finishSeek(to target) error {
	c.lo, c.hi = c.lowest, min(c.end, c.run.count)
	c.batch.Len = 0
	switch {
	case to.key != nil:
		i, found, err := c.keys.Search(to.key, c.candidates.lo, c.candidates.hi)
		if err != nil {
			return err
		}
		c.i = i
		if c.Backward && (!found || to.excluded) {
			c.i--
		}
		if !c.KeysOnly && c.inBounds() {
			c.values.PrefetchItems(c.i, c.Backward)
		}
	case c.Backward:
		c.i = c.hi - 1
	default:
		c.i = c.lo
	}
	if err := c.run.stillOpen(); err != nil {
		return err
	}
	return c.loadBatch()
}

// advance moves to the next record. If there is none, it closes the cursor.
func (c *runCursor) advance() error {
	c.i += c.step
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
	from, to := c.i, c.batchStart+int64(c.batch.Len)
	if c.Backward {
		from, to = c.batchStart, c.i+1
	}
	if !c.KeysOnly {
		from, to = c.values.Held(&c.readyValues, from, to)
		c.readyStart = from
	}
	if c.i < from || c.i >= to { // its value was too long for the window
		return 0
	}
	ready := to - 1 - c.i
	if c.Backward {
		ready = c.i - from
	}
	if c.run.tombstones == 0 {
		return ready
	}
	for n := range ready {
		if deleted, err := c.run.isTombstone(c.i + (n+1)*c.step); deleted || err != nil {
			return n // the usual path meets the error again
		}
	}
	return ready
}

// nextReady moves to a record that countReady has counted, and returns it.
func (c *runCursor) nextReady() (key, value []byte) {
	c.i += c.step
	return c.batch.Item(int(c.i - c.batchStart)), c.readyValues.Item(int(c.i - c.readyStart))
}

// ended reports whether the latest move found no record.
func (c *runCursor) ended() bool { return c.run == nil }

// loadBatch loads the key of record i and some that follow. If that record is out of
// bounds, it closes the cursor.
func (c *runCursor) loadBatch() error {
	if c.inBounds() {
		if err := c.readKeys(); err != nil {
			return err
		}
		c.trimBatch()
	}
	if !c.inBounds() {
		c.close()
		return nil
	}
	if c.keepRecords || c.batch.Data == nil { // a nil key would mean an open end
		c.batch.Data = append([]byte{}, c.batch.Data...)
	}
	c.key = c.batch.Item(int(c.i - c.batchStart))
	return nil
}

func (c *runCursor) inBounds() bool { return c.lo <= c.i && c.i < c.hi }

// readKeys fills the batch, and checks its order.
func (c *runCursor) readKeys() (err error) {
	const size = 2 * MaxKey // any two keys fit
	n := int64(min(max(2*c.batch.Len, firstBatch), longestBatch))
	from := c.i
	if c.batch.Len > 0 {
		from -= c.step // the key before is read again, to check the order across batches
	} else if searched := c.candidates; searched.lo <= from && from < searched.hi { // and so in memory
		if c.Backward {
			n = min(n, from+1-searched.lo)
		} else {
			n = min(n, searched.hi-from)
		}
	}
	if c.Backward {
		err = c.keys.LoadBackward(&c.batch, from, int(min(n, from+1-c.lo)), size)
		c.batchStart = from + 1 - int64(c.batch.Len)
	} else {
		err = c.keys.Load(&c.batch, from, int(min(n, c.hi-from)), size)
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
	case c.Backward && bytes.Compare(b.Item(0), c.From) < 0:
		below := b.Rank(c.From, false)
		*b = b.Slice(below, b.Len)
		c.batchStart += int64(below)
		c.lo = c.batchStart
	case !c.Backward && c.To != nil && bytes.Compare(b.Item(b.Len-1), c.To) >= 0:
		*b = b.Slice(0, b.Rank(c.To, false))
		c.hi = c.batchStart + int64(b.Len)
	}
}

func (c *runCursor) isTombstone() (bool, error) { return c.run.isTombstone(c.i) }

// readValue returns the record's value, which is valid until the next is read in any run.
func (c *runCursor) readValue() ([]byte, error) {
	if c.latest != c {
		c.latest = c
	}
	return c.values.Item(c.i, c.Backward, &c.longValue)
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
