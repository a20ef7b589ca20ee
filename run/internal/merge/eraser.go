package merge

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/index"
)

// Eraser returns an input that takes the given keys out of all older ones. They may come
// in any order, and repeat. Those of over longest bytes are in no input, and are ignored.
func Eraser(keys [][]byte, longest int) Input {
	order, size := make([]uint64, 0, len(keys)), 0
	for k, key := range keys {
		if len(key) <= longest {
			order, size = append(order, uint64(k)), size+len(key)
		}
	}
	mask := uint64(1)<<bits.Len(uint(len(keys))) - 1
	sortByKey(order, keys, mask, -1)

	sorted := column.Batch{Data: make([]byte, 0, size)}
	for _, word := range order {
		if key := keys[word&mask]; sorted.Len == 0 || !bytes.Equal(key, sorted.Item(sorted.Len-1)) {
			sorted.Append(key)
		}
	}
	section := func(p []byte) column.Section { return column.Section{Reader: bytes.NewReader(p), Size: int64(len(p))} }
	count := int64(sorted.Len)
	in := Input{Index: index.New(count, nil), Erases: true}
	// Neither call can fail, as the sizes are right.
	in.Keys, _ = column.New(count, int64(longest), section(sorted.Data), section(sorted.Directory()))
	in.Values, _ = column.New(count, 0, column.Section{}, column.Section{})
	return in
}

// longestPrefix bounds how often sortByKey goes over a key, as each time may gain one byte.
const longestPrefix = 128

// sortByKey sorts words, whose bits under mask number the keys. It puts in the other bits
// the bytes that follow the keys' common prefix, and sorts again those that then tie, for
// as long as that prefix is longer than the last.
func sortByKey(words []uint64, keys [][]byte, mask uint64, lastPrefix int) {
	if len(words) < 2 {
		return
	}
	prefix := keys[words[0]&mask]
	for _, word := range words {
		prefix = prefix[:column.CommonPrefix(prefix, keys[word&mask])]
	}
	if len(prefix) <= lastPrefix || len(prefix) > longestPrefix {
		slices.SortFunc(words, func(a, b uint64) int { return bytes.Compare(keys[a&mask], keys[b&mask]) })
		return
	}
	for k, word := range words {
		words[k] = column.Prefix64(keys[word&mask][len(prefix):])&^mask | word&mask
	}
	sortWords(words)
	for n := 0; len(words) > 0; words = words[n:] {
		for n = 1; n < len(words) && words[n]^words[0] <= mask; {
			n++
		}
		sortByKey(words[:n], keys, mask, len(prefix))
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
