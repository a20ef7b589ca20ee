package run_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/crc32c/crc32c/run"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "fruit.run")

	w, err := run.Create(path, run.Options{Filter: true})
	if err != nil {
		panic(err)
	}
	defer w.Close()
	for _, record := range [][2]string{{"apple", "green"}, {"banana", "yellow"}, {"cherry", "red"}} {
		if err := w.Add([]byte(record[0]), []byte(record[1])); err != nil {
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
	value, found, err := r.Get(nil, []byte("banana"))
	fmt.Println(string(value), found, err)
	// Output: yellow true <nil>
}

// inMemory makes a run from sorted records: "key=value", or a bare key for a tombstone.
func inMemory(records ...string) *run.Run {
	w := run.NewWriter(nil, run.Options{})
	for _, record := range records {
		if key, value, ok := strings.Cut(record, "="); ok {
			_ = w.Add([]byte(key), []byte(value)) // Seal repeats any error
		} else {
			_ = w.AddTombstone([]byte(key))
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

func ExampleStack() {
	stack := run.Stack{
		inMemory("apple=green", "banana=green", "cherry=red", "date=brown"),
		inMemory("banana=yellow", "cherry"),
	}
	for record, err := range stack.Range([]byte("b"), nil) {
		if err != nil {
			panic(err)
		}
		fmt.Println(string(record.Key), string(record.Value))
	}
	// Output:
	// banana yellow
	// date brown
}

func ExampleCursor() {
	c := run.Stack{inMemory("apple=1", "cherry=3"), inMemory("banana=2", "date=4")}.Cursor()
	defer c.Close()
	for ok := c.Seek([]byte("c")); ok; ok = c.Next() {
		fmt.Printf("%s=%s\n", c.Key(), c.Value())
	}
	fmt.Println(c.Err())
	// Output:
	// cherry=3
	// date=4
	// <nil>
}

func ExampleNewCursor() {
	stack := run.Stack{inMemory("09:00=up", "09:10=up", "09:30=up"), inMemory("09:20=down", "09:40=down")}

	// The latest two records before 09:35.
	c := run.NewCursor(stack, run.CursorOptions{To: []byte("09:35"), Backward: true})
	defer c.Close()
	for n := 0; n < 2 && c.Next(); n++ {
		fmt.Printf("%s=%s\n", c.Key(), c.Value())
	}
	fmt.Println(c.Err())
	// Output:
	// 09:30=up
	// 09:20=down
	// <nil>
}

// To expire or rewrite records while runs are compacted, copy them from a cursor to a Writer.
func Example_expire() {
	oldest := inMemory("ann=2031", "bob=2031", "cy=2031") // stays as it is
	newer := run.Stack{inMemory("ann=2019", "dee=2032"), inMemory("bob")}

	c := run.NewCursor(newer, run.CursorOptions{Tombstones: true, CheckIdentity: true})
	defer c.Close()
	w := run.NewWriter(nil, run.Options{})
	defer w.Close()
	for c.Next() {
		// Leaving a record out would bring back the one in the oldest run.
		if c.Tombstone() || string(c.Value()) < "2025" {
			_ = w.AddTombstone(c.Key()) // Seal repeats any error
		} else {
			_ = w.Add(c.Key(), c.Value())
		}
	}
	if err := c.Err(); err != nil { // before Seal, so that damage is never sealed
		panic(err)
	}
	if _, err := w.Seal(); err != nil {
		panic(err)
	}

	compacted, err := run.FromBytes(w.Bytes())
	if err != nil {
		panic(err)
	}
	for record, err := range (run.Stack{oldest, compacted}).All() {
		if err != nil {
			panic(err)
		}
		fmt.Println(string(record.Key), string(record.Value))
	}
	// Output:
	// cy 2031
	// dee 2032
}

func ExampleMerge() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "all.run")

	stack := run.Stack{inMemory("apple=green", "cherry=red"), inMemory("banana=yellow"), inMemory("apple=red", "cherry")}
	// Nothing is older than these runs, so their tombstones have nothing left to hide.
	if _, err := run.Merge(context.Background(), path, stack, run.MergeOptions{DropTombstones: true}); err != nil {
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
		fmt.Println(string(record.Key), string(record.Value))
	}
	// Output:
	// apple red
	// banana yellow
}

func ExampleNewSchedule() {
	stack := run.Stack{inMemory("apple=green", "banana=green"), inMemory("banana=yellow", "date=brown")}

	// Let the older banana win, by cancelling record 0 of the newer run.
	schedule, err := run.NewSchedule(stack, nil, []int64{0})
	if err != nil {
		panic(err)
	}
	merged, _, err := run.MergeBytes(context.Background(), nil, stack, run.MergeOptions{Schedule: schedule})
	if err != nil {
		panic(err)
	}

	all, err := run.FromBytes(merged)
	if err != nil {
		panic(err)
	}
	record, err := all.At(nil, 1)
	fmt.Println(all.Len(), string(record.Value), err)
	// Output: 3 green <nil>
}
