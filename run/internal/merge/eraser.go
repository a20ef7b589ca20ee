package merge

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/index"
)

// An Eraser is keys to take out of the output, from whichever input has them.
type Eraser struct {
	keys    column.Batch // in order, each once
	matched []bool       // for each key, whether an input has it. It is nil unless asked for
}

// NewEraser takes keys in any order, which may repeat.
func NewEraser(keys [][]byte) *Eraser {
	words := make([]uint64, len(keys))
	size := 0
	for k, key := range keys {
		words[k] = uint64(k)
		size += len(key)
	}
	mask := lowBits(bits.Len(uint(len(keys))))
	sortByKey(words, keys, mask, 0)

	sorted := column.Batch{Data: make([]byte, 0, size)}
	for _, word := range words {
		key := keys[word&mask]
		if sorted.Len == 0 || !bytes.Equal(key, sorted.Item(sorted.Len-1)) {
			sorted.Append(key)
		}
	}
	return &Eraser{keys: sorted}
}

// Input returns the keys as an input, which must be the newest.
func (e *Eraser) Input() Input {
	section := func(p []byte) column.Section {
		return column.Section{Reader: bytes.NewReader(p), Size: int64(len(p))}
	}
	count := int64(e.keys.Len)
	in := Input{Index: index.New(count, nil), eraser: e}
	// Neither call can fail, as the sizes are right.
	in.Keys, _ = column.New(count, math.MaxInt64, section(e.keys.Data), section(e.keys.Directory()))
	in.Values, _ = column.New(count, 0, column.Section{}, column.Section{})
	return in
}

// TrackMatches has the merge note which keys it finds, for [Eraser.Unmatched].
func (e *Eraser) TrackMatches() { e.matched = make([]bool, e.keys.Len) }

// Unmatched yields, in order, the keys for which the merge has found no record.
func (e *Eraser) Unmatched(yield func(key []byte) bool) {
	for k, matched := range e.matched {
		if !matched && !yield(e.keys.Item(k)) {
			return
		}
	}
}

// markErased notes which keys of an eraser have hidden a record of the tile, if it tracks
// that. The tile's keys are loaded, and order has the slots that nothing hides.
func (t *tile) markErased(order []uint16) {
	newest := &t.portions[0]
	e := t.readers[newest.input].eraser
	if e == nil || e.matched == nil {
		return
	}
	t.won = resize(t.won, t.slots)
	clear(t.won)
	for _, slot := range order {
		t.won[slot] = true
	}
	for slot := newest.end(); slot < t.slots; slot++ {
		if t.won[slot] {
			continue
		}
		hidden := t.items.Item(slot)
		k := t.items.RankWithin(0, newest.end(), hidden, false)
		if k < newest.end() && bytes.Equal(t.items.Item(k), hidden) {
			e.matched[newest.first+int64(k)] = true
		}
	}
}

// longestPrefix bounds how often sortByKey goes over a key, as each time may gain one byte.
const longestPrefix = 128

// sortByKey sorts words, whose bits under mask number the keys. It puts in the other bits
// the bytes that follow the keys' common prefix, and sorts again those that then tie. A
// prefix under shortest bytes shows that the last time gained nothing.
func sortByKey(words []uint64, keys [][]byte, mask uint64, shortest int) {
	if len(words) < 2 {
		return
	}
	prefix := keys[words[0]&mask]
	for _, word := range words {
		prefix = prefix[:column.CommonPrefix(prefix, keys[word&mask])]
	}
	if len(prefix) < shortest || len(prefix) > longestPrefix {
		slices.SortFunc(words, func(a, b uint64) int { return bytes.Compare(keys[a&mask], keys[b&mask]) })
		return
	}
	for k, word := range words {
		words[k] = column.Prefix64(keys[word&mask][len(prefix):])&^mask | word&mask
	}
	sortWords(words)
	for len(words) > 0 {
		n := 1
		for n < len(words) && words[n]&^mask == words[0]&^mask {
			n++
		}
		sortByKey(words[:n], keys, mask, len(prefix)+1)
		words = words[n:]
	}
}

// sortWords deals words into buckets by their top bits, which leaves little to sort if
// those are random.
func sortWords(words []uint64) {
	if len(words) < 256 {
		slices.Sort(words)
		return
	}
	shift := 64 - min(bits.Len(uint(len(words)))-2, 16)
	ends := make([]int, 1<<(64-shift)+1) // where each bucket starts, and once it is filled, where it ends
	for _, word := range words {
		ends[word>>shift+1]++
	}
	for k := range ends[1:] {
		ends[k+1] += ends[k]
	}
	for _, word := range slices.Clone(words) {
		words[ends[word>>shift]] = word
		ends[word>>shift]++
	}
	start := 0
	for _, end := range ends {
		slices.Sort(words[start:end])
		start = end
	}
}
