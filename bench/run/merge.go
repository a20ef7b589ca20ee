// Package run is the report's rows for sorted runs.
package run

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"
	"unsafe"

	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/run"
)

// Rows adds the rows of package run and of "crc32c run".
func Rows(r *report.Report) {
	var m memory
	for _, w := range workloads {
		r.Group("run/merge/"+w.String(), func(g *report.Group) error { return m.mergeRows(g, w) })
	}
}

// memory is the outputs, which are touched before they are timed.
type memory struct {
	ours   []byte
	theirs plain
}

// A job is a workload, ready for both sides.
type job struct {
	*memory
	older, newer *run.Run
	schedule     *run.Schedule

	plainOlder, plainNewer *plain
	gaps                   []gap
}

func (m *memory) prepare(w workload) (*job, error) {
	older, newer, cancelled := w.generate()
	j := &job{memory: m, plainOlder: newPlain(older, w.shape), plainNewer: newPlain(newer, w.shape), gaps: gapsOf(cancelled)}
	var err error
	if j.older, err = inMemory(older); err != nil {
		return nil, err
	}
	if j.newer, err = inMemory(newer); err != nil {
		return nil, err
	}
	j.schedule, err = run.NewSchedule(j.older, j.newer, cancelled, nil)
	return j, err
}

func inMemory(t *table) (*run.Run, error) {
	w := run.NewWriter(make([]byte, len(t.values)*101/100+20*len(t.keys)), run.Options{NoIdentity: true})
	if err := fill(w, t); err != nil {
		return nil, err
	}
	return run.FromBytes(w.Bytes())
}

func fill(w *run.Writer, t *table) error {
	defer w.Close()
	if err := t.each(w.Add); err != nil {
		return err
	}
	_, err := w.Seal()
	return err
}

func (j *job) merge(opts run.MergeOptions) (err error) {
	j.ours, _, err = run.MergeBytes(context.Background(), j.ours, j.older, j.newer, opts)
	return err
}

// scheduled is the merge that the baseline is held against.
func (j *job) scheduled() error {
	return j.merge(run.MergeOptions{Schedule: j.schedule, Output: run.Options{NoIdentity: true}})
}

func (j *job) identified() error { return j.merge(run.MergeOptions{Schedule: j.schedule}) }

func (j *job) baseline() error {
	j.theirs.merge(j.plainOlder, j.plainNewer, j.gaps)
	return nil
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// hashedBaseline follows the baseline with the standard library's CRC and SHA-256.
func (j *job) hashedBaseline() error {
	err := j.baseline()
	p, crc, sha := &j.theirs, crc32.New(castagnoli), sha256.New()
	sections := [][]byte{p.values, bytesOf(p.keys)}
	if p.width < 0 {
		sections = append(sections, bytesOf(p.samples), bytesOf(p.low), bytesOf(p.high))
	}
	for _, section := range sections {
		crc.Write(section)
		sha.Write(section)
	}
	sha.Sum(crc.Sum(nil))
	return err
}

func bytesOf[T run.Key | uint64](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

// agree returns a Row's Check, which compares every record of the two outputs.
func (j *job) agree(ours func() error) func() error {
	return func() error {
		if err := errors.Join(ours(), j.baseline()); err != nil {
			return err
		}
		out, err := run.FromBytes(j.ours)
		if err != nil {
			return err
		}
		return j.theirs.equal(out)
	}
}

func (p *plain) equal(r *run.Run) error {
	if err := report.Equal(r.Len(), int64(len(p.keys))); err != nil {
		return err
	}
	var ends decoder
	if p.width < 0 {
		ends = p.decoder()
	}
	i, start := 0, 0
	for record, err := range r.All() {
		if err != nil {
			return err
		}
		end := start + p.width
		if p.width < 0 {
			end = ends.next()
		}
		if record.Key != p.keys[i] || !bytes.Equal(record.Value, p.values[start:end]) {
			return fmt.Errorf("record %d differs", i)
		}
		i, start = i+1, end
	}
	return nil
}

// copyOnTwo copies src to dst on two threads.
func copyOnTwo(dst, src []byte) {
	var helper sync.WaitGroup
	half := len(src) / 2
	helper.Go(func() { copy(dst[half:], src[half:]) })
	copy(dst, src[:half])
	helper.Wait()
}

func (m *memory) mergeRows(g *report.Group, w workload) error {
	j, err := m.prepare(w)
	if err != nil {
		return err
	}
	if err := j.agree(j.scheduled)(); err != nil {
		return err
	}
	source, checked := bytes.Clone(j.ours), func() error { return nil }
	row := func(peer string, target report.Target, ours, theirs func() error) report.Row {
		return report.Row{
			Peer: peer, Target: target, Bytes: int64(len(source)),
			Check: checked, Ours: report.Repeat(ours), Theirs: report.Repeat(theirs),
		}
	}
	isSmall := w.older == small && w.newer == small
	overBaseline, overCopy, withIdentity := report.Times(2.4), report.Target{}, report.OnZen5(4, 0)
	switch {
	case isSmall:
		overBaseline, withIdentity = report.Times(1), report.Target{}
	case w.long():
		overBaseline, overCopy = report.Times(1), report.Times(1/1.4)
	}
	g.Compare(row("baseline", overBaseline, j.scheduled, j.baseline))
	if isSmall {
		g.Compare(row("copy", overCopy, j.scheduled, func() error { copy(j.ours, source); return nil }))
	} else {
		g.Compare(row("two-thread copy", overCopy, j.scheduled, func() error { copyOnTwo(j.ours, source); return nil }))
	}
	checked = j.agree(j.identified)
	g.Compare(row("baseline+crc32+sha256", withIdentity, j.identified, j.hashedBaseline))
	return nil
}
