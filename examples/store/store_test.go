package store

import (
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/crc32c/crc32c/run"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A model is what a store should hold.
type model map[string]string

func (m model) Put(key, value []byte) error {
	m[string(key)] = string(value)
	return nil
}

func (m model) Delete(key []byte) error {
	delete(m, string(key))
	return nil
}

// A writable is a store or its model.
type writable interface {
	Put(key, value []byte) error
	Delete(key []byte) error
}

// keys are enough to fill three levels, with files as small as TestMain makes them.
const keys = 10_000

func TestMain(m *testing.M) {
	fileSize = 3 << 10
	m.Run()
}

func keyOf(i int) []byte { return fmt.Append(nil, "user/", i) }

// writeBatch makes the same writes whenever it has the same number, and records that.
func writeBatch(t *testing.T, to writable, number int) {
	rng := rand.New(rand.NewPCG(1, uint64(number)))
	for range 200 {
		key := keyOf(rng.IntN(keys))
		if rng.IntN(3) == 0 {
			must(t, to.Delete(key))
		} else {
			must(t, to.Put(key, []byte(strings.Repeat(strconv.Itoa(number), rng.IntN(4)))))
		}
	}
	must(t, to.Put([]byte("batches"), []byte(strconv.Itoa(number+1))))
}

func batchesIn(t *testing.T, s *Store) int {
	value, _, err := s.Get([]byte("batches"))
	must(t, err)
	n, err := strconv.Atoi("0" + string(value))
	must(t, err)
	return n
}

func (m model) checkGets(t *testing.T, s *Store) {
	t.Helper()
	for i := range keys {
		want, present := m[string(keyOf(i))]
		if got, found, err := s.Get(keyOf(i)); string(got) != want || found != present || err != nil {
			t.Fatalf("%s is %q, %v, %v; want %q, %v", keyOf(i), got, found, err, want, present)
		}
	}
}

// check is for a store that has just been opened.
func (m model) check(t *testing.T, s *Store) {
	t.Helper()
	m.checkGets(t, s)
	got := model{}
	for record, err := range s.Range(nil, nil) {
		must(t, err)
		must(t, got.Put(record.Key, record.Value))
	}
	if !maps.Equal(got, m) {
		t.Fatalf("a scan gives %d records that are not the %d written", len(got), len(m))
	}
	entries, err := os.ReadDir(s.dir)
	must(t, err)
	if len(entries) != len(s.runs)+1 {
		t.Fatalf("%d runs are live, in %v", len(s.runs), entries)
	}
	for level := 1; level <= s.deepestLevel(); level++ {
		checkLevel(t, s.level(level))
	}
}

// checkLevel checks that files are of bounded size, and do not overlap.
func checkLevel(t *testing.T, files []*file) {
	t.Helper()
	slices.SortFunc(files, func(a, b *file) int { return bytes.Compare(a.first, b.first) })
	for i, f := range files {
		if size := f.run.Envelope().Size(); size > fileSize*5/4 {
			t.Fatalf("file %d has %d bytes", f.Number, size)
		}
		if i > 0 && bytes.Compare(files[i-1].last, f.first) >= 0 {
			t.Fatalf("files %d and %d overlap", files[i-1].Number, f.Number)
		}
	}
}

func TestAStoreAgreesWithAMapAcrossCompactionsAndRestarts(t *testing.T) {
	if testing.Short() {
		t.Skip("syncs many files")
	}
	dir := t.TempDir()
	want := model{}
	s, err := Create(dir)
	must(t, err)
	for batch := range 50 {
		writeBatch(t, s, batch)
		writeBatch(t, want, batch)
		want.checkGets(t, s)
		must(t, s.Flush(t.Context()))
		if len(s.level(0)) > mostFiles(0) || len(s.level(1)) > mostFiles(1) {
			t.Fatalf("levels of %d and %d files", len(s.level(0)), len(s.level(1)))
		}
		if batch == 42 {
			if s.deepestLevel() < 2 {
				t.Fatal("no record has reached level 2")
			}
			must(t, s.Expire(func(_, value []byte) bool { return len(value) == 0 }))
			maps.DeleteFunc(want, func(_, value string) bool { return value == "" })
		}
		if batch%7 == 0 {
			must(t, s.Close())
			s, err = Open(t.Context(), dir)
			must(t, err)
			want.check(t, s)
		}
	}
	must(t, s.Close())
}

func TestAnotherRunUnderALiveNameIsRefused(t *testing.T) {
	dir := t.TempDir()
	s, err := Create(dir)
	must(t, err)
	for batch := range 2 {
		writeBatch(t, s, batch)
		must(t, s.Flush(t.Context()))
	}
	must(t, s.Close())
	first, err := os.ReadFile(s.path(s.files[0]))
	must(t, err)
	must(t, os.WriteFile(s.path(s.files[1]), first, 0o666))
	if _, err := Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "2.run is not the run") {
		t.Errorf("got %v", err)
	}
}

// The store of version 0.2.0 wrote such runs.
func TestAStoreMayListAnEmptyRun(t *testing.T) {
	s, err := Create(t.TempDir())
	must(t, err)
	empty := s.newFile(0)
	w, err := run.Create(s.path(empty), runOptions)
	must(t, err)
	receipt, err := w.Seal()
	must(t, err)
	empty.Identity = receipt.Identity
	must(t, s.writeManifest([]*file{empty}, true))

	s, err = Open(t.Context(), s.dir)
	must(t, err)
	want := model{}
	for batch := range mostFiles(0) { // the last of which compacts the empty run away
		writeBatch(t, s, batch)
		writeBatch(t, want, batch)
		must(t, s.Flush(t.Context()))
	}
	want.check(t, s)
	must(t, s.Close())
}

// victimVariable names the folder of a process that is to be killed.
const victimVariable = "STORE_TEST_VICTIM"

// writeUntilKilled prints the number of batches each time that one is durable.
func writeUntilKilled(t *testing.T, dir string) {
	s, err := Open(t.Context(), dir)
	must(t, err)
	for batch := batchesIn(t, s); ; batch++ {
		writeBatch(t, s, batch)
		must(t, s.Flush(t.Context()))
		fmt.Println(batch + 1)
	}
}

func TestAKillLosesNoFlushAndLeavesNoPartOfOne(t *testing.T) {
	if dir := os.Getenv(victimVariable); dir != "" {
		writeUntilKilled(t, dir)
	}
	if testing.Short() || runtime.GOARCH == "wasm" || os.Getenv("CRC32C_TEST_EXEC") != "" {
		t.Skip("starts many processes")
	}
	dir := t.TempDir()
	want := model{}
	applied := 0 // batches in want
	rng := rand.New(rand.NewPCG(3, 4))
	s, err := Create(dir)
	must(t, err)
	must(t, s.Close())
	for range 40 {
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		victim.Env = append(os.Environ(), victimVariable+"="+dir)
		output, err := victim.StdoutPipe()
		must(t, err)
		must(t, victim.Start())
		promised := 0
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if promised == 0 {
				time.AfterFunc(time.Duration(rng.IntN(20_000))*time.Microsecond, func() { _ = victim.Process.Kill() })
			}
			promised, err = strconv.Atoi(lines.Text())
			must(t, err)
		}
		_ = victim.Wait() // it was killed

		s, err := Open(t.Context(), dir)
		must(t, err)
		batches := batchesIn(t, s)
		if promised == 0 || batches < promised || batches > promised+1 {
			t.Fatalf("%d batches were flushed, and %d are there", promised, batches)
		}
		for ; applied < batches; applied++ {
			writeBatch(t, want, applied)
		}
		want.check(t, s)
		must(t, s.Close())
	}
}
