// Package mapping maps files for reading, and guards the use of their bytes:
// neither an unmapping nor a fault can crash a goroutine that holds a [Pin].
package mapping

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// ErrFault is the error for mapped bytes that the system could not supply.
var ErrFault = errors.New("the file was cut short or its disk failed while it was open")

// A Source is read-only bytes: mapped, in memory, or behind an [io.ReaderAt].
type Source struct {
	Name   string      // for errors; empty unless the source is a file
	Size   int64       // in bytes
	Data   []byte      // the bytes, unless Reader is set; touch them only under a Pin
	Reader io.ReaderAt // stands in where there is no mapping

	// TooLarge says that the address space had no room to map the file, and so
	// has none for a copy either.
	TooLarge bool

	last    *byte // of Data, if it is mapped
	closed  atomic.Bool
	release func() error
	pins    *sync.RWMutex // if set, release must wait until nobody uses Data
}

// FromBytes returns a Source for data.
func FromBytes(data []byte) *Source { return &Source{Size: int64(len(data)), Data: data} }

// FromReader returns a Source for the first size bytes of r.
func FromReader(r io.ReaderAt, size int64) *Source { return &Source{Size: size, Reader: r} }

// Open maps the named file, or reads it by system calls if it cannot be mapped.
func Open(name string) (*Source, error) {
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("not a regular file")}
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		_ = f.Close() // the first error says more
		return nil, err
	}
	s := FromReader(f, info.Size())
	s.Name, s.release = name, f.Close
	if s.TooLarge = s.Size > math.MaxInt; !s.TooLarge && s.Size > 0 {
		data, unmap, err := mapFile(f, int(s.Size))
		if s.TooLarge = errors.Is(err, syscall.ENOMEM); err == nil {
			_ = f.Close() // the mapping outlives it, and nothing was written
			s.adopt(data, unmap)
		}
	}
	return s, nil
}

// maxBlanked bounds the address space that closed sources keep from other use.
const maxBlanked = 64 << 30

var blanked atomic.Int64

// adopt makes s the owner of a mapping.
//
// Counting pins takes two atomic instructions, which is half the cost of a small
// read. So where it can, Close instead puts unreadable pages in the file's place:
// reads under way fault, and the addresses are given back once s is unreachable.
func (s *Source) adopt(data []byte, unmap func() error) {
	s.Data, s.Reader, s.last = data, nil, &data[len(data)-1]
	cleanup := runtime.AddCleanup(s, func(struct{}) { _ = unmap() }, struct{}{})
	if !canBlank() || blanked.Load() > maxBlanked {
		s.pins = new(sync.RWMutex)
		s.release = func() error {
			cleanup.Stop()
			return unmap()
		}
		return
	}
	s.release = func() error {
		blanked.Add(s.Size)
		runtime.AddCleanup(s, func(size int64) { blanked.Add(-size) }, s.Size)
		return blank(s.Data)
	}
}

// WillReadAll tells the system that a mapped file is to be read in full and then closed.
// The hint cannot be taken back, and would make scattered reads of a cold file slow.
func (s *Source) WillReadAll() {
	if s.Name != "" && s.Reader == nil {
		readInBulk(s.Data)
	}
}

// Error returns err with the name of the file, if there is one.
func (s *Source) Error(op string, err error) error {
	if s.Name == "" {
		return err
	}
	return &fs.PathError{Op: op, Path: s.Name, Err: err}
}

// Fetch returns len(scratch) bytes at off, which must lie within the source: a
// slice of Data if there is one, or else scratch, filled.
func (s *Source) Fetch(scratch []byte, off int64) ([]byte, error) {
	if s.Reader == nil {
		return s.Data[off:][:len(scratch)], nil
	}
	n, err := s.Reader.ReadAt(scratch, off)
	switch {
	case n == len(scratch):
		return scratch, nil
	case err == nil || errors.Is(err, io.EOF):
		return nil, s.Error("read", ErrFault)
	}
	return nil, err
}

// Err returns [fs.ErrClosed] once Close has been called. Long work under a Pin
// polls it, as Close may be waiting.
func (s *Source) Err() error {
	if s.closed.Load() {
		return s.Error("read", fs.ErrClosed)
	}
	return nil
}

// Uncut returns err if it is set, and else [ErrFault] if a mapped file that did
// not end in a zero has been cut short. The rest of the page that it now ends in
// gives zeros and no fault, so call this after a read and under the same Pin.
func (s *Source) Uncut(err error) error {
	if err == nil && s.last != nil && *s.last == 0 {
		return s.Error("read", ErrFault)
	}
	return err
}

// Close releases the file. Work under a Pin either finishes first, or fails.
func (s *Source) Close() error {
	if s.closed.Swap(true) {
		return s.Error("close", fs.ErrClosed)
	}
	if s.release == nil {
		return nil
	}
	if s.pins != nil {
		s.pins.Lock() // for good
	}
	return s.release()
}

// A Pin makes the bytes of a Source safe for one goroutine to touch.
type Pin struct {
	source *Source
	panics bool // the goroutine's earlier setting of debug.SetPanicOnFault
}

// Enter pins s. Pins may nest. Unless it fails, the caller must defer [Pin.Leave] directly:
//
//	pin, err := s.Enter()
//	if err != nil {
//		return err
//	}
//	defer pin.Leave(&err)
func (s *Source) Enter() (Pin, error) {
	if s.closed.Load() || s.pins != nil && !s.pins.TryRLock() {
		return Pin{}, s.Err()
	}
	return Pin{s, debug.SetPanicOnFault(true)}, nil
}

// Leave gives up the pin. It turns a fault in the source's bytes into an error in
// *err, and lets any other panic go on.
func (p Pin) Leave(err *error) {
	debug.SetPanicOnFault(p.panics)
	if p.source.pins != nil {
		p.source.pins.RUnlock()
	}
	if cause := recover(); cause != nil {
		*err = p.source.explain(cause)
	}
}

func (s *Source) explain(cause any) error {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(s.Data)))
	if fault, ok := cause.(interface{ Addr() uintptr }); !ok || fault.Addr()-start >= uintptr(len(s.Data)) {
		panic(cause)
	}
	return cmp.Or(s.Err(), s.Error("read", ErrFault))
}
