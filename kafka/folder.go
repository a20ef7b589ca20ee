package kafka

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// A folder is what one listing says about a partition.
type folder struct {
	fsys   fs.FS
	name   string // as given
	prefix string // of its files' paths

	partition    string     // the folder's own name, such as orders-0
	parentPrefix string     // of the paths of the files beside it
	parent       *logFolder // nil until it has been read, or if this is no partition

	files      []string // those that a broker loads, sorted
	segments   []int64  // the offsets of N.log, rising
	snapshots  []int64  // those of N.snapshot
	checkpoint int64    // the greatest of N-EPOCH.checkpoint, or 0
	hasSwap    bool     // the cleaner is replacing some segments

	transactionIndexes []string // the names of N.txnindex, sorted

	// Whether a segment has a gap inside is found out once, and only if it matters.
	findGapInside sync.Once
	hasGapInside  bool
}

// list reads the named folder, whose files have paths with the given prefix. With an
// error it returns all that it could get.
func list(fsys fs.FS, name, prefix string) (*folder, []fs.DirEntry, error) {
	d := &folder{fsys: fsys, name: name, prefix: prefix}
	d.parentPrefix, d.partition = path.Split(strings.TrimRight(name, "/"))
	if d.partition == "." || d.partition == ".." {
		if info, err := fs.Stat(fsys, name); err == nil {
			d.parentPrefix = prefix + "../"
			d.partition = info.Name()
		}
	}

	entries, err := fs.ReadDir(fsys, name)
	for _, entry := range entries {
		n := parseName(entry.Name())
		if !n.loaded || entry.IsDir() {
			continue
		}
		d.files = append(d.files, entry.Name())
		switch {
		case n.swap:
			d.hasSwap = true
		case n.kind == Segment:
			d.segments = append(d.segments, n.offset)
		case n.kind == ProducerSnapshot:
			d.snapshots = append(d.snapshots, n.offset)
		case n.kind == TransactionIndex:
			d.transactionIndexes = append(d.transactionIndexes, entry.Name())
		case n.kind == Checkpoint:
			offset, _, _ := strings.Cut(n.stem, "-")
			d.checkpoint = max(d.checkpoint, parseOffset(offset))
		}
	}
	return d, entries, err
}

func (d *folder) has(name string) bool {
	_, found := slices.BinarySearch(d.files, name)
	return found
}

// after returns the index of the first segment whose name is above offset.
func (d *folder) after(offset int64) int {
	i, found := slices.BinarySearch(d.segments, offset)
	if found {
		i++
	}
	return i
}

func segmentName(offset int64) string { return fmt.Sprintf("%020d%s", offset, extensions[Segment]) }

// isPartition reports whether the folder is named TOPIC-NUMBER. One that is being moved
// or deleted has a suffix, and the broker's lists do not speak of it.
func (d *folder) isPartition() bool {
	dash := strings.LastIndexByte(d.partition, '-')
	number := d.partition[dash+1:]
	return dash > 0 && number != "" && !strings.ContainsFunc(number, isNotDigit)
}

// recoveryPoint returns the offset up to which the broker has synced the partition, or 0.
func (d *folder) recoveryPoint() int64 {
	if d.parent == nil {
		return 0
	}
	return d.parent.recoveryPoints[d.partition]
}

// stoppedCleanly reports whether the broker has, and has not been started since.
func (d *folder) stoppedCleanly() bool { return d.parent != nil && d.parent.stoppedCleanly() }

// A logFolder is what the broker's lists say about the partitions beside them. A list
// that is missing or damaged is nil.
type logFolder struct {
	recoveryPoints partitionOffsets

	// These look when they are first called.
	cleanerOffsets func() partitionOffsets
	stoppedCleanly func() bool
}

// readParent reads the lists beside d, and returns the report on the recovery points too.
func (d *folder) readParent(ctx context.Context) (*logFolder, FileReport) {
	fsys := d.fsys
	prefix := d.parentPrefix
	read := func(name string, kind Kind) textFile {
		f, err := open(ctx, fsys, prefix+name)
		if err != nil {
			return textFile{err: err}
		}
		defer f.Close()
		return f.readText(kind)
	}

	points := read(recoveryPointsName, RecoveryPoints)
	parent := &logFolder{
		recoveryPoints: points.offsets,
		cleanerOffsets: sync.OnceValue(func() partitionOffsets { return read(cleanerOffsetsName, CleanerOffsets).offsets }),
		stoppedCleanly: sync.OnceValue(func() bool {
			_, err := fs.Stat(fsys, prefix+cleanShutdownName)
			return err == nil
		}),
	}
	r := newFileReport(prefix+recoveryPointsName, RecoveryPoints)
	return parent, r.judged(points.entries, points.fault, points.err)
}
