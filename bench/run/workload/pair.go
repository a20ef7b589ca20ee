package workload

import (
	"fmt"
	"math/rand/v2"

	"github.com/crc32c/crc32c/bench/run/baseline"
)

// A Pair is two inputs with random 16-byte keys. Half of the older records are cancelled,
// at random, and half of those are replaced by a newer one.
type Pair struct {
	Values  Values
	Records int // in each input
}

// String describes the pair in plain words.
func (w Pair) String() string {
	return fmt.Sprintf("Values of %s, random keys, half of the older cancelled", w.Values.Lengths)
}

// Generate returns the inputs, and the ordinals of the older records to cancel.
func (w Pair) Generate() (older, newer *baseline.Table, cancelled []int64) {
	older, newer = w.Values.table(w.Records), w.Values.table(w.Records)
	rng := rand.New(rand.NewPCG(1, 2))
	for key := range Random16.Ascending(2 * w.Records) {
		// Four keys in seven go to the older input. One of the four goes to the newer too.
		toOlder := older.Len() < w.Records && rng.IntN(w.Records*7/4) < w.Records
		cancel := toOlder && rng.IntN(100) < 50
		replace := cancel && rng.IntN(2) == 0
		toNewer := !toOlder || replace
		if cancel {
			cancelled = append(cancelled, int64(older.Len()))
		}
		if toOlder {
			older.Append(key, w.Values.value(int(key[15]), rng.IntN(1<<20), 1))
		}
		if toNewer && newer.Len() < w.Records {
			newer.Append(key, w.Values.value(int(key[15]), rng.IntN(1<<20), 2))
		}
	}
	return older, newer, cancelled
}
