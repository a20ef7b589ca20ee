package run

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/run"
)

// commandRows time "crc32c run" as whole processes, and hold it to the limits in its manual.
func commandRows(r *report.Report) {
	r.Table("The run commands")
	add := func(name string, rows func(shell) error) {
		r.Group("run/command/"+name, inScratch(func(g *report.Group, dir proc.Scratch) error {
			command, err := dir.Command()
			if err != nil {
				return err
			}
			return rows(shell{g, dir, command})
		}))
	}
	add("small", func(sh shell) error { return sh.textRows(100_000, workload.Random16, "hex", "%x\t%x\n") })
	add("hex", func(sh shell) error { return sh.textRows(1_000_000, workload.Random16, "hex", "%x\t%x\n") })
	add("paths", func(sh shell) error { return sh.textRows(1_000_000, workload.Paths, "text", "%s\t%x\n") })
	if !proc.Installed("time") {
		r.Group("run/command/memory", func(g *report.Group) error { g.Skip("peak memory needs GNU time"); return nil })
		return
	}
	add("memory/lines", shell.manyLinesRows)
	add("memory/values", shell.longValueRows)
}

// A shell is a group's folder, with the command built in it.
type shell struct {
	*report.Group
	proc.Scratch
	command string
}

func (sh shell) argv(args string) []string {
	return append([]string{sh.command, "run"}, strings.Fields(args)...)
}

func (sh shell) write(name string, fill func(io.Writer)) error {
	file, err := os.Create(sh.Path(name))
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file) // which keeps the first error
	fill(w)
	return errors.Join(w.Flush(), file.Sync(), file.Close())
}

// textRows build a run from shuffled lines, and dump it.
func (sh shell) textRows(records int, keys workload.Keys, encoding, layout string) error {
	w := workload.Stack{Keys: keys, Values: workload.Fixed, Inputs: 1, Records: records}
	var lines []string
	_ = w.Deal(func(_ int, key, value []byte) error { // never fails
		lines = append(lines, fmt.Sprintf(layout, key, value))
		return nil
	})
	sorted := strings.Join(lines, "")
	rand.New(rand.NewPCG(5, 6)).Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	if err := proc.WriteSynced(sh.Path("text"), []byte(strings.Join(lines, ""))); err != nil {
		return err
	}
	build, dump := "build -f -o run text --keys "+encoding, "dump run --keys "+encoding
	check := func(flags string) error {
		errBuild := sh.Job(sh.argv(build + flags)...)(1)
		got, errDump := sh.Output(sh.argv(dump + flags)...)
		return errors.Join(errBuild, errDump, report.Equal(got == sorted, true))
	}
	scaling := func(job, args string) report.Row {
		return report.Row{
			Job: job, Peer: "ours with one worker", Cores: report.TwoCores, Bytes: int64(len(sorted)),
			Ours: sh.Job(sh.argv(args)...), Theirs: sh.Job(sh.argv(args + " -j 1")...),
			Check: func() error { return errors.Join(check(" -j 1"), check("")) },
		}
	}
	row := scaling(fmt.Sprintf("`run build`, %d lines with %s", records, keys.Words), build)
	sh.Compare(row)
	if proc.Installed("sort") && proc.Installed("env") {
		sort := []string{"env", "LC_ALL=C", "sort", "-S", "256M", "text"}
		row.Peer = "sort, which writes no file"
		row.Theirs = sh.Job(sort...)
		row.Check = func() error {
			got, err := sh.Output(sort...)
			return errors.Join(err, report.Equal(got == sorted, true), check(""))
		}
		sh.Compare(row.On(report.OneCore))
		sh.Compare(row.On(report.TwoEach))
	} else {
		sh.Skip("sort is not installed")
	}
	sh.Compare(scaling("`run dump` of the same", dump))
	return nil
}

func (sh shell) limit(what, args string, most float64) error {
	peak, err := sh.PeakMiB(sh.argv(args)...)
	if err == nil {
		sh.Limit("Resident memory of "+what, peak, most, "MiB")
	}
	return err
}

// count returns an error unless a run is intact and has n records.
func (sh shell) count(name string, n int64) error {
	r, err := run.Open(sh.Path(name))
	if err != nil {
		return err
	}
	defer r.Close()
	return errors.Join(r.Verify(ctx), report.Equal(r.Len(), n))
}

func (sh shell) manyLinesRows() error {
	const lines, deleted = 10_000_000, 5_000_000
	keys := func(n int, rest string) func(io.Writer) {
		return func(w io.Writer) {
			rng := rand.New(rand.NewPCG(5, 6))
			for range n {
				_, _ = fmt.Fprintf(w, "%016x%016x%s\n", rng.Uint64(), rng.Uint64(), rest)
			}
		}
	}
	if err := errors.Join(sh.write("text", keys(lines, " c0ffee")), sh.write("deleted", keys(deleted, ""))); err != nil {
		return err
	}
	return errors.Join(
		sh.limit("`run build`, 10 million lines", "build -o run text", 256),
		sh.count("run", lines),
		sh.limit("`run dump` of the same", "dump run", 64),
		sh.limit("`run merge` of the same, with 5 million keys to delete", "merge -o merged --delete deleted run", 64+deleted*(50+2*16)/(1<<20)),
		sh.count("merged", lines-deleted))
}

func (sh shell) longValueRows() error {
	const records = 12
	err := sh.write("text", func(w io.Writer) {
		for i := range records {
			_, _ = fmt.Fprintf(w, "%02x\t%s\n", i, bytes.Repeat([]byte(`\xff`), (i+records)*(16<<20)/(2*records-1)))
			for j := range 100_000 { // to fill the workers' chunks as well
				_, _ = fmt.Fprintf(w, "%02x%06x\t%020d\n", i, j, j)
			}
		}
	})
	if err != nil {
		return err
	}
	w, err := run.Create(sh.Path("huge"), run.Options{})
	if err != nil {
		return err
	}
	return errors.Join(
		sh.limit("`run build`, values of up to 16 MiB with every byte escaped", "build -j 4 --values text -o run text", 256),
		sh.count("run", records*100_001),
		fill(w, func(add func(key, value []byte) error) error { return add([]byte{1}, make([]byte, 256<<20)) }),
		sh.limit("`run get` of a value of 256 MiB", "get huge 01", 256+64),
		sh.limit("`run dump` of the same", "dump huge", 256+64),
		sh.limit("`run merge` of the same", "merge -o merged huge run", 64))
}
