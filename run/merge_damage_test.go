package run

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope"
)

// A fileMerge merges into a folder, and returns the error.
type fileMerge func(ctx context.Context, dir string, inputs Stack, opts MergeOptions) error

// eachFileMerge runs a test with Merge, and with MergeSplit into runs of that size.
func eachFileMerge(t *testing.T, size int64, test func(t *testing.T, merge fileMerge)) {
	t.Run("Merge", func(t *testing.T) {
		test(t, func(ctx context.Context, dir string, inputs Stack, opts MergeOptions) error {
			_, err := Merge(ctx, filepath.Join(dir, "out"), inputs, opts)
			return err
		})
	})
	t.Run("MergeSplit", func(t *testing.T) {
		test(t, func(ctx context.Context, dir string, inputs Stack, opts MergeOptions) error {
			_, err := MergeSplit(ctx, numbered(dir), size, inputs, opts)
			return err
		})
	})
}

// failsAndLeavesNothing checks that a merge gives the error want, and no file.
func (merge fileMerge) failsAndLeavesNothing(ctx context.Context, t *testing.T, inputs Stack, opts MergeOptions, want error) {
	t.Helper()
	dir := t.TempDir()
	err := merge(ctx, dir, inputs, opts)
	if left := must(os.ReadDir(dir)); !errors.Is(err, want) || len(left) > 0 {
		t.Errorf("got the error %v and the files %v, want %v and none", err, left, want)
	}
}

func TestDamageAnywhereInAnInputLeavesNoFile(t *testing.T) {
	file := everything(3000).bytes(t, Options{Filter: true})
	sound := must(FromBytes(file))
	other := series(0, 1, 100, upTo(9)).run(t, Options{})
	eachFileMerge(t, 12_000, func(t *testing.T, merge fileMerge) {
		for section := range numSections {
			damaged := bytes.Clone(file)
			damaged[sectionStart(sound, section)+sound.sections[section].Size-1] ^= 1
			inputs := Stack{must(FromBytes(damaged)), other}
			merge.failsAndLeavesNothing(t.Context(), t, inputs, MergeOptions{}, envelope.ErrDamaged)
			merge.failsAndLeavesNothing(t.Context(), t, inputs, MergeOptions{To: []byte("key2")}, envelope.ErrDamaged)
		}
	})
}

func TestAMergeDoesNotLaunderPagesThatChangedPlaces(t *testing.T) {
	file, swap := pages(t)
	swap(file)
	r := must(FromBytes(file))
	check(t, firstError(r))
	inputs := Stack{r, series(9, 1, 9, upTo(5)).run(t, quick)}
	eachFileMerge(t, 20_000, func(t *testing.T, merge fileMerge) {
		merge.failsAndLeavesNothing(t.Context(), t, inputs, MergeOptions{}, envelope.ErrDamaged)
	})
}

// keyAndTwin returns a key, and another that a CRC cannot tell from it.
func keyAndTwin(id int) (key, twin string) {
	invisible := le.AppendUint32([]byte{1}, crc32c.Checksum([]byte{1})^crc32c.Checksum([]byte{0}))
	return string(integer(id)) + "\x00\x00\x00\x00\x00", string(integer(id)) + string(invisible)
}

// The plan checks only the CRCs of the keys. Here it sees a key that is not the real one, and
// takes it for a repeat. The keys that are then written are in order, and have their identity.
func TestAKeyThatOnlyThePlanSeesChangedLosesNoRecord(t *testing.T) {
	before, _ := keyAndTwin(1)
	key, twin := keyAndTwin(2)
	after, _ := keyAndTwin(3)
	file := model{before: {1}, key: {2}, after: {3}}.bytes(t, Options{})
	older := must(FromBytes(file))
	newer := model{twin: {4}}.run(t, Options{})

	changed := file[sectionStart(older, keysSection)+int64(len(before)):]
	copy(changed, twin)
	check(t, firstError(older))
	// Progress is first told of the newer run's keys, when they are read to be written.
	opts := MergeOptions{Workers: 1, Progress: func(int64) { copy(changed, key) }}
	if _, _, err := MergeBytes(t.Context(), nil, Stack{older, newer}, opts); !errors.Is(err, envelope.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// Here the plan takes the only record that should stay for one to delete, so no key is written.
func TestAPlanThatLeavesEverythingOutIsStillChecked(t *testing.T) {
	eachFileMerge(t, 4000, func(t *testing.T, merge fileMerge) {
		deleted, _ := keyAndTwin(1)
		key, twin := keyAndTwin(2)
		file := model{key: {2}}.bytes(t, Options{})
		// Whichever end of the stack is hashed first, Progress mends the key before its turn.
		other := model{deleted: {1}}.run(t, Options{})
		inputs := Stack{other, must(FromBytes(file)), other}

		changed := file[sectionStart(inputs[1], keysSection):]
		copy(changed, twin)
		check(t, firstError(inputs[1]))
		opts := MergeOptions{
			Delete:   [][]byte{[]byte(deleted), []byte(twin)},
			Workers:  1,
			Progress: func(int64) { copy(changed, key) },
		}
		merge.failsAndLeavesNothing(t.Context(), t, inputs, opts, envelope.ErrDamaged)
	})
}

func TestAFileOverwrittenDuringAMergeIsNeverSealed(t *testing.T) {
	older := series(0, 1, scale(5000, 100000), upTo(40))
	newer := series(0, 7, 100, upTo(40))
	path, r := older.file(t, Options{})
	sound := must(os.ReadFile(path))
	rng := rand.New(rand.NewPCG(1, 1))
	for _, output := range []Options{{}, quick} {
		for inputs, want := range map[*Stack]model{{r}: older, {r, newer.run(t, output)}: overlay(older, newer)} {
			wantFile := want.bytes(t, output)
			changesSeen := 0
			for try := range scale(6, 24) {
				// Each step of the merge flips the byte, and the next flips it back.
				off := sectionStart(r, keysSection) + r.keys.Size - 1 - rng.Int64N(r.keys.Size/4)
				if try%2 == 1 {
					off = sectionStart(r, valuesSection) + rng.Int64N(r.values.Size)
				}
				steps := 0
				opts := MergeOptions{Output: output, Workers: 1, Progress: func(int64) {
					steps++
					if steps == 1 || try >= 2 {
						flip(t, path, off)
					}
				}}
				got, _, err := MergeBytes(t.Context(), nil, *inputs, opts)
				switch {
				case errors.Is(err, envelope.ErrDamaged):
					changesSeen++
				case err != nil || !bytes.Equal(got, wantFile):
					t.Fatalf("a wrong merge, with the error %v", err)
				}
				f := must(os.OpenFile(path, os.O_WRONLY, 0))
				must(f.WriteAt(sound[off:off+1], off))
				check(t, f.Close())
			}
			if changesSeen == 0 {
				t.Errorf("no merge of %d runs met a change", len(*inputs))
			}
		}
	}
}

func TestAMergeThatIsStoppedAtAnyPointPublishesNothing(t *testing.T) {
	file := series(0, 1, scale(6000, 60000), upTo(60)).bytes(t, Options{})
	size := int64(len(file))
	eachFileMerge(t, size/4, func(t *testing.T, merge fileMerge) {
		for _, want := range []error{fs.ErrClosed, context.Canceled} {
			for at := int64(0); at < size*3/4; at += size / 5 {
				ctx, cancel := context.WithCancel(t.Context())
				r := must(FromBytes(file))
				stop := map[error]func(){fs.ErrClosed: func() { _ = r.Close() }, context.Canceled: cancel}[want]
				var done atomic.Int64
				opts := MergeOptions{Progress: func(n int64) {
					if done.Add(n) > at {
						stop()
					}
				}}
				merge.failsAndLeavesNothing(ctx, t, Stack{r}, opts, want)
				cancel()
			}
		}
	})
}

func TestASplitMergePublishesNothingBeforeAllIsWrittenAndChecked(t *testing.T) {
	r := series(0, 1, 3000, upTo(60)).run(t, Options{})
	dir := t.TempDir()
	opts := MergeOptions{Progress: func(int64) {
		if runs := must(filepath.Glob(filepath.Join(dir, "*.run"))); len(runs) > 0 {
			t.Errorf("%v are there already", runs)
		}
	}}
	if receipts := must(MergeSplit(t.Context(), numbered(dir), 30_000, Stack{r}, opts)); len(receipts) < 3 {
		t.Errorf("only %d runs", len(receipts))
	}
}

func TestASplitMergeThatCannotPublishOneRunRemovesTheOthers(t *testing.T) {
	r := series(0, 1, 3000, upTo(60)).run(t, Options{})
	dir := t.TempDir()
	taken := numbered(dir)(1)
	name := func(i int) string {
		if i == 2 { // run 1 has been begun, and somebody else takes its name
			check(t, os.WriteFile(taken, []byte("theirs"), 0o666))
		}
		return numbered(dir)(i)
	}
	receipts, err := MergeSplit(t.Context(), name, 30_000, Stack{r}, MergeOptions{})
	if !errors.Is(err, fs.ErrExist) || receipts != nil {
		t.Errorf("got %d receipts, and the error %v", len(receipts), err)
	}
	if left := must(os.ReadDir(dir)); len(left) != 1 || string(must(os.ReadFile(taken))) != "theirs" {
		t.Errorf("left %v", left)
	}
}

func TestASplitMergeRefusesWhatWouldLoseRecords(t *testing.T) {
	path, r := series(0, 1, 3000, upTo(60)).file(t, quick)
	dir := filepath.Dir(path)
	intact := must(os.ReadFile(path))
	secondIsInput := func(i int) string {
		if i == 1 {
			return path
		}
		return numbered(dir)(i)
	}
	for _, c := range []struct {
		name    func(int) string
		size    int64
		replace bool
		want    string
	}{
		{name: numbered(dir), size: 0, want: "must be positive"},
		{name: numbered(dir), size: -1, want: "must be positive"},
		{name: func(int) string { return filepath.Join(dir, "same") }, size: 30_000, want: "two runs"},
		{name: secondIsInput, size: 30_000, want: "exists"},
		{name: numbered(dir), size: 30_000, replace: true, want: "cannot replace files"},
	} {
		opts := MergeOptions{Output: Options{Replace: c.replace}}
		_, err := MergeSplit(t.Context(), c.name, c.size, Stack{r}, opts)
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if left := must(os.ReadDir(dir)); len(left) != 1 || !bytes.Equal(must(os.ReadFile(path)), intact) {
			t.Fatalf("after %q the folder has %v", c.want, left)
		}
	}
}

// withIndexShifted returns a run of m, which has integer keys, with a number added to each
// entry of its index.
func withIndexShifted(t *testing.T, m model, shift int64) *Run {
	p := partsOf(m.run(t, quick))
	for entry := range slices.Chunk(p.sections[indexSection], 8) {
		binary.BigEndian.PutUint64(entry, uint64(max(int64(binary.BigEndian.Uint64(entry))+shift, 0)))
	}
	return must(p.open())
}

func TestAnIndexThatMisplacesTheCutsFailsTheMerge(t *testing.T) {
	const count = 17000 // for each of two inputs, which is enough for two partitions
	inputs := Stack{withIndexShifted(t, series(0, 2, count, widthOf(0)), 1000), series(1, 2, count, widthOf(0)).run(t, quick)}
	if _, _, err := MergeBytes(t.Context(), nil, inputs, MergeOptions{Output: quick, Workers: 2}); !errors.Is(err, ErrMalformed) {
		t.Errorf("got %v", err)
	}
}

func TestAnIndexThatMisplacesTheEndsOfARangeFailsTheMerge(t *testing.T) {
	eachFileMerge(t, 4000, func(t *testing.T, merge fileMerge) {
		for _, shift := range []int64{-200, 200, 2000} {
			inputs := Stack{withIndexShifted(t, series(0, 1, 1000, widthOf(0)), shift)}
			for _, opts := range []MergeOptions{{From: integer(500)}, {To: integer(500)}, {From: integer(900)}, {To: integer(100)}} {
				merge.failsAndLeavesNothing(t.Context(), t, inputs, opts, ErrMalformed)
			}
		}
	})
}

// The keys of a tile are ordered by what follows the prefix of its lowest and its highest.
func TestAKeyWithoutItsNeighboursPrefixIsOutOfOrder(t *testing.T) {
	for _, c := range []struct{ sound, bad string }{
		{"folder/sub/5", "foldes/sub/5"}, // in a whole word of the prefix
		{"folder/sub/5", "folder/suc/5"}, // in the rest of it
	} {
		m := model{"folder/sub/1": {}, c.sound: {}, "folder/sub/9": {}}
		p := partsOf(m.run(t, quick))
		p.sections[keysSection] = bytes.Replace(p.sections[keysSection], []byte(c.sound), []byte(c.bad), 1)
		inputs := Stack{must(p.open()), model{"folder/sub/0x": {}}.run(t, quick)}
		if _, _, err := MergeBytes(t.Context(), nil, inputs, MergeOptions{}); !errors.Is(err, ErrUnsorted) {
			t.Errorf("%q: %v", c.bad, err)
		}
	}
}

func TestAWrongIndexNeverChangesTheOutputOfARangeOrASplit(t *testing.T) {
	m := everything(1500)
	sound := m.run(t, quick)
	opts := MergeOptions{Output: quick, From: []byte("key12"), To: []byte("key7")}
	want, _, err := MergeBytes(t.Context(), nil, Stack{sound}, opts)
	check(t, err)
	refusals := 0
	for seed := range scale(10, 100) {
		rng := rand.New(rand.NewPCG(uint64(seed), 7))
		p := partsOf(sound)
		for range 1 + rng.IntN(60) {
			entries := p.sections[indexSection]
			entries[rng.IntN(len(entries))] = byte(rng.IntN(256))
		}
		r := must(p.open())
		dir := t.TempDir()
		receipts, err := MergeSplit(t.Context(), numbered(dir), 8000, Stack{r}, opts)
		if errors.Is(err, ErrMalformed) {
			refusals++
			continue
		}
		check(t, err)
		var parts Stack
		for i := range receipts {
			parts = append(parts, must(FromBytes(must(os.ReadFile(numbered(dir)(i))))))
		}
		if got, _, err := MergeBytes(t.Context(), nil, parts, MergeOptions{Output: quick}); !bytes.Equal(got, want) {
			t.Fatalf("seed %d: other records, with the error %v", seed, err)
		}
	}
	if refusals == 0 {
		t.Error("no wrong entry was met")
	}
}
