// Package input is the command's one way to read a file or standard input.
//
// A [File] counts what is read, stops at an interrupt, and does not report an end
// that it cannot vouch for: that of a file that changed meanwhile (change.go), or
// of a pipe whose writer was interrupted. [Each] and [File.Share] divide the
// cores between many small files and one large one (share.go). The other files hold what
// differs between systems: the open file itself, holes, pipes and limits.
package input

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/interrupt"
)

// Stdin is the name of standard input.
const Stdin = "-"

// A File is an open input. Its offsets count from where it stood when it was
// opened, which for standard input need not be the start.
type File struct {
	ctx       context.Context
	progress  func(n int64)
	rereading atomic.Bool // bytes that have been counted are being confirmed

	handle handle
	atOpen status
	opened time.Time
	start  int64 // the position when opened
	size   int64 // from start on

	// What Read has handed out, to compare with the file if that may have changed.
	count int64
	crc   uint32
	end   error // what Read returns from now on
}

// Open opens the named file, or standard input for [Stdin]. Reads fail once ctx
// has ended, which it must on an interrupt. They report their lengths to
// progress, if that is not nil.
func Open(ctx context.Context, name string, progress func(n int64)) (*File, error) {
	if name == Stdin {
		h := stdin()
		start, _ := h.seek(0, io.SeekCurrent) // 0 for a pipe
		return newFile(ctx, h, start, progress)
	}
	h, err := open(name)
	if err != nil {
		return nil, err
	}
	return newFile(ctx, h, 0, progress)
}

// ErrNotRegular is the error of [OpenRegular] for a pipe, a device or a folder.
var ErrNotRegular = errors.New("not a regular file")

// OpenRegular is like [Open] for the name of a regular file. It does not wait for the
// writer of a named pipe, but refuses that at once.
func OpenRegular(ctx context.Context, name string, progress func(n int64)) (*File, error) {
	h, err := openWithoutWaiting(name)
	if err != nil {
		return nil, err
	}
	f, err := newFile(ctx, h, 0, progress)
	if err == nil && !f.Type().IsRegular() {
		f.Close()
		return nil, ErrNotRegular
	}
	return f, err
}

// IsMissing reports whether err says that no file has a name. That includes a name that
// Windows does not allow, such as one with a question mark.
func IsMissing(err error) bool {
	const invalidName = syscall.Errno(123) // ERROR_INVALID_NAME
	if runtime.GOOS == "windows" && errors.Is(err, invalidName) {
		return true
	}
	return errors.Is(err, fs.ErrNotExist)
}

func newFile(ctx context.Context, h handle, start int64, progress func(n int64)) (*File, error) {
	f := &File{ctx: ctx, progress: progress, handle: h, start: start}
	if err := f.examine(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) examine() (err error) {
	f.opened = time.Now()
	if f.atOpen, err = f.handle.status(); err != nil {
		return err
	}
	var end int64
	switch kind := f.atOpen.kind; {
	case kind.IsRegular():
		end = f.atOpen.size
	case kind == fs.ModeDevice: // a disk
		end, _ = f.handle.seek(0, io.SeekEnd) // 0 where the system will not say
		_, err = f.handle.seek(f.start, io.SeekStart)
	case kind == fs.ModeNamedPipe:
		widenPipe(f.OS())
	case term.IsTerminal(int(f.OS().Fd())):
		f.progress = nil // a bar would overwrite the typing
	}
	f.size = max(end-f.start, 0)
	return err
}

// Close releases the file. Nothing was written, so nothing can fail.
func (f *File) Close() {
	if f.handle.file != os.Stdin {
		f.handle.close()
	}
}

// Type returns the type bits of the file's mode.
func (f *File) Type() fs.FileMode { return f.atOpen.kind }

// Is reports whether info, from package os, describes this very file.
func (f *File) Is(info fs.FileInfo) bool { return f.atOpen.id.is(info) }

// OS returns the open file, to ask the system about it. Reading it is not checked.
func (f *File) OS() *os.File { return f.handle.osFile() }

// Size returns how many bytes the file stated that it had, or 0 if only reading
// can tell. It is a hint: files grow, and those of /proc and /sys misstate it.
// Where it is positive, [File.ReadAt] works.
func (f *File) Size() int64 { return f.size }

// Stat is [os.Stat], but takes [Stdin] for standard input.
func Stat(name string) (fs.FileInfo, error) {
	if name == Stdin {
		return os.Stdin.Stat()
	}
	return os.Stat(name)
}

// Size is like [File.Size] for a file that is not open. It never blocks on a pipe.
func Size(name string) int64 {
	info, err := Stat(name)
	switch {
	case err != nil:
		return 0
	case info.Mode().IsRegular():
		return info.Size()
	case info.Mode().Type() == fs.ModeDevice && name != Stdin:
		if disk, err := Open(context.Background(), name, nil); err == nil {
			defer disk.Close()
			return disk.size
		}
	}
	return 0
}

// Read reads the file from start to end. It returns [io.EOF] only if what it has
// handed out is a whole that the file really held, and otherwise an error such as
// [ErrChanged]. It returns as soon as the context ends, even from a stalled pipe.
func (f *File) Read(p []byte) (n int, err error) {
	switch {
	case f.end != nil:
		return 0, f.end
	case !f.atOpen.kind.IsRegular():
		n, f.end = f.readUntilDone(p)
		return n, f.end
	}
	n, f.end = f.read(p)
	f.count += int64(n)
	f.crc = crc32c.Update(f.crc, p[:n])
	if errors.Is(f.end, io.EOF) {
		if err := f.Confirm(f.count < f.size, f.stillHoldsWhatWasRead); err != nil {
			f.end = err
		}
	}
	return n, f.end
}

// readUntilDone abandons a read that may never return, so that the caller gets to
// remove its partial output.
func (f *File) readUntilDone(p []byte) (int, error) {
	var (
		n    int
		err  error
		done = make(chan struct{})
	)
	go func() {
		n, err = f.read(p)
		close(done)
	}()
	select {
	case <-done:
		return n, err
	case <-f.ctx.Done():
		return 0, f.ctx.Err()
	}
}

// Unchecked returns a reader that, unlike [File.Read], does not look for a change.
// It is for data that carries its own checksums, and for callers of [File.Confirm].
func (f *File) Unchecked() io.Reader { return unchecked{f} }

type unchecked struct{ file *File }

func (u unchecked) Read(p []byte) (int, error) { return u.file.read(p) }

func (f *File) read(p []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.handle.read(p)
	f.Count(int64(n))
	// Ctrl-C ends a whole pipeline, and the end of the pipe can reach us before
	// the signal has ended the context. It must not pass for complete input.
	if err != nil && !f.atOpen.kind.IsRegular() && interrupt.Sent() {
		<-f.ctx.Done()
		return 0, f.ctx.Err()
	}
	return n, err
}

// ReadAt implements [io.ReaderAt]. It does not look for a change: see [File.Confirm].
func (f *File) ReadAt(p []byte, off int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.handle.readAt(p, f.start+off)
	f.Count(int64(n))
	return n, err
}

// MoveTo sets where the reader of [File.Unchecked] goes on.
func (f *File) MoveTo(off int64) error {
	_, err := f.handle.seek(f.start+off, io.SeekStart)
	return err
}

// Count reports progress for n bytes that need not be read, such as a hole.
func (f *File) Count(n int64) {
	if f.progress != nil && !f.rereading.Load() {
		f.progress(n)
	}
}
