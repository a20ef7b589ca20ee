// Package logdir joins package kafka to the disk: it shows it the command's inputs
// as a file system, and publishes what it salvages (salvage.go).
package logdir

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/walk"
	"github.com/crc32c/crc32c/kafka"
)

// FS returns the system's files, and standard input as "-". Unlike [os.DirFS] it
// takes paths as a user types them, so that reports name the files that way.
func FS(ctx context.Context) fs.FS { return system{ctx} }

// Name returns the name in [FS] of a command's argument.
func Name(argument string) string {
	if argument == "." {
		return "./" // to the library, "." is the root, which paths do not mention
	}
	return filepath.ToSlash(argument)
}

type system struct{ ctx context.Context }

func (s system) Open(name string) (fs.File, error) {
	in, err := input.Open(s.ctx, name, nil)
	if err != nil {
		return nil, err
	}
	// A live segment grows, and the library deals with changes itself.
	return &file{Reader: in.Unchecked(), ReaderAt: in, in: in, name: name}, nil
}

func (system) ReadDir(name string) ([]fs.DirEntry, error) {
	if name != "" && name == filepath.VolumeName(name) {
		name += "/" // "C:" alone is the current folder of that drive
	}
	return os.ReadDir(name)
}

// Stat gives "." and ".." their real names, which tell their partition.
func (system) Stat(name string) (fs.FileInfo, error) {
	if name == input.Stdin {
		return os.Stdin.Stat()
	}
	if base := filepath.Base(name); base == "." || base == ".." {
		if resolved, err := resolve(name); err == nil {
			name = resolved
		}
	}
	return os.Stat(name)
}

// resolve returns the absolute path of an existing file, without links.
func resolve(name string) (string, error) {
	if !filepath.IsAbs(name) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		name = dir + string(filepath.Separator) + name // not Join, which misreads "link/.."
	}
	return filepath.EvalSymlinks(name)
}

type file struct {
	io.Reader
	io.ReaderAt
	in      *input.File
	name    string
	statted bool
}

// Stat tells how the file was as it was opened, which costs no system call. Later calls
// look at it again, if it is one that a broker can append to.
func (f *file) Stat() (fs.FileInfo, error) {
	canGrow := f.in.Type().IsRegular() && f.name != input.Stdin
	if f.statted && canGrow {
		size, modified, err := f.in.Current()
		return fileInfo{f, size, modified}, err
	}
	f.statted = true
	return fileInfo{f, f.in.Size(), f.in.Modified()}, nil
}

func (f *file) Close() error {
	f.in.Close()
	return nil
}

// A fileInfo has as its size the bytes that are left to read, which for a disk or
// standard input are not those that the system states.
type fileInfo struct {
	*file
	size     int64
	modified time.Time
}

func (i fileInfo) Name() string       { return filepath.Base(i.name) }
func (i fileInfo) Size() int64        { return i.size }
func (i fileInfo) Mode() fs.FileMode  { return i.in.Type() }
func (i fileInfo) ModTime() time.Time { return i.modified }
func (i fileInfo) IsDir() bool        { return i.in.Type().IsDir() }
func (i fileInfo) Sys() any           { return nil }

// Counted yields the files that count towards the progress of a check.
func Counted(arguments []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, argument := range arguments {
			if !walk.IsFolder(argument) {
				if !yield(argument) {
					return
				}
				continue
			}
			for name := range walk.Files(argument) {
				kind, checked := kafka.KindOf(filepath.ToSlash(name))
				if checked && kind.HoldsBatches() && !yield(name) {
					return
				}
			}
		}
	}
}
