package run

import (
	"bytes"
	"context"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/crc32c/crc32c/internal/parallel"
)

// A stackCursor moves through the newest record of each key in a stack, tombstones included.
// It opens a run only once it reaches that run's keys, and closes it after the last of them.
type stackCursor struct {
	traversal
	runs    Stack
	cursors []*runCursor // by age. They are made when first needed, and outlive a stack in the pool
	remote  bool         // whether any run is behind an io.ReaderAt

	// members are the runs that have keys within the bounds, in the order in which they are
	// reached. They are listed at the first seek.
	members []member
	listed  bool

	queue   queue    // the cursors that are on a record
	waiting []member // the members that have not been reached

	seeking []*runCursor // during a seek
	sought  []byte       // a copy of its key
}

// A member is a run of the stack.
type member struct {
	age  int
	keys *keyRange
}

var idleStackCursors = sync.Pool{New: func() any { return new(stackCursor) }}

func newStackCursor(s Stack, opts CursorOptions) *stackCursor {
	c := idleStackCursors.Get().(*stackCursor)
	opts.cloneBounds()
	c.traversal = traversal{CursorOptions: opts, direction: 1, slice: ordinals{0, math.MaxInt64}}
	if opts.Backward {
		c.direction = -1
	}
	c.runs = append(c.runs[:0], s...)
	if missing := len(s) - len(c.cursors); missing > 0 {
		c.cursors = append(c.cursors, make([]*runCursor, missing)...)
	}
	c.listed = false
	return c
}

// release ends the use of c.
func (c *stackCursor) release() {
	for _, cursor := range c.cursors[:len(c.runs)] {
		if cursor != nil && !cursor.ended() {
			cursor.close()
		}
	}
	c.queue.reset()
	clear(c.runs)
	clear(c.members)
	c.traversal = traversal{}
	idleStackCursors.Put(c)
}

// nearKey returns the key of m that the cursor reaches first, and farKey the other.
func (c *stackCursor) nearKey(m member) []byte {
	if c.Backward {
		return m.keys.last
	}
	return m.keys.first
}

func (c *stackCursor) farKey(m member) []byte {
	if c.Backward {
		return m.keys.first
	}
	return m.keys.last
}

// listMembers fills in members.
func (c *stackCursor) listMembers() {
	c.listed = true
	c.members = c.members[:0]
	c.remote = slices.ContainsFunc(c.runs, (*Run).remote)
	if len(c.runs) == 1 { // its first and last keys could save no read
		c.members = append(c.members, member{0, allKeys()})
		return
	}
	for age := range c.runs {
		c.members = append(c.members, member{age: age})
	}
	if c.remote {
		_ = inParallel(len(c.runs), func(age int) error { // it cannot fail
			c.members[age].keys = c.runs[age].keyRange()
			return nil
		})
	} else {
		for age, r := range c.runs {
			c.members[age].keys = r.keyRange()
		}
	}
	c.members = slices.DeleteFunc(c.members, func(m member) bool { return !m.keys.overlaps(c.From, c.To) })
	slices.SortFunc(c.members, func(a, b member) int { return c.compare(c.nearKey(a), c.nearKey(b)) })
}

// concurrentRequests is how many remote runs are read at once.
const concurrentRequests = 8

// inParallel calls do for 0 to n-1, so that the calls' requests to an object store overlap.
func inParallel(n int, do func(i int) error) error {
	return parallel.For(context.Background(), concurrentRequests, n, func(_, i int) error { return do(i) })
}

// targetOf returns where a seek for key is to go, given the bounds. If that is an open end,
// it needs no search.
func (c *stackCursor) targetOf(key []byte) (to target, search bool) {
	pastTo := c.To != nil && bytes.Compare(key, c.To) >= 0
	atHighEnd := key == nil || pastTo
	atLowEnd := bytes.Compare(key, c.From) <= 0
	switch {
	case c.Backward && atHighEnd:
		return target{key: c.To, excluded: true}, c.To != nil
	case !c.Backward && atLowEnd:
		return target{key: c.From}, len(c.From) > 0
	}
	c.sought = append(c.sought[:0], key...) // key may be the cursor's own, which moving overwrites
	return target{key: c.sought}, true
}

// seek moves to the first record from key on. It returns the cursor of the run that has that
// record, or nil if there is none or after an error.
func (c *stackCursor) seek(key []byte) (*runCursor, error) {
	if !c.listed {
		c.listMembers()
	}
	to, search := c.targetOf(key)
	for _, cursor := range c.queue.order {
		if cursor.run.knownOutside(to.key) { // or seeks in a level would leave buffers in every run
			cursor.close()
		}
	}
	c.queue.reset()
	c.waiting = c.members
	if search {
		if err := c.seekInRuns(to); err != nil {
			return nil, err
		}
	}
	if err := c.openReached(); err != nil {
		return nil, err
	}
	if c.queue.len() == 0 {
		return nil, c.runs.stillOpen()
	}
	return c.queue.first(), nil
}

// seekInRuns queues the runs that have keys on both sides of the target, and leaves those
// that lie wholly after it waiting.
func (c *stackCursor) seekInRuns(to target) error {
	reached := sort.Search(len(c.members), func(k int) bool { return c.compare(c.nearKey(c.members[k]), to.key) > 0 })
	c.waiting = c.members[reached:]
	c.seeking = c.seeking[:0]
	for _, m := range c.members[:reached] {
		if c.compare(c.farKey(m), to.key) >= 0 {
			c.seeking = append(c.seeking, c.open(m))
		}
	}
	if err := c.moveAll(c.seeking, to); err != nil {
		return err
	}
	for _, cursor := range c.seeking {
		if err := c.queue.add(cursor); err != nil {
			return err
		}
	}
	return nil
}

// moveAll moves cursors to a target, so that they wait for memory or for requests together.
func (c *stackCursor) moveAll(cursors []*runCursor, to target) error {
	if c.remote {
		return inParallel(len(cursors), func(i int) error {
			if err := cursors[i].beginSeek(to); err != nil {
				return err
			}
			return cursors[i].finishSeek(to)
		})
	}
	for _, cursor := range cursors {
		if err := cursor.beginSeek(to); err != nil {
			return err
		}
	}
	for _, cursor := range cursors {
		if err := cursor.finishSeek(to); err != nil {
			return err
		}
	}
	return nil
}

// open returns the open cursor of a member.
func (c *stackCursor) open(m member) *runCursor {
	cursor := c.cursors[m.age]
	if cursor == nil {
		cursor = new(runCursor)
		c.cursors[m.age] = cursor
	}
	if cursor.ended() {
		cursor.open(c.runs[m.age], m.age, &c.traversal)
	}
	return cursor
}

// next moves to the next key, and returns what seek does.
func (c *stackCursor) next() (*runCursor, error) {
	if err := c.queue.advance(); err != nil {
		return nil, err
	}
	if len(c.waiting) > 0 { // saves a call for each record
		if err := c.openReached(); err != nil {
			return nil, err
		}
	}
	return c.queue.first(), nil
}

// firstIsAlone reports whether no other run has a key within the batch of the first cursor.
func (c *stackCursor) firstIsAlone() bool {
	return c.queue.len() == 1 && c.noneWaitsBefore(c.queue.first().farKey())
}

// noneWaitsBefore reports whether the keys up to and including key are in no waiting run.
func (c *stackCursor) noneWaitsBefore(key []byte) bool {
	return len(c.waiting) == 0 || c.compare(key, c.nearKey(c.waiting[0])) < 0
}

// openReached queues the waiting runs that start no later than the first key in the queue.
func (c *stackCursor) openReached() error {
	for len(c.waiting) > 0 {
		if first := c.queue.first(); first != nil && c.noneWaitsBefore(first.key) {
			break
		}
		m := c.waiting[0]
		c.waiting = c.waiting[1:]
		cursor := c.open(m)
		if err := cursor.seekStart(); err != nil {
			return err
		}
		if err := c.queue.add(cursor); err != nil {
			return err
		}
	}
	return nil
}
