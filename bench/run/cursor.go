package run

import (
	"errors"
	"math/rand/v2"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/baseline"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/run"
)

// cursorRows time what a leveled store asks of runs, each beside our own plainer call.
func cursorRows(r *report.Report) {
	r.Group("run/level", inScratch(levelRows))
	for _, w := range []workload.Stack{
		{Keys: workload.Random16, Values: workload.Medium, Inputs: 1},
		{Keys: workload.Paths, Values: workload.Fixed, Inputs: 8},
	} {
		w.Records = workload.Usual
		r.Group("run/backward/"+w.Keys.Name, inScratch(func(g *report.Group, dir proc.Scratch) error { return backwardRows(g, dir, w) }))
	}
	r.Group("run/find", inScratch(findRows))
	r.Group("run/object-store/read", objectStoreReadRows)
}

// writeLevel writes records as runs with disjoint keys, and perRun records each.
func writeLevel(dir proc.Scratch, table *baseline.Table, perRun int) ([]string, error) {
	names := paths(dir, "level", table.Len()/perRun)
	for j, name := range names {
		writer, err := run.Create(name, run.Options{Filter: true})
		if err != nil {
			return nil, err
		}
		for i := j * perRun; i < (j+1)*perRun; i++ {
			_ = writer.Add(table.Keys.At(i), table.Values.At(i)) // Seal repeats any error
		}
		if _, err := writer.Seal(); err != nil {
			return nil, err
		}
	}
	return names, nil
}

// levelRows time short scans of a level beside those of one who knows which run has the key.
func levelRows(g *report.Group, dir proc.Scratch) error {
	const runs, perRun, read = 200, 5000, 20
	table := workload.Stack{Keys: workload.Paths, Values: workload.Fixed, Inputs: 1, Records: runs * perRun}.Generate()[0]
	names, err := writeLevel(dir, table, perRun)
	if err != nil {
		return err
	}
	level, err := run.OpenStack(names...)
	if err != nil {
		return err
	}
	defer level.Close()

	starts := &keyRing{Column: new(baseline.Column)}
	var rightRun []int // of each start, which has all the records to be read
	rng := rand.New(rand.NewPCG(1, 2))
	for range sampleSize {
		j := rng.IntN(runs)
		rightRun = append(rightRun, j)
		starts.Add(table.Keys.At(j*perRun + rng.IntN(perRun-read)))
	}
	compare := func(job string, scannerFor func(run.Stack) scanner) {
		var alone []scanner
		for j := range level {
			alone = append(alone, scannerFor(level[j:j+1]))
		}
		row := scanRow(job, starts, read, scannerFor(level), func(from []byte, n int, see func(key, value []byte)) error {
			return alone[rightRun[starts.place]](from, n, see)
		})
		row.Peer = "the right run alone"
		g.Compare(row)
	}
	compare("Seek among 200 runs of paths that do not overlap, and read 20 records", func(s run.Stack) scanner { return scannerOf(s.Cursor()) })
	compare("The same, with a new `Range` each time", rangeScanner)
	return nil
}

func rangeScanner(s run.Stack) scanner {
	return func(from []byte, n int, see func(key, value []byte)) error {
		for record, err := range s.Range(from, nil) {
			if err != nil {
				return err
			}
			see(record.Key, record.Value)
			n--
			if n == 0 {
				break
			}
		}
		return nil
	}
}

func backwardRows(g *report.Group, dir proc.Scratch, w workload.Stack) error {
	stack, err := openRuns(dir, w, run.Options{})
	if err != nil {
		return err
	}
	defer stack.Close()
	scan := func(backward bool, see func(key, value []byte)) error {
		c := run.NewCursor(stack, run.CursorOptions{Backward: backward})
		defer c.Close()
		for c.Next() {
			see(c.Key(), c.Value())
		}
		return c.Err()
	}
	sum := func(backward bool) (total uint32, err error) { // which does not depend on the order
		err = scan(backward, func(key, value []byte) { total += crc32c.Update(crc32c.Checksum(key), value) })
		return total, err
	}
	g.Compare(report.Row{
		Job: "Read all of " + w.String() + ", backward", Peer: "forward",
		Ours:   report.Repeat(func() error { return scan(true, func(_, _ []byte) {}) }),
		Theirs: report.Repeat(func() error { return scan(false, func(_, _ []byte) {}) }),
		Check: func() error {
			backward, errBackward := sum(true)
			forward, errForward := sum(false)
			return errors.Join(errBackward, errForward, report.Equal(backward, forward))
		},
	})
	return nil
}

func findRows(g *report.Group, dir proc.Scratch) error {
	w := workload.Stack{Keys: workload.Random16, Values: workload.Fixed, Inputs: 1, Records: 2 * workload.Usual}
	stack, err := openRuns(dir, w, run.Options{Filter: true})
	if err != nil {
		return err
	}
	defer stack.Close()
	keys := w.Sample(sampleSize)
	makeAbsent(keys)
	find := func(dst, key []byte) ([]byte, bool, error) {
		record, found, err := stack[0].Find(dst, key)
		return record.Value, found, err
	}
	row := getRow("`Find` of an absent key, in a run with a filter", keys, false, find, stack[0].Get)
	row.Peer = "Get"
	g.Compare(row)
	return nil
}
