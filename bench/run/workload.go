package run

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/crc32c/crc32c/run"
)

// A shape gives the lengths of values: least + t mod spread.
type shape struct {
	name          string
	least, spread int
}

var (
	fixed  = shape{"ff", 16, 1}
	tiny   = shape{"0-6", 0, 7}
	medium = shape{"0-512", 0, 513}
	large  = shape{"2k-4k", 2048, 2049}
)

func (s shape) long() bool { return s.least+s.spread > 100 }

// A pattern says where the cancelled records are, and how the keys interleave.
type pattern string

const (
	prefix    pattern = ""           // the first records are cancelled
	scattered pattern = "/scattered" // they are evenly spaced
	random    pattern = "/random"    // keys, lengths and cancellations are random
)

// A workload is a pair of inputs. But for the random pattern, they are those of
// the fixed-key experiment in Edward Kmett's Everett.
type workload struct {
	shape
	older, newer int // records
	percent      int // of the older records that are cancelled
	pattern      pattern
}

func (w workload) String() string {
	name := fmt.Sprintf("%s/%d%%%s", w.name, w.percent, w.pattern)
	switch {
	case w.older == small && w.newer == small:
		return name + "/small"
	case w.older == small:
		return name + "/few-older"
	case w.newer == small:
		return name + "/few-newer"
	}
	return name
}

const (
	usual = 262144
	small = 4096
)

var workloads = []workload{
	{fixed, usual, usual, 0, prefix},
	{fixed, usual, usual, 50, prefix},
	{fixed, usual, usual, 90, prefix},
	{fixed, usual, small, 50, prefix},
	{fixed, small, usual, 50, prefix},
	{fixed, usual, usual, 50, scattered},
	{fixed, usual, usual, 50, random},
	{fixed, small, small, 0, prefix},
	{tiny, usual, usual, 0, prefix},
	{tiny, usual, usual, 50, prefix},
	{tiny, usual, usual, 90, prefix},
	{tiny, usual, usual, 50, random},
	{medium, usual, usual, 0, prefix},
	{medium, usual, usual, 50, prefix},
	{medium, usual, usual, 90, prefix},
	{medium, usual, small, 50, prefix},
	{medium, small, usual, 50, prefix},
	{medium, usual, usual, 50, scattered},
	{medium, usual, usual, 50, random},
	{medium, small, small, 0, prefix},
	{large, usual / 8, usual / 8, 0, prefix},
	{large, usual / 8, usual / 8, 50, prefix},
	{large, usual / 8, usual / 8, 50, random},
}

// A table is a run with no envelope: what the baseline reads and writes.
type table struct {
	keys   []run.Key
	values []byte
	ends   []int64 // of the values
}

func (t *table) add(key run.Key, value []byte) {
	t.keys, t.values = append(t.keys, key), append(t.values, value...)
	t.ends = append(t.ends, int64(len(t.values)))
}

// each calls do for each record, until it fails.
func (t *table) each(do func(run.Key, []byte) error) error {
	start := int64(0)
	for i, end := range t.ends {
		if err := do(t.keys[i], t.values[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// generate returns the inputs, and the ordinals of the older records to cancel.
func (w workload) generate() (older, newer *table, cancelled []int64) {
	older, newer = w.table(w.older), w.table(w.newer)
	if w.pattern == random {
		return older, newer, w.fillAtRandom(older, newer)
	}
	count := w.older * w.percent / 100
	for j := range count {
		if w.pattern == scattered {
			j = j * w.older / count
		}
		cancelled = append(cancelled, int64(j))
	}
	for i := range w.older {
		older.add(keyOf(2*i), w.value(2*i, i, 1))
	}
	// The newer records replace some of the cancelled, and the rest have odd ids.
	replacing := min(count, w.newer/2)
	for j, odd := 0, 0; j+odd < w.newer; {
		if j < replacing && (odd == w.newer-replacing || int(cancelled[j]) <= odd) {
			id := 2 * int(cancelled[j])
			newer.add(keyOf(id), w.value(id, j, 2))
			j++
		} else {
			newer.add(keyOf(2*odd+1), w.value(2*odd+1, replacing+odd, 2))
			odd++
		}
	}
	return older, newer, cancelled
}

// fillAtRandom gives each of a series of random keys to one input or the other.
// Half of the cancelled records are replaced by a newer one.
func (w workload) fillAtRandom(older, newer *table) (cancelled []int64) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, key := range randomKeys(rng, w.older+w.newer) {
		toOlder := len(older.keys) < w.older && rng.IntN(w.older+w.newer*(200-w.percent)/200) < w.older
		cancel := toOlder && rng.IntN(100) < w.percent
		if cancel {
			cancelled = append(cancelled, int64(len(older.keys)))
		}
		if toOlder {
			older.add(key, w.value(int(key[15]), rng.IntN(1<<20), 1))
		}
		if len(newer.keys) < w.newer && (!toOlder || cancel && rng.IntN(2) == 0) {
			newer.add(key, w.value(int(key[15]), rng.IntN(1<<20), 2))
		}
	}
	return cancelled
}

// randomKeys returns n keys in order, with the gaps that uniform keys would have.
func randomKeys(rng *rand.Rand, n int) []run.Key {
	keys, at := make([]run.Key, n), uint64(0)
	for i := range keys {
		at += 1 + uint64(rng.ExpFloat64()*0.9*(1<<64)/float64(n))
		binary.BigEndian.PutUint64(keys[i][:], at)
		binary.BigEndian.PutUint64(keys[i][8:], rng.Uint64())
	}
	return keys
}

func (s shape) table(n int) *table {
	return &table{make([]run.Key, 0, n), slices.Grow([]byte(nil), n*(s.least+s.spread/2)*101/100), make([]int64, 0, n)}
}

func keyOf(id int) (key run.Key) {
	x := uint32(id)
	for i, word := range [...]uint32{0xf0000000 + x>>18, x >> 12 & 63, 0x80000000 + x>>6&63, x & 63} {
		binary.BigEndian.PutUint32(key[4*i:], word)
	}
	return key
}

// ramp has 31k mod 256 at k, so every value is a slice of it.
var ramp = func() (ramp [256 + 4096]byte) {
	for k := range ramp {
		ramp[k] = byte(31 * k)
	}
	return ramp
}()

// value returns the bytes 17·id + 31k + salt, as many as the shape gives this index.
func (s shape) value(id, index, salt int) []byte {
	const inverseOf31 = 223
	return ramp[(17*id+salt)%256*inverseOf31%256:][:s.least+(107*index+19*salt)%s.spread]
}
