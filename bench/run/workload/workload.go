// Package workload makes the records that the rows for runs work on. They are the
// same every time.
package workload

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/crc32c/crc32c/bench/run/baseline"
)

// Usual is the number of records in all inputs of a merge, unless a row says otherwise.
const Usual = 524288

// Records calls add for each of some records in key order, until it fails.
type Records func(add func(key, value []byte) error) error

// Values is a range of lengths.
type Values struct {
	Name, Lengths string
	least, spread int
}

// The kinds of values.
var (
	Fixed   = Values{"16", "16 B", 16, 1}
	Fixed32 = Values{"32", "32 B", 32, 1}
	Tiny    = Values{"0-6", "0 to 6 B", 0, 7}
	Medium  = Values{"0-512", "0 to 512 B", 0, 513}
	Large   = Values{"2k-4k", "2 to 4 KiB", 2048, 2049}
)

// ramp has 31k mod 256 at k, so every value is a slice of it.
var ramp = func() (ramp [256 + 4096]byte) {
	for k := range ramp {
		ramp[k] = byte(31 * k)
	}
	return ramp
}()

// value returns the bytes 17·id + 31k + salt. The index picks their number.
func (v Values) value(id, index, salt int) []byte {
	const inverseOf31 = 223
	return ramp[(17*id+salt)%256*inverseOf31%256:][:v.least+(107*index+19*salt)%v.spread]
}

// table returns an empty table with room for about n values.
func (v Values) table(n int) *baseline.Table {
	var t baseline.Table
	t.Values.Bytes = make([]byte, 0, n*(v.least+v.spread/2)*21/20)
	return &t
}

// Keys is a kind of key.
type Keys struct {
	Name, Words string

	// Ascending yields n keys in order. Each is valid until the next.
	Ascending func(n int) iter.Seq[[]byte]
}

// The kinds of keys.
var (
	Random16   = Keys{"random16", "random 16-byte keys", randomKeys}
	Structured = Keys{"structured", "16-byte keys of four counters", structuredKeys}
	Paths      = Keys{"paths", "paths of about 65 bytes", paths}
)

// randomKeys have the gaps that uniform keys would have.
func randomKeys(n int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		rng := rand.New(rand.NewPCG(11, 12))
		key := make([]byte, 16)
		var first uint64
		for range n {
			first += 1 + uint64(rng.ExpFloat64()*0.9*(1<<64)/float64(n))
			binary.BigEndian.PutUint64(key, first)
			binary.BigEndian.PutUint64(key[8:], rng.Uint64())
			if !yield(key) {
				return
			}
		}
	}
}

// structured spreads the bits of id over four 32-bit fields.
func structured(id int) []byte {
	x := uint32(id)
	key := make([]byte, 16)
	for i, field := range [...]uint32{0xf0000000 + x>>18, x >> 12 & 63, 0x80000000 + x>>6&63, x & 63} {
		binary.BigEndian.PutUint32(key[4*i:], field)
	}
	return key
}

func structuredKeys(n int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for id := range n {
			if !yield(structured(id)) {
				return
			}
		}
	}
}

// paths name a few files in each of a few folders of many users.
func paths(n int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		rng := rand.New(rand.NewPCG(13, 14))
		var key []byte
		left := n
		for user := 0; ; user += 1 + rng.IntN(50) {
			for _, folder := range []string{"documents", "mail/archive", "mail/inbox", "photos"} {
				files := make([]string, rng.IntN(12))
				for i := range files {
					files[i] = fmt.Sprint(rng.IntN(10<<rng.IntN(20)), ".json")
				}
				slices.Sort(files)
				key = fmt.Appendf(key[:0], "/srv/storage/tenants/%05d/users/%08d/%s/", user/20000, user, folder)
				for _, file := range slices.Compact(files) {
					left--
					if left < 0 || !yield(append(key, file...)) {
						return
					}
				}
			}
		}
	}
}

// A Stack is inputs whose keys interleave at random. Of the records in all but the
// oldest, a fifth repeat an older key.
type Stack struct {
	Keys    Keys
	Values  Values
	Inputs  int
	Records int // in all inputs
}

// Deal hands each record to an input, until add fails. The oldest input is 0.
func (w Stack) Deal(add func(input int, key, value []byte) error) error {
	rng := rand.New(rand.NewPCG(15, 16))
	left := w.Records
	repeats := 0.2 * float64(w.Inputs-1) / float64(w.Inputs) // of all records
	for key := range w.Keys.Ascending(w.Records) {
		copies := 1
		input := rng.IntN(w.Inputs)
		if rng.Float64()*(1-repeats) < repeats {
			copies = 2
		}
		for range min(copies, left) {
			if err := add(input, key, w.Values.value(left, rng.IntN(1<<20), input)); err != nil {
				return err
			}
			input = (input + 1 + rng.IntN(max(w.Inputs-1, 1))) % w.Inputs
		}
		left -= copies
		if left <= 0 {
			break
		}
	}
	return nil
}

// Generate returns the inputs, oldest first.
func (w Stack) Generate() []*baseline.Table {
	tables := make([]*baseline.Table, w.Inputs)
	for i := range tables {
		tables[i] = w.Values.table(w.Records / w.Inputs)
	}
	_ = w.Deal(func(input int, key, value []byte) error { // never fails
		tables[input].Append(key, value)
		return nil
	})
	return tables
}

// String describes the stack in plain words.
func (w Stack) String() string {
	runs := "a run"
	if w.Inputs > 1 {
		runs = fmt.Sprint(w.Inputs, " runs")
	}
	return fmt.Sprintf("%s of %s and values of %s", runs, w.Keys.Words, w.Values.Lengths)
}

// Sample returns about n keys from all over the stack, in random order.
func (w Stack) Sample(n int) *baseline.Column {
	var sorted, shuffled baseline.Column
	rng := rand.New(rand.NewPCG(17, 18))
	_ = w.Deal(func(_ int, key, _ []byte) error { // never fails
		if rng.IntN(w.Records) < n {
			sorted.Add(key)
		}
		return nil
	})
	for _, i := range rng.Perm(len(sorted.Ends)) {
		shuffled.Add(sorted.At(i))
	}
	return &shuffled
}
