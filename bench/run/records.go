package run

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/run"
)

var recordWorkloads = []workload{{tiny, 4 * usual, usual, 0, random}, {medium, usual, usual, 0, random}}

// writeRow times a Writer, record by record, to a durable file.
func (w workload) writeRow(g *report.Group, s proc.Scratch) error {
	t, _, _ := w.generate()
	ours := func() error { return errors.Join(os.RemoveAll(s.Path("run")), writeRun(s.Path("run"), t.each)) }
	theirs := func() error { return writeSSTable(s.Path("sst"), mergeFormat, t.each) } // which removes the last too
	g.Compare(report.Row{
		Peer: "pebble sstable", Bytes: int64(len(t.values) + run.KeySize*len(t.keys)),
		Ours: report.Repeat(ours), Theirs: report.Repeat(theirs),
		Check: func() error { return errors.Join(ours(), theirs(), sameRecords(s.Path("run"), s.Path("sst"))) },
	})
	return nil
}

// iterateRows time reading all records, and ten from a key drawn at random.
func (w workload) iterateRows(g *report.Group, s proc.Scratch) error {
	records, _, _ := w.generate()
	if err := errors.Join(writeRun(s.Path("run"), records.each), writeSSTable(s.Path("sst"), lookupFormat, records.each)); err != nil {
		return err
	}
	r, err := run.Open(s.Path("run"))
	if err != nil {
		return err
	}
	defer r.Close()
	cache := pebble.NewCache(1 << 30)
	defer cache.Unref()
	t, err := openSSTable(s.Path("sst"), cache)
	if err != nil {
		return err
	}
	defer t.Close()

	// Each side returns the length of the values of n records.
	ours := func(from *run.Key, n int) (length int, err error) {
		for record, err := range r.Range(*from, run.Key{0: 0xff}) {
			if length, n = length+len(record.Value), n-1; n == 0 || err != nil {
				return length, err
			}
		}
		return length, nil
	}
	theirs := func(from *run.Key, n int) (length int, err error) {
		for record := t.SeekGE(from[:], 0); record != nil; record = t.Next() {
			if length, n = length+len(record.InPlaceValue()), n-1; n == 0 {
				break
			}
		}
		return length, t.Error()
	}
	rng, keys := rand.New(rand.NewPCG(9, 10)), records.keys
	row := func(peer string, n int) report.Row {
		draw := func() *run.Key { return &keys[rng.IntN(len(keys)-n+1)] }
		return report.Row{
			Peer:   peer,
			Ours:   report.Repeat(func() error { _, err := ours(draw(), n); return err }),
			Theirs: report.Repeat(func() error { _, err := theirs(draw(), n); return err }),
			Check: func() error {
				from := draw()
				a, errOurs := ours(from, n)
				b, errTheirs := theirs(from, n)
				return errors.Join(errOurs, errTheirs, report.Equal(a, b))
			},
		}
	}
	g.Compare(row("pebble, all records", len(keys)))
	g.Compare(row("pebble, seek and 10", 10))
	return nil
}

// deleteRow has us find the keys to delete, which are in random order, while the
// baseline is told their ordinals.
func (m *memory) deleteRow(g *report.Group) error {
	w := workload{tiny, usual, usual, 50, random}
	j, err := m.prepare(w)
	if err != nil {
		return err
	}
	var deleted []run.Key
	var cancelled []int64
	for i, key := range j.plainOlder.keys {
		_, replaced := slices.BinarySearchFunc(j.plainNewer.keys, key, run.Key.Compare)
		if !replaced && i%3 > 0 {
			deleted = append(deleted, key)
		}
		if replaced || i%3 > 0 {
			cancelled = append(cancelled, int64(i))
		}
	}
	rand.New(rand.NewPCG(7, 8)).Shuffle(len(deleted), func(a, b int) { deleted[a], deleted[b] = deleted[b], deleted[a] })
	j.gaps = gapsOf(cancelled)
	g.Compare(j.row("baseline, scheduled", report.Target{}, func() error {
		return j.merge(run.MergeOptions{Delete: deleted, Output: run.Options{NoIdentity: true}})
	}, j.baseline))
	return nil
}
