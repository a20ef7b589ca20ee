package run

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run"
)

// costRows count what a job reads and holds.
func costRows(r *report.Report) {
	r.Table("Requests, reads and memory")
	w := workload.Stack{Keys: workload.Random16, Values: workload.Fixed32, Inputs: 1, Records: 5_000_000}
	r.Group("run/remote-and-cold", inScratch(func(g *report.Group, dir proc.Scratch) error {
		names, err := writeRuns(dir, w, run.Options{})
		if err != nil {
			return err
		}
		keys := w.Sample(300)
		if err := remoteRows(g, names[0], keys.At(0)); err != nil {
			return err
		}
		return coldRow(g, names[0], keys.At)
	}))
	r.Group("run/object-store/merge", objectStoreMergeRow)
	for _, w := range []workload.Stack{
		{Keys: workload.Random16, Values: workload.Fixed, Inputs: 8},
		{Keys: workload.Random16, Values: workload.Tiny, Inputs: 64},
		{Keys: workload.Paths, Values: workload.Medium, Inputs: 8},
	} {
		name := fmt.Sprintf("run/memory/%s/inputs=%d", w.Keys.Name, w.Inputs)
		r.Group(name, inScratch(func(g *report.Group, dir proc.Scratch) error { return memoryRows(g, dir, w) }))
	}
}

// A countingReader stands in for an object store.
type countingReader struct {
	io.ReaderAt
	requests, bytes atomic.Int64
}

func (c *countingReader) ReadAt(p []byte, off int64) (int, error) {
	c.requests.Add(1)
	c.bytes.Add(int64(len(p)))
	return c.ReaderAt.ReadAt(p, off)
}

func mustHave(r *run.Run, key []byte) error {
	_, found, err := r.Get(nil, key)
	return errors.Join(err, report.Equal(found, true))
}

func remoteRows(g *report.Group, path string, key []byte) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	source := countingReader{ReaderAt: file}
	e, err := envelope.NewReader(&source, size)
	if err != nil {
		return err
	}
	r, err := run.FromEnvelope(e)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := mustHave(r, key); err != nil {
		return err
	}
	g.Limit("Requests to open 5 million records behind an io.ReaderAt, and get one", float64(source.requests.Load()), 8, "")
	g.Limit("Bytes in those requests", float64(source.bytes.Load())/1e3, 256, "KB")
	return nil
}

func coldRow(g *report.Group, path string, key func(i int) []byte) error {
	read, err := readFromDisk(path, func() error {
		r, err := run.Open(path)
		if err != nil {
			return err
		}
		for i := 0; i < 200 && err == nil; i++ {
			err = mustHave(r, key(i))
		}
		return errors.Join(err, r.Close())
	})
	notFromDisk := err == nil && read == 0
	switch {
	case errors.Is(err, errors.ErrUnsupported) || notFromDisk:
		g.Skip("counting reads needs Linux, and a temporary folder on a disk")
	case err != nil:
		return err
	default:
		g.Limit("Read from the disk for 200 lookups in the same file, not cached", read/1e6, 20, "MB")
	}
	return nil
}

// memoryRows merge files of the usual size, and of ten times that. The limit allows
// 64 MiB for the workers and inputs, and 4 bytes a record.
func memoryRows(g *report.Group, dir proc.Scratch, w workload.Stack) error {
	for _, w.Records = range []int{workload.Usual, 10 * workload.Usual} {
		inputs, err := writeRuns(dir, w, run.Options{})
		if err != nil {
			return err
		}
		out := dir.Path(fmt.Sprint("out", w.Records))
		peak, err := peakResident(func() error { return mergeFiles(out, inputs) })
		if errors.Is(err, errors.ErrUnsupported) {
			g.Skip("resident memory is measured only on Linux")
			return nil
		} else if err != nil {
			return err
		}
		merged, err := run.Open(out)
		if err != nil {
			return err
		}
		if err := errors.Join(merged.Verify(ctx), merged.Close()); err != nil {
			return err
		}
		what := fmt.Sprintf("Resident memory to merge %v, %.1f million records", w, float64(w.Records)/1e6)
		g.Limit(what, peak/(1<<20), 64+4*float64(w.Records)/(1<<20), "MiB")
	}
	return nil
}
