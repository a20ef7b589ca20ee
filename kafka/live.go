package kafka

import (
	"errors"
	"io/fs"
	"slices"
	"time"
)

// A running broker appends, rolls, compacts, truncates and deletes while its files
// are read, and each of these can look like damage. So a fault counts only if the
// files that show it have held still, or it is found again and again.

const (
	attempts = 3

	// A write that began this long ago is taken to be over.
	writeTime = 250 * time.Millisecond
)

// ErrChanged is for a file that shrank each time that it was read, or that has
// changed between the check and [Options.Salvage].
var ErrChanged = errors.New("the file changed while it was read")

// A fileState is a file as it was at one time.
type fileState struct {
	path     string
	size     int64
	modified time.Time
	isStream bool // such as a pipe, which cannot be read twice
}

func (s fileState) is(info fs.FileInfo) bool {
	return info.Size() == s.size && info.ModTime().Equal(s.modified)
}

// do returns the reports on a job.
func (c checker) do(j job) []FileReport {
	if j.report != nil {
		return []FileReport{*j.report}
	}
	a := c.newAttempt(j.folder)
	reports := a.check(j)
	c.Progress = nil
	for tries := 1; tries < attempts && anyFailed(reports); tries++ {
		d, worthRetrying := a.folderToRetry(parseName(j.name))
		if !worthRetrying {
			break
		}
		a = c.newAttempt(d)
		reports = a.check(j)
	}

	for i := range reports {
		if r := &reports[i]; !j.named && errors.Is(r.Err, fs.ErrNotExist) {
			r.Err = nil
			r.Skipped = ErrVanished
		}
	}
	return reports
}

func anyFailed(reports []FileReport) bool {
	return slices.ContainsFunc(reports, func(r FileReport) bool { return r.Failed() })
}

// folderToRetry returns the folder as it is now, and whether a change may explain the
// attempt's fault in the file n.
func (a *attempt) folderToRetry(n fileName) (d *folder, worthRetrying bool) {
	readStream := slices.ContainsFunc(a.read, func(s fileState) bool { return s.isStream })
	if !n.loaded || readStream || a.ctx.Err() != nil {
		return nil, false
	}
	changed := false
	for _, state := range a.read {
		if a.hasChanged(state) {
			changed = true
		}
	}
	d = a.folder
	if n.offset < 0 || n.kind == ProducerSnapshot { // its verdict does not depend on the folder
		return d, changed
	}

	// Listing the folder for each of many damaged segments would be quadratic.
	was := d.place(n)
	if was.next >= 0 && !changed {
		if _, err := fs.Stat(d.fsys, d.prefix+segmentName(was.next)); err == nil {
			return nil, false
		}
	}

	// The recovery points are read first, as the log reaches them before they are written.
	var parent *logFolder
	if d.isPartition() {
		parent, _ = d.readParent(a.ctx)
	}
	fresh, _, err := list(d.fsys, d.name, d.prefix)
	if err != nil {
		return nil, false
	}
	fresh.parent = parent
	now := fresh.place(n)
	moved := now.next != was.next || now.ceiling != was.ceiling || now.recoveryPoint != was.recoveryPoint
	return fresh, changed || moved
}

// hasChanged reports whether the file has changed since it was in that state, or may have
// been in mid-write then. In that case it first waits for the write to end.
func (a *attempt) hasChanged(state fileState) bool {
	over := state.modified.Add(writeTime)
	inFuture := time.Until(over) >= 2*writeTime // such a time says nothing
	if over.After(a.started) && !inFuture {
		select {
		case <-time.After(time.Until(over)):
		case <-a.ctx.Done():
		}
		return true
	}
	now, err := fs.Stat(a.folder.fsys, state.path)
	return err != nil || !state.is(now)
}

// endOfWrite returns the end of a batch that the broker was writing when the active
// segment was read, and whether there is one. That batch is good now, but what comes
// after it may be in mid-write in its turn.
func (a *attempt) endOfWrite(was *openFile, at *place, result *outcome) (end int64, wasWriting bool) {
	r := &result.report
	mayBeWriting := len(r.Damage) > 0 && at.active() && was.at != nil
	if !mayBeWriting || !a.hasChanged(was.fileState) {
		return 0, false
	}
	f, err := open(a.ctx, a.folder.fsys, was.path)
	if err != nil {
		return 0, false
	}
	defer f.Close()
	if f.at == nil {
		return 0, false
	}
	w := newWindow(f.source(), windowSize)
	defer w.release()

	for i, d := range r.Damage {
		limit := f.size
		switch {
		case !mayBeUnwritten(d.Err):
			continue
		case d.NextGoodOffset >= 0 && r.End != ZeroTail:
			continue // only in preallocated space can the broker overtake a reader
		case d.NextGoodOffset >= 0:
			limit = d.Position + d.Length
		}
		var h header
		if w.header(&h, result.causes[i]) == nil && h.end() <= limit && w.verify(&h) == nil {
			return h.end(), true
		}
	}
	return 0, false
}

// mayBeUnwritten reports whether a batch that is half written can have this fault.
func mayBeUnwritten(err error) bool {
	faults := []error{ErrPartial, ErrChecksum, ErrLength, ErrMagic}
	return slices.ContainsFunc(faults, func(fault error) bool { return errors.Is(err, fault) })
}
