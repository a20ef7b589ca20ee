package run

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/durable"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/derived"
)

// Options say how a run is made. The zero value gives it an identity and no filter, and
// replaces no file.
type Options struct {
	// Filter adds a Bloom filter of 12 bits a record. It spares Get 99 in 100 searches
	// for keys that the run lacks.
	Filter bool

	// Metadata is up to [MaxMetadata] bytes of the caller's, for [Run.Metadata].
	Metadata []byte

	// These are as in [envelope.Options].
	NoIdentity bool
	Replace    bool
	Perm       fs.FileMode
	Access     envelope.Access
	Workers    int
}

func (o *Options) forEnvelope() envelope.Options {
	return envelope.Options{
		Kind: Kind, NoIdentity: o.NoIdentity, Replace: o.Replace, Perm: o.Perm, Access: o.Access, Workers: o.Workers,
	}
}

func (o *Options) check() error {
	if len(o.Metadata) > MaxMetadata {
		return fmt.Errorf("run: %d bytes of metadata, where the most is %d", len(o.Metadata), MaxMetadata)
	}
	return nil
}

const (
	// chunkSize is how many bytes of keys and lengths a Writer spools at once.
	chunkSize = 32 << 10

	// spoolMemory is how many of those wait in memory before a temporary file is made.
	spoolMemory = 1 << 20
)

// A Writer makes a run from records in rising key order. It is not safe for
// concurrent use.
//
// Values go straight to the output. Keys and lengths wait in a temporary file beside it
// until Seal, which needs a few bytes of memory a record.
type Writer struct {
	out     *envelope.Writer
	options Options
	summary derived.Summary
	last    []byte // the key before
	err     error

	// The records since the last chunk. Each has two varints in lengths: that of its key,
	// and that of its value times two, plus one if it is a tombstone.
	lengths, keys []byte

	spool  durable.Spool // the lengths and then the keys of each chunk
	chunks []chunk
}

// A chunk is the sizes in bytes of some records in the spool.
type chunk struct{ lengths, keys int }

// Create starts a run that Seal will publish at path. Defer [Writer.Close], to clean up
// after an error.
func Create(path string, opts Options) (*Writer, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	out, err := envelope.Create(path, opts.forEnvelope())
	if err != nil {
		return nil, err
	}
	return newWriter(out, opts, durable.Spool{Dir: durable.FolderOf(path), Memory: spoolMemory}), nil
}

// NewWriter starts a run in memory. It overwrites buf up to its capacity, and
// allocates if that is too little.
func NewWriter(buf []byte, opts Options) *Writer {
	return newWriter(envelope.NewWriter(buf, opts.forEnvelope()), opts, durable.Spool{Memory: math.MaxInt})
}

func newWriter(out *envelope.Writer, opts Options, spool durable.Spool) *Writer {
	out.BeginSection()
	opts.Metadata = bytes.Clone(opts.Metadata)
	return &Writer{out: out, options: opts, spool: spool, err: opts.check()}
}

// Add appends a record, whose key must be after the last, and have at most [MaxKey] bytes.
// It keeps neither slice. After an error the Writer takes no more records and seals nothing.
func (w *Writer) Add(key, value []byte) error {
	if w.err == nil {
		w.err = w.add(key, len(value), 0)
	}
	if w.err == nil {
		_, w.err = w.out.Write(value)
	}
	return w.err
}

// AddTombstone is Add for a record that says that key has been deleted.
func (w *Writer) AddTombstone(key []byte) error {
	if w.err == nil {
		w.err = w.add(key, 0, 1)
	}
	return w.err
}

// add notes all of a record but the bytes of its value. tombstones is 1 if it is one, else 0.
func (w *Writer) add(key []byte, valueLength int, tombstones int64) error {
	switch {
	case len(key) > MaxKey:
		return fmt.Errorf("run: a key of %d bytes, where the most is %d", len(key), MaxKey)
	case w.summary.Keys.Count > 0 && bytes.Compare(w.last, key) >= 0:
		return fmt.Errorf("%w: %.64x after %.64x", ErrUnsorted, string(key), w.last)
	}
	if len(w.lengths)+len(w.keys) >= chunkSize {
		if err := w.spoolChunk(); err != nil {
			return err
		}
	}
	s := &w.summary
	s.Keys = s.Keys.Plus(column.Fixed(1, int64(len(key))))
	s.Values = s.Values.Plus(column.Fixed(1, int64(valueLength)))
	s.Tombstones += tombstones
	w.lengths = binary.AppendUvarint(w.lengths, uint64(len(key)))
	w.lengths = binary.AppendUvarint(w.lengths, 2*uint64(valueLength)+uint64(tombstones))
	w.keys = append(w.keys, key...)
	w.last = w.keys[len(w.keys)-len(key):]
	return nil
}

func (w *Writer) spoolChunk() error {
	w.chunks = append(w.chunks, chunk{len(w.lengths), len(w.keys)})
	_, _ = w.spool.Write(w.lengths) // the next write fails too
	_, err := w.spool.Write(w.keys)
	w.lengths, w.keys = w.lengths[:0], w.keys[:0]
	return err
}

// Size returns about how many bytes the run would have if it were sealed now.
func (w *Writer) Size() int64 { return estimateSize(w.summary, &w.options) }

// Seal completes the run and publishes it, as [envelope.Writer.Seal] does.
func (w *Writer) Seal() (envelope.Receipt, error) {
	defer w.Close() // it has work only after an error, which says more
	if w.err == nil {
		w.err = w.finish()
	}
	if w.err != nil {
		return envelope.Receipt{}, w.err
	}
	return w.out.Seal()
}

// finish writes the keys, and all that follows them.
func (w *Writer) finish() error {
	if err := w.spoolChunk(); err != nil {
		return err
	}
	b := derived.NewBuilder(w.summary, w.options.Filter)
	defer b.Release()
	w.out.BeginSection()
	spooled := w.spool.Section(0, w.spool.Len())
	next := chunkReader{keyBounds: []int64{0}, valueBounds: []int64{0}}
	for _, c := range w.chunks {
		w.keys = slices.Grow(w.keys[:0], c.lengths+c.keys)[:c.lengths+c.keys]
		if _, err := io.ReadFull(spooled, w.keys); err != nil {
			return err
		}
		lengths, keys := w.keys[:c.lengths], w.keys[c.lengths:]
		if _, err := w.out.Write(keys); err != nil {
			return err
		}
		next.put(b, lengths, keys)
	}
	return writeDerived(w.out, w.summary, b, &w.options)
}

// A chunkReader passes a Writer's chunks on to the builder of the derived sections.
type chunkReader struct {
	count                  int64   // records so far
	keyBounds, valueBounds []int64 // of the latest chunk
}

// put gives b the records of the next chunk.
func (r *chunkReader) put(b *derived.Builder, lengths, keys []byte) {
	keyEnd, valueEnd := r.keyBounds[len(r.keyBounds)-1], r.valueBounds[len(r.valueBounds)-1]
	r.keyBounds, r.valueBounds = append(r.keyBounds[:0], keyEnd), append(r.valueBounds[:0], valueEnd)
	first := r.count
	for ; len(lengths) > 0; r.count++ {
		keyLength, n := binary.Uvarint(lengths)
		valueAndTombstone, m := binary.Uvarint(lengths[n:])
		lengths = lengths[n+m:]
		if valueAndTombstone&1 != 0 {
			b.PutTombstone(r.count)
		}
		keyEnd += int64(keyLength)
		valueEnd += int64(valueAndTombstone / 2)
		r.keyBounds = append(r.keyBounds, keyEnd)
		r.valueBounds = append(r.valueBounds, valueEnd)
	}
	batch := column.Batch{Data: keys, Len: int(r.count - first), Width: column.Varied, Bounds: r.keyBounds}
	b.PutKeys(first, batch.Len, batch.Item)
	if b.Keys != nil {
		b.Keys.Put(first+1, r.keyBounds[1:])
	}
	if b.Values != nil {
		b.Values.Put(first+1, r.valueBounds[1:])
	}
}

// Bytes returns the run that a Writer from [NewWriter] has sealed.
func (w *Writer) Bytes() []byte { return w.out.Bytes() }

// Close abandons the run, leaving no file, unless it has been sealed.
func (w *Writer) Close() error {
	w.spool.Close()
	if w.err == nil {
		w.err = fs.ErrClosed
	}
	return w.out.Close()
}
