package run

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/index"
)

// Besides these, a run gives the errors of its envelope, such as [envelope.ErrDamaged].
// An error about a file is an *[io/fs.PathError] or an *[envelope.DamageError].
var (
	// ErrNotRun reports an envelope that holds something else.
	ErrNotRun = errors.New("not a run")

	// ErrMalformed reports a run whose checksums hold, but which breaks the format.
	ErrMalformed = column.ErrMalformed

	// ErrUnsorted reports a key that is not after the one before it. In a run
	// that is being read, the error is also an [ErrMalformed].
	ErrUnsorted = errors.New("keys out of order")

	// ErrSchedule reports a schedule that does not suit the runs being merged.
	ErrSchedule = errors.New("wrong schedule")
)

// A Run is an open run. It is safe for concurrent use, Close included.
//
// It keeps the parts of its index, filter, directories and tombstones that lookups have
// needed, which is at most a few bytes a record, and its first and last keys. All other keys
// and values are read every time.
type Run struct {
	header
	envelope *envelope.Reader
	sections [numSections]column.Section // those that it lacks are empty

	keys, values  *column.Column
	index         *index.Index
	tombstoneBits *column.Cache // nil if it has no tombstones
	filterWords   *column.Cache // nil if it has no filter

	knownKeys column.Lazy[keyRange] // its first and last keys
	inPass    bool                  // whether it is read through a pass

	receipt func() envelope.Receipt // tells this run's content from another's
}

// Open opens the run at path. It reads only the envelope's trailer.
func Open(path string) (*Run, error) {
	e, err := envelope.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := FromEnvelope(e)
	if err != nil {
		_ = e.Close() // the first error says more
	}
	return r, err
}

// FromBytes opens the run in p.
func FromBytes(p []byte) (*Run, error) {
	e, err := envelope.FromBytes(p)
	if err != nil {
		return nil, err
	}
	return FromEnvelope(e)
}

// FromEnvelope opens the run in e, which may be behind an [io.ReaderAt]. Closing either
// closes both.
func FromEnvelope(e *envelope.Reader) (*Run, error) { return open(e, nil) }

// open opens the run in e. Unless pass is nil, its scanners and caches read through that.
func open(e *envelope.Reader, pass *envelope.Pass) (*Run, error) {
	r := &Run{envelope: e, inPass: pass != nil, receipt: sync.OnceValue(e.Receipt)}
	for i := range r.sections {
		section := &r.sections[i]
		section.File = e.Name()
		section.Remote = r.remote()
		if i >= e.NumSections() {
			continue
		}
		section.Reader, section.Hints = e.Section(i), e.Section(i)
		section.Size = e.Section(i).Size()
		if pass != nil {
			section.Reader = pass.Section(i)
		}
	}
	if r.remote() && pass == nil {
		r.bundleDerived()
	}
	if err := r.parse(); err != nil {
		return nil, err
	}
	return r, nil
}

// Len returns the number of records, tombstones included.
func (r *Run) Len() int64 { return r.count }

// Tombstones returns how many of the records are tombstones.
func (r *Run) Tombstones() int64 { return r.tombstones }

// Layout returns how the keys and the values are stored.
func (r *Run) Layout() Layout { return r.layout }

// KeyWidth returns the length of the keys, and whether they all have one.
func (r *Run) KeyWidth() (int, bool) { return int(max(r.keys.Width, 0)), r.keys.Width != column.Varied }

// KeyBytes returns the total length of the keys.
func (r *Run) KeyBytes() int64 { return r.keys.Size }

// ValueBytes returns the total length of the values.
func (r *Run) ValueBytes() int64 { return r.values.Size }

// HasFilter reports whether the run was made with [Options.Filter].
func (r *Run) HasFilter() bool { return r.hasFilter }

// Metadata returns a copy of the [Options.Metadata] that the run was made with.
func (r *Run) Metadata() []byte { return bytes.Clone(r.metadata) }

// Version returns the version of the run's format, 1 or 2. A run of version 1 has no
// index, so its lookups are slower. Merging it alone gives one of version 2.
func (r *Run) Version() int { return r.version }

// Envelope returns the run's envelope, which knows its size and identity.
func (r *Run) Envelope() *envelope.Reader { return r.envelope }

// Close releases the file. Calls in progress finish or fail, and later ones fail.
func (r *Run) Close() error { return r.envelope.Close() }

// stillOpen returns an error if the run has been closed. It is for answers that need no read.
func (r *Run) stillOpen() error {
	_, err := r.envelope.Section(keysSection).ReadAt(nil, 0)
	return err
}

// named returns err with the name of the run's file, if it has one.
func (r *Run) named(err error) error { return r.sections[0].Named(err) }

// malformed returns an [ErrMalformed] with the given cause.
func (r *Run) malformed(cause error) error { return r.sections[0].Malformed(cause) }

// unsorted is the error for a record whose key is not after the one before.
func (r *Run) unsorted(i int64) error {
	return r.malformed(fmt.Errorf("%w at record %d", ErrUnsorted, i))
}
