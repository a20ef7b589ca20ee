package command

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
)

const (
	filesPerFolder = 1000

	// checkSlowdown is the most that "sum -c -r" may take, in times of "sum -r".
	checkSlowdown = 1.3
)

// A tree is a folder of small files, its list, and the commands that make and check that.
type tree struct {
	bed
	files      int
	sum, check []string
}

// newTree makes its files as hard links, which is quick. They are also the quickest
// files to read, so that what a check adds weighs the most.
func newTree(b bed, files int) (tree, error) {
	t := tree{b, files, []string{b.crc32c, "sum", "-r", "-C", "tree"}, []string{b.crc32c, "sum", "-c", "-r", "-C", "tree", "list"}}
	for folder := range files / filesPerFolder {
		dir := b.Path(fmt.Sprintf("tree/album-%04d", folder))
		name := func(i int) string { return fmt.Sprintf("%s/photo-%04d-%06d.jpg", dir, folder, i) }
		err := errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(name(0), []byte(dir), 0o666))
		for i := 1; i < filesPerFolder && err == nil; i++ {
			err = os.Link(name(0), name(i))
		}
		if err != nil {
			return t, err
		}
	}
	list, err := b.Output(t.sum...)
	return t, errors.Join(err, os.WriteFile(b.Path("list"), []byte(list), 0o666))
}

// findsEveryFile requires an OK for each file, and a failure for one that is not listed.
func (t tree) findsEveryFile() error {
	if err := os.WriteFile(t.Path("tree/stray"), nil, 0o666); err != nil {
		return err
	}
	got, err := t.Output(t.check...)
	if err == nil || !strings.HasSuffix(got, "stray: NOT LISTED\n") {
		return errors.New("the check passed over a file that is not listed")
	}
	return errors.Join(os.Remove(t.Path("tree/stray")), report.Equal(strings.Count(got, ": OK\n"), t.files))
}

func checkMany(b bed) error {
	t, err := newTree(b, 100_000)
	if err != nil {
		return err
	}
	row := report.Row{Job: "sum -c -r of 100,000 tiny files", Peer: "sum -r", Check: t.findsEveryFile, Ours: b.Job(t.check...), Theirs: b.Job(t.sum...)}
	b.Compare(row.On(report.OneCore))
	b.Compare(row.On(report.TwoEach))
	return nil
}

// checkMillion runs each side once, as the usual rounds would take a minute.
func checkMillion(b bed) error {
	if !proc.Installed("time") {
		b.Skip("peak memory needs GNU time")
		return nil
	}
	t, err := newTree(b, 1_000_000)
	if err != nil {
		return err
	}
	start := time.Now()
	_, errSum := b.PeakMiB(t.sum...)
	summed := time.Now()
	peak, errCheck := b.PeakMiB(t.check...)
	if err := errors.Join(errSum, errCheck); err != nil {
		return err
	}
	b.Limit("sum -c -r of a million tiny files, against sum -r (one run)", time.Since(summed).Seconds()/summed.Sub(start).Seconds(), checkSlowdown, "times as long")
	b.Limit("sum -c -r of a million tiny files, peak memory", peak, 256, "MiB")
	return nil
}
