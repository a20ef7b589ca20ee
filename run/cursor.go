package run

import (
	"bytes"
	"context"
	"io/fs"

	"github.com/crc32c/crc32c/envelope"
)

// CursorOptions say which records a cursor visits, and what it reads and checks. With the
// zero value it goes forward through the newest record of each key that is not deleted.
type CursorOptions struct {
	// From and To keep the cursor to the keys from From up to but not including To, in
	// either direction. A nil bound is open. An empty one that is not nil is the empty key.
	From, To []byte

	// Backward makes Next go to lower keys, and Seek to the last key that is not after
	// its argument.
	Backward bool

	// Tombstones makes the cursor stop at tombstones too. A loop that copies records must
	// set it, unless no older run will be read with the copy: else deleted keys come back.
	Tombstones bool

	// KeysOnly reads no values, so that Value is always empty.
	KeysOnly bool

	// CheckIdentity checks the identity of each run that has one, as a merge does. Once
	// Next or Seek has returned false, Err is nil only if the identities hold for the very
	// bytes that were read. An identity covers a whole run, so that call first reads all
	// that the cursor has not, whatever the other options say. A cursor that is closed
	// sooner has checked only CRCs.
	CheckIdentity bool
}

// A Cursor moves one way through the records of a stack, and can seek to any key.
// It is for one goroutine at a time.
//
//	c := run.NewCursor(stack, run.CursorOptions{From: from, To: to})
//	defer c.Close()
//	for c.Next() {
//		use(c.Key(), c.Value())
//	}
//	return c.Err()
type Cursor struct {
	// There are three layers. A runCursor walks one run. A stackCursor picks, with a queue,
	// the runCursor that has the next key. A Cursor reads that record, and checks identities.
	records *stackCursor     // nil once the cursor is closed
	passes  []*envelope.Pass // for CheckIdentity
	started bool             // whether it has moved

	at         *runCursor // in the run that has the record; nil if the cursor is on none
	ready      int64      // how many records follow there that are in memory, with no other run between
	key, value []byte
	tombstone  bool
	err        error
}

// NewCursor returns a cursor that is before its first record. It keeps neither the slice s
// nor those in opts.
//
// Of several runs it reads the first and last keys, which each run then keeps. It reads no
// more of a run until it reaches those keys, so a level of many runs is as good as one.
func NewCursor(s Stack, opts CursorOptions) *Cursor {
	c := new(Cursor)
	if opts.CheckIdentity {
		s, c.passes, c.err = throughPasses(s)
	}
	c.records = newStackCursor(s, opts)
	return c
}

// Cursor is [NewCursor] for one run, with [CursorOptions.Tombstones] set.
func (r *Run) Cursor() *Cursor { return NewCursor(Stack{r}, CursorOptions{Tombstones: true}) }

// Cursor is [NewCursor] with no options.
func (s Stack) Cursor() *Cursor { return NewCursor(s, CursorOptions{}) }

// throughPasses opens each run that has an identity again, to be read only through a pass.
// The new run has kept nothing, so the pass also covers its index and its tombstones.
func throughPasses(s Stack) (Stack, []*envelope.Pass, error) {
	var checked Stack
	var passes []*envelope.Pass
	for _, r := range s {
		if r.envelope.Identity().IsZero() {
			checked = append(checked, r)
			continue
		}
		pass := r.envelope.NewPass(context.Background(), envelope.PassOptions{})
		again, err := open(r.envelope, pass)
		if err != nil {
			return nil, nil, err
		}
		checked = append(checked, again)
		passes = append(passes, pass)
	}
	return checked, passes, nil
}

// Seek moves to the first record whose key is not before key, or with
// [CursorOptions.Backward] to the last whose key is not after it. It reports whether there
// is one. It stays within From and To, and does not keep key. A nil key moves to the
// cursor's first record, in either direction.
func (c *Cursor) Seek(key []byte) bool {
	if c.stopped() {
		return false
	}
	c.started = true
	return c.arrive(c.records.seek(key))
}

// Next moves to the next record, or on a new cursor to the first, and reports whether
// there is one.
func (c *Cursor) Next() bool {
	if c.ready > 0 {
		c.ready--
		c.key, c.value = c.at.nextReady()
		return true
	}
	if c.at != nil {
		return c.arrive(c.records.next())
	}
	if c.stopped() || c.started { // it has passed its last record
		return false
	}
	return c.Seek(nil)
}

// stopped reports whether the cursor has failed or been closed, which is an error too.
func (c *Cursor) stopped() bool {
	if c.err == nil && c.records == nil {
		c.err = fs.ErrClosed
	}
	return c.err != nil
}

// arrive takes the outcome of a move, passes over any tombstones that are not wanted, and
// reads the record there. It reports whether there is one.
func (c *Cursor) arrive(at *runCursor, err error) bool {
	opts := &c.records.CursorOptions
	for ; at != nil; at, err = c.records.next() {
		c.tombstone, err = at.isTombstone()
		if err != nil {
			break
		}
		if c.tombstone && !opts.Tombstones {
			continue
		}
		if !opts.KeysOnly {
			c.value, err = at.readValue()
		}
		if err != nil {
			break
		}
		c.at = at
		c.key = at.key
		c.ready = 0
		if !c.tombstone && c.records.firstIsAlone() {
			c.ready = at.countReady()
		}
		return true
	}
	c.leaveRecord()
	c.err = err
	if err == nil {
		c.err = c.checkIdentities()
	}
	return false
}

func (c *Cursor) leaveRecord() {
	c.at, c.ready = nil, 0
	c.key, c.value = nil, nil
	c.tombstone = false
}

func (c *Cursor) checkIdentities() error {
	for _, pass := range c.passes {
		if err := pass.Finish(); err != nil {
			return err
		}
	}
	return nil
}

// Key returns the key of the record that the cursor is on. It is valid until the cursor
// moves or is closed, and must not be changed.
func (c *Cursor) Key() []byte { return c.key }

// Value returns the record's value, which is valid for as long as its Key.
func (c *Cursor) Value() []byte { return c.value }

// Tombstone reports whether the record is a tombstone. See [CursorOptions.Tombstones].
func (c *Cursor) Tombstone() bool { return c.tombstone }

// Err returns the error that stopped the cursor, if any. After one, it never moves again.
func (c *Cursor) Err() error { return c.err }

// Close hands the cursor's memory on to the next one. It is optional.
func (c *Cursor) Close() {
	if c.records == nil {
		return
	}
	c.records.release()
	c.records, c.passes = nil, nil
	c.leaveRecord()
}

// cloneBounds gives o copies of its bounds, so that it may outlast the caller's buffers.
func (o *CursorOptions) cloneBounds() { o.From, o.To = bytes.Clone(o.From), bytes.Clone(o.To) }
