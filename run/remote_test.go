package run

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
)

// An objectStore serves one file, and counts the requests.
type objectStore struct {
	file    []byte
	delay   time.Duration
	before  func() // if set, is called before each request is served
	failure error  // of every request, if set

	mu           sync.Mutex
	reads, bytes int
	offsets      []int64
}

func (s *objectStore) ReadAt(p []byte, off int64) (int, error) {
	time.Sleep(s.delay)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reads++
	s.bytes += len(p)
	s.offsets = append(s.offsets, off)
	if s.before != nil {
		s.before()
	}
	if s.failure != nil {
		return 0, s.failure
	}
	return bytes.NewReader(s.file).ReadAt(p, off)
}

func (s *objectStore) open() *Run {
	return must(FromEnvelope(must(envelope.NewReader(s, int64(len(s.file))))))
}

func TestTheFirstGetsFromAnObjectStoreCostFewRequests(t *testing.T) {
	long := model{}
	for id := range 500 {
		long[fmt.Sprint(id, hashed(400)(id))] = noise[:1+id%9]
	}
	for _, m := range []model{everything(scale(3000, 100_000)), long} {
		key := m.withoutTombstones().keys()[len(m)/3]
		file := m.bytes(t, filtered)
		for gets, want := range map[int]int{1: 6, 32: 68} { // 3 to open, 1 shared, and 2 for each
			store := &objectStore{file: file, delay: time.Millisecond}
			r := store.open()
			check(t, parallel.For(t.Context(), gets, gets, func(_, _ int) error {
				value, _, err := r.Get(nil, []byte(key))
				if !bytes.Equal(value, m[key]) {
					t.Errorf("got %q, want %q", value, m[key])
				}
				return err
			}))
			if store.reads > want {
				t.Errorf("%d Gets made %d requests, want %d", gets, store.reads, want)
			}
		}
	}
}

func TestDerivedSectionsTooLargeForOneRequestAreReadInPart(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a large run")
	}
	const count = 900_000 // whose filter has 1.3 MiB
	w := NewWriter(nil, filtered)
	for id := range count {
		_ = w.Add(integer(id), noise[:id%7]) // Seal repeats the error
	}
	must(w.Seal())
	store := &objectStore{file: w.Bytes()}
	value, _, err := store.open().Get(nil, integer(count/3))
	check(t, err)
	if !bytes.Equal(value, noise[:count/3%7]) {
		t.Errorf("got %q", value)
	}
	if store.reads > 8 || store.bytes > 1<<20 {
		t.Errorf("%d requests for %d bytes", store.reads, store.bytes)
	}
}

func TestACursorOverTheKeysFetchesNoValues(t *testing.T) {
	for _, backward := range []bool{false, true} {
		store := &objectStore{file: everything(3000).bytes(t, filtered)}
		r := store.open()
		store.offsets = nil
		check(t, drain(Stack{r}, CursorOptions{KeysOnly: true, Backward: backward, From: []byte("key2")}))
		if lowest := slices.Min(store.offsets); lowest < sectionStart(r, keysSection) {
			t.Errorf("a request at byte %d", lowest)
		}
	}
}

func TestAScanOfAnObjectStoreReadsAheadEitherWay(t *testing.T) {
	file := series(0, 1, scale(5000, 50_000), upTo(400)).bytes(t, quick)
	for _, backward := range []bool{false, true} {
		store := &objectStore{file: file}
		check(t, drain(Stack{store.open()}, CursorOptions{Backward: backward}))
		if store.reads > 17+len(file)>>20 {
			t.Errorf("backward %v: %d requests for %d bytes", backward, store.reads, len(file))
		}
	}
}

func TestARequestThatFailedIsMadeAgain(t *testing.T) {
	store := &objectStore{file: everything(100).bytes(t, filtered)}
	r := store.open()
	store.failure = io.ErrClosedPipe
	if _, _, err := r.Get(nil, []byte("key1")); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	store.failure = nil
	if _, found, err := r.Get(nil, []byte("key1")); !found {
		t.Errorf("not found: %v", err)
	}
}

func TestReadsThatWaitForARequestShareItsFailure(t *testing.T) {
	const gets = 16
	store := &objectStore{file: everything(100).bytes(t, filtered)}
	r := store.open()
	store.reads = 0
	store.failure = os.ErrDeadlineExceeded
	store.delay = 50 * time.Millisecond
	check(t, parallel.For(t.Context(), gets, gets, func(_, _ int) error {
		if _, _, err := r.Get(nil, []byte("key1")); !errors.Is(err, store.failure) {
			t.Errorf("got %v", err)
		}
		return nil
	}))
	if store.reads > gets/2 { // one, unless some goroutines were slow to start
		t.Errorf("%d requests timed out, one after another", store.reads)
	}
}

func TestARunIsPassedOverAgainAfterAnOutage(t *testing.T) {
	store := &objectStore{file: series(0, 1, 100, upTo(9)).bytes(t, quick)}
	s := Stack{store.open(), series(100, 1, 100, upTo(9)).run(t, quick)}
	later := CursorOptions{From: integer(150)}
	store.failure = io.ErrClosedPipe
	store.reads = 0
	if err := drain(s, later); !errors.Is(err, store.failure) {
		t.Errorf("got %v", err)
	}
	if store.reads > 2 { // for the first key, and for the seek
		t.Errorf("%d requests during the outage", store.reads)
	}
	store.failure = nil
	check(t, drain(s, later)) // which reads the first and last keys
	store.reads = 0
	check(t, drain(s, later))
	if store.reads > 0 {
		t.Errorf("%d requests for a run that ends before the range", store.reads)
	}
}

func TestDamageToABundledSectionIsReported(t *testing.T) {
	file := everything(100).bytes(t, filtered)
	for section := valueDirectorySection; section < numSections; section++ {
		store := &objectStore{file: bytes.Clone(file)}
		r := store.open()
		store.file[sectionStart(r, section)] ^= 1
		if _, _, err := r.Get(nil, []byte("key1")); !errors.Is(err, envelope.ErrDamaged) {
			t.Errorf("section %d: %v", section, err)
		}
	}
}
