package run_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/crc32c/crc32c/run"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "fruit.run")

	w, err := run.Create(path, run.Options{})
	if err != nil {
		panic(err)
	}
	defer w.Close()
	for i, name := range []string{"apple", "banana", "cherry"} {
		if err := w.Add(run.Key{15: byte(i)}, []byte(name)); err != nil {
			panic(err)
		}
	}
	if _, err := w.Seal(); err != nil {
		panic(err)
	}

	r, err := run.Open(path)
	if err != nil {
		panic(err)
	}
	defer r.Close()
	value, found, err := r.Get(nil, run.Key{15: 1})
	fmt.Println(string(value), found, err)
	// Output: banana true <nil>
}

// words makes a run in memory, in which each word's key is its first letter.
func words(sorted ...string) *run.Run {
	w := run.NewWriter(nil, run.Options{})
	for _, word := range sorted {
		if err := w.Add(run.Key{word[0]}, []byte(word)); err != nil {
			panic(err)
		}
	}
	if _, err := w.Seal(); err != nil {
		panic(err)
	}
	r, err := run.FromBytes(w.Bytes())
	if err != nil {
		panic(err)
	}
	return r
}

func ExampleMerge() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "all.run")

	older, newer := words("apple", "banana", "cherry"), words("blueberry", "date")
	_, err = run.Merge(context.Background(), path, older, newer, run.MergeOptions{Delete: []run.Key{{'c'}}})
	if err != nil {
		panic(err)
	}

	all, err := run.Open(path)
	if err != nil {
		panic(err)
	}
	defer all.Close()
	for record, err := range all.All() {
		if err != nil {
			panic(err)
		}
		fmt.Println(string(record.Value))
	}
	// Output:
	// apple
	// blueberry
	// date
}

func ExampleNewSchedule() {
	older, newer := words("apple", "banana"), words("blueberry", "date")

	// Let the older record win, by cancelling record 0 of the newer run.
	schedule, err := run.NewSchedule(older, newer, nil, []int64{0})
	if err != nil {
		panic(err)
	}
	merged, _, err := run.MergeBytes(context.Background(), nil, older, newer, run.MergeOptions{Schedule: schedule})
	if err != nil {
		panic(err)
	}

	all, err := run.FromBytes(merged)
	if err != nil {
		panic(err)
	}
	record, err := all.At(nil, 1)
	fmt.Println(all.Len(), string(record.Value), err)
	// Output: 3 banana <nil>
}

func ExampleRun_Range() {
	r := words("apple", "banana", "cherry", "date")
	for record, err := range r.Range(run.Key{'b'}, run.Key{'d'}) {
		if err != nil {
			panic(err)
		}
		fmt.Println(string(record.Value))
	}
	// Output:
	// banana
	// cherry
}
