package input

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	// With Linux's 64 KiB, a fast reader and its writer mostly wait to be woken.
	// This size took a GiB from cat in a third of the time, and 1 MiB did no better.
	pipeSize = 256 << 10

	// leastRead is read even across holes, as finding one costs two system calls.
	leastRead = 64 << 10
)

func widenPipe(f *os.File) {
	if now, err := unix.FcntlInt(f.Fd(), unix.F_GETPIPE_SZ, 0); err == nil && now < pipeSize {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETPIPE_SZ, pipeSize) // a refusal only costs speed
	}
}

// HasHoles reports whether the file has holes that [File.NextData] can find.
func (f *File) HasHoles() bool {
	var file unix.Stat_t
	if unix.Fstat(f.handle.fd, &file) != nil || file.Blocks*512 >= file.Size {
		return false
	}
	var system unix.Statfs_t
	return unix.Fstatfs(f.handle.fd, &system) == nil && reportsHolesTruly(uint32(system.Type))
}

// reportsHolesTruly lists the file systems whose word on holes is taken. OpenZFS has
// called fresh data a hole, and NFS, SMB, FUSE and overlayfs pass on what any other says.
func reportsHolesTruly(fileSystem uint32) bool {
	switch fileSystem {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		return true
	}
	return false
}

// NextData returns the first stretch between off and end that has to be read.
// Before it are only zeros. It is for a file that [File.HasHoles], and moves the
// file's position.
func (f *File) NextData(off, end int64) (from, to int64) {
	data, err := f.handle.seek(f.start+off, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		// Reading the last byte shows that the file does reach this far.
		return end - 1, end
	}
	from = data - f.start
	if err != nil || from < off {
		return off, end // the file system cannot tell
	}
	hole, err := f.handle.seek(data, unix.SEEK_HOLE)
	if err != nil {
		return off, end
	}
	to = max(hole-f.start, from+leastRead)
	return min(from, end), min(to, end)
}
