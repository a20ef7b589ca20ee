package kafkatest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing/fstest"
)

// A Broker says how the partition orders-0 is written.
type Broker struct {
	Start             int64 // the first offset
	Segments, Batches int   // the latter in each segment
	Magic             byte

	// Each batch has so many records and bytes, or if Varied up to that many.
	Records, Size int
	Varied        bool

	Compacted    bool // a third of the batches are gone, and some are empty
	Appends      int  // batches in one append, as on a follower; zero means 1
	FirstOffsets bool // an .index entry has an append's first offset, as in old versions
	Running      bool // the last indexes are preallocated, and nothing marks the log's end
	IndexBytes   int  // between index entries; zero means 4096
}

// A Log is a broker's folder.
type Log struct {
	fstest.MapFS
	Segments []LogSegment
	End      int64 // the offset after the last
}

// A LogSegment lists the batches of one segment.
type LogSegment struct {
	Base    int64
	Batches []LogBatch
}

// A LogBatch is the bytes from Start up to End, and the offsets from First to Last.
type LogBatch struct{ Start, End, First, Last int64 }

// Name returns the path of the partition's file for an offset, such as ".log".
func Name(offset int64, extension string) string {
	return fmt.Sprintf("orders-0/%020d%s", offset, extension)
}

// Path returns that of one of the segment's files.
func (s LogSegment) Path(extension string) string { return Name(s.Base, extension) }

// Set creates or replaces a file.
func (l *Log) Set(name string, content []byte) {
	l.MapFS[name] = &fstest.MapFile{Data: content, Mode: 0o644}
}

// SetRecoveryPoint writes the file of recovery points.
func (l *Log) SetRecoveryPoint(offset int64) {
	l.Set("recovery-point-offset-checkpoint", fmt.Appendf(nil, "0\n2\norders 1 0\norders 0 %d\n", offset))
}

// Save writes the files under dir.
func (l *Log) Save(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, "orders-0"), 0o777); err != nil {
		return err
	}
	for name, file := range l.MapFS {
		if err := os.WriteFile(filepath.Join(dir, name), file.Data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// Write returns the folder that b leaves. The same seed gives the same files.
func (b Broker) Write(seed uint64) *Log {
	r := b.Open(seed)
	for i := range b.Segments {
		if i > 0 {
			r.Roll()
		}
		r.Append(b.Batches)
	}
	if !b.Running {
		r.Stop()
	}
	return r.Files()
}

// Open returns a running replica with one empty segment. It ignores Segments, Batches and Running.
func (b Broker) Open(seed uint64) *Replica {
	if b.IndexBytes == 0 {
		b.IndexBytes = 4096
	}
	return &Replica{
		broker:        b,
		random:        rand.New(rand.NewPCG(seed, 0)),
		segments:      []*segment{newSegment(b.Start)},
		end:           b.Start,
		recoveryPoint: b.Start,
	}
}
