package index

import (
	"bytes"
	"math/bits"

	"github.com/crc32c/crc32c/internal/prefetch"
	"github.com/crc32c/crc32c/run/internal/column"
)

// A node is entries in a form that a search gets through in few cache misses. It tells
// them apart by one lead each: the eight bytes that follow their common prefix. Where many
// have the same lead, as paths do, those form a node of their own.
type node struct {
	entries  *column.Batch
	from, to int // which of those are the node's

	prefix []byte
	leads  []uint64 // each only once
	coarse []uint64 // the last of each coarseStep leads
	starts []uint16 // the first entry with each lead, and then to; nil if no lead is shared
	inner  []*node  // for each lead, the node of its entries if they have one; may be nil
}

const (
	coarseStep = 32

	// Fewer entries with one lead are compared whole.
	leastInner = 4
)

// newNode returns the node of some entries. They are in order unless the run is malformed,
// in which case a search still gives some rank from from to to.
func newNode(e *column.Batch, from, to, outerPrefix int) node {
	first := e.Item(from)
	n := node{entries: e, from: from, to: to, prefix: bytes.Clone(first[:column.CommonPrefix(first, e.Item(to-1))])}
	for k := from; k < to; k++ {
		entry := e.Item(k)
		if lead := column.Prefix64(entry[min(len(n.prefix), len(entry)):]); k == from || lead != n.leads[len(n.leads)-1] {
			n.leads, n.starts = append(n.leads, lead), append(n.starts, uint16(k))
		}
	}
	n.starts = append(n.starts, uint16(to))
	for k, lead := range n.leads {
		if k%coarseStep == coarseStep-1 {
			n.coarse = append(n.coarse, lead)
		}
		if from, to := int(n.starts[k]), int(n.starts[k+1]); to-from >= leastInner && len(n.prefix) > outerPrefix {
			if n.inner == nil {
				n.inner = make([]*node, len(n.leads))
			}
			inner := newNode(e, from, to, len(n.prefix))
			n.inner[k] = &inner
		}
	}
	if len(n.leads) == to-from {
		n.starts = nil
	}
	return n
}

// rank is [column.Batch.Rank], for a key that is known to rank among the node's entries.
func (n *node) rank(key []byte, inclusive bool) int {
	if !bytes.HasPrefix(key, n.prefix) {
		if bytes.Compare(key, n.prefix) < 0 {
			return n.from
		}
		return n.to
	}
	lead := column.Prefix64(key[len(n.prefix):])
	k := countBelow(n.coarse, lead) * coarseStep
	if n.starts != nil {
		prefetch.Slice(n.starts[k:min(k+coarseStep+1, len(n.starts))])
	}
	k += countBelow(n.leads[k:min(k+coarseStep, len(n.leads))], lead)
	switch {
	case k == len(n.leads) || n.leads[k] != lead:
		return n.start(k)
	case n.inner != nil && n.inner[k] != nil:
		return n.inner[k].rank(key, inclusive)
	}
	return n.entries.RankWithin(n.start(k), n.start(k+1), key, inclusive)
}

// start returns the first entry with lead k.
func (n *node) start(k int) int {
	if n.starts == nil {
		return n.from + k
	}
	return int(n.starts[k])
}

// countBelow looks at every lead: unlike the steps of a bisection, these loads do not
// wait for each other.
func countBelow(leads []uint64, lead uint64) int {
	var count uint64
	for _, w := range leads {
		_, less := bits.Sub64(w, lead, 0)
		count += less
	}
	return int(count)
}
