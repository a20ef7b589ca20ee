package run

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crc32c/crc32c/envelope"
)

// A model is what a run should hold.
type model map[Key][]byte

func (m model) keys() []Key {
	return slices.SortedFunc(maps.Keys(m), func(a, b Key) int { return bytes.Compare(a[:], b[:]) })
}

// keyOf keeps the order of ids, and spreads them over both halves of the key.
func keyOf(id int) (k Key) {
	binary.BigEndian.PutUint64(k[:], uint64(id/4)<<40)
	binary.BigEndian.PutUint64(k[8:], uint64(id%4)<<62)
	return k
}

var noise = func() []byte {
	p := make([]byte, 1<<19)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p)
	return p
}()

// A shape gives the length of the value for an id.
type shape func(id int) int

func widthOf(n int) shape { return func(int) int { return n } }
func upTo(n int) shape    { return func(id int) int { return id * 107 % (n + 1) } }

// spike is one huge value among empty ones.
func spike(at int) shape {
	return func(id int) int {
		if id == at {
			return 300_000
		}
		return 0
	}
}

func (m model) add(id, salt int, length shape) {
	m[keyOf(id)] = noise[(id*31+salt)%4096:][:length(id)]
}

// series has count records, with ids from first on in steps of step.
func series(first, step, count int, length shape) model {
	m := model{}
	for i := range count {
		m.add(first+i*step, step, length)
	}
	return m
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

func (m model) write(t testing.TB, w *Writer) {
	t.Helper()
	for _, key := range m.keys() {
		check(t, w.Add(key, m[key]))
	}
	must(w.Seal())
}

var quick = Options{NoIdentity: true}

func (m model) bytes(t testing.TB, opts Options) []byte {
	w := NewWriter(nil, opts)
	m.write(t, w)
	return w.Bytes()
}

func (m model) run(t testing.TB) *Run { return must(FromBytes(m.bytes(t, quick))) }

// matches fails the test unless r holds exactly the records of m.
func (m model) matches(t testing.TB, r *Run) {
	t.Helper()
	keys := m.keys()
	if r.Len() != int64(len(keys)) {
		t.Fatalf("%d records, want %d", r.Len(), len(keys))
	}
	for record, err := range r.All() {
		check(t, err)
		if record.Key != keys[0] || !bytes.Equal(record.Value, m[keys[0]]) {
			t.Fatalf("got %v %.20x, want %v %.20x", record.Key, record.Value, keys[0], m[keys[0]])
		}
		keys = keys[1:]
	}
	if len(keys) > 0 {
		t.Fatalf("All left out %d records", len(keys))
	}
}

// A forgery is the parts of a run, to be changed and sealed under valid checksums.
type forgery struct {
	metadata []byte
	sections [][]byte
}

func forge(r *Run) forgery {
	f := forgery{metadata: r.envelope.Metadata()}
	for _, s := range []section{r.values, r.keys, r.directory}[:r.envelope.NumSections()] {
		f.sections = append(f.sections, bytes.Clone(s.data))
	}
	return f
}

func (f forgery) open() (*Run, error) {
	w := envelope.NewWriter(nil, Options{Kind: Kind, NoIdentity: true})
	w.SetMetadata(f.metadata)
	for _, s := range f.sections {
		w.BeginSection()
		must(w.Write(s))
	}
	must(w.Seal())
	return FromBytes(w.Bytes())
}
