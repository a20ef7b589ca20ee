package run

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/baseline"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/internal/parallel"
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

// newContest sets the merge of some tables, with no identity, against the fastest of the peers.
func newContest(job string, tables []*baseline.Table, peers []baseline.Merge) (*contest, error) {
	c := contest{job: job, options: run.MergeOptions{Output: run.Options{NoIdentity: true}}}
	for _, t := range tables {
		w := run.NewWriter(nil, c.options.Output)
		if err := fill(w, t.Each); err != nil {
			return nil, err
		}
		r, err := run.FromBytes(w.Bytes())
		if err != nil {
			return nil, err
		}
		c.inputs = append(c.inputs, r)
	}
	best, err := fastest(len(peers), func(i int) error { peers[i].Run(); return nil })
	c.peer = peers[best]
	return &c, err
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
	inputCounts := []int{2, 4, 8, 16, 64}

	r.Table("Merging in memory: the newest record wins")
	for _, inputs := range inputCounts {
		r.Group(fmt.Sprint("run/merge/random16/inputs=", inputs), bothCounts(workload.Random16, inputs))
	}
	for _, keys := range []workload.Keys{workload.Random8, workload.Random20, workload.Random32, workload.Structured, workload.Paths} {
		r.Group("run/merge/"+keys.Name+"/inputs=8", bothCounts(keys, 8))
	}

	r.Table("Merging in memory, without AVX-512")
	for _, inputs := range inputCounts {
		r.GroupWith([]string{"GODEBUG=cpu.avx512f=off"}, fmt.Sprint("run/no-avx512/inputs=", inputs), func(g *report.Group) error {
			c, _, err := stackContest(workload.Random16, inputs)
			if err == nil {
				g.Compare(c.row().On(report.OneCore))
				g.Compare(c.row().On(report.TwoCores))
			}
			return err
		})
	}
}

func stackContest(keys workload.Keys, inputs int) (*contest, []baseline.Merge, error) {
	tables := workload.Stack{Keys: keys, Values: workload.Fixed, Inputs: inputs, Records: workload.Usual}.Generate()
	peers := baseline.Stack(tables)
	c, err := newContest(fmt.Sprintf("%d runs, %s", inputs, keys.Words), tables, peers)
	return c, peers, err
}

// bothCounts returns the rows of a merge on one core and on two.
func bothCounts(keys workload.Keys, inputs int) func(*report.Group) error {
	return func(g *report.Group) error {
		c, peers, err := stackContest(keys, inputs)
		if err != nil {
			return err
		}
		g.Compare(c.row().On(report.OneCore))
		if usual := peers[0]; usual.Name == baseline.LoserTree && c.peer.Name != usual.Name {
			other := *c
			other.peer = usual
			g.Compare(other.against("a usual "+usual.Name, usual.Run))
		}
		g.Compare(c.row().On(report.TwoCores))

		alone := *c
		alone.options.Workers, alone.output = 1, nil
		scaling := c.row().On(report.TwoCores)
		scaling.Peer, scaling.Theirs = "ours with one worker", report.Repeat(alone.merge)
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
	for _, w := range workload.Pairs {
		r.Group("run/scheduled/"+w.Name(), func(g *report.Group) error {
			c, err := scheduledContest(w)
			if err != nil {
				return err
			}
			g.Compare(c.row().On(report.OneCore))
			g.Compare(c.row().On(report.TwoCores))
			if w.Values.Long() && w.Older+w.Newer > 2*workload.Few {
				g.Compare(c.copyRow())
			}
			if w.Pattern == workload.Random {
				g.Compare(c.identityRow())
			}
			return nil
		})
	}
	w := workload.Pair{Values: workload.Tiny, Older: workload.Usual / 2, Newer: workload.Usual / 2, Percent: 50, Pattern: workload.Random}
	r.Group("run/collecting/0-6", func(g *report.Group) error { return collectingRow(g, w) })
	r.Group("run/delete/0-6", func(g *report.Group) error { return deleteRow(g, w) })
}

// scheduledContest has merged once.
func scheduledContest(w workload.Pair) (*contest, error) {
	older, newer, cancelled := w.Generate()
	c, err := newContest(w.String(), []*baseline.Table{older, newer}, baseline.Scheduled(older, newer, cancelled))
	if err != nil {
		return nil, err
	}
	if c.options.Schedule, err = run.NewSchedule(c.inputs, cancelled, nil); err != nil {
		return nil, err
	}
	return c, c.merge()
}

// copyRow shows how far a merge is from the speed of memory.
func (c *contest) copyRow() report.Row {
	src := bytes.Clone(c.output)
	return c.against("a copy of the output", func() {
		_ = parallel.For(ctx, 2, 2, func(_, half int) error { // never fails
			copy(c.output[half*len(src)/2:], src[half*len(src)/2:(half+1)*len(src)/2])
			return nil
		})
	}).On(report.TwoEach)
}

// identityRow follows the baseline with the standard library's CRC and SHA-256.
func (c contest) identityRow() report.Row {
	c.job, c.options.Output.NoIdentity = c.job+", with an identity", false
	return c.against("baseline, CRC and SHA-256", func() {
		c.peer.Run()
		crc, sha := crc32.New(crc32.MakeTable(crc32.Castagnoli)), sha256.New()
		for _, array := range c.peer.Output() {
			for piece := range slices.Chunk(array, 64<<10) {
				crc.Write(piece)
				sha.Write(piece)
			}
		}
		sha.Sum(crc.Sum(nil))
	}).On(report.TwoCores)
}

// collectingRow times both sides while the collector marks a list without pause.
func collectingRow(g *report.Group, w workload.Pair) error {
	c, err := scheduledContest(w)
	if err != nil {
		return err
	}
	c.job += ", while the collector runs"
	type node struct{ next *node }
	var list *node
	for range 1 << 22 {
		list = &node{list}
	}
	var done atomic.Bool
	var collector parallel.Group
	collector.Go(func() error {
		for !done.Load() {
			runtime.GC()
		}
		runtime.KeepAlive(list)
		return nil
	})
	g.Compare(c.row().On(report.TwoCores))
	done.Store(true)
	return collector.Wait()
}

// deleteRow has us find the keys to delete, which are in random order, while the
// baseline is told their ordinals.
func deleteRow(g *report.Group, w workload.Pair) error {
	older, newer, _ := w.Generate()
	var deleted [][]byte
	var cancelled []int64
	for i, j := 0, 0; i < older.Len(); i++ {
		key := older.Keys.At(i)
		for j < newer.Len()-1 && bytes.Compare(newer.Keys.At(j), key) < 0 {
			j++
		}
		replaced := bytes.Equal(newer.Keys.At(j), key)
		if !replaced && i%3 > 0 {
			deleted = append(deleted, key)
		}
		if replaced || i%3 > 0 {
			cancelled = append(cancelled, int64(i))
		}
	}
	rand.New(rand.NewPCG(7, 8)).Shuffle(len(deleted), func(a, b int) { deleted[a], deleted[b] = deleted[b], deleted[a] })
	job := "Values of " + w.Values.Lengths + ", with a list of keys to delete in place of our schedule"
	c, err := newContest(job, []*baseline.Table{older, newer}, baseline.Scheduled(older, newer, cancelled))
	if err != nil {
		return err
	}
	c.options.Delete = deleted
	g.Compare(c.row().On(report.TwoCores))
	return nil
}
