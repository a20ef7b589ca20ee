package kafka

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A checker does the jobs of one call of CheckEach.
type checker struct {
	Options
	ctx context.Context

	// allWorkers is held for the one large segment being read. More at once would
	// multiply the buffers and the seeks, and gain nothing.
	allWorkers *sync.Mutex
}

func newChecker(ctx context.Context, o Options) checker {
	return checker{Options: o, ctx: ctx, allWorkers: new(sync.Mutex)}
}

// An attempt is one reading of a job's files.
type attempt struct {
	checker
	folder  *folder
	started time.Time
	read    []fileState // the files as they were when opened
}

func (c checker) newAttempt(d *folder) *attempt {
	return &attempt{checker: c, folder: d, started: time.Now()}
}

// aside returns an attempt for a look at the folder's other files, which is no progress.
func (a *attempt) aside() *attempt {
	c := a.checker
	c.Progress = nil
	return c.newAttempt(a.folder)
}

func (a *attempt) open(name string) (*openFile, error) {
	f, err := open(a.ctx, a.folder.fsys, a.folder.prefix+name)
	if err == nil {
		a.read = append(a.read, f.fileState)
	}
	return f, err
}

// check returns the reports on a job, in the order of CheckEach.
func (a *attempt) check(j job) []FileReport {
	n := parseName(j.name)
	r := newFileReport(a.folder.prefix+j.name, n.kind)
	switch {
	case n.kind.HoldsBatches() && j.named:
		return a.checkSegment(j.name)[:1]
	case n.kind.HoldsBatches():
		return a.checkSegment(j.name)
	case n.redpanda:
		r = r.failed(ErrRedpanda)
	case n.kind == Other:
		r = r.failed(ErrNoChecksum)
	case n.kind.isIndex():
		r = a.checkNamedIndex(r, n)
	default:
		r = a.checkSmallFile(r, j.name)
	}
	return []FileReport{r}
}

// checkSmallFile completes the report on a producer snapshot or a text file.
func (a *attempt) checkSmallFile(r FileReport, name string) FileReport {
	f, err := a.open(name)
	if err != nil {
		return r.failed(err)
	}
	defer f.Close()
	if r.Kind.isText() {
		text := f.readText(r.Kind)
		return r.judged(text.entries, text.fault, text.err)
	}
	return r.judged(checkProducers(f.source()))
}

// checkNamedIndex completes the report on an index, which takes a check of its segment.
func (a *attempt) checkNamedIndex(r FileReport, n fileName) FileReport {
	if !n.loaded || !a.folder.has(n.sibling(Segment)) {
		return r.failed(ErrNoSegment)
	}
	reports := a.checkSegment(n.sibling(Segment))
	i := slices.IndexFunc(reports, func(other FileReport) bool { return other.Kind == n.kind })
	switch {
	case i >= 0:
		return reports[i]
	case reports[0].Err != nil:
		return r.failed(reports[0].Err)
	}
	return r.failed(ErrDamagedSegment)
}

// checkSegment returns the report on a segment or checkpoint, and then those on its indexes.
func (a *attempt) checkSegment(name string) []FileReport {
	reports := a.readSegment(name)
	if r := &reports[0]; r.origin != nil {
		a.judgeGap(r)
		a.judgeMetadataStart(r)
		r.AlsoSalvage = a.folder.earlierSegmentsOf(r.LostAborts, r.origin.segment.place.base)
	}
	return reports
}

// readSegment is checkSegment without the rules that span a partition.
func (a *attempt) readSegment(name string) []FileReport {
	n := parseName(name)
	s := segment{Options: a.Options, place: a.folder.place(n)}
	r := newFileReport(a.folder.prefix+name, n.kind)
	r.Closed = s.place.closed

	f, err := a.open(name)
	if err != nil {
		return []FileReport{r.failed(err)}
	}
	defer f.Close()
	if f.size >= largeSize {
		a.allWorkers.Lock()
		defer a.allWorkers.Unlock()
	}

	// A broker appends to the segment before its indexes, so its size is taken after them.
	indexes := a.readIndexes(n, &s, f.size)
	if len(indexes) > 0 && !s.place.closed {
		if err := f.examine(); err != nil {
			return []FileReport{r.failed(err)}
		}
	}

	result := f.check(s)
	s.Progress = nil
	if end, wasWriting := a.endOfWrite(f, &s.place, &result); wasWriting {
		result = a.checkAgain(name, s, end)
	}
	if floor, overlaps := a.overlap(n, &result.report); overlaps {
		s.place.floor = floor
		result = a.checkAgain(name, s, unknownSize)
	}
	if result.err != nil {
		return []FileReport{r.failed(result.err)}
	}

	r.Report = result.report
	r.Gap = result.gap
	r.LostAborts = result.lostAborts
	if n.kind == Segment {
		r.origin = &origin{folder: a.folder, fileState: f.fileState, segment: segment{place: s.place, aborts: s.aborts}}
	}
	if r.OK() {
		return appendIndexReports([]FileReport{r}, indexes, &result.indexes)
	}

	// The indexes of a damaged segment must be rebuilt anyway. But they are evidence.
	reports := []FileReport{r}
	if r.origin != nil {
		r.origin.segment.indexes.offsets = s.indexes.offsets
	}
	for _, x := range indexes {
		if report := x.report(); x.kind == TransactionIndex && !report.OK() {
			r.origin.abortsUnknown = true
			reports = append(reports, report)
		}
	}
	return reports
}

// An indexFile is an index, or the error from reading it.
type indexFile struct {
	path string
	index
	err error
}

func (x *indexFile) report() FileReport {
	entries, fault := x.verdict()
	return newFileReport(x.path, x.kind).judged(entries, fault, x.err)
}

// appendIndexReports appends those on the indexes of an intact segment, which checked
// has held to its batches.
func appendIndexReports(reports []FileReport, indexes []indexFile, checked *indexCheck) []FileReport {
	reports = slices.Grow(reports, len(indexes))
	for _, x := range indexes {
		switch x.kind {
		case OffsetIndex:
			x.index = checked.offsets
		case TimeIndex:
			x.index = checked.times
		}
		reports = append(reports, x.report())
	}
	return reports
}

// readIndexes returns the indexes of a segment of size bytes, and gives them to s.
func (a *attempt) readIndexes(n fileName, s *segment, size int64) []indexFile {
	if n.kind != Segment || !n.loaded {
		return nil
	}
	var indexes []indexFile
	for _, kind := range [...]Kind{OffsetIndex, TimeIndex, TransactionIndex} {
		name := n.sibling(kind)
		if !a.folder.has(name) {
			continue
		}
		x := a.readIndexFile(name, kind, &s.place, size)
		indexes = append(indexes, x)
		switch kind {
		case OffsetIndex:
			s.indexes.offsets = x.index
		case TimeIndex:
			s.indexes.times = x.index
			if s.place.active() && x.pending() { // its entries have a batch's last offset
				s.place.addLogEnd(x.timeOffset(x.len()-1) + 1)
			}
		default:
			s.aborts = x.aborts()
		}
	}
	return indexes
}

func (a *attempt) readIndexFile(name string, kind Kind, at *place, segmentSize int64) indexFile {
	x := indexFile{path: a.folder.prefix + name, index: newIndex(kind, at)}
	f, err := a.open(name)
	if err != nil {
		x.err = err
		return x
	}
	defer f.Close()
	x.err = x.read(f, at, segmentSize)
	if x.untrimmed && a.folder.stoppedCleanly() { // which trims them, so its zeros are no free space
		x.untrimmed = false
	}
	return x
}

// checkAgain opens the named file afresh, and checks it up to the position end at most.
func (a *attempt) checkAgain(name string, s segment, end int64) outcome {
	f, err := a.open(name)
	if err != nil {
		return failure(err)
	}
	defer f.Close()
	f.size = min(f.size, end)
	return f.check(s)
}

// overlap returns the last offset of the segment before this one, and whether this one's
// first batch starts at or below it. That a batch starts below the name proves
// nothing, as a follower's log may start within a batch.
func (a *attempt) overlap(n fileName, r *Report) (previousLast int64, overlaps bool) {
	startsBelowName := r.FirstOffset >= 0 && r.FirstOffset < n.offset
	previous := a.folder.after(n.offset-1) - 1
	if !startsBelowName || n.swap || previous < 0 {
		return 0, false
	}
	name := segmentName(a.folder.segments[previous])
	s := segment{Options: Options{Workers: 1}, place: a.folder.place(parseName(name))}
	previousLast = a.checkAgain(name, s, unknownSize).report.LastOffset
	return previousLast, previousLast >= r.FirstOffset
}
