package kafka

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A job is a file to check: with its indexes, if it is a segment.
type job struct {
	folder *folder
	name   string // within the folder
	named  bool   // by the caller, who wants a report on this very file and no other

	report *FileReport // set instead of the others, where finding the file has settled it
}

// A finder turns the caller's names into jobs. Its methods report whether to go on.
type finder struct {
	ctx   context.Context
	fsys  fs.FS
	yield func(job) bool

	parents map[string]*logFolder // by the prefix of their files' paths
	recent  *folder               // of the last file that was named
	current string                // the caller's name that is being searched
	found   bool                  // it holds a segment or a checkpoint
}

// report yields a verdict that needs no more reading.
func (f *finder) report(r FileReport) bool { return f.yield(job{report: &r}) }

// named yields the jobs for one of the caller's names.
func (f *finder) named(name string) bool {
	info, err := fs.Stat(f.fsys, name)
	if err != nil {
		kind, _ := KindOf(name)
		return f.report(newFileReport(name, kind).failed(err))
	}
	if !info.IsDir() {
		return f.namedFile(name)
	}

	f.current = name
	f.found = false
	if !f.descend(name, false) {
		return false
	}
	return f.found || f.report(newFileReport(name, Other).failed(ErrNoFiles))
}

// namedFile yields the job for a file. If it has an offset in its name, it is judged
// with its folder.
func (f *finder) namedFile(name string) bool {
	prefix, base := path.Split(name)
	if parseName(base).offset < 0 {
		return f.yield(job{folder: &folder{fsys: f.fsys, prefix: prefix}, name: base, named: true})
	}

	if f.recent == nil || f.recent.prefix != prefix {
		dir := strings.TrimSuffix(prefix, "/")
		if dir == "" {
			dir = path.Dir(name)
		}
		d, _, err := list(f.fsys, dir, prefix)
		if err != nil && !f.report(newFileReport(dir, Other).failed(err)) {
			return false
		}
		if !f.addParent(d, true) {
			return false
		}
		f.recent = d
	}
	return f.yield(job{folder: f.recent, name: base, named: true})
}

// descend yields the jobs under a folder, depth first and in the order of their names.
// A folder behind a link is a partition on another disk. Its own folders are not
// entered, so no loop is possible.
func (f *finder) descend(name string, linked bool) bool {
	prefix := strings.TrimSuffix(name, "/") + "/"
	if name == "." {
		prefix = ""
	}
	r := newFileReport(name, Other)
	d, entries, err := list(f.fsys, name, prefix)
	if errors.Is(err, fs.ErrNotExist) {
		return f.report(r.skipped(ErrVanished))
	}
	if err != nil && !f.report(r.failed(err)) {
		return false
	}
	if linked && !slices.ContainsFunc(d.files, holdsBatches) {
		return err != nil || f.report(r.skipped(ErrFolderLink))
	}

	if !f.addParent(d, name == f.current) {
		return false
	}
	if err == nil && len(d.segments) == 0 && d.recoveryPoint() > 0 {
		emptied := fmt.Errorf("%w of %d: no segment is left", ErrRecoveryPoint, d.recoveryPoint())
		if !f.report(r.failed(emptied)) {
			return false
		}
	}
	for _, entry := range entries {
		if !f.visit(d, entry, linked) {
			return false
		}
	}
	return true
}

func holdsBatches(name string) bool { return parseName(name).kind.HoldsBatches() }

// visit yields the jobs for one entry of d. Linked says that d is behind a link.
func (f *finder) visit(d *folder, entry fs.DirEntry, linked bool) bool {
	n := parseName(entry.Name())
	mode := entry.Type()
	isLink := mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 // the latter is a reparse point on Windows
	if isLink {
		target, err := fs.Stat(f.fsys, d.prefix+entry.Name())
		if err != nil {
			return f.report(newFileReport(d.prefix+entry.Name(), n.kind).failed(err))
		}
		mode = target.Mode() &^ fs.ModeIrregular
	}
	switch {
	case mode.IsDir():
		return linked || f.descend(d.prefix+entry.Name(), isLink)
	case !n.loaded || !mode.IsRegular():
		return true
	case !n.kind.isIndex():
		f.found = f.found || n.kind.HoldsBatches()
		return f.yield(job{folder: d, name: entry.Name()})
	case !d.has(n.sibling(Segment)):
		return f.report(newFileReport(d.prefix+entry.Name(), n.kind).skipped(ErrNoSegment))
	}
	return true // the index is checked with its segment
}

// addParent gives d the lists beside it. If those are outside the caller's folder, no
// job will check them, so any fault in the recovery points is reported here.
func (f *finder) addParent(d *folder, outside bool) bool {
	if !d.isPartition() {
		return true
	}
	d.parent = f.parents[d.parentPrefix]
	if d.parent != nil {
		return true
	}
	parent, points := d.readParent(f.ctx)
	d.parent = parent
	f.parents[d.parentPrefix] = parent

	// An fs.FS need not reach above its root.
	absent := errors.Is(points.Err, fs.ErrNotExist) || errors.Is(points.Err, fs.ErrInvalid)
	if outside && !absent && !points.OK() {
		return f.report(points)
	}
	return true
}
