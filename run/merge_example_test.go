package run_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/crc32c/crc32c/run"
)

func ExampleMergeSplit() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	inputs := run.Stack{inMemory("apple=green", "cherry=red", "plum=blue"), inMemory("banana=yellow", "cherry")}
	name := func(i int) string { return filepath.Join(dir, fmt.Sprint(i, ".run")) }
	opts := run.MergeOptions{To: []byte("d"), DropTombstones: true}
	const size = 1 // so small that each record gets a run to itself
	receipts, err := run.MergeSplit(context.Background(), name, size, inputs, opts)
	if err != nil {
		panic(err)
	}

	for i := range receipts {
		r, err := run.Open(name(i))
		if err != nil {
			panic(err)
		}
		defer r.Close()
		first, err := r.At(nil, 0)
		fmt.Printf("run %d starts at %s %v\n", i, []byte(first.Key), err)
	}
	// Output:
	// run 0 starts at apple <nil>
	// run 1 starts at banana <nil>
}
