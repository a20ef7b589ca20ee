package run

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"

	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/baseline"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/run"
)

// A contest is one merge from memory into reused memory, ready for both sides.
type contest struct {
	job     string
	inputs  run.Stack
	options run.MergeOptions
	output  []byte
	peer    baseline.Merge
}

var noIdentity = run.Options{NoIdentity: true}

// newContest sets the merge of some tables against a peer. The options are those of the
// inputs and of the output.
func newContest(job string, tables []*baseline.Table, options run.Options, peer baseline.Merge) (*contest, error) {
	c := contest{job: job, options: run.MergeOptions{Output: options}, peer: peer}
	for _, t := range tables {
		w := run.NewWriter(nil, options)
		if err := fill(w, t.Each); err != nil {
			return nil, err
		}
		r, err := run.FromBytes(w.Bytes())
		if err != nil {
			return nil, err
		}
		c.inputs = append(c.inputs, r)
	}
	return &c, nil
}

func (c *contest) merge() (err error) {
	c.output, _, err = run.MergeBytes(ctx, c.output, c.inputs, c.options)
	return err
}

// check compares every record of the two outputs.
func (c *contest) check() error {
	if err := c.merge(); err != nil {
		return err
	}
	out, err := run.FromBytes(c.output)
	if err != nil {
		return err
	}
	c.peer.Run()
	return holds(out, c.peer.Record)
}

// against returns the row that sets the merge beside a job that cannot fail.
func (c *contest) against(peer string, theirs func()) report.Row {
	return report.Row{
		Job: c.job, Peer: peer, Check: c.check, Ours: report.Repeat(c.merge),
		Theirs: report.Repeat(func() error { theirs(); return nil }),
	}
}

func (c *contest) row() report.Row { return c.against("baseline: "+c.peer.Name, c.peer.Run) }

// stackRows time merges in which the newest record wins.
func stackRows(r *report.Report) {
	r.Table("Merging in memory: the newest record wins")
	r.Group("run/merge/random16/inputs=2", stackGroup(workload.Random16, 2))
	r.Group("run/merge/random16/inputs=8", stackGroup(workload.Random16, 8))
	r.Group("run/merge/paths/inputs=8", stackGroup(workload.Paths, 8))

	r.Table("Merging in memory, without AVX-512")
	r.GroupWith([]string{"GODEBUG=cpu.avx512f=off"}, "run/no-avx512/inputs=8", stackGroup(workload.Random16, 8))
}

// stackGroup sets one core beside the baseline, and two cores beside one.
func stackGroup(keys workload.Keys, inputs int) func(*report.Group) error {
	return func(g *report.Group) error {
		tables := workload.Stack{Keys: keys, Values: workload.Fixed, Inputs: inputs, Records: workload.Usual}.Generate()
		c, err := newContest(fmt.Sprintf("%d runs, %s", inputs, keys.Words), tables, noIdentity, baseline.Stack(tables))
		if err != nil {
			return err
		}
		g.Compare(c.row().On(report.OneCore))

		alone := *c
		alone.options.Workers = 1
		alone.output = nil
		scaling := c.row().On(report.TwoCores)
		scaling.Peer = "ours with one worker"
		scaling.Theirs = report.Repeat(alone.merge)
		scaling.Check = func() error {
			if err := alone.check(); err != nil {
				return err
			}
			return c.check()
		}
		g.Compare(scaling)
		return nil
	}
}

// scheduledRows time merges of two runs, where the baseline is told which records to leave out.
func scheduledRows(r *report.Report) {
	r.Table("Merging two runs in memory, with a schedule")
	for _, values := range []workload.Values{workload.Fixed, workload.Tiny, workload.Medium} {
		w := workload.Pair{Values: values, Records: workload.Usual / 2}
		r.Group("run/scheduled/"+values.Name, func(g *report.Group) error {
			plain, err := scheduledContest(w, noIdentity)
			if err != nil {
				return err
			}
			g.Compare(plain.row().On(report.OneCore))

			withIdentities, err := scheduledContest(w, run.Options{})
			if err != nil {
				return err
			}
			g.Compare(withIdentities.identityRow())
			return nil
		})
	}
	r.Group("run/delete/0-6", func(g *report.Group) error {
		return deleteRow(g, workload.Pair{Values: workload.Tiny, Records: workload.Usual / 2})
	})
}

func scheduledContest(w workload.Pair, options run.Options) (*contest, error) {
	older, newer, cancelled := w.Generate()
	c, err := newContest(w.String(), []*baseline.Table{older, newer}, options, baseline.Scheduled(older, newer, cancelled))
	if err != nil {
		return nil, err
	}
	c.options.Schedule, err = run.NewSchedule(c.inputs, cancelled, nil)
	return c, err
}

// identityRow is for a merge with the defaults, which checks the identities of its inputs
// and makes one. The baseline checks nothing, and then takes the standard library's CRC and
// SHA-256 of its output.
func (c *contest) identityRow() report.Row {
	row := c.against("baseline, CRC and SHA-256 of its output", func() {
		c.peer.Run()
		crc := crc32.New(crc32.MakeTable(crc32.Castagnoli))
		sha := sha256.New()
		for _, array := range c.peer.Output() {
			for chunk := range slices.Chunk(array, 64<<10) {
				crc.Write(chunk)
				sha.Write(chunk)
			}
		}
		sha.Sum(crc.Sum(nil))
	})
	row.Job += ", with identities"
	return row.On(report.TwoCores)
}

// deleteRow has us find the keys to delete, which are in random order, while the
// baseline is told their ordinals.
func deleteRow(g *report.Group, w workload.Pair) error {
	older, newer, _ := w.Generate()
	var deleted [][]byte
	var cancelled []int64
	j := 0
	for i := range older.Len() {
		key := older.Keys.At(i)
		for j < newer.Len()-1 && bytes.Compare(newer.Keys.At(j), key) < 0 {
			j++
		}
		switch {
		case bytes.Equal(newer.Keys.At(j), key):
			cancelled = append(cancelled, int64(i))
		case i%3 > 0:
			cancelled = append(cancelled, int64(i))
			deleted = append(deleted, key)
		}
	}
	rand.New(rand.NewPCG(7, 8)).Shuffle(len(deleted), func(a, b int) { deleted[a], deleted[b] = deleted[b], deleted[a] })
	job := "Values of " + w.Values.Lengths + ", with a list of keys to delete in place of our schedule"
	c, err := newContest(job, []*baseline.Table{older, newer}, noIdentity, baseline.Scheduled(older, newer, cancelled))
	if err != nil {
		return err
	}
	c.options.Delete = deleted
	g.Compare(c.row().On(report.TwoCores))
	return nil
}

// objectStoreMergeRow sets a merge of runs in an object store beside verifying them.
func objectStoreMergeRow(g *report.Group) error {
	table := workload.Stack{Keys: workload.Paths, Values: workload.Medium, Inputs: 1, Records: 200_000}.Generate()[0]
	w := run.NewWriter(nil, run.Options{Filter: true})
	if err := fill(w, table.Each); err != nil {
		return err
	}
	var output []byte
	merge := func() error {
		_, err := useObject(w.Bytes(), func(r *run.Run) (err error) {
			output, _, err = run.MergeBytes(ctx, output, run.Stack{r}, run.MergeOptions{Output: run.Options{Filter: true}})
			return err
		})
		return err
	}
	g.Compare(report.Row{
		Job: "Open and merge a run of 67 MB, at 20 ms a request", Peer: "open and Verify",
		Ours: report.Repeat(merge),
		Theirs: report.Repeat(func() error {
			_, err := useObject(w.Bytes(), func(r *run.Run) error { return r.Verify(ctx) })
			return err
		}),
		Check: func() error {
			if err := merge(); err != nil {
				return err
			}
			return report.Equal(bytes.Equal(output, w.Bytes()), true)
		},
	}.On(report.TwoEach))
	return nil
}
