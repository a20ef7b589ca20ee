package run

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestAMergeTakesFromOneRunTo255(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	models := make([]model, MaxInputs)
	for j := range models { // enough for tiles of the largest size
		models[j] = series(j, MaxInputs-j%2, scale(3, 300), widthOf(1))
		models[j]["in all"] = []byte{byte(j)}
	}
	s := stackOf(t, quick, models...)
	want := overlay(models...)
	deleted := integer(rng.IntN(MaxInputs))
	delete(want, string(deleted))
	mergesTo(t, s, MergeOptions{Output: quick, Delete: [][]byte{deleted}}, want)
	for _, s := range []Stack{nil, append(s, s[0])} {
		if _, _, err := MergeBytes(t.Context(), nil, s, MergeOptions{}); !strings.Contains(fmt.Sprint(err), "from 1 to 255") {
			t.Errorf("%d runs: %v", len(s), err)
		}
	}
}

func TestEveryNumberOfWorkersGivesTheSameBytes(t *testing.T) {
	n := scale(12000, 60000)
	models := []model{series(0, 2, n, upTo(40)), series(n/2, 3, n, widthOf(9)), everything(n), series(9*n, 1, 300, upTo(9000))}
	s := stackOf(t, quick, models...)
	want := overlay(models...).bytes(t, filtered)
	for _, workers := range []int{2, 1, 3, 7, math.MaxInt}[:scale(1, 5)] {
		if got, _, err := MergeBytes(t.Context(), nil, s, MergeOptions{Output: filtered, Workers: workers}); !bytes.Equal(got, want) {
			t.Errorf("%d workers: other bytes, with error %v", workers, err)
		}
	}
}

func TestTheLayoutFollowsFromTheRecordsThatStay(t *testing.T) {
	older, newer := model{"a": {1, 2}, "bb": {1}, "c": nil, "d": {4, 4}}, model{"a": {3}, "bb": nil, "d": {5}}
	s := stackOf(t, quick, older, newer)
	mergesTo(t, s, MergeOptions{DropTombstones: true}, model{"a": {3}, "d": {5}})
	mergesTo(t, s, MergeOptions{DropTombstones: true, Delete: [][]byte{{'a'}, {'d'}}}, model{})
	mergesTo(t, stackOf(t, quick, model{"": {}}, model{"": nil}), MergeOptions{}, model{"": nil})
}

func TestAWrongScheduleIsRefused(t *testing.T) {
	s := stackOf(t, quick, series(0, 2, 10, widthOf(3)), series(1, 2, 10, widthOf(3)))
	for _, cancel := range [][][]int64{{nil}, {{10}, nil}, {{-1}, nil}, {nil, {3, 3}}, {nil, {4, 3}}} {
		if _, err := NewSchedule(s, cancel...); !errors.Is(err, ErrSchedule) {
			t.Errorf("%v: %v", cancel, err)
		}
	}
	schedule := must(NewSchedule(s, nil, nil))
	for name, c := range map[string]struct {
		inputs Stack
		delete [][]byte
	}{
		"with keys to delete": {s, [][]byte{{1}}},
		"in another order":    {Stack{s[1], s[0]}, nil},
		"with a run less":     {s[:1], nil},
	} {
		opts := MergeOptions{Schedule: schedule, Delete: c.delete}
		if _, _, err := MergeBytes(t.Context(), nil, c.inputs, opts); !errors.Is(err, ErrSchedule) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAMergeReadsEachRemoteRunAboutOnceAndInFewRequests(t *testing.T) {
	m := model{}
	for id := range scale(3000, 40000) {
		m[fmt.Sprint("key", id*id)] = noise[id:][:id%200]
	}
	source := &objectStore{file: m.bytes(t, Options{Filter: true})}
	r := source.open()
	source.reads, source.bytes = 0, 0
	mergesTo(t, Stack{r, model{"key1": {1}}.run(t, quick)}, MergeOptions{}, overlay(m, model{"key1": {1}}))
	if source.reads > 16 || source.bytes > len(source.file)*11/10+8<<10 {
		t.Errorf("%d requests, for %d bytes of %d", source.reads, source.bytes, len(source.file))
	}
}

func TestAMergeIntoTheBufferOfAnInputSparesIt(t *testing.T) {
	older, newer := series(1, 2, 3000, upTo(9)), series(0, 2, 3000, upTo(9))
	buf := append(make([]byte, 0, 1<<20), older.bytes(t, quick)...)
	intact := bytes.Clone(buf)
	got, _, err := MergeBytes(t.Context(), buf, Stack{must(FromBytes(buf)), newer.run(t, quick)}, MergeOptions{Output: quick})
	check(t, err)
	if !bytes.Equal(buf, intact) || !bytes.Equal(got, overlay(older, newer).bytes(t, quick)) {
		t.Error("the input or the output is wrong")
	}
}

func TestAMergeIsNoMoreOpenThanItsInputs(t *testing.T) {
	if runtime.GOOS == "windows" || runtime.GOARCH == "wasm" {
		t.Skip("no modes")
	}
	path, _ := everything(9).file(t, quick)
	check(t, os.Chmod(path, 0o600))
	s := must(OpenStack(path))
	out := filepath.Join(t.TempDir(), "out")
	defer s.Close()
	must(Merge(t.Context(), out, s, MergeOptions{}))
	if mode := must(os.Stat(out)).Mode(); mode&0o077 != 0 {
		t.Errorf("mode %v", mode)
	}
}

func TestAMergeOfMoreThan4GiB(t *testing.T) {
	if os.Getenv("CRC32C_TEST_HUGE") != "1" {
		t.Skip("needs CRC32C_TEST_HUGE=1, as it writes 9 GiB")
	}
	dir := t.TempDir()
	value := func(id int) []byte { return noise[id%7:][:len(noise)-id%5-7] }
	const count = 4200
	w := must(Create(filepath.Join(dir, "old"), quick))
	for id := range count {
		check(t, w.Add(integer(2*id), value(id)))
	}
	must(w.Seal())
	older := must(Open(filepath.Join(dir, "old")))
	newer := series(1, 1000, 9, upTo(5)).run(t, quick)
	defer older.Close()
	must(Merge(t.Context(), filepath.Join(dir, "out"), Stack{older, newer}, MergeOptions{Output: quick}))
	r := must(Open(filepath.Join(dir, "out")))
	defer r.Close()
	for _, id := range []int{0, count / 2, count - 1} {
		if got, _, err := r.Get(nil, integer(2*id)); !slices.Equal(got, value(id)) || r.Len() != count+9 {
			t.Errorf("record %d of %d: %d bytes, %v", id, r.Len(), len(got), err)
		}
	}
}
