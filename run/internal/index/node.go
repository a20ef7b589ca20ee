package index

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/crc32c/crc32c/internal/prefetch"
	"github.com/crc32c/crc32c/run/internal/column"
)

// A node is entries in a form that a search gets through in few cache misses. It tells
// them apart by one word each: the eight bytes that follow their common prefix, as a number.
// Where many have the same word, as paths do, those form an inner node.
type node struct {
	entries  *column.Batch
	from, to int // which of those are the node's

	prefix []byte
	words  []uint64 // each only once
	coarse []uint64 // the last of each coarseStep words
	starts []uint16 // the first entry with each word, and then to; nil if no word is shared
	inner  []*node  // for each word, the node of its entries if they have one; may be nil
}

const (
	coarseStep = 32

	// Fewer entries with one word are compared whole.
	leastInner = 4
)

// newNode returns the node of some entries, without inner ones. They are in order unless the
// run is malformed, in which case a search still gives some rank from from to to.
func newNode(entries *column.Batch, from, to int) node {
	first, last := entries.Item(from), entries.Item(to-1)
	n := node{entries: entries, from: from, to: to}
	n.prefix = bytes.Clone(first[:column.CommonPrefix(first, last)])
	for k := from; k < to; k++ {
		entry := entries.Item(k)
		word := column.Prefix64(entry[min(len(n.prefix), len(entry)):])
		if k == from || word != n.words[len(n.words)-1] {
			n.words = append(n.words, word)
			n.starts = append(n.starts, uint16(k))
		}
	}
	n.starts = append(n.starts, uint16(to))
	if len(n.words) == to-from {
		n.starts = nil
	}
	for k := coarseStep - 1; k < len(n.words); k += coarseStep {
		n.coarse = append(n.coarse, n.words[k])
	}
	return n
}

// addInner gives the node its inner nodes.
func (n *node) addInner() {
	for k := range n.words {
		from, to := n.start(k), n.start(k+1)
		if to-from < leastInner {
			continue
		}
		inner := newNode(n.entries, from, to)
		if len(inner.prefix) > len(n.prefix) { // else it would go on for ever
			inner.addInner()
		}
		if n.inner == nil {
			n.inner = make([]*node, len(n.words))
		}
		n.inner[k] = &inner
	}
}

// rank is [column.Batch.Rank], for a key that is known to rank among the node's entries.
func (n *node) rank(key []byte, inclusive bool) int {
	if !bytes.HasPrefix(key, n.prefix) {
		if bytes.Compare(key, n.prefix) < 0 {
			return n.from
		}
		return n.to
	}
	word := column.Prefix64(key[len(n.prefix):])
	k := countBelow(n.coarse, word) * coarseStep
	n.prefetchForTie(k)
	k += countBelow(n.words[k:min(k+coarseStep, len(n.words))], word)
	switch {
	case k == len(n.words) || n.words[k] != word:
		return n.start(k)
	case n.inner != nil && n.inner[k] != nil:
		return n.inner[k].rank(key, inclusive)
	}
	return n.entries.RankWithin(n.start(k), n.start(k+1), key, inclusive)
}

// prefetchForTie starts loading what rank needs next, if the key's word is one of the
// coarseStep from word k on. The bounds save a Get among 10 million paths 3% of its time.
func (n *node) prefetchForTie(k int) {
	if n.starts != nil {
		prefetch.Slice(n.starts[k:min(k+coarseStep+1, len(n.starts))])
	}
	if bounds := n.entries.Bounds; bounds != nil && n.inner == nil {
		guess := n.from + k*(n.to-n.from)/len(n.words) // at n.start(k), which has yet to arrive
		near := bounds[guess:min(guess+coarseStep+1, len(bounds))]
		prefetch.Slice(unsafe.Slice((*byte)(unsafe.Pointer(&near[0])), 8*len(near)))
	}
}

// start returns the first entry with word k.
func (n *node) start(k int) int {
	if n.starts == nil {
		return n.from + k
	}
	return int(n.starts[k])
}

// countBelow looks at every word: unlike the steps of a bisection, these loads do not
// wait for each other.
func countBelow(words []uint64, limit uint64) int {
	var count uint64
	for _, word := range words {
		_, less := bits.Sub64(word, limit, 0) // 1 if word < limit, without a branch
		count += less
	}
	return int(count)
}
