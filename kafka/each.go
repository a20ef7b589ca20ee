package kafka

import (
	"context"
	"errors"
	"io/fs"

	"github.com/crc32c/crc32c/internal/parallel"
)

// The reasons why a file is not checked. See [FileReport.Err] and [FileReport.Skipped].
var (
	ErrNoFiles        = errors.New("no Kafka segments (20 digits and .log, or *.checkpoint) in this folder")
	ErrNoChecksum     = errors.New("one of Kafka's text files, which holds no batches and has no checksum")
	ErrRedpanda       = errors.New("one of Redpanda's files, whose format is not Kafka's")
	ErrNoSegment      = errors.New("an index without its segment, so it was not checked")
	ErrDamagedSegment = errors.New("an index of a damaged segment, so it was not checked")
	ErrVanished       = errors.New("vanished since it was listed; skipped")
	ErrFolderLink     = errors.New("link to a folder, not followed")
)

// A FileReport is the verdict on one of a broker's files. Only a segment and a
// checkpoint use all of the Report. Another kind has at most one Damage.
type FileReport struct {
	Path string
	Kind Kind

	// Err is why the file, or the folder, could not be checked. Skipped takes its
	// place where a healthy broker can be the cause. With either, OK is false.
	Err, Skipped error

	Report

	// Entries counts those of an intact index, producer snapshot or text file.
	Entries int64

	// Closed says that no broker appends to a segment or checkpoint.
	Closed bool

	// Gap is the offsets that are missing before the next segment, or before the log's
	// last batch. Compaction leaves such gaps, so it need not be damage.
	//
	// A gap before the next segment is also a Damage with [ErrGap] if nothing shows
	// compaction: the broker's cleaner-offset-checkpoint does not list the partition,
	// and none of its segments has a gap inside. See [Options.AllowGaps].
	Gap Range

	// LostAborts lists the transactions in the segment's .txnindex whose markers are lost.
	LostAborts []AbortedTransaction

	// AlsoSalvage has the paths of the earlier segments that those transactions reach
	// into. If this segment is salvaged they must be too, even if they are intact.
	AlsoSalvage []string

	origin *origin // of a segment
}

// Failed reports whether the file is damaged or could not be checked. One that was
// skipped has not failed, nor is it OK.
func (r *FileReport) Failed() bool { return r.Skipped == nil && !r.OK() }

func newFileReport(name string, kind Kind) FileReport {
	return FileReport{Path: name, Kind: kind, Report: noVerdict()}
}

func (r FileReport) failed(err error) FileReport {
	r.Err = err
	return r
}

func (r FileReport) skipped(why error) FileReport {
	r.Skipped = why
	return r
}

// judged completes the report on a file that holds entries, not batches.
func (r FileReport) judged(entries int64, fault *Damage, err error) FileReport {
	if err != nil {
		return r.failed(err)
	}
	r.Report = emptyReport()
	if fault != nil {
		r.Damage = []Damage{*fault}
	} else {
		r.Entries = entries
	}
	return r
}

// CheckFS returns the reports that [Options.CheckEach] gives for one name, with the zero Options.
func CheckFS(ctx context.Context, fsys fs.FS, name string) ([]FileReport, error) {
	var reports []FileReport
	err := Options{}.CheckEach(ctx, fsys, []string{name}, func(r FileReport) error {
		reports = append(reports, r)
		return nil
	})
	return reports, err
}

// CheckEach checks the named files of fsys, and all of Kafka's files under the
// named folders. The broker may be running. It calls each with one report at a time,
// in the order of the names, and then of the paths, but with a segment's indexes after
// the segment. The indexes of a segment with damaged bytes are left out, unless its
// .txnindex fails.
//
// A file is judged with its folder even if it is named alone. The recovery points
// are in the folder above a partition's, so let fsys start there or higher.
// Files that implement [io.ReaderAt] are read as by [CheckAt], and others as by [Check].
//
// The error is that of ctx or each. All else is in the reports: see [FileReport.Failed].
func (o Options) CheckEach(ctx context.Context, fsys fs.FS, names []string, each func(FileReport) error) error {
	jobs := func(yield func(job) bool) {
		f := finder{ctx: ctx, fsys: fsys, yield: yield, parents: map[string]*logFolder{}}
		for _, name := range names {
			if !f.named(name) {
				return
			}
		}
	}
	c := newChecker(ctx, o)
	queue := parallel.Queue{Workers: parallel.Workers(o.Workers), Waiting: 64, Batch: 32}
	return parallel.Ordered(ctx, queue, jobs, c.do, func(reports []FileReport) error {
		for _, r := range reports {
			if err := each(r); err != nil {
				return err
			}
		}
		return nil
	})
}
