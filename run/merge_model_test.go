package run

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/crc32c/crc32c/envelope"
)

// A mergeCase is some inputs and options, with what their merge should give.
type mergeCase struct {
	inputs    Stack
	opts      MergeOptions
	want      model
	unmatched []string
}

// eachMergeCase runs a test on seeded random merges, of both formats and with every option.
func eachMergeCase(t *testing.T, test func(t *testing.T, rng *rand.Rand, c *mergeCase)) {
	for k, kind := range keyKinds {
		for seed := range scale(1, 5) {
			if testing.Short() && k%4 != 0 {
				continue
			}
			t.Run(fmt.Sprint(kind.name, "/", seed), func(t *testing.T) {
				t.Parallel()
				rng := rand.New(rand.NewPCG(uint64(k), uint64(100+seed)))
				runs := []int{1, 2, 3, 8, 20}[rng.IntN(5)]
				records := []int{600, 30, 3000, 3000, 60000}[seed]
				test(t, rng, newMergeCase(t, rng, randomStack(rng, kind, runs, records)))
			})
		}
	}
}

func newMergeCase(t *testing.T, rng *rand.Rand, models []model) *mergeCase {
	c := new(mergeCase)
	c.opts.Output = Options{NoIdentity: rng.IntN(2) == 0, Filter: rng.IntN(2) == 0}
	c.opts.Workers = 1 + rng.IntN(3)
	for j, m := range models {
		c.inputs = append(c.inputs, openSomehow(t, rng, m, j%2 == 0))
	}
	all := overlay(models...)
	keys := all.keys()
	c.opts.From = randomEnd(rng, keys[:len(keys)*2/3])
	c.opts.To = randomEnd(rng, keys[len(keys)/3:])

	c.want = maps.Clone(all)
	switch rng.IntN(3) {
	case 0:
		c.schedule(rng, models)
	case 1:
		c.delete(rng, all)
	}
	c.opts.DropTombstones = rng.IntN(2) == 0
	if c.opts.DropTombstones {
		c.want = c.want.withoutTombstones()
	}
	maps.DeleteFunc(c.want, func(key string, _ []byte) bool { return !c.inRange(key) })
	return c
}

// openSomehow returns a run of m: of version 1 if it may be and can be, and otherwise in
// memory, in a file or behind an io.ReaderAt.
func openSomehow(t *testing.T, rng *rand.Rand, m model, mayBeVersion1 bool) *Run {
	fitsVersion1 := len(m) > 0
	for key, value := range m {
		if len(key) != v1KeyWidth || value == nil {
			fitsVersion1 = false
		}
	}
	if fitsVersion1 && mayBeVersion1 {
		return m.version1(t)
	}
	opts := Options{NoIdentity: rng.IntN(4) == 0}
	switch rng.IntN(4) {
	case 0:
		_, r := m.file(t, opts)
		return r
	case 1:
		return openRemote(bytes.NewReader(m.bytes(t, opts)))
	}
	return m.run(t, opts)
}

// A sizedReader is an io.ReaderAt that knows its size.
type sizedReader interface {
	ReadAt(p []byte, off int64) (int, error)
	Size() int64
}

func openRemote(source sizedReader) *Run {
	return must(FromEnvelope(must(envelope.NewReader(source, source.Size()))))
}

// randomEnd returns an open end, one of the keys, or a key next to one.
func randomEnd(rng *rand.Rand, keys []string) []byte {
	if len(keys) == 0 || rng.IntN(4) == 0 {
		return nil
	}
	key := keys[rng.IntN(len(keys))]
	return []byte([]string{key, key + "\x00", key[:max(len(key)-1, 0)]}[rng.IntN(3)])
}

func (c *mergeCase) inRange(key string) bool {
	beforeEnd := c.opts.To == nil || key < string(c.opts.To)
	return key >= string(c.opts.From) && beforeEnd
}

// schedule keeps of each key the oldest record, if any.
func (c *mergeCase) schedule(rng *rand.Rand, models []model) {
	c.want = model{}
	cancel := make([][]int64, len(models))
	for j, m := range models {
		for i, key := range m.keys() {
			_, taken := c.want[key]
			if taken || rng.IntN(4) == 0 {
				cancel[j] = append(cancel[j], int64(i))
			} else {
				c.want[key] = m[key]
			}
		}
	}
	c.opts.Schedule = must(NewSchedule(c.inputs, cancel...))
}

// delete deletes some of the keys, and some that no input has.
func (c *mergeCase) delete(rng *rand.Rand, all model) {
	chosen := model{strings.Repeat("k", MaxKey+1): nil}
	for _, key := range all.keys() {
		switch rng.IntN(8) {
		case 0, 1:
			chosen[key] = nil
		case 2:
			chosen[key+" "] = nil
		}
	}
	for _, key := range chosen.keys() {
		c.opts.Delete = append(c.opts.Delete, []byte(key), []byte(key))
		delete(c.want, key)
		if _, found := all[key]; !found && c.inRange(key) {
			c.unmatched = append(c.unmatched, key)
		}
	}
	slices.Reverse(c.opts.Delete)
}

// watchUnmatched returns a check that the merges since were told of the right keys, once.
func (c *mergeCase) watchUnmatched(t *testing.T) (check func()) {
	var got []string
	c.opts.Unmatched = func(key []byte) { got = append(got, string(key)) }
	return func() {
		t.Helper()
		if !slices.Equal(got, c.unmatched) {
			t.Errorf("told of %d unmatched keys, which are not the %d wanted", len(got), len(c.unmatched))
		}
	}
}

func TestAMergeOfARangeEqualsABuildOfItsRecords(t *testing.T) {
	eachMergeCase(t, func(t *testing.T, _ *rand.Rand, c *mergeCase) {
		defer c.watchUnmatched(t)()
		mergesTo(t, c.inputs, c.opts, c.want)
	})
}

// numbered returns names for MergeSplit, in a folder.
func numbered(dir string) func(i int) string {
	return func(i int) string { return filepath.Join(dir, fmt.Sprintf("%04d.run", i)) }
}

// splitsTo checks that the outputs of MergeSplit hold want, and returns their receipts.
func splitsTo(t *testing.T, s Stack, size int64, opts MergeOptions, want model) []envelope.Receipt {
	t.Helper()
	dir := t.TempDir()
	receipts, err := MergeSplit(t.Context(), numbered(dir), size, s, opts)
	check(t, err)
	if files := must(filepath.Glob(filepath.Join(dir, "*"))); len(files) != len(receipts) {
		t.Fatalf("%d files for %d receipts", len(files), len(receipts))
	}
	keys := want.keys()
	for i, receipt := range receipts {
		r := must(Open(numbered(dir)(i)))
		if r.Len() == 0 || r.Len() > int64(len(keys)) {
			t.Fatalf("run %d has %d records, where %d are left", i, r.Len(), len(keys))
		}
		if r.Len() > 1 && receipt.Size > size+size/16+512 {
			t.Errorf("run %d has %d bytes, for a size of %d", i, receipt.Size, size)
		}
		part := model{}
		for _, key := range keys[:r.Len()] {
			part[key] = want[key]
		}
		keys = keys[r.Len():]
		check(t, r.Verify(t.Context()))
		if built := part.run(t, opts.Output); r.Envelope().Receipt() != receipt || built.Envelope().Receipt() != receipt {
			t.Fatalf("run %d is not what its receipt says, or not a build of the next records", i)
		}
		check(t, r.Close())
	}
	if len(keys) > 0 {
		t.Fatalf("%d records are in no run", len(keys))
	}
	return receipts
}

func TestASplitMergeHoldsWhatOneMergeDoesWhateverTheWorkers(t *testing.T) {
	eachMergeCase(t, func(t *testing.T, rng *rand.Rand, c *mergeCase) {
		size := int64(600 + len(c.want.bytes(t, c.opts.Output))/(1+rng.IntN(6)))
		checkUnmatched := c.watchUnmatched(t)
		first := splitsTo(t, c.inputs, size, c.opts, c.want)
		checkUnmatched()

		c.opts.Workers = 1 + c.opts.Workers%3
		if second := splitsTo(t, c.inputs, size, c.opts, c.want); !slices.Equal(first, second) {
			t.Error("other workers gave other runs")
		}
	})
}

func TestRunsOfVersion1AreMergedInRangesAndSplit(t *testing.T) {
	older, newer := model{}, model{}
	for id := range scale(900, 40000) {
		older[hashed(16)(2*id)] = noise[id%99:][:id%7]
		newer[hashed(16)(3*id)] = noise[id%77:][:5]
	}
	s := Stack{older.version1(t), newer.version1(t)}
	opts := MergeOptions{From: []byte{0x20}, To: []byte{0xd0, 1}}
	want := overlay(older, newer)
	maps.DeleteFunc(want, func(key string, _ []byte) bool { return key < "\x20" || key >= "\xd0\x01" })
	mergesTo(t, s, opts, want)
	splitsTo(t, s, int64(5*len(want)), opts, want)
}

func TestAnEmptyRangeGivesAnEmptyRunOrNone(t *testing.T) {
	s := stackOf(t, Options{}, model{"": {1}, "b": {2}, "d": {3}})
	for _, opts := range []MergeOptions{
		{From: []byte("d"), To: []byte("b")},
		{From: []byte("b"), To: []byte("b")},
		{From: []byte("ba"), To: []byte("d")},
		{From: []byte("e")},
		{To: []byte{}},
		{Delete: [][]byte{{}, {'b'}, {'d'}}},
	} {
		mergesTo(t, s, opts, model{})
		splitsTo(t, s, 1000, opts, model{})
		splitsTo(t, s, 1, opts, model{})
	}
}

func TestARecordLongerThanTheSizeGetsARunToItself(t *testing.T) {
	older := model{"": {1}, "a": noise[:9000], "b": {2}, "c": {3}}
	newer := model{"a": noise[:8000], "d": noise[:7000]}
	s := stackOf(t, quick, older, newer)
	for size, runs := range map[int64]int{1: 5, 4000: 4, 1 << 62: 1} {
		if got := splitsTo(t, s, size, MergeOptions{}, overlay(older, newer)); len(got) != runs {
			t.Errorf("size %d: %d runs, not %d", size, len(got), runs)
		}
	}
}

func TestSplitRunsAreNearlyFullThoughMostRecordsGo(t *testing.T) {
	m := series(0, 1, 4000, upTo(100))
	r := m.run(t, quick)
	const size = 40_000
	receipts := splitsTo(t, Stack{r, r, r, r, r}, size, MergeOptions{}, m)
	for i, receipt := range receipts[:len(receipts)-1] {
		if receipt.Size < size*5/6 {
			t.Errorf("run %d has only %d bytes", i, receipt.Size)
		}
	}
}

// mergesTo checks that a merge gives the very bytes that building want does.
func mergesTo(t *testing.T, s Stack, opts MergeOptions, want model) {
	t.Helper()
	var done, total atomic.Int64
	opts.Progress = func(n int64) { done.Add(n) }
	for _, r := range s {
		total.Add(r.Envelope().Size())
	}
	got, receipt, err := MergeBytes(t.Context(), nil, s, opts)
	check(t, err)
	if !bytes.Equal(got, want.bytes(t, opts.Output)) || receipt.Size != int64(len(got)) {
		want.yields(t, must(FromBytes(got)).All(), want.keys())
		t.Fatal("the records are right, but the bytes differ")
	}
	if done.Load() != total.Load() {
		t.Errorf("progress of %d bytes, for inputs of %d", done.Load(), total.Load())
	}
}

func TestAMergeEqualsABuildOfTheSameRecords(t *testing.T) {
	eachStack(t, func(t *testing.T, rng *rand.Rand, models []model) {
		opts := MergeOptions{Output: Options{NoIdentity: rng.IntN(3) > 0, Filter: rng.IntN(2) == 0, Metadata: noise[:rng.IntN(3)]}, Workers: 1}
		s := stackOf(t, opts.Output, models...)
		want := overlay(models...)
		mergesTo(t, s, opts, want)

		opts.Workers = 3
		path := filepath.Join(t.TempDir(), "out")
		must(Merge(t.Context(), path, s, opts))
		file := must(os.ReadFile(path))
		if !bytes.Equal(file, want.bytes(t, opts.Output)) {
			t.Fatal("the file differs")
		}
		check(t, must(FromBytes(file)).Verify(t.Context()))

		opts.DropTombstones, opts.Delete = rng.IntN(2) == 0, [][]byte{make([]byte, MaxKey+1), []byte("absent")}
		for _, key := range want.keys() {
			if rng.IntN(4) == 0 {
				for range 1 + rng.IntN(2) {
					opts.Delete = append(opts.Delete, []byte(key))
				}
				delete(want, key)
			}
		}
		rng.Shuffle(len(opts.Delete), func(i, j int) { opts.Delete[i], opts.Delete[j] = opts.Delete[j], opts.Delete[i] })
		if opts.DropTombstones {
			want = want.withoutTombstones()
		}
		mergesTo(t, s, opts, want)
	})
}

func TestAScheduleLeavesOutExactlyItsRecords(t *testing.T) {
	eachStack(t, func(t *testing.T, rng *rand.Rand, models []model) {
		s := stackOf(t, quick, models...)
		want := model{}
		cancel := make([][]int64, len(models))
		clashes := false
		var clashRun, clash int // the first record that is cancelled for having a key that is taken
		for _, j := range rng.Perm(len(models)) {
			stretch := []int{1, 3, 500}[rng.IntN(3)]
			for i, key := range models[j].keys() {
				_, taken := want[key]
				if taken && !clashes {
					clashes = true
					clashRun, clash = j, len(cancel[j])
				}
				if taken || scramble(i/stretch+j)%3 == 0 {
					cancel[j] = append(cancel[j], int64(i))
				} else {
					want[key] = models[j][key]
				}
			}
		}
		opts := MergeOptions{Output: quick, Schedule: must(NewSchedule(s, cancel...)), Workers: 1 + rng.IntN(3)}
		mergesTo(t, s, opts, want)
		if clashes {
			cancel[clashRun] = slices.Delete(cancel[clashRun], clash, clash+1)
			opts.Schedule = must(NewSchedule(s, cancel...))
			if _, _, err := MergeBytes(t.Context(), nil, s, opts); !errors.Is(err, ErrSchedule) {
				t.Errorf("with a key kept twice: %v", err)
			}
		}
	})
}
