// Package durable writes a file in private and then publishes it, so that a crash
// leaves either the old state or the whole new file. It also makes the module's
// temporary files, in the same way: without a name where the system can, and
// otherwise as .crc32c-*.tmp.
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
	"strings"
	"sync/atomic"
)

var (
	// ErrNotDurable marks a failure that came after the file got its name.
	ErrNotDurable = errors.New("the file is in place, but may not survive a crash")

	// ErrNoSafeName is for a file system on which only [Options.Replace] can work.
	ErrNoSafeName = fmt.Errorf("this file system cannot name a file without the risk of replacing another: %w", errors.ErrUnsupported)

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
	Access  Access      // narrows Perm
}

// A File is a file that does not have its name yet. ReadAt and WriteAt are safe
// for concurrent use. Errors are *[fs.PathError] values with the final name.
type File struct {
	system  System
	handle  Handle // nil once closed
	name    string
	dir     string // as FolderOf gives it
	private string // the name it has meanwhile, if any
	options Options
	written atomic.Int64
}

// FolderOf returns the folder that holds the named file. Unlike [filepath.Dir] it
// does not clean the path, which would misread "symlink/..".
func FolderOf(name string) string {
	dir, _ := filepath.Split(name)
	return dir + "."
}

// Create starts a file that will be published as name. If it replaces another,
// nobody gets access that they lacked to that one.
func Create(system System, name string, options Options) (*File, error) {
	f := &File{system: system, name: name, dir: FolderOf(name), options: options}
	if err := f.create(); err != nil {
		_ = f.Close() // the first error says more
		return nil, f.wrap("create", err)
	}
	return f, nil
}

func (f *File) create() error {
	o := &f.options
	o.Perm = cmp.Or(o.Perm, 0o666)
	_, base := filepath.Split(f.name)
	switch mode, access, err := f.system.Stat(f.name); {
	case errors.Is(err, fs.ErrNotExist) && base != "":
	case err != nil:
		return err
	case !mode.IsRegular():
		return errNotRegular
	case !o.Replace:
		return fs.ErrExist // only to fail early: the real check is the naming
	default:
		o.Perm &= mode.Perm()
		o.Access = o.Access.And(access)
	}
	o.Perm &^= o.Access.denied
	if err := f.createPrivate(); err != nil {
		return err
	}

	// Only now is it known which group the file gets. If that is another one, start
	// again: somebody may have opened a named file already, so chmod is too late.
	groupMatters := o.Perm&o.Access.deniedToAny != 0
	if groupMatters && o.Perm&o.Access.deniedTo(f.system.Access(f.handle).audience) != 0 {
		o.Perm &^= o.Access.deniedToAny
		if err := f.Close(); err != nil {
			return err
		}
		if err := f.createPrivate(); err != nil {
			return err
		}
	}
	if f.private != "" && !o.Replace {
		return f.tryNaming()
	}
	return nil
}

// createPrivate makes the file, without a name if the system can.
func (f *File) createPrivate() error {
	handle, err := f.system.CreateUnnamed(f.dir, f.options.Perm)
	if errors.Is(err, errors.ErrUnsupported) {
		return f.createNamed()
	}
	if err == nil {
		f.handle = handle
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
	return strings.TrimSuffix(f.dir, ".") + ".crc32c-" + rand.Text() + ".tmp"
}

// tryNaming names an empty file, to learn whether that can be done without the risk
// of replacing another. Publish would find out only once the input was used up.
func (f *File) tryNaming() error {
	trial := File{system: f.system, name: f.privateName(), dir: f.dir, options: Options{Perm: 0o600}}
	err := trial.createNamed()
	if err == nil {
		err = trial.nameNamed()
	}
	if err == nil {
		err = trial.remove(trial.name)
	}
	return cmp.Or(err, trial.Close())
}

// remove removes a private name. It tries twice, as a leftover is the greater harm.
func (f *File) remove(name string) error {
	err := f.system.Remove(name)
	if err != nil {
		_ = f.system.Remove(name)
	}
	return err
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
		return ErrNoSafeName
	}
	return err
}

// settle makes the name durable.
func (f *File) settle() error {
	var err error
	if f.handle != nil {
		err = f.handle.Sync() // for the link count, which was zero at the first sync
	}
	return cmp.Or(err, f.Close(), f.system.SyncName(f.name))
}

// Close abandons the file, unless it has been published.
func (f *File) Close() error {
	err := f.closeHandle()
	if f.private != "" {
		err = cmp.Or(err, f.remove(f.private))
		f.private = ""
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
