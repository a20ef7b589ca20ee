package run

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A model is what a run should hold. A nil value is a tombstone.
type model map[string][]byte

func (m model) keys() []string { return slices.Sorted(maps.Keys(m)) }

// overlay returns the newest record of each key, as a merge does.
func overlay(models ...model) model {
	all := model{}
	for _, m := range models {
		maps.Copy(all, m)
	}
	return all
}

func (m model) withoutTombstones() model {
	live := maps.Clone(m)
	maps.DeleteFunc(live, func(_ string, value []byte) bool { return value == nil })
	return live
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var quick = Options{NoIdentity: true}

func (m model) add(w *Writer) {
	for _, key := range m.keys() {
		if value := m[key]; value == nil {
			_ = w.AddTombstone([]byte(key)) // Seal repeats the error
		} else {
			_ = w.Add([]byte(key), value)
		}
	}
}

func (m model) write(t testing.TB, w *Writer) {
	t.Helper()
	m.add(w)
	_, err := w.Seal()
	check(t, err)
}

func (m model) bytes(t testing.TB, opts Options) []byte {
	t.Helper()
	w := NewWriter(nil, opts)
	m.write(t, w)
	return w.Bytes()
}

func (m model) run(t testing.TB, opts Options) *Run { return must(FromBytes(m.bytes(t, opts))) }

// file writes m to a file, and opens that until the test ends.
func (m model) file(t testing.TB, opts Options) (path string, r *Run) {
	path = filepath.Join(t.TempDir(), "run")
	check(t, os.WriteFile(path, m.bytes(t, opts), 0o666))
	r = must(Open(path))
	t.Cleanup(func() { _ = r.Close() })
	return path, r
}

// yields checks that records are those of the given keys.
func (m model) yields(t testing.TB, records iter.Seq2[Record, error], keys []string) {
	t.Helper()
	var got []RecordKey // kept, as a caller may
	for record, err := range records {
		check(t, err)
		got = append(got, record.Key)
		if !m.holds(record) {
			t.Fatalf("record %d is %.40q, %.40q, tombstone %v", len(got)-1, []byte(record.Key), record.Value, record.Tombstone)
		}
	}
	if !slices.EqualFunc(got, keys, func(a RecordKey, b string) bool { return string(a) == b }) {
		t.Fatalf("got %d keys that are not the %d wanted", len(got), len(keys))
	}
}

func (m model) holds(r Record) bool {
	value, ok := m[string(r.Key)]
	return ok && bytes.Equal(value, r.Value) && r.Tombstone == (value == nil)
}

var noise = func() []byte {
	p := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p)
	return p
}()

func scramble(id int) uint64 { return rand.NewPCG(uint64(id), 1).Uint64() }

func hashed(width int) func(int) string {
	return func(id int) string {
		key := binary.BigEndian.AppendUint64(nil, scramble(id))
		return string(append(key, noise[id%4096:][:width]...)[:width])
	}
}

// A keyKind gives the key for an id. Two ids may share one.
type keyKind struct {
	name string
	key  func(id int) string
}

var keyKinds = []keyKind{
	{"hash16", hashed(16)},
	{"hash2", hashed(2)},
	{"hash20", hashed(20)},
	{"hash40", hashed(40)},
	{"integer", func(id int) string { return string(binary.BigEndian.AppendUint64(nil, uint64(id))) }},
	{"structured", func(id int) string {
		return string([]byte{0: 0xf0, 3: byte(id >> 12), 7: byte(id >> 8 & 15), 11: byte(id >> 4 & 15), 15: byte(id & 15)})
	}},
	{"late", func(id int) string { return hashed(7)(id/200) + hashed(7)(id/20) + hashed(2)(id) }}, // ties for two rounds
	{"paths", func(id int) string {
		return fmt.Sprintf("/warehouse/%s/table_%d/date=2024-%d/part-%d.parquet", strings.Repeat("db", id/900%3), id/300, id/30%10, id%30)
	}},
	{"tenants", func(id int) string { return fmt.Sprintf("tenant/%d/user/%d", id%7, id) }},
	{"zeros", func(id int) string { return strings.Repeat("\x00", id%40) + strings.Repeat("\xff", id/40%40) }}, // prefixes of each other
	{"staircase", func(id int) string { return strings.Repeat("abcdefgh", id%50) + hashed(8)(id/50%12) }},      // a round gains little
	{"long", func(id int) string { return strings.Repeat("x", 126+id%5) + hashed(id%90)(id) }},                 // around the length of an index entry
	{"middles", func(id int) string { return hashed(8)(id/6) + strings.Repeat("x", 60) + hashed(3)(id) }},      // few keys tie, for long
	{"huge", func(id int) string {
		if id%400 == 0 {
			return hashed(MaxKey)(id)
		}
		return hashed(1 + id%9)(id)
	}},
}

// valueKinds give the length of a value for a random number.
var valueKinds = []func(n int) int{
	func(int) int { return 0 },
	func(int) int { return 16 },
	func(int) int { return 23 },
	func(int) int { return 40 },
	func(int) int { return 130 },
	func(n int) int { return n % 7 },
	func(n int) int { return n % 90 },
	func(n int) int { return n % 400 },
	func(n int) int { return max(n%3000-2998, 0) * 300_000 }, // a few huge among empty ones
}

// randomModel has up to count records with ids from a random range below ids.
func randomModel(rng *rand.Rand, kind keyKind, length func(int) int, count, ids int) model {
	m := model{}
	percentDeleted := []int{0, 0, 0, 10, 10, 100}[rng.IntN(6)]
	from := 0
	if rng.IntN(3) == 0 {
		from = rng.IntN(ids)
		ids = from + 1 + rng.IntN(ids-from)
	}
	for range count {
		var value []byte
		if rng.IntN(100) >= percentDeleted {
			value = noise[rng.IntN(4096):][:length(rng.IntN(1<<20))]
		}
		m[kind.key(from+rng.IntN(ids-from))] = value
	}
	return m
}

// randomStack returns the models of some runs, of about that many records in all.
func randomStack(rng *rand.Rand, kind keyKind, runs, records int) []model {
	models, length := make([]model, runs), valueKinds[rng.IntN(len(valueKinds))]
	for j := range models {
		count := []int{0, 1, records / 10, records, records, records, 2 * records}[rng.IntN(7)] / runs
		if rng.IntN(5*runs) == 0 {
			kind, length = keyKinds[rng.IntN(len(keyKinds))], valueKinds[rng.IntN(len(valueKinds))]
		}
		models[j] = randomModel(rng, kind, length, count+rng.IntN(2), records+1)
	}
	return models
}

// series has the records of count ids from first on, in steps of step, with integer keys.
func series(first, step, count int, length func(int) int) model {
	m := model{}
	for id := first; id < first+count*step; id += step {
		m[string(integer(id))] = noise[(id*31+step)%4096:][:length(id*107)]
	}
	return m
}

func integer(id int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(id)) }

func widthOf(n int) func(int) int { return func(int) int { return n } }
func upTo(most int) func(int) int { return func(n int) int { return n % (most + 1) } }

func stackOf(t testing.TB, opts Options, models ...model) (s Stack) {
	for _, m := range models {
		s = append(s, m.run(t, opts))
	}
	return s
}

// scale returns full, or in a short test, short.
func scale(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}
