package logdir

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/internal/durable"
	"github.com/crc32c/crc32c/kafka"
)

// CanSalvage returns why the segments at or under an argument cannot be salvaged
// into dir, or nil.
func CanSalvage(argument, dir string) error {
	needsFile := errors.New("--salvage reads a segment twice, so it needs a file")
	if argument == input.Stdin {
		return needsFile
	}
	source, err := os.Stat(argument)
	switch {
	case err != nil: // the check reports it
	case source.IsDir() && isWithin(dir, source):
		return errors.New("the folder of --salvage is inside this one, which is never changed")
	case !source.IsDir() && !source.Mode().IsRegular():
		return needsFile
	}
	return nil
}

// isWithin reports whether dir, which need not exist yet, is the given folder or lies under it.
func isWithin(dir string, folder fs.FileInfo) bool {
	existing, err := resolve(dir)
	for errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		existing, err = resolve(dir)
	}
	if err != nil {
		return false
	}
	for {
		if info, err := os.Stat(existing); err == nil && os.SameFile(info, folder) {
			return true
		}
		parent := filepath.Dir(existing)
		if parent == existing {
			return false
		}
		existing = parent
	}
}

// Salvage publishes the good batches of a segment as dir/partition/segment, unless
// that exists. It returns that name, and the report on the copy. An error about
// the copy is a *[fs.PathError].
func Salvage(ctx context.Context, options kafka.Options, r *kafka.FileReport, dir string) (string, kafka.Report, error) {
	partition, err := partitionOf(r.Path)
	if err != nil {
		return "", kafka.Report{}, err
	}
	folder := filepath.ToSlash(dir)
	if !os.IsPathSeparator(folder[len(folder)-1]) {
		folder += "/"
	}
	name := folder + partition + "/" + filepath.Base(r.Path)

	source, err := os.Open(r.Path)
	if err != nil {
		return "", kafka.Report{}, err
	}
	access := durable.AccessOf(source)
	_ = source.Close() // it was not even read
	if err := durable.MkdirAll(folder + partition); err != nil {
		return "", kafka.Report{}, err
	}
	out, err := durable.Create(durable.OS, name, durable.Options{Access: access})
	if err != nil {
		return "", kafka.Report{}, err
	}
	defer out.Close()
	copied, err := options.Salvage(ctx, io.NewOffsetWriter(out, 0), r)
	if err == nil {
		err = out.Publish()
	}
	return name, copied, err
}

// partitionOf returns the name of the folder that holds a segment. For a link to
// another disk, that is the link's name.
func partitionOf(segment string) (string, error) {
	dir, _ := filepath.Split(segment)
	if name := filepath.Base(dir); name != "." && name != ".." {
		return name, nil
	}
	resolved, err := resolve(dir + ".")
	return filepath.Base(resolved), err
}
