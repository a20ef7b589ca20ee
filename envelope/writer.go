package envelope

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"sync/atomic"

	"github.com/crc32c/crc32c/internal/durable"
)

// Options say how to write an envelope. The zero value is a good default.
type Options struct {
	// Kind tells readers what the sections hold, in at most [MaxKind] bytes.
	Kind string

	// NoIdentity leaves out the identity, which is most of the cost of sealing.
	NoIdentity bool

	// Replace lets [Create] replace a regular file. Nobody gets access to the new
	// file that they lacked to the old one.
	Replace bool

	// Perm is the permissions of the file, before the umask. Zero means 0o666.
	Perm fs.FileMode

	// Access narrows Perm, so that what was private stays so. Take it from the files
	// that the content comes from.
	Access Access

	// Workers is the most goroutines that sum and hash what is streamed. Zero means
	// enough for all cores.
	Workers int
}

// A Writer writes one envelope. Its sections are streamed with [Writer.Write], or
// set aside with [Writer.Reserve] for several goroutines to fill; the file is the
// same either way. The first error is final, and Seal returns it too.
//
// A Writer's own methods are for one goroutine at a time, and those that begin a
// section, write, seal or close must not overlap with the use of a [Reservation].
type Writer struct {
	out      output
	kind     string
	metadata []byte
	hashing  bool
	workers  int
	sections []*draft
	stream   stream
	queue    hashQueue
	sealed   []byte
	failure  atomic.Pointer[error]
}

// Create starts an envelope that [Writer.Seal] will publish as the named file.
// Until then nothing has that name. Defer [Writer.Close], to clean up after an error.
//
// A process that is killed may leave .crc32c-*.tmp in the same folder, which is safe to
// remove. On most file systems of Linux, that takes a kill during a Seal that replaces a file.
func Create(name string, options Options) (*Writer, error) {
	return create(durable.OS, name, options)
}

func create(system durable.System, name string, options Options) (*Writer, error) {
	w := NewWriter(nil, options)
	err := w.err()
	if err == nil {
		w.out.name = name
		w.out.file, err = durable.Create(system, name, durable.Options{Replace: options.Replace, Perm: options.Perm, Access: options.Access.limit})
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

// NewWriter starts an envelope in memory, which [Writer.Bytes] returns once it is
// sealed. It overwrites buf up to its capacity, and allocates if that is too little.
// A buf may be nil. For n bytes in a few sections, n + n/4096 + 1024 is enough,
// plus the kind and the metadata.
func NewWriter(buf []byte, options Options) *Writer {
	w := &Writer{out: output{memory: buf[:cap(buf)]}, kind: options.Kind, hashing: !options.NoIdentity, workers: options.Workers}
	w.limit("bytes of kind", int64(len(options.Kind)), MaxKind)
	return w
}

// SetMetadata sets the metadata to a copy of p, at any time before Seal. More than
// [MaxMetadata] bytes make the Writer fail.
func (w *Writer) SetMetadata(p []byte) {
	if w.limit("bytes of metadata", int64(len(p)), MaxMetadata) {
		w.metadata = bytes.Clone(p)
	}
}

// Reserve adds a section of n bytes, to be filled through the [Reservation].
func (w *Writer) Reserve(n int64) (*Reservation, error) {
	drafts, err := w.addSections(n)
	if err != nil {
		return nil, err
	}
	return (*Reservation)(drafts[0]), nil
}

// ReserveAll is [Writer.Reserve] for several sections. In memory it allocates at most
// once, and fails if the system cannot give that much.
func (w *Writer) ReserveAll(lengths ...int64) ([]*Reservation, error) {
	drafts, err := w.addSections(lengths...)
	if err != nil {
		return nil, err
	}
	reservations := make([]*Reservation, len(drafts))
	for i, s := range drafts {
		reservations[i] = (*Reservation)(s)
	}
	return reservations, nil
}

// addSections ends the section being streamed, if any, and adds some of the given lengths.
func (w *Writer) addSections(lengths ...int64) ([]*draft, error) {
	w.endStream()
	if !w.limit("sections", int64(len(w.sections)+len(lengths)), MaxSections) || w.err() != nil {
		return nil, w.err()
	}
	drafts := make([]draft, len(lengths))
	end := w.end()
	first := len(w.sections)
	for i, n := range lengths {
		if n < 0 {
			return nil, w.fail(fmt.Errorf("envelope: negative section length %d", n))
		}
		drafts[i] = draft{writer: w, index: first + i, start: align(end), size: min(n, MaxSize)}
		end = drafts[i].end()
		w.sections = append(w.sections, &drafts[i])
	}
	if !w.limit("bytes", end, MaxSize) || w.makeRoom(end+1) != nil {
		return nil, w.err()
	}
	return w.sections[first:], nil
}

// extend makes the last section longer by n bytes, with room for more after it.
func (w *Writer) extend(s *draft, n int64) error {
	end := s.end() + min(n, MaxSize)
	if !w.limit("bytes", end, MaxSize) || w.makeRoom(end+1) != nil {
		return w.err()
	}
	s.size += n
	return nil
}

// end returns the offset of the end of the last section.
func (w *Writer) end() int64 {
	if len(w.sections) == 0 {
		return int64(len(magic))
	}
	return w.sections[len(w.sections)-1].end()
}

// makeRoom sees to it that the output can hold size bytes. If memory has to grow,
// it also leaves room for a likely tail.
func (w *Writer) makeRoom(size int64) error {
	if w.out.fits(size) {
		return nil
	}
	_ = w.stream.putting.Wait() // the Writer has any error
	tail := size/(BlockSize/4) + int64(12*len(w.sections)+len(w.kind)+len(w.metadata)) + 1024
	return w.fail(w.out.grow(size, tail))
}

// Seal completes the envelope. A file is then durable under its name: it has been
// synced, named, and its folder synced. After an error nothing has been published,
// unless the error is [ErrNotDurable], which comes with a valid Receipt.
func (w *Writer) Seal() (Receipt, error) { return w.seal(nil) }

// seal is Seal. If confirm is set, it sees the tail first, and may forbid publication.
func (w *Writer) seal(confirm func(*trailer) error) (Receipt, error) {
	defer w.Close() // it has work only after an error, which says more
	if len(w.sections) == 0 {
		w.BeginSection()
	}
	w.endStream()
	if err := w.err(); err != nil {
		return Receipt{}, err
	}
	t, err := w.finish()
	if err == nil && confirm != nil {
		err = confirm(t)
	}
	if err != nil {
		return Receipt{}, w.fail(err)
	}
	receipt := t.receipt()
	if w.out.file == nil {
		w.sealed = w.out.memory[:receipt.Size]
	} else if err = w.out.file.Publish(); err != nil && !errors.Is(err, ErrNotDurable) {
		return Receipt{}, err
	}
	return receipt, err
}

// finish writes all that is outside the sections.
func (w *Writer) finish() (*trailer, error) {
	d := description{kind: w.kind, metadata: w.metadata, lengths: make([]int64, len(w.sections))}
	var count int64
	for i, s := range w.sections {
		if err := s.finish(); err != nil {
			return nil, err
		}
		d.lengths[i] = s.size
		count += countBlocks(s.size)
	}

	tail := d.append(make([]byte, 0, d.storedSize()+4*int(count)+len(Identity{})+footerSize))
	for _, s := range w.sections {
		for block := range s.all {
			tail = le.AppendUint32(tail, block.crc)
		}
	}
	var features uint32
	if w.hashing {
		tail = w.appendIdentity(tail, &d)
		features = featureIdentity
	}
	t, _ := parseTail(appendFooter(tail, features), features)

	if err := w.makeRoom(t.size()); err != nil {
		return nil, err
	}
	for _, s := range w.sections {
		clear(w.out.window(s.end(), align(s.end())-s.end())) // in a file, what was skipped is zero already
	}
	return t, cmp.Or(w.out.write(header, 0), w.out.write(t.tail, t.tailStart))
}

func (w *Writer) appendIdentity(p []byte, d *description) []byte {
	w.queue.flush()
	h := newIdentity(p[:d.storedSize()])
	for _, s := range w.sections {
		for block := range s.all {
			h.Write(block.digest[:])
		}
	}
	return h.Sum(p)
}

// Bytes returns the envelope that a Writer from [NewWriter] has sealed, or else nil.
func (w *Writer) Bytes() []byte { return w.sealed }

// Close abandons the envelope, leaving no file. After Seal it does nothing.
func (w *Writer) Close() error {
	w.failure.CompareAndSwap(nil, &errClosed)
	w.endStream()
	for _, s := range w.sections {
		s.free()
	}
	if w.out.file == nil {
		return nil
	}
	return w.out.file.Close()
}

var errClosed = fmt.Errorf("envelope: %w", fs.ErrClosed)

// err returns the first error.
func (w *Writer) err() error {
	if first := w.failure.Load(); first != nil {
		return *first
	}
	return nil
}

// fail records err, if it is the first, and returns it.
func (w *Writer) fail(err error) error {
	if err != nil {
		first := err // a copy, so that only a failure allocates
		w.failure.CompareAndSwap(nil, &first)
	}
	return err
}

// limit reports whether n is within a limit of the format, and fails the Writer if not.
func (w *Writer) limit(what string, n, most int64) bool {
	if n > most {
		_ = w.fail(fmt.Errorf("envelope: more than %d %s", most, what))
	}
	return n <= most
}
