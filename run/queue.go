package run

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/crc32c/crc32c/run/internal/column"
)

// A queue orders the cursors of a stack's runs by the keys that they are on.
//
// Those keys lie close together, and so often share a long prefix. The queue compares their
// infixes, the 32 bytes that follow it, and whole keys only if those are equal. Comparing only
// whole keys made scans of 8 to 32 runs of paths 22% to 32% slower.
type queue struct {
	order  []*runCursor // the one to be visited first is last. No two are on one key
	prefix []byte       // that all of their keys have
	stale  bool         // whether a cursor has moved while it was alone, so that its infix is old
}

func (q *queue) reset() { q.order = q.order[:0] }

func (q *queue) len() int { return len(q.order) }

// first returns the cursor to be visited first, or nil if the queue is empty.
func (q *queue) first() *runCursor {
	if len(q.order) == 0 {
		return nil
	}
	return q.order[len(q.order)-1]
}

// advance moves the first cursor to its next record.
func (q *queue) advance() error {
	c := q.order[len(q.order)-1]
	if err := c.advance(); err != nil {
		return err
	}
	if len(q.order) == 1 && !c.ended() {
		q.stale = true
		return nil
	}
	q.order = q.order[:len(q.order)-1]
	return q.add(c)
}

// add puts a cursor in the order, unless it has ended. If another is on the same key, the
// older of the two moves on instead.
func (q *queue) add(c *runCursor) error {
	for !c.ended() {
		at, equal := q.find(c)
		if !equal {
			q.insert(at, c)
			break
		}
		if other := q.order[at]; other.age < c.age {
			q.order[at], c = c, other
		}
		if err := c.advance(); err != nil {
			return err
		}
	}
	return nil
}

// Up to shortOrder cursors are gone through one by one, with no branch to mispredict.
const shortOrder = 16

// insert puts c at a position in the order.
func (q *queue) insert(at int, c *runCursor) {
	if len(q.order) > shortOrder {
		q.order = slices.Insert(q.order, at, c)
		return
	}
	// The same in arithmetic, without which a scan of 8 runs is a fifth slower:
	//	if k > at { q.order[k] = q.order[k-1] }
	q.order = append(q.order, c)
	for k := len(q.order) - 1; k > 0; k-- {
		minusOneIfAbove := (at - k) >> (bits.UintSize - 1)
		q.order[k] = q.order[k+minusOneIfAbove]
	}
	q.order[at] = c
}

// find returns where in the order c belongs, and whether the cursor there is on its key.
func (q *queue) find(c *runCursor) (at int, equal bool) {
	if q.stale {
		q.stale = false
		q.setPrefix(nil)
	}
	if len(q.prefix) > 0 && !bytes.HasPrefix(c.key, q.prefix) {
		q.setPrefix(q.prefix[:column.CommonPrefix(q.prefix, c.key)])
	}
	c.loadInfix(len(q.prefix))

	// Count the cursors whose infixes come later.
	end := len(q.order)
	for end-at > shortOrder {
		middle := (at + end) / 2
		if c.infix.Below(&q.order[middle].infix) != 0 {
			at = middle + 1
		} else {
			end = middle
		}
	}
	for _, other := range q.order[at:end] {
		at += c.infix.Below(&other.infix)
	}

	switch {
	case at == len(q.order) || !c.infix.Equal(&q.order[at].infix):
		return at, false
	case bytes.Equal(c.key, q.order[at].key):
		return at, true
	}
	return q.findByKey(c, at)
}

// findByKey is find by whole keys, among the cursors from position from on.
func (q *queue) findByKey(c *runCursor, from int) (at int, equal bool) {
	at, equal = slices.BinarySearchFunc(q.order[from:], c.key, func(other *runCursor, key []byte) int {
		return c.compare(key, other.key)
	})
	if !equal { // two keys had equal infixes. If all now share a longer prefix, take infixes after that
		shared := min(column.CommonPrefix(c.key, q.first().key), column.CommonPrefix(c.key, q.order[0].key))
		if shared > len(q.prefix) {
			q.setPrefix(c.key[:shared])
			c.loadInfix(shared)
		}
	}
	return from + at, equal
}

func (q *queue) setPrefix(prefix []byte) {
	q.prefix = append(q.prefix[:0], prefix...)
	for _, c := range q.order {
		c.loadInfix(len(prefix))
	}
}
