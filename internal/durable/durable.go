// Package durable writes a file in private and then publishes it, so that a crash
// leaves either the old state or the whole new file.
package durable

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"
)

var (
	// ErrNotDurable marks a failure that came after the file got its name.
	ErrNotDurable = errors.New("the file is in place, but may not survive a crash")

	errNoSafeName = fmt.Errorf("this file system cannot name a file without the risk of replacing another: %w", errors.ErrUnsupported)
	errNotRegular = errors.New("not a regular file, so it will not be replaced")
)

// writebackStep is how many bytes are written between requests to start writing
// them to disk, which leave the final sync little to do. Sealing 16 MiB to ext4 took
// a fifth longer with steps of 16 MiB, and was no faster with 1.
const writebackStep = 2 << 20

// Options say how a file is published.
type Options struct {
	Replace bool        // whether a regular file of the same name may be replaced
	Perm    fs.FileMode // before the umask; zero means 0o666
}

// A File is a file that does not have its name yet. ReadAt and WriteAt are safe
// for concurrent use. Errors are *[fs.PathError] values with the final name.
type File struct {
	system  System
	handle  Handle // nil once closed
	name    string
	dir     string // ends in a separator, or is empty
	private string // the name it has meanwhile, if any
	options Options
	written atomic.Int64
}

// Create starts a file that will be published as name. A file that replaces
// another gets no permission that the other lacks.
func Create(system System, name string, options Options) (*File, error) {
	f := &File{system: system, name: name, options: options}
	if err := f.create(); err != nil {
		return nil, f.wrap("create", err)
	}
	return f, nil
}

func (f *File) create() (err error) {
	if f.options.Perm == 0 {
		f.options.Perm = 0o666
	}
	dir, base := filepath.Split(f.name) // not Dir, which misreads "symlink/.."
	switch mode, err := f.system.Mode(f.name); {
	case errors.Is(err, fs.ErrNotExist) && base != "":
	case err != nil:
		return err
	case !mode.IsRegular():
		return errNotRegular
	case !f.options.Replace:
		return fs.ErrExist // only to fail early: the real check is the naming
	default:
		f.options.Perm &= mode.Perm()
	}
	f.dir = dir
	f.handle, err = f.system.CreateUnnamed(dir+".", f.options.Perm)
	if errors.Is(err, errors.ErrUnsupported) {
		return f.createNamed()
	}
	return err
}

func (f *File) createNamed() error {
	private := f.privateName()
	handle, err := f.system.Create(private, f.options.Perm)
	if err == nil {
		f.handle, f.private = handle, private
	}
	return err
}

func (f *File) privateName() string {
	return f.dir + ".crc32c-" + rand.Text() + ".tmp"
}

// WriteAt writes p at off.
func (f *File) WriteAt(p []byte, off int64) (int, error) {
	n, err := f.handle.WriteAt(p, off)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	if total := f.written.Add(int64(n)); total%writebackStep < int64(n) {
		f.system.StartWriteback(f.handle)
	}
	return n, f.wrap("write", err)
}

// ReadAt reads back bytes that have been written.
func (f *File) ReadAt(p []byte, off int64) (int, error) {
	n, err := f.handle.ReadAt(p, off)
	return n, f.wrap("read", err)
}

// Publish syncs the file, names it, and syncs its folder. Whatever the outcome,
// the file is closed: a sync that has failed may have dropped the data, so that
// a second try would succeed and be wrong.
func (f *File) Publish() error {
	if f.handle == nil {
		return f.wrap("publish", fs.ErrClosed)
	}
	err := f.handle.Sync()
	if err == nil && f.private == "" {
		err = f.nameUnnamed()
	}
	if err == nil && f.private != "" {
		err = f.nameNamed()
	}
	if err != nil {
		_ = f.Close() // the first error says more
		return f.wrap("publish", err)
	}
	if err := f.settle(); err != nil {
		return f.wrap("publish", fmt.Errorf("%w: %w", ErrNotDurable, cause(err)))
	}
	return nil
}

// nameUnnamed gives an unnamed file its final name if it can, or else a private one.
func (f *File) nameUnnamed() error {
	err := f.system.LinkUnnamed(f.handle, f.name)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return f.copyToNamed()
	case errors.Is(err, fs.ErrExist) && f.options.Replace:
		private := f.privateName()
		if err := f.system.LinkUnnamed(f.handle, private); err != nil {
			return err
		}
		f.private = private
		return f.handle.Sync() // for the link count, before the old file goes
	}
	return err
}

// copyToNamed is for a system that makes unnamed files but will not link them.
func (f *File) copyToNamed() error {
	unnamed := f.handle
	if err := f.createNamed(); err != nil {
		return err
	}
	_, err := io.Copy(io.NewOffsetWriter(f, 0), io.NewSectionReader(unnamed, 0, math.MaxInt64))
	if err := cmp.Or(err, unnamed.Close()); err != nil {
		return err
	}
	return f.handle.Sync()
}

// nameNamed gives the final name to a file that has a private one.
func (f *File) nameNamed() error {
	if err := f.closeHandle(); err != nil { // Windows renames no open file
		return err
	}
	rename := f.system.RenameNew
	if f.options.Replace {
		rename = f.system.Rename
	}
	switch err := rename(f.private, f.name); {
	case err == nil:
		f.private = ""
		return nil
	case f.options.Replace || !errors.Is(err, errors.ErrUnsupported):
		return err
	}
	err := f.system.Link(f.private, f.name)
	if errors.Is(err, errors.ErrUnsupported) {
		return errNoSafeName
	}
	return err
}

// settle makes the name durable.
func (f *File) settle() error {
	var err error
	if f.handle != nil {
		err = f.handle.Sync() // for the link count, which was zero at the first sync
	}
	return cmp.Or(err, f.Close(), f.system.SyncDir(f.dir+"."))
}

// Close abandons the file, unless it has been published.
func (f *File) Close() error {
	err := f.closeHandle()
	if f.private != "" {
		errRemove := f.system.Remove(f.private)
		if err = cmp.Or(err, errRemove); errRemove == nil {
			f.private = ""
		}
	}
	return f.wrap("close", err)
}

func (f *File) closeHandle() error {
	handle := f.handle
	if handle == nil {
		return nil
	}
	f.handle = nil
	return handle.Close()
}

func (f *File) wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: f.name, Err: cause(err)}
}

// cause strips the private name from an error, as it means nothing to the caller.
func cause(err error) error {
	switch err := err.(type) { //nolint:errorlint // only the outermost layer is to go
	case *fs.PathError:
		return err.Err
	case *os.LinkError:
		return err.Err
	}
	return err
}
