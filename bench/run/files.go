package run

import (
	"errors"
	"fmt"
	"os"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/run"
)

// fileRows time jobs that end in a durable file, with an identity.
func fileRows(r *report.Report) {
	r.Table("Writing and merging files")
	for _, s := range []struct {
		name    string
		keys    workload.Keys
		values  workload.Values
		records int
	}{
		{"16", workload.Random16, workload.Fixed, 2 * workload.Usual},
		{"0-6", workload.Random16, workload.Tiny, 2 * workload.Usual},
		{"paths", workload.Paths, workload.Fixed, 2 * workload.Usual},
		{"0-512", workload.Random16, workload.Medium, workload.Usual},
		{"2k-4k", workload.Random16, workload.Large, workload.Usual / 8},
	} {
		w := workload.Stack{Keys: s.keys, Values: s.values, Inputs: 8, Records: s.records}
		r.Group("run/file/"+s.name, inScratch(func(g *report.Group, dir proc.Scratch) error {
			return mergeFileRows(g, dir, w)
		}))
	}
	for _, values := range []workload.Values{workload.Tiny, workload.Medium} {
		w := workload.Stack{Keys: workload.Random16, Values: values, Inputs: 1, Records: workload.Usual}
		r.Group("run/write/"+values.Name, inScratch(func(g *report.Group, dir proc.Scratch) error {
			table, out := w.Generate()[0], outputs{dir: dir}
			row := out.row("Write "+w.String(),
				func(path string) error {
					writer, err := run.Create(path, run.Options{})
					if err != nil {
						return err
					}
					return fill(writer, table.Each)
				},
				func(path string) error { return writeTable(path, forMerging, table.Each) })
			g.Compare(row)
			g.Compare(row.On(report.TwoCores))
			return nil
		}))
	}
}

// mergeFiles is the easy call, with all of its defaults, from opening the inputs on.
func mergeFiles(out string, paths []string) error {
	inputs, err := run.OpenStack(paths...)
	if err != nil {
		return err
	}
	defer inputs.Close()
	_, err = run.Merge(ctx, out, inputs, run.MergeOptions{})
	return err
}

func mergeFileRows(g *report.Group, dir proc.Scratch, w workload.Stack) error {
	runs, errRuns := writeRuns(dir, w, run.Options{})
	tables, errTables := writeTables(dir, "table", w, forMerging)
	if err := errors.Join(errRuns, errTables, mergeFiles(dir.Path("merged"), runs)); err != nil {
		return err
	}
	merged, err := os.ReadFile(dir.Path("merged"))
	if err != nil {
		return err
	}
	out := outputs{dir: dir}
	row := out.row("Merge "+w.String(),
		func(path string) error { return mergeFiles(path, runs) },
		func(path string) error { return mergeTables(path, tables) })
	row.Bytes = int64(len(merged))
	g.Compare(row)
	g.Compare(row.On(report.TwoCores))

	row.Peer = "writing the output"
	row.Theirs = report.Repeat(func() error { return proc.WriteSynced(out.next(), merged) })
	g.Compare(row.On(report.TwoCores))
	return nil
}

// outputs gives each job a new file, so that none is charged for removing the last.
type outputs struct {
	dir   proc.Scratch
	paths []string
}

func (o *outputs) next() string {
	o.paths = append(o.paths, o.dir.Path(fmt.Sprint("out", len(o.paths))))
	return o.paths[len(o.paths)-1]
}

func (o *outputs) remove() (err error) {
	for _, path := range o.paths {
		err = errors.Join(err, os.Remove(path))
	}
	o.paths = nil
	return errors.Join(err, proc.WriteSynced(o.dir.Path("settle"), nil)) // commits the removals
}

// row sets a job that writes a run beside one that writes a table.
func (o *outputs) row(job string, ours, theirs func(path string) error) report.Row {
	return report.Row{
		Job: job, Peer: "Pebble", Reset: o.remove,
		Ours:   report.Repeat(func() error { return ours(o.next()) }),
		Theirs: report.Repeat(func() error { return theirs(o.next()) }),
		Check: func() error {
			runPath, tablePath := o.next(), o.next()
			if err := errors.Join(ours(runPath), theirs(tablePath)); err != nil {
				return err
			}
			return sameRecords(runPath, tablePath)
		},
	}
}
