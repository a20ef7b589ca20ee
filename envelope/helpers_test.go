package envelope

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/crc32c/crc32c/internal/parallel"
)

func random(seed byte, n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(p)
	return p
}

// A content is all that decides the bytes of an envelope.
type content struct {
	kind       string
	metadata   []byte
	sections   [][]byte
	noIdentity bool
}

func (c content) options() Options { return Options{Kind: c.kind, NoIdentity: c.noIdentity} }

// seal returns the envelope of c, written in the simplest way.
func (c content) seal(t testing.TB) []byte {
	t.Helper()
	w := NewWriter(nil, c.options())
	w.SetMetadata(c.metadata)
	for _, p := range c.sections {
		w.BeginSection()
		_, _ = w.Write(p)
	}
	_, err := w.Seal()
	must(t, err)
	return w.Bytes()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func isOneOf(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

func mustOpen(t testing.TB, p []byte) *Reader {
	t.Helper()
	r, err := FromBytes(p)
	must(t, err)
	return r
}

// openAndVerify returns the first error of a full check of p.
func openAndVerify(t testing.TB, p []byte) error {
	r, err := FromBytes(p)
	if err != nil {
		return err
	}
	return r.Verify(t.Context())
}

func tempName(t testing.TB) string { return filepath.Join(t.TempDir(), "test.env") }

func mustOpenFile(t testing.TB, p []byte) *Reader {
	t.Helper()
	name := tempName(t)
	must(t, os.WriteFile(name, p, 0o600))
	r, err := Open(name)
	must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func forEachSource(t *testing.T, p []byte, test func(*testing.T, *Reader)) {
	forEachVictim(t, p, func(t *testing.T, v victim) { test(t, v.Reader) })
}

// scaled returns short with -short, and otherwise full.
func scaled(short, full int) int {
	if testing.Short() {
		return short
	}
	return full
}

// selfChecking returns a page that ends in its own CRC. All of one size have the same CRC.
func selfChecking(seed byte, size int) []byte {
	p := random(seed, size-4)
	return le.AppendUint32(p, plainCRC(p))
}

// A store is an io.ReaderAt whose bytes can change while it is read. It counts requests.
type store struct {
	mu                     sync.Mutex
	data                   []byte
	requests, active, most int                             // most is the peak of active
	respond                func(p []byte, off int64) error // if set, may alter or delay each response
}

func (s *store) ReadAt(p []byte, off int64) (int, error) {
	s.mu.Lock()
	s.requests++
	s.active++
	s.most = max(s.most, s.active)
	n, err := bytes.NewReader(s.data).ReadAt(p, off)
	s.mu.Unlock()
	if s.respond != nil && err == nil {
		if err = s.respond(p, off); err != nil {
			n = 0
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active--
	return n, err
}

func (s *store) open(t testing.TB) *Reader {
	t.Helper()
	r, err := NewReader(s, int64(len(s.data)))
	must(t, err)
	return r
}

// A victim is an open envelope whose source a test changes.
type victim struct {
	*Reader
	write func(p []byte, off int64)
	cut   func(size int64) // nil for memory
}

func (v victim) flip(file []byte, off int64) { v.write([]byte{file[off] ^ 1}, off) }

var victims = map[string]func(*testing.T, []byte) victim{
	"file": func(t *testing.T, p []byte) victim {
		r := mustOpenFile(t, p)
		f, err := os.OpenFile(r.Name(), os.O_WRONLY, 0)
		must(t, err)
		t.Cleanup(func() { _ = f.Close() })
		v := victim{r, func(p []byte, off int64) { _, _ = f.WriteAt(p, off) }, func(size int64) { _ = f.Truncate(size) }}
		if runtime.GOOS == "windows" { // which protects a mapped file
			v.cut = nil
		}
		return v
	},
	"memory": func(t *testing.T, p []byte) victim {
		p = bytes.Clone(p)
		return victim{mustOpen(t, p), func(change []byte, off int64) { copy(p[off:], change) }, nil}
	},
	"ReaderAt": func(t *testing.T, p []byte) victim {
		s := &store{data: bytes.Clone(p)}
		return victim{s.open(t), func(change []byte, off int64) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.data = s.data[:max(len(s.data), int(off)+len(change))]
			copy(s.data[off:], change)
		}, func(size int64) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.data = s.data[:size]
		}}
	},
}

// forEachVictim runs test on p as a file, in memory, and behind an io.ReaderAt.
func forEachVictim(t *testing.T, p []byte, test func(*testing.T, victim)) {
	for name, open := range victims {
		t.Run(name, func(t *testing.T) { test(t, open(t, p)) })
	}
}

// inParallel runs n copies of work, and waits for them.
func inParallel(n int, work func(i int)) {
	_ = parallel.For(context.Background(), n, n, func(_, i int) error { work(i); return nil })
}
