package run

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/baseline"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/run"
)

// lookupRows time reads of files that are in the page cache, and in Pebble's cache.
func lookupRows(r *report.Report) {
	r.Table("Lookups and scans")
	for _, w := range []workload.Stack{
		{Keys: workload.Random16, Values: workload.Fixed},
		{Keys: workload.Structured, Values: workload.Tiny},
		{Keys: workload.Paths, Values: workload.Fixed},
	} {
		w.Inputs, w.Records = 1, 10_000_000
		r.Group("run/get/"+w.Keys.Name, inScratch(func(g *report.Group, dir proc.Scratch) error { return getRows(g, dir, w, false) }))
	}
	for _, w := range []workload.Stack{
		{Keys: workload.Random16, Values: workload.Fixed},
		{Keys: workload.Paths, Values: workload.Medium},
	} {
		w.Inputs, w.Records = 8, 2*workload.Usual
		r.Group("run/stack/get/"+w.Keys.Name, inScratch(func(g *report.Group, dir proc.Scratch) error { return getRows(g, dir, w, true) }))
		r.Group("run/stack/scan/"+w.Keys.Name, inScratch(func(g *report.Group, dir proc.Scratch) error { return scanRows(g, dir, w) }))
	}
	paths := workload.Stack{Keys: workload.Paths, Values: workload.Medium, Inputs: 8, Records: 2 * workload.Usual}
	r.GroupWith([]string{"GODEBUG=cpu.avx512f=off"}, "run/without-avx512", func(g *report.Group) error {
		return errors.Join(
			proc.InScratch(func(dir proc.Scratch) error { return getRows(g, dir, paths, true) }),
			proc.InScratch(func(dir proc.Scratch) error { return scanRows(g, dir, paths) }))
	})
	for _, values := range []workload.Values{workload.Tiny, workload.Medium} {
		w := workload.Stack{Keys: workload.Random16, Values: values, Inputs: 1, Records: workload.Usual}
		r.Group("run/scan/"+values.Name, inScratch(func(g *report.Group, dir proc.Scratch) error { return scanRows(g, dir, w) }))
	}
	cursorRows(r)
}

// A keyRing hands out keys for ever. Both sides share one, so that neither finds in
// the CPU's cache what the other has just read.
type keyRing struct {
	*baseline.Column
	place int
}

func (r *keyRing) next() []byte {
	r.place++
	if r.place == len(r.Ends) {
		r.place = 0
	}
	return r.At(r.place)
}

// sampleSize is more keys than the CPU's cache can hold the records of.
const sampleSize = 500_000

func openRuns(dir proc.Scratch, w workload.Stack, options run.Options) (run.Stack, error) {
	names, err := writeRuns(dir, w, options)
	if err != nil {
		return nil, err
	}
	return run.OpenStack(names...)
}

type getter func(dst, key []byte) (value []byte, found bool, err error)

func getRows(g *report.Group, dir proc.Scratch, w workload.Stack, filtered bool) error {
	stack, err := openRuns(dir, w, run.Options{Filter: filtered})
	if err != nil {
		return err
	}
	defer stack.Close()
	options := forOneTable
	if filtered {
		options = forStacks
		options.FilterPolicy = filter
	}
	names, err := writeTables(dir, "table", w, options)
	if err != nil {
		return err
	}
	tables, err := openTables(names)
	if err != nil {
		return err
	}
	defer tables.Close()

	keys := w.Sample(sampleSize)
	if !filtered {
		row := getRow("Get among 10 million keys, in "+w.String(), keys, true, stack[0].Get, tables.Get)
		g.Compare(row)
		allocations := testing.AllocsPerRun(5, func() { err = row.Ours(1000) })
		g.Limit("Allocations in 1,000 Gets from "+w.String(), allocations, 0, "")
		return err
	}
	g.Compare(getRow("Get from "+w.String(), keys, true, stack.Get, tables.Get))
	makeAbsent(keys)
	g.Compare(getRow("The same, of a key that is absent", keys, false, stack.Get, tables.Get))
	return nil
}

// makeAbsent changes keys of a workload into ones that it lacks.
func makeAbsent(keys *baseline.Column) {
	for _, end := range keys.Ends {
		keys.Bytes[end-1] ^= 1
	}
}

func getRow(job string, keys *baseline.Column, present bool, ours, theirs getter) report.Row {
	ring := keyRing{Column: keys}
	dst := make([]byte, 0, 1024)
	side := func(get getter) func(n int) error {
		return func(n int) (err error) {
			for i := 0; i < n && err == nil; i++ {
				_, _, err = get(dst, ring.next())
			}
			return err
		}
	}
	return report.Row{
		Job: job, Peer: "Pebble", Ours: side(ours), Theirs: side(theirs),
		Check: func() error { // which warms both
			for i := range keys.Ends {
				a, foundA, errA := ours(nil, keys.At(i))
				b, foundB, errB := theirs(dst, keys.At(i))
				if err := errors.Join(errA, errB); err != nil {
					return err
				}
				if foundA != present || foundB != present || !bytes.Equal(a, b) {
					return fmt.Errorf("the results for %x are wrong", keys.At(i))
				}
			}
			return nil
		},
	}
}

// A scanner shows see up to n records from a key on.
type scanner func(from []byte, n int, see func(key, value []byte)) error

func scannerOf(cursor *run.Cursor) scanner {
	return func(from []byte, n int, see func(key, value []byte)) error {
		for ok := cursor.Seek(from); ok; ok = n > 0 && cursor.Next() {
			see(cursor.Key(), cursor.Value())
			n--
		}
		return cursor.Err()
	}
}

// scanRows time a cursor beside a database's iterator. Each side reuses its own.
func scanRows(g *report.Group, dir proc.Scratch, w workload.Stack) error {
	stack, err := openRuns(dir, w, run.Options{Filter: true})
	if err != nil {
		return err
	}
	defer stack.Close()
	tables, err := writeTables(dir, "table", w, forStacks)
	if err != nil {
		return err
	}
	db, err := openDatabase(dir.Path("db"), tables)
	if err != nil {
		return err
	}
	defer db.Close()
	iterator, err := db.NewIter(nil)
	if err != nil {
		return err
	}
	defer iterator.Close()
	cursor := stack.Cursor()
	defer cursor.Close()

	ours := scannerOf(cursor)
	theirs := func(from []byte, n int, see func(key, value []byte)) error {
		for ok := iterator.SeekGE(from); ok; ok = n > 0 && iterator.Next() {
			see(iterator.Key(), iterator.Value())
			n--
		}
		return iterator.Error()
	}
	start := &keyRing{Column: &baseline.Column{Bytes: []byte{0}, Ends: []int{1}}}
	g.Compare(scanRow("Read all of "+w.String(), start, math.MaxInt, ours, theirs))
	g.Compare(scanRow("Seek in the same, and read 20 records", &keyRing{Column: w.Sample(sampleSize)}, 20, ours, theirs))
	return nil
}

// scanRow times reads of n records, from each of the starts in turn.
func scanRow(job string, starts *keyRing, n int, ours, theirs scanner) report.Row {
	side := func(scan scanner) func(int) error {
		return report.Repeat(func() error { return scan(starts.next(), n, func(_, _ []byte) {}) })
	}
	sum := func(scan scanner) (crc uint32, err error) {
		starts.place = 0
		for i := 0; i < min(len(starts.Ends), 20_000) && err == nil; i++ {
			err = scan(starts.next(), n, func(key, value []byte) { crc = crc32c.Update(crc32c.Update(crc, key), value) })
		}
		return crc, err
	}
	return report.Row{
		Job: job, Peer: "Pebble", Ours: side(ours), Theirs: side(theirs),
		Check: func() error {
			a, errOurs := sum(ours)
			b, errTheirs := sum(theirs)
			return errors.Join(errOurs, errTheirs, report.Equal(a, b))
		},
	}
}
