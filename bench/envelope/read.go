package envelope

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
)

const (
	inCache    = 256 << 10 // more than the first-level cache holds, and less than the second
	outOfCache = 512 << 20
)

func readRows(r *report.Report) {
	r.Table("Reading an envelope")
	r.Group("envelope/read/in-cache", withFile(inCache, func(g *report.Group, f file) error {
		short := f.row(size{"64B", 64}, "in cache", false)
		g.Compare(short.On(report.OneCore))
		g.Limit("Allocations of such a read", testing.AllocsPerRun(100, func() { _ = short.Ours(1) }), 0, "")
		g.Compare(f.twoReaders())
		g.Compare(f.row(size{"1000B", 1000}, "in cache", false))
		g.Compare(f.row(size{"4KiB", 4 << 10}, "in cache", false).On(report.OneCore))
		g.Compare(f.row(size{"4KiB", 4 << 10}, "in cache", true))
		for _, s := range []size{{"64KiB", 64 << 10}, {"256KiB", 256 << 10}} {
			g.Compare(f.row(s, "in cache", false).On(report.OneCore))
			g.Compare(f.row(s, "in cache", true).On(report.OneCore))
		}
		return nil
	}))
	r.Group("envelope/read/out-of-cache", withFile(outOfCache, func(g *report.Group, f file) error {
		for _, s := range []size{{"64KiB", 64 << 10}, {"1MiB", 1 << 20}, {"512MiB", outOfCache}} {
			g.Compare(f.row(s, "out of cache", false).On(report.OneCore))
		}
		g.Compare(f.row(size{"1MiB", 1 << 20}, "out of cache", true))
		if err := f.marksRow(g); err != nil {
			return err
		}
		g.Compare(f.row(size{"4KiB", 4 << 10}, "out of cache", false).On(report.OneCore))
		return nil
	}))
	r.Group("envelope/read/requests", requestRows)
}

// A file is an open envelope of one section, and a plain copy of that.
type file struct {
	section *envelope.Section
	data    []byte
}

// withFile runs rows on a mapped file of n bytes, a power of two, which has been read once.
func withFile(n int, rows func(*report.Group, file) error) func(*report.Group) error {
	return func(g *report.Group) error {
		return proc.InScratch(func(scratch proc.Scratch) error {
			sealed, err := seal(nil, randomBytes(n), false, n)
			if err := cmp.Or(err, proc.WriteSynced(scratch.Path("in"), sealed)); err != nil {
				return err
			}
			r, err := envelope.Open(scratch.Path("in"))
			if err != nil {
				return err
			}
			defer r.Close()
			all := make([]byte, n)
			for range 2 { // by system calls, and then to fault the pages in
				if _, err := r.Section(0).ReadAt(all, 0); err != nil {
					return err
				}
			}
			return rows(g, file{r.Section(0), sealed[64:][:n]})
		})
	}
}

// row compares reads of one size with copies. Each side walks through all of the file.
func (f file) row(s size, where string, swapped bool) report.Row {
	n := s.bytes
	numbers := make([]uint32, n/4)
	dst := unsafe.Slice((*byte)(unsafe.Pointer(&numbers[0])), n)
	row := report.Row{Job: fmt.Sprintf("Read %v, %s", s, where), Peer: "copy", Bytes: int64(n)}
	if swapped {
		row.Job += ", swapping bytes"
	}
	var ours, theirs int // where each has got to
	row.Ours = func(count int) (err error) {
		off := ours
		for ; count > 0 && err == nil; count-- {
			off += n
			if off+n > len(f.data) {
				off = 0
			}
			if swapped {
				err = envelope.Read(f.section, numbers, int64(off), foreignOrder)
			} else {
				_, err = f.section.ReadAt(dst, int64(off))
			}
		}
		ours = off
		return err
	}
	row.Theirs = func(count int) error {
		off := theirs
		for range count {
			off += n
			if off+n > len(f.data) {
				off = 0
			}
			copy(dst, f.data[off:])
		}
		theirs = off
		return nil
	}
	row.Check = func() error {
		err := row.Ours(1)
		if swapped {
			return errors.Join(err, report.Equal(numbers[len(numbers)-1], foreignOrder.Uint32(f.data[ours+n-4:])))
		}
		return errors.Join(err, report.Equal(bytes.Equal(dst, f.data[ours:][:n]), true))
	}
	return row
}

// twoReaders shares a number of short reads between two goroutines.
func (f file) twoReaders() report.Row {
	const half = 200_000
	halves := func(workers int) func(int) error {
		return report.Repeat(func() error {
			return parallel.For(context.Background(), workers, 2, func(_, _ int) (err error) {
				var p [64]byte
				for i := 0; i < half && err == nil; i++ {
					_, err = f.section.ReadAt(p[:], int64(i*len(p)%inCache))
				}
				return err
			})
		})
	}
	return report.Row{
		Job: "Read 64 B at a time from two goroutines", Peer: "one goroutine", Bytes: 2 * half * 64,
		Cores: report.TwoCores,
		Check: func() error { return halves(2)(1) }, Ours: halves(2), Theirs: halves(1),
	}
}

// marksRow reads a little of each block, for the first time.
func (f file) marksRow(g *report.Group) (err error) {
	var before, after runtime.MemStats
	var p [64]byte
	runtime.ReadMemStats(&before)
	for off := 0; off < len(f.data) && err == nil; off += envelope.BlockSize {
		_, err = f.section.ReadAt(p[:], int64(off))
	}
	runtime.ReadMemStats(&after)
	g.Limit("Memory kept for short reads, of the blocks so read", 100*float64(after.TotalAlloc-before.TotalAlloc)/float64(len(f.data)), 1, "%")
	return err
}

// A countedReader counts the requests that it gets.
type countedReader struct {
	io.ReaderAt
	requests atomic.Int64
}

func (c *countedReader) ReadAt(p []byte, off int64) (int, error) {
	c.requests.Add(1)
	return c.ReaderAt.ReadAt(p, off)
}

func requestRows(g *report.Group) error {
	const mebibytes = 240
	sealed, err := seal(nil, make([]byte, mebibytes<<20), true, 1<<20)
	if err != nil {
		return err
	}
	source := countedReader{ReaderAt: bytes.NewReader(sealed)}
	limit := func(what string, most float64) {
		g.Limit("Requests to an io.ReaderAt, to "+what, float64(source.requests.Swap(0)), most, "")
	}
	r, err := envelope.NewReader(&source, int64(len(sealed)))
	limit("open", 3)
	if err != nil {
		return err
	}
	_, errRead := r.Section(0).ReadAt(make([]byte, 16<<20), 1)
	limit("read 16 MiB", 16)
	errVerify := r.Verify(context.Background())
	limit("verify 240 MiB", mebibytes)
	return errors.Join(errRead, errVerify)
}

// foreignOrder is the byte order that this CPU does not have.
var foreignOrder = func() binary.ByteOrder {
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		return binary.BigEndian
	}
	return binary.LittleEndian
}()
