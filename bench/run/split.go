package run

import (
	"errors"
	"fmt"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/run"
)

// splitRows set MergeSplit into 16 runs beside one Merge of the same inputs.
func splitRows(r *report.Report) {
	for _, s := range []struct {
		name    string
		values  workload.Values
		records int
	}{
		{"128MiB", workload.Medium, 600_000},
		{"1GiB", workload.Medium, 4_800_000},
		{"1GiB-short", workload.Fixed, 40_000_000},
	} {
		w := workload.Stack{Keys: workload.Random16, Values: s.values, Inputs: 8, Records: s.records}
		r.Group("run/split/"+s.name, inScratch(func(g *report.Group, dir proc.Scratch) error { return splitRow(g, dir, w) }))
	}
}

func splitRow(g *report.Group, dir proc.Scratch, w workload.Stack) error {
	names, err := writeRuns(dir, w, run.Options{})
	if err != nil {
		return err
	}
	inputs, err := run.OpenStack(names...)
	if err != nil {
		return err
	}
	defer inputs.Close()
	whole, err := run.Merge(ctx, dir.Path("whole"), inputs, run.MergeOptions{})
	if err != nil {
		return err
	}

	out := outputs{dir: dir}
	size := whole.Size / 15 // as a run may be a little short of it
	split := func() error {
		_, err := run.MergeSplit(ctx, func(int) string { return out.next() }, size, inputs, run.MergeOptions{})
		return err
	}
	g.Compare(report.Row{
		Job:   fmt.Sprintf("MergeSplit of %v into 16", w),
		Peer:  "one Merge",
		Bytes: whole.Size,
		Reset: out.remove,
		Ours:  report.Repeat(split),
		Theirs: report.Repeat(func() error {
			_, err := run.Merge(ctx, out.next(), inputs, run.MergeOptions{})
			return err
		}),
		Check: func() error {
			if err := split(); err != nil {
				return err
			}
			return joinsTo(out.paths, dir.Path("joined"), whole.Identity.String())
		},
	}.On(report.TwoEach))

	peak, err := peakResident(split)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	g.Limit("Resident memory of the same", peak/(1<<20), 64, "MiB")
	return err
}

// joinsTo returns an error unless there are about 16 runs, whose merge has the given identity.
func joinsTo(paths []string, out, identity string) error {
	if len(paths) < 16 || len(paths) > 17 {
		return fmt.Errorf("%d runs", len(paths))
	}
	parts, err := run.OpenStack(paths...)
	if err != nil {
		return err
	}
	defer parts.Close()
	joined, err := run.Merge(ctx, out, parts, run.MergeOptions{})
	return errors.Join(err, report.Equal(joined.Identity.String(), identity))
}
