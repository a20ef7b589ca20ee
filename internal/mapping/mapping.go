// Package mapping maps files for reading, and guards the use of their bytes:
// neither an unmapping nor a fault can crash a goroutine that holds a [Pin].
package mapping

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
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

	release func() error
	cleanup runtime.Cleanup
	closed  atomic.Bool
	left    chan struct{} // wakes Close when a pin is given up
	pins    [8]counter
}

// A counter has a cache line to itself, so that readers on different cores
// seldom write to the same one.
type counter struct {
	_ [56]byte
	atomic.Int64
}

// FromBytes returns a Source for data.
func FromBytes(data []byte) *Source {
	return &Source{Size: int64(len(data)), Data: data, left: make(chan struct{}, 1)}
}

// FromReader returns a Source for the first size bytes of r.
func FromReader(r io.ReaderAt, size int64) *Source {
	return &Source{Size: size, Reader: r, left: make(chan struct{}, 1)}
}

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
		return nil, errors.Join(err, f.Close())
	}
	s := FromReader(f, info.Size())
	s.Name, s.release = name, f.Close
	if size := int(s.Size); int64(size) == s.Size && size > 0 {
		if data, unmap, err := mapFile(f, size); err == nil {
			_ = f.Close() // the mapping outlives it, and nothing was written
			s.Data, s.Reader, s.release = data, nil, unmap
			s.cleanup = runtime.AddCleanup(s, func(unmap func() error) { _ = unmap() }, unmap)
		}
	}
	return s, nil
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
// polls it, so that Close does not wait for long.
func (s *Source) Err() error {
	if s.closed.Load() {
		return s.Error("read", fs.ErrClosed)
	}
	return nil
}

// Close refuses new pins, waits for the others, and releases the file.
func (s *Source) Close() error {
	if s.closed.Swap(true) {
		return s.Error("close", fs.ErrClosed)
	}
	for i := range s.pins {
		for s.pins[i].Load() != 0 {
			<-s.left
		}
	}
	if s.release == nil {
		return nil
	}
	s.cleanup.Stop()
	return s.release()
}

// A Pin keeps a Source open for one goroutine, and catches its faults.
type Pin struct {
	source *Source
	count  *counter
	panics bool // the goroutine's earlier setting of debug.SetPanicOnFault
}

// Enter pins s. Unless it fails, the caller must defer [Pin.Leave] directly:
//
//	pin, err := s.Enter()
//	if err != nil {
//		return err
//	}
//	defer pin.Leave(&err)
func (s *Source) Enter() (Pin, error) {
	// Goroutines have different stacks, so a local's address spreads them out.
	var local byte
	stack := uint32(uintptr(unsafe.Pointer(&local)) >> 11)
	count := &s.pins[stack*0x9e3779b1>>29]
	count.Add(1)
	if s.closed.Load() {
		s.unpin(count)
		return Pin{}, s.Err()
	}
	return Pin{s, count, debug.SetPanicOnFault(true)}, nil
}

// Leave gives up the pin. It turns a fault in the source's bytes into [ErrFault]
// in *err, and lets any other panic go on.
func (p Pin) Leave(err *error) {
	debug.SetPanicOnFault(p.panics)
	p.source.unpin(p.count)
	if cause := recover(); cause != nil {
		fault, ok := cause.(interface{ Addr() uintptr })
		if !ok || !p.source.holds(fault.Addr()) {
			panic(cause)
		}
		*err = p.source.Error("read", ErrFault)
	}
}

func (s *Source) unpin(count *counter) {
	count.Add(-1)
	if s.closed.Load() {
		select {
		case s.left <- struct{}{}:
		default:
		}
	}
}

func (s *Source) holds(address uintptr) bool {
	return address-uintptr(unsafe.Pointer(unsafe.SliceData(s.Data))) < uintptr(len(s.Data))
}
